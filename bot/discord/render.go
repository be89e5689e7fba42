package discord

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"zoe/bot/internal/wire"
	"zoe/bot/markup"
	"zoe/chat"
)

const (
	buttonsPerRow = 5
	maxLabel      = 80
	maxFormLabel  = 45
	// formMark joins a button's ID to its form's question in custom_id, so that a click can open
	// the form at once, even after a restart. IDs are ASCII and cannot contain it.
	formMark = "¦"
)

// payload is the body of a send or an edit. discordgo's own types have no nonce.
type payload struct {
	Content string `json:"content"`
	// Components is never nil: only an empty list removes buttons.
	Components []discordgo.MessageComponent `json:"components"`
	// AllowedMentions goes with edits too, each of which would otherwise ping everyone named.
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags"`
	Reference       *discordgo.MessageReference      `json:"message_reference,omitempty"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`
}

func render(m chat.Message) payload {
	p := payload{
		Content:         markup.Render(m.Text, markup.Discord),
		Components:      []discordgo.MessageComponent{},
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		// With previews on, Discord would fetch any address that a model wrote.
		Flags: discordgo.MessageFlagsSuppressEmbeds,
	}
	if m.Mention != "" {
		gap := " "
		if strings.IndexAny(p.Content, "`#>-1") == 0 {
			gap = "\n" // A block's marker counts only at the start of a line.
		}
		p.Content = "<@" + m.Mention + ">" + gap + p.Content
		p.AllowedMentions.Users = []string{m.Mention}
	}
	for buttons := range slices.Chunk(m.Buttons, buttonsPerRow) {
		var row discordgo.ActionsRow
		for _, b := range buttons {
			row.Components = append(row.Components, button(b))
		}
		p.Components = append(p.Components, row)
	}
	return p
}

func button(b chat.Button) discordgo.Button {
	styles := map[chat.Style]discordgo.ButtonStyle{chat.Primary: discordgo.PrimaryButton, chat.Danger: discordgo.DangerButton}
	id := b.ID
	if b.Form != "" {
		id += formMark + wire.Clip(b.Form, maxFormLabel)
	}
	return discordgo.Button{CustomID: id, Label: wire.Clip(b.Label, maxLabel), Style: cmp.Or(styles[b.Style], discordgo.SecondaryButton)}
}
