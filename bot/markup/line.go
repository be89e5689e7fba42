package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// line renders the spans of one line.
func (d Dialect) line(spans []span) string {
	var out strings.Builder
	before, afterMarker := ' ', false
	for i, s := range spans {
		if s.code {
			out.WriteString(d.code(s.text))
			before, afterMarker = '`', false
			continue
		}
		// A marker next to a space is no marker, so the spaces go outside.
		core := strings.TrimSpace(s.text)
		lead, trail, _ := strings.Cut(s.text, core)
		if core == "" {
			out.WriteString(d.text(s.text))
			before, afterMarker = ' ', false
			continue
		}
		open, shut := d.markers(s.style)
		opens := lead != "" || !afterMarker && d.separates(before)
		closes := trail != "" || i == len(spans)-1 || d.separates(firstRune(spans[i+1].text))
		if d != Telegram && (!opens || !closes || strings.TrimFunc(core, unicode.IsPunct) == "") {
			open, shut = "", ""
		}
		body := d.text(core)
		if s.link != "" {
			body = d.link(core, s.link)
		}
		out.WriteString(lead + open + body + shut + trail)
		before, _ = utf8.DecodeLastRuneInString(s.text)
		afterMarker = shut != "" && trail == ""
	}
	return d.guard(out.String())
}

// separates reports whether a style's marker works next to r. Where it does not, the style is
// dropped, which reads better than stray asterisks.
func (d Dialect) separates(r rune) bool {
	return d == Discord || unicode.IsSpace(r) || unicode.IsPunct(r)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func (d Dialect) markers(s style) (open, shut string) {
	var marks [3]string
	switch d {
	case Slack:
		marks = [3]string{"*", "_", "~"}
	case Discord, commonMark:
		marks = [3]string{"**", "*", "~~"}
	case Telegram:
		marks = [3]string{"<b>", "<i>", "<s>"}
	case Plain:
	}
	for i, on := range []bool{s.bold, s.italic, s.struck} {
		if on {
			open, shut = marks[i]+open, shut+strings.Replace(marks[i], "<", "</", 1)
		}
	}
	return open, shut
}

// guard disarms what has a meaning only at the ends of a line.
func (d Dialect) guard(line string) string {
	switch d {
	case Discord:
		rest := strings.TrimLeft(line, " ")
		if rest != "" && strings.ContainsRune("#>-", rune(rest[0])) {
			return line[:len(line)-len(rest)] + `\` + rest
		}
	case commonMark:
		if r := firstRune(line); r == ' ' || r == '\t' {
			return "&#32;" + line[1:]
		}
	case Plain, Slack, Telegram:
	}
	return line
}
