package conversation

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"zoe/chat"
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

// ticks returns a run of at least n backticks that text does not contain.
func ticks(text string, n int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

// code shows one line as code.
func code(text string) string {
	text = oneLine(text)
	fence := ticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Block shows text as a code block that it cannot break out of.
func Block(text string) string {
	fence := ticks(text, 3)
	return fence + "\n" + strings.Trim(text, "\n") + "\n" + fence
}

// verbatim is Block for commands to approve: what could hide or reorder text is spelled out.
func verbatim(commands ...string) string {
	var out strings.Builder
	for _, r := range strings.Join(commands, "\n") {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return Block(out.String())
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return text
}

// brief is a short, escaped line.
func brief(text string, limit int) string { return plain(clip(oneLine(text), limit)) }

// tail shows the end of a program's output, or nothing.
func tail(text string) string {
	const maxLines, maxRunes = 20, 1000
	if strings.TrimSpace(text) == "" {
		return ""
	}
	lines := strings.Split(strings.TrimRight(text, " \r\n"), "\n")
	runes := []rune(strings.Join(lines[max(0, len(lines)-maxLines):], "\n"))
	return Block(string(runes[max(0, len(runes)-maxRunes):]))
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

// series words a list, as in "a, b or c".
func series(items []string, last string) string {
	if n := len(items) - 1; n > 0 {
		return strings.Join(items[:n], ", ") + " " + last + " " + items[n]
	}
	return strings.Join(items, "")
}

func duration(d time.Duration) string {
	hours, minutes := int(d.Hours()), int(d.Minutes())%60
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case minutes == 0:
		return fmt.Sprintf("%d h", hours)
	}
	return fmt.Sprintf("%d h %d min", hours, minutes)
}

func name(p chat.Person) string { return brief(cmp.Or(p.Name, p.ID), 40) }

// digest names a text's content, in the form that the audit trail uses for a task file.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

func isQuestion(text string) bool {
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
}

// capital takes ASCII.
func capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
