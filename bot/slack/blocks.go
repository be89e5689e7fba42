package slack

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"zoe/bot/internal/wire"
	"zoe/bot/markup"
	"zoe/chat"
)

const (
	// textLimit leaves room for a mention in a section's 3,000 characters.
	textLimit = 2950
	// fallbackLimit is chat.update's limit on text, taken as bytes to be safe.
	fallbackLimit = 4000
	labelLimit    = 75
	titleLimit    = 24
	formLimit     = 300
	buttonsPerRow = 25
)

// Split implements chat.Adapter.
func (*Adapter) Split(text string) []string { return markup.Split(text, markup.Slack, textLimit) }

// content is a message in Slack's terms.
type content struct {
	// fallback is what notifications show.
	fallback string
	blocks   []slack.Block
}

// compose lays a message out. key, if any, becomes the id of its first block.
func compose(m chat.Message, key string) content {
	var c content
	mention := ""
	if m.Mention != "" {
		mention = "<@" + markup.Render(m.Mention, markup.Slack) + ">"
	}
	for _, piece := range markup.Split(m.Text, markup.Slack, textLimit) {
		text := join(mention, markup.Render(piece, markup.Slack))
		if text == "" {
			continue
		}
		c.fallback = cmp.Or(c.fallback, text)
		if len(c.fallback) > fallbackLimit {
			// A unit takes at most three bytes.
			c.fallback = join(mention, markup.Render(markup.Split(piece, markup.Slack, fallbackLimit/4)[0], markup.Slack))
		}
		// Without verbatim, Slack makes mentions out of bare names.
		body := slack.NewTextBlockObject(slack.MarkdownType, text, false, true)
		c.blocks = append(c.blocks, slack.NewSectionBlock(body, nil, nil, slack.SectionBlockOptionBlockID(key)))
		mention, key = "", ""
	}
	for row := range slices.Chunk(buttons(m.Buttons), buttonsPerRow) {
		c.blocks = append(c.blocks, slack.NewActionBlock("", row...))
	}
	c.fallback = cmp.Or(c.fallback, "…")
	return c
}

func join(mention, text string) string {
	switch {
	case mention == "":
		return text
	case strings.HasPrefix(text, "&gt; "):
		return mention + "\n" + text
	default:
		return mention + " " + text
	}
}

// options always holds both text and blocks: an edit with text alone drops the blocks.
func (c content) options() slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionText(c.fallback, false), slack.MsgOptionBlocks(c.blocks...), slack.MsgOptionParse(false))
}

// buttons puts a form's question in the value, so that an old button can open it after a restart.
func buttons(all []chat.Button) []slack.BlockElement {
	var elements []slack.BlockElement
	for i, b := range all {
		value := b.ID
		if b.Form != "" {
			value += "\n" + wire.Clip(b.Form, formLimit)
		}
		button := slack.NewButtonBlockElement("choice-"+strconv.Itoa(i), value, plain(b.Label, labelLimit))
		elements = append(elements, button.WithStyle(slack.Style(b.Style)))
	}
	return elements
}

func plain(text string, limit int) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, wire.Clip(text, limit), false, false)
}
