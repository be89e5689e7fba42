package conversation

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
)

// plain escapes text so that Markdown shows it as it is.
func plain(text string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n") {
		if i > 0 {
			out.WriteByte('\n')
		}
		runes := []rune(strings.TrimSpace(line))
		for at, r := range runes {
			if isMarkup(runes, at) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isMarkup leaves alone what cannot be markup where it stands, so that URLs stay whole.
func isMarkup(line []rune, at int) bool {
	isWord := func(i int) bool {
		return i >= 0 && i < len(line) && (unicode.IsLetter(line[i]) || unicode.IsDigit(line[i]))
	}
	switch line[at] {
	case '\\', '`', '*', '[', ']', '<', '~', '|':
		return true
	case '_':
		return !isWord(at-1) || !isWord(at+1)
	case '&':
		end := at + 2
		for isWord(end) {
			end++
		}
		return end < len(line) && line[end] == ';'
	case '#', '>', '-', '+', '=':
		return at == 0
	case '.', ')':
		return at > 0 && at < 10 && strings.Trim(string(line[:at]), "0123456789") == ""
	}
	return false
}

// verbatim is a code block of commands to approve: what could hide or reorder text is spelled out.
func verbatim(commands ...string) string {
	var out strings.Builder
	for _, r := range strings.Join(commands, "\n") {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return prose.Block(out.String())
}

// brief is a short, escaped line.
func brief(text string, limit int) string { return plain(clip.Runes(prose.Line(text), limit)) }

// tail shows the end of a program's output, or nothing.
func tail(text string) string {
	const maxLines, maxRunes = 20, 1000
	if strings.TrimSpace(text) == "" {
		return ""
	}
	lines := strings.Split(strings.TrimRight(text, " \r\n"), "\n")
	runes := []rune(strings.Join(lines[max(0, len(lines)-maxLines):], "\n"))
	return prose.Block(string(runes[max(0, len(runes)-maxRunes):]))
}

// link shows a web address, or nothing.
func link(url string) string {
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") || strings.ContainsAny(url, "<> \t\r\n") {
		return plain(url)
	}
	return "<" + url + ">"
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func paragraphs(parts ...string) string { return join("\n\n", parts...) }

func name(p chat.Person) string { return brief(cmp.Or(p.Name, p.ID), 40) }

func isQuestion(text string) bool {
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
}
