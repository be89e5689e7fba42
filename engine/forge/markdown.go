package forge

import (
	"regexp"
	"strings"
	"sync"

	"zoe/internal/prose"
)

// Mark starts everything that Zoe writes on a forge. The token's owner is often a person who also
// comments, so the author does not tell the two apart.
const Mark = "<!-- zoe:"

var (
	codeSpan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`\n]+`") })
	// reference matches what would notify a person, or link or close an issue.
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(@)(\w)|(#|GH-|/issues/)(\d)`) })
	markup    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$]") })
)

// Text makes one line of Markdown that shows text as written, keeping only its code spans.
func Text(text string) string {
	return unmark(outsideCode(prose.Line(text), func(words string) string {
		return defuse(markup().ReplaceAllString(words, `\$0`))
	}))
}

// Code shows a path or a command as a code span.
func Code(text string) string { return unmark(prose.Code(text)) }

// Document keeps a document's formatting, but lets it notify nobody, close nothing and hold no Mark.
func Document(markdown string) string { return unmark(outsideCode(markdown, defuse)) }

// unmark breaks the start of an HTML comment with a space of no width, even within code.
func unmark(text string) string { return strings.ReplaceAll(text, "<!--", "<\u200b!--") }

func defuse(words string) string { return reference().ReplaceAllString(words, "$1$3\u200b$2$4") }

func outsideCode(text string, change func(words string) string) string {
	var out strings.Builder
	done := 0
	for _, span := range codeSpan().FindAllStringIndex(text, -1) {
		start, end := span[0], span[1]
		// Next to another backtick it is part of a longer run, and Markdown sees no span.
		if strings.HasSuffix(text[:start], "`") || strings.HasPrefix(text[end:], "`") {
			continue
		}
		out.WriteString(change(text[done:start]) + text[start:end])
		done = end
	}
	return out.String() + change(text[done:])
}
