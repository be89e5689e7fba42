package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/chat"
)

// update and the types below it stand in for the library's, which predate forum topics.
type update struct {
	ID         int64    `json:"update_id"`
	Message    *message `json:"message"`
	Click      *click   `json:"callback_query"`
	Membership *struct {
		Chat room `json:"chat"`
		New  struct {
			Status string `json:"status"`
		} `json:"new_chat_member"`
	} `json:"my_chat_member"`
}

type room struct {
	ID    int64  `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title"`
}

func (r room) id() string    { return strconv.FormatInt(r.ID, 10) }
func (r room) private() bool { return r.Type == "private" }

type message struct {
	ID              int64                    `json:"message_id"`
	Date            int64                    `json:"date"`
	Chat            room                     `json:"chat"`
	From            tgbotapi.User            `json:"from"`
	SenderChat      *room                    `json:"sender_chat"`
	Parent          *message                 `json:"reply_to_message"`
	ThreadID        int64                    `json:"message_thread_id"`
	InTopic         bool                     `json:"is_topic_message"`
	OpensTopic      *struct{}                `json:"forum_topic_created"`
	Text            string                   `json:"text"`
	Entities        []tgbotapi.MessageEntity `json:"entities"`
	Caption         string                   `json:"caption"`
	CaptionEntities []tgbotapi.MessageEntity `json:"caption_entities"`
	Document        *file                    `json:"document"`
	Photo           []file                   `json:"photo"`
	AlbumID         string                   `json:"media_group_id"`
	MovedTo         int64                    `json:"migrate_to_chat_id"`
	MovedFrom       int64                    `json:"migrate_from_chat_id"`
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	Size int64  `json:"file_size"`
}

type click struct {
	ID   string        `json:"id"`
	From tgbotapi.User `json:"from"`
	Data string        `json:"data"`
	// Message may be missing, or a stub with only its chat and id.
	Message *message `json:"message"`
}

func (c *click) incoming() chat.Incoming {
	in := chat.Incoming{From: person(c.From), Addressed: true, Button: c.Data}
	if c.Message == nil {
		in.Place = chat.Place{Platform: chat.Telegram, Channel: in.From.ID, Direct: true}
		return in
	}
	in.Place, in.MessageID = c.Message.place(), c.Message.id()
	return in
}

func person(u tgbotapi.User) chat.Person {
	name := cmp.Or(strings.TrimSpace(u.FirstName+" "+u.LastName), u.UserName)
	return chat.Person{Platform: chat.Telegram, ID: strconv.FormatInt(u.ID, 10), Name: name}
}

func (m *message) id() string { return strconv.FormatInt(m.ID, 10) }

func (m *message) place() chat.Place {
	p := chat.Place{Platform: chat.Telegram, Channel: m.Chat.id(), Direct: m.Chat.private()}
	// Reply chains and the General topic have a thread id too, but a send to it fails.
	if m.InTopic {
		p.Topic = strconv.FormatInt(m.ThreadID, 10)
	}
	return p
}

func (m *message) files() []chat.Attachment {
	if d := m.Document; d != nil {
		return []chat.Attachment{{Name: cmp.Or(d.Name, "file"), Size: d.Size, Ref: d.ID}}
	}
	if len(m.Photo) == 0 {
		return nil
	}
	largest := m.Photo[len(m.Photo)-1]
	return []chat.Attachment{{Name: fmt.Sprintf("photo-%d.jpg", m.ID), Size: largest.Size, Ref: largest.ID}}
}

// incoming translates a message. It reports false for one by a bot, for another bot or with
// nothing to read.
func incoming(m *message, me tgbotapi.User) (chat.Incoming, bool) {
	in := chat.Incoming{Place: m.place(), MessageID: m.id(), From: person(m.From), Files: m.files(), At: time.Unix(m.Date, 0)}
	if sender := m.SenderChat; sender != nil {
		// From is a stand-in that all anonymous admins share, so its id is not passed on.
		in.Anonymous, in.From = true, chat.Person{Platform: chat.Telegram, ID: sender.id(), Name: sender.Title}
	} else if m.From.IsBot || m.From.ID == 0 {
		return in, false
	}
	in.Addressed = in.Place.Direct
	// In a topic, a message that answers nothing is given the topic's first message as its parent.
	if parent := m.Parent; parent != nil && parent.OpensTopic == nil {
		in.ReplyTo = parent.id()
		in.Addressed = in.Addressed || parent.From.ID == me.ID
	}
	text, entities := m.Text, m.Entities
	if text == "" {
		text, entities = m.Caption, m.CaptionEntities
	}
	if text == "" && in.Files == nil {
		return in, false
	}
	// Telegram itself sends this when somebody opens the bot's chat for the first time.
	if text == "/start" && in.Place.Direct && in.ReplyTo == "" {
		in.Text = "help"
		return in, true
	}
	typed := read(text, entities, me, in.Addressed)
	in.Text, in.Addressed = typed.text, in.Addressed || typed.addressed
	return in, !typed.foreign
}

// album is the first of several files sent together. They arrive as separate messages, and only
// the first has the caption.
type album struct {
	id, messageID string
	addressed     bool
}

// join makes a later file of an album a reply to its first, so that both reach one conversation.
func (a *album) join(id string, in *chat.Incoming) {
	switch {
	case id == "":
	case id != a.id:
		*a = album{id, in.MessageID, in.Addressed}
	case in.MessageID != a.messageID:
		in.ReplyTo, in.Addressed = cmp.Or(in.ReplyTo, a.messageID), in.Addressed || a.addressed
	}
}
