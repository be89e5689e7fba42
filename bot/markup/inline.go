package markup

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// maxLink keeps a link's address well inside the smallest message.
const maxLink = 1000

var lineBreak = span{text: "\n"}

var (
	terminalSequence = pattern(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)
	escapeOrEntity   = pattern("\\\\[!-/:-@\\[-`{-~]|&#?[0-9A-Za-z]{1,32};")
	// An address ends before a sentence's punctuation.
	bareAddress = pattern(`https?://[\w\-.~:/?#@!$&+,;=%]*[\w/=#]`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Clean removes what could drive a terminal or make text read differently from what it is:
// escape sequences, control characters other than tab and newline, and direction overrides.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		hidden := unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
		if hidden && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, terminalSequence().ReplaceAllString(s, ""))
}

// unescape is one pass, so that an escaped ampersand cannot start an entity.
func unescape(source []byte) string {
	return escapeOrEntity().ReplaceAllStringFunc(string(source), func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		decoded := html.UnescapeString(match)
		if len(decoded) > 1 && strings.HasSuffix(decoded, ";") {
			return match
		}
		return strings.ReplaceAll(Clean(decoded), "\n", " ")
	})
}

func (f *flattener) inlines(parent ast.Node, s style) []span { return f.appendInlines(nil, parent, s) }

func (f *flattener) appendInlines(spans []span, parent ast.Node, outer style) []span {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		s := outer
		switch n := node.(type) {
		case *ast.Text:
			spans = append(spans, span{unescape(n.Value(f.source)), s})
			if n.SoftLineBreak() || n.HardLineBreak() {
				spans = append(spans, lineBreak)
			}
		case *ast.CodeSpan:
			spans = append(spans, f.codeSpan(n, s))
		case *ast.AutoLink:
			spans = append(spans, span{"<" + string(n.Label(f.source)) + ">", s})
			if address := string(n.URL(f.source)); linkable(address) {
				s.link = address
				spans[len(spans)-1] = span{address, s}
			}
		case *ast.Link:
			spans = f.appendLink(spans, n, unescape(n.Destination), s)
		case *ast.Image:
			spans = f.appendLink(spans, n, unescape(n.Destination), s)
		case *ast.Emphasis:
			s.bold, s.italic = s.bold || n.Level == 2, s.italic || n.Level == 1
			spans = f.appendInlines(spans, n, s)
		case *extast.Strikethrough:
			s.struck = true
			spans = f.appendInlines(spans, n, s)
		}
	}
	return spans
}

func (f *flattener) codeSpan(n *ast.CodeSpan, outer style) span {
	var code strings.Builder
	for part := n.FirstChild(); part != nil; part = part.NextSibling() {
		if t, ok := part.(*ast.Text); ok {
			code.Write(t.Value(f.source))
		}
	}
	if outer.link == "" {
		outer = style{code: true}
	}
	return span{strings.ReplaceAll(code.String(), "\n", " "), outer}
}

func (f *flattener) appendLink(spans []span, label ast.Node, address string, s style) []span {
	if !linkable(address) {
		return append(f.appendInlines(spans, label, s), span{" (" + address + ")", s})
	}
	s.link = address
	if !label.HasChildren() {
		return append(spans, span{address, s})
	}
	return f.appendInlines(spans, label, s)
}

// linkable admits only the web: tg://user?id=1 and Slack's <!channel> are pings in link form.
func linkable(address string) bool {
	return len(address) <= maxLink && (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://"))
}

// tidy joins neighbours of one style, and makes links of bare addresses.
func tidy(spans []span) []span {
	var out []span
	for len(spans) > 0 {
		n := 1
		for n < len(spans) && spans[n].style == spans[0].style {
			n++
		}
		out = appendLinked(out, span{plainText(spans[:n]), spans[0].style})
		spans = spans[n:]
	}
	return out
}

func appendLinked(out []span, s span) []span {
	done := 0
	if !s.code && s.link == "" {
		for _, at := range bareAddress().FindAllStringIndex(s.text, -1) {
			linked := span{s.text[at[0]:at[1]], s.style}
			if linked.link = linked.text; linkable(linked.link) {
				out = append(appendText(out, s.text[done:at[0]], s.style), linked)
				done = at[1]
			}
		}
	}
	return appendText(out, s.text[done:], s.style)
}

func appendText(out []span, text string, s style) []span {
	if text == "" {
		return out
	}
	return append(out, span{text, s})
}
