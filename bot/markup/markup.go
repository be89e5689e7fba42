// Package markup renders Markdown in each chat platform's dialect, so that it pings nobody and
// HTML stays text, and cuts it into pieces that fit a message.
package markup

import (
	"strings"
	"unicode/utf16"
)

// Dialect is a platform's form of formatted text.
type Dialect int

// The dialects.
const (
	// Plain has no markup and no control characters.
	Plain Dialect = iota
	// Slack is mrkdwn, to be sent with verbatim set.
	Slack
	// Discord leaves code untouched, so a send must still carry allowed_mentions.
	Discord
	// Telegram is for parse mode HTML.
	Telegram
	// commonMark is what Split writes its pieces in.
	commonMark
)

// block is one line of prose, or a whole code block. Lists, headings and tables are reduced to
// these two, because no platform has all three.
type block struct {
	// spans is a single code span when fenced.
	spans    []span
	fenced   bool
	language string
	quoted   bool
	// gap puts an empty line before the block.
	gap bool
}

type span struct {
	text string
	style
}

// style never combines code with anything else, which Telegram does not allow.
type style struct {
	bold, italic, struck, code bool
	link                       string
}

// Render translates Markdown. Line breaks are kept as written.
func Render(markdown string, d Dialect) string { return d.blocks(parse(markdown)) }

// Units is the length of s in UTF-16 units, the strictest way that a platform counts.
func Units(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

func (d Dialect) blocks(blocks []block) string {
	var out strings.Builder
	for i, b := range blocks {
		if i > 0 {
			out.WriteString(b.separator())
		}
		out.WriteString(d.block(b))
	}
	if d == Telegram {
		return strings.ReplaceAll(out.String(), "</blockquote>\n<blockquote>", "\n")
	}
	return out.String()
}

func (b block) separator() string {
	if b.gap {
		return "\n\n"
	}
	return "\n"
}

func (d Dialect) block(b block) string {
	if b.fenced {
		return d.fence(b.language, b.spans[0].text)
	}
	line := d.line(b.spans)
	switch {
	case !b.quoted:
		return line
	case d == Telegram:
		return "<blockquote>" + line + "</blockquote>"
	case d == Slack:
		return "&gt; " + line
	default:
		return "> " + line
	}
}
