package discord

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/chat"
)

// message has only the fields that Zoe reads. discordgo's own type fails as a whole on a component
// that it does not know, even one in the message replied to.
type message struct {
	ID          string                        `json:"id"`
	Type        discordgo.MessageType         `json:"type"`
	ChannelID   string                        `json:"channel_id"`
	Author      user                          `json:"author"`
	WebhookID   string                        `json:"webhook_id"`
	Content     string                        `json:"content"`
	Timestamp   time.Time                     `json:"timestamp"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
	Components  []component                   `json:"components"`
	Reference   struct {
		MessageID string `json:"message_id"`
	} `json:"message_reference"`
	Parent struct {
		Author user `json:"author"`
	} `json:"referenced_message"`
}

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
}

func (u user) person() chat.Person {
	return chat.Person{Platform: chat.Discord, ID: u.ID, Name: cmp.Or(u.GlobalName, u.Username)}
}

// component is a row, a label or what either holds.
type component struct {
	CustomID   string      `json:"custom_id"`
	Value      string      `json:"value"`
	Components []component `json:"components"`
	Component  *component  `json:"component"`
}

// leaves lists the buttons or fields among components, in order.
func leaves(components []component) []component {
	var found []component
	for _, c := range components {
		if c.CustomID != "" {
			found = append(found, c)
		}
		if c.Component != nil {
			found = append(found, *c.Component)
		}
		found = append(found, leaves(c.Components)...)
	}
	return found
}

// carries reports whether m has the buttons and the file of want.
func (m message) carries(want chat.Message) bool {
	if f := want.File; f != nil {
		return len(m.Attachments) == 1 && m.Attachments[0].Size == len(f.Data)
	}
	return len(m.Attachments) == 0 && slices.EqualFunc(leaves(m.Components), want.Buttons, func(c component, b chat.Button) bool {
		return c.CustomID == button(b).CustomID
	})
}

// byPerson leaves out bots, webhooks and notices such as "started a thread".
func (m message) byPerson() bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	return written && m.Author.ID != "" && !m.Author.Bot && m.WebhookID == ""
}

// mentions matches code as well, because a mention inside it is none.
var mentions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```.*?```|`[^`]*`|<@[!&]?[0-9]+> ?")
})

func (a *Adapter) incoming(m message, at chat.Place, self string) chat.Incoming {
	in := chat.Incoming{Key: m.ID, Place: at, MessageID: m.ID, From: m.Author.person(), Addressed: at.Direct, At: m.Timestamp}
	if m.Type == discordgo.MessageTypeReply {
		in.ReplyTo = m.Reference.MessageID
		in.Addressed = in.Addressed || m.Parent.Author.ID == self
	}
	text, mentioned := a.typed(m.Content, self)
	in.Text, in.Addressed = text, in.Addressed || mentioned
	for _, f := range m.Attachments {
		ref := m.ChannelID + "/" + m.ID + "/" + f.ID
		in.Files = append(in.Files, chat.Attachment{Name: f.Filename, Size: int64(f.Size), Ref: ref})
	}
	return in
}

// typed takes the mention of Zoe out of a text, and writes that of a person as "@id".
func (a *Adapter) typed(content, self string) (text string, mentioned bool) {
	text = strings.TrimSpace(mentions().ReplaceAllStringFunc(content, func(match string) string {
		id := strings.Trim(match, "<@!&> ")
		switch {
		// The picker offers the bot's role beside the bot, under the same name.
		case id == self || a.directory.ownRole(id):
			mentioned = true
			return ""
		case match[0] == '`' || match[2] == '&':
			return match
		}
		_, space, _ := strings.Cut(match, ">")
		return "@" + id + space
	}))
	if mentioned {
		text = strings.TrimLeft(text, ":, ")
	}
	return text, mentioned
}

// snowflake is a Discord id as a number. Ids grow with time, across all channels.
type snowflake uint64

func parseSnowflake(id string) snowflake {
	n, _ := strconv.ParseUint(id, 10, 64) // No id sorts before every id.
	return snowflake(n)
}

func snowflakeAt(t time.Time) snowflake {
	const epoch = 1420070400000
	return snowflake(max(t.UnixMilli()-epoch, 0)) << 22
}

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }

func oldestFirst(a, b message) int { return cmp.Compare(parseSnowflake(a.ID), parseSnowflake(b.ID)) }
