package markup

import (
	"fmt"
	"strings"

	"zoe/internal/prose"
)

const (
	// wordJoiner and zeroWidth break up a sequence that would be read as markup, and do not show.
	wordJoiner = "\u2060"
	zeroWidth  = "\u200b"
)

var (
	// Slack knows only these three entities. They also disarm <!channel> and <@U1>.
	entities    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	massMention = strings.NewReplacer("@everyone", "@"+zeroWidth+"everyone", "@here", "@"+zeroWidth+"here", "@channel", "@"+zeroWidth+"channel", "<@", "<@"+zeroWidth)
	username    = pattern(`\B@\w*`)
)

func (d Dialect) text(s string) string {
	switch d {
	case Slack:
		return massMention.Replace(entities.Replace(s))
	case Discord:
		return backslash(massMention.Replace(s), "\\*_~|`[]<")
	case Telegram:
		// Telegram has no way to turn mentions off, but looks for none inside code.
		return username().ReplaceAllStringFunc(entities.Replace(s), func(name string) string {
			if name == "@" {
				return "@" + wordJoiner // The name may follow in another style.
			}
			return "<code>" + name + "</code>"
		})
	case commonMark:
		return backslash(s, "\\*_~|`[]<>&#+-=.)!:")
	default:
		return s
	}
}

func backslash(s, special string) string {
	var out strings.Builder
	for _, r := range s {
		if strings.ContainsRune(special, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func (d Dialect) link(label, address string) string {
	bare, safe := label == address, percentEncode(address)
	switch {
	case d == Slack && bare:
		return "<" + entities.Replace(safe) + ">"
	case d == Slack:
		return "<" + entities.Replace(safe) + "|" + d.text(label) + ">"
	case d == Discord && bare:
		return "<" + safe + ">"
	case d == Discord:
		return "[" + d.text(label) + "](<" + safe + ">)"
	case d == Telegram:
		return `<a href="` + entities.Replace(safe) + `">` + entities.Replace(label) + "</a>"
	case d == commonMark:
		return "[" + d.text(label) + "](<" + d.text(address) + ">)"
	case bare:
		return label
	default:
		return label + " (" + address + ")"
	}
}

// percentEncode hides the characters that would end a link early in some dialect.
func percentEncode(address string) string {
	var out strings.Builder
	for _, r := range address {
		if strings.ContainsRune(" \t<>|\"\\`", r) {
			fmt.Fprintf(&out, "%%%02X", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (d Dialect) code(s string) string {
	ticks := strings.Contains(s, "`")
	switch {
	case d == Telegram:
		return "<code>" + entities.Replace(s) + "</code>"
	case d == Slack && ticks:
		// Slack's inline code cannot hold a backtick.
		return "```" + zeroWidth + breakTicks(entities.Replace(s), "```") + zeroWidth + "```"
	case d == Slack:
		return "`" + entities.Replace(s) + "`"
	case d == Discord && ticks:
		return "`` " + breakTicks(s, "``") + " ``"
	case d == commonMark && strings.Trim(s, " \t") != "":
		fence := prose.Fence(s, 1)
		return fence + " " + s + " " + fence
	default:
		return "`" + s + "`"
	}
}

func (d Dialect) fence(language, code string) string {
	switch d {
	case Slack:
		return "```\n" + breakTicks(entities.Replace(code), "```") + "\n```"
	case Discord:
		return "```" + language + "\n" + breakTicks(code, "```") + "\n```"
	case Telegram:
		if language == "" {
			return "<pre>" + entities.Replace(code) + "</pre>"
		}
		return `<pre><code class="language-` + language + `">` + entities.Replace(code) + "</code></pre>"
	case commonMark:
		fence := prose.Fence(code, 3)
		return fence + language + "\n" + code + "\n" + fence
	default:
		lines := strings.Split(code, "\n")
		for i, line := range lines {
			if line != "" {
				lines[i] = "    " + line
			}
		}
		return strings.Join(lines, "\n")
	}
}

// breakTicks keeps code from closing its own fence, in dialects that have no longer one.
func breakTicks(code, fence string) string {
	broken := strings.Join(strings.Split(fence, ""), zeroWidth) + zeroWidth
	return strings.ReplaceAll(code, fence, broken)
}
