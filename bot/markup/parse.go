package markup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

const maxIndent = 24

// flattener reduces a goldmark tree to blocks.
type flattener struct {
	source []byte
	blocks []block
	// bullet waits for the first line of its list item, and gap for the next block.
	bullet string
	gap    bool
}

// nesting is what the enclosing lists and quotes do to a line.
type nesting struct {
	indent int
	quoted bool
}

func parse(markdown string) []block {
	f := flattener{source: []byte(Clean(markdown))}
	f.children(grammar().Parse(text.NewReader(f.source)), nesting{})
	return f.blocks
}

func (f *flattener) children(parent ast.Node, in nesting) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		f.gap = f.gap || n != parent.FirstChild() && (n.HasBlankPreviousLines() || n.Kind() == extast.KindTable)
		f.node(n, in)
	}
}

func (f *flattener) node(node ast.Node, in nesting) {
	switch n := node.(type) {
	case *ast.Heading:
		f.prose(f.inlines(n, style{bold: true}), in)
	case *ast.Blockquote:
		in.quoted = true
		f.children(n, in)
	case *ast.List:
		f.list(n, in)
	case *ast.FencedCodeBlock:
		f.code(string(n.Language(f.source)), string(n.Lines().Value(f.source)), in)
	case *ast.CodeBlock:
		f.code("", string(n.Lines().Value(f.source)), in)
	case *ast.ThematicBreak:
		f.prose([]span{{text: "———"}}, in)
	case *extast.Table:
		f.table(n, in)
	default:
		f.prose(f.inlines(n, style{}), in)
	}
}

func (f *flattener) list(list *ast.List, in nesting) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		f.flushBullet(in)
		f.gap = f.gap || item != list.FirstChild() && item.HasBlankPreviousLines()
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		f.bullet = strings.Repeat(" ", in.indent) + marker
		f.children(item, nesting{min(in.indent+3, maxIndent), in.quoted})
		f.flushBullet(in)
	}
}

// flushBullet gives a line of its own to the marker of an item that does not start with prose.
func (f *flattener) flushBullet(in nesting) {
	if f.bullet != "" {
		f.add(block{spans: []span{{text: strings.TrimSuffix(f.bullet, " ")}}, quoted: in.quoted})
		f.bullet = ""
	}
}

func (f *flattener) prose(spans []span, in nesting) {
	for len(spans) > 0 {
		end := slices.Index(spans, lineBreak)
		if end < 0 {
			end = len(spans)
		}
		if line := spans[:end]; !blank(line) {
			prefix := f.bullet
			if prefix == "" {
				prefix = strings.Repeat(" ", in.indent)
			}
			f.bullet = ""
			f.add(block{spans: tidy(append([]span{{text: prefix}}, line...)), quoted: in.quoted})
		}
		spans = spans[min(end+1, len(spans)):]
	}
}

func (f *flattener) code(language, code string, in nesting) {
	if strings.TrimSpace(code) == "" {
		return
	}
	if len(language) > 20 || strings.Trim(language, "abcdefghijklmnopqrstuvwxyz0123456789+-") != "" {
		language = ""
	}
	f.flushBullet(in)
	f.add(block{fenced: true, language: language, spans: []span{{strings.TrimSuffix(code, "\n"), style{code: true}}}})
}

func (f *flattener) add(b block) {
	// Without a gap, Markdown would read the line after a quote as part of it.
	afterQuote := len(f.blocks) > 0 && f.blocks[len(f.blocks)-1].quoted && !b.quoted
	b.gap, f.gap = f.gap || afterQuote, false
	f.blocks = append(f.blocks, b)
}

func blank(spans []span) bool {
	return !slices.ContainsFunc(spans, func(s span) bool { return strings.TrimSpace(s.text) != "" })
}

func plainText(spans []span) string {
	var out strings.Builder
	for _, s := range spans {
		out.WriteString(s.text)
	}
	return out.String()
}
