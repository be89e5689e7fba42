package prd

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"zoe/internal/clip"
)

// pattern compiles on first use, which keeps the program's start fast.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// oneLine folds white space and drops control characters, since titles reach terminals, commit
// subjects and the environment.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// excerpt shortens the file's own words for a message.
func excerpt(s string) string { return clip.Head(oneLine(s), 60) }

func unique[T comparable](list []T) []T {
	var out []T
	seen := make(map[T]bool, len(list))
	for _, v := range list {
		if !seen[v] {
			seen[v] = true
			out = append(out, v)
		}
	}
	return out
}

// span is a piece of `code` in a line. start and end include the backticks.
type span struct {
	start, end int
	code       string
}

var codeSpan = pattern("```(.+?)```|``(.+?)``|`([^`]+)`")

func codeSpans(s string) []span {
	if !strings.Contains(s, "`") {
		return nil
	}
	var spans []span
	for _, m := range codeSpan().FindAllStringSubmatchIndex(s, -1) {
		group := 2
		for m[group] < 0 {
			group += 2
		}
		spans = append(spans, span{m[0], m[1], strings.TrimSpace(s[m[group]:m[group+1]])})
	}
	return spans
}

// maskCode hides code spans from a search, and keeps every offset.
func maskCode(s string) string {
	spans := codeSpans(s)
	if spans == nil {
		return s
	}
	masked := []byte(s)
	for _, c := range spans {
		for i := c.start; i < c.end; i++ {
			masked[i] = '`'
		}
	}
	return string(masked)
}

// indentation returns the column at which the text of s starts, and that text. A no-break space
// counts as a space: editors and web pages leave them behind.
func indentation(s string) (int, string) {
	column := 0
	for i, r := range s {
		switch r {
		case ' ', '\u00a0':
			column++
		case '\u3000':
			column += 2
		case '\t':
			column += 4 - column%4
		default:
			return column, s[i:]
		}
	}
	return column, ""
}
