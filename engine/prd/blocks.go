package prd

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

type classifier struct {
	parser parser.Parser
	// deep is the offset at which nesting passed the limit, or -1.
	deep int
}

// newClassifier uses goldmark's block parsers alone: inline markup stays as it was typed.
func newClassifier() *classifier {
	c := &classifier{deep: -1}
	c.parser = parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(shallow{parser.NewListParser(), &c.deep}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(shallow{parser.NewBlockquoteParser(), &c.deep}, 800),
		util.Prioritized(hiddenHTML{parser.NewHTMLBlockParser()}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
	return c
}

// outline is goldmark's view of some lines.
type outline struct {
	*classifier
	lines []line
	// starts holds the offset in src of each line that goldmark sees, and index its place in lines.
	src           []byte
	starts, index []int
}

// classify asks goldmark which block each line belongs to, with margin columns of indentation removed.
// Boxes are found afterwards, line by line, because people write lists that CommonMark does not accept.
func (c *classifier) classify(lines []line, margin int) error {
	o := outline{classifier: c, lines: lines}
	for i, l := range lines {
		if l.text == "" && i > 0 && lines[i-1].text == "" {
			continue
		}
		o.starts, o.index = append(o.starts, len(o.src)), append(o.index, i)
		o.src = append(o.src, strings.Repeat(" ", max(l.indent-margin, 0))...)
		o.src = append(append(o.src, strings.ReplaceAll(l.text, "\u00a0", " ")...), '\n')
	}
	doc := c.parser.Parse(text.NewReader(o.src))
	if c.deep >= 0 {
		return tooDeep(lines[o.lineAt(c.deep)].number)
	}
	return ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		return ast.WalkContinue, o.mark(n, margin)
	})
}

func (o *outline) lineAt(offset int) int {
	i, exact := slices.BinarySearch(o.starts, offset)
	if !exact {
		i--
	}
	return o.index[max(i, 0)]
}

// extent returns the lines that hold a node's content.
func (o *outline) extent(n ast.Node) (first, end int) {
	segments := n.Lines()
	if segments.Len() == 0 {
		first = o.lineAt(n.Pos()) + 1
		return first, first
	}
	return o.lineAt(segments.At(0).Start), o.lineAt(segments.At(segments.Len()-1).Start) + 1
}

func (o *outline) fill(first, end int, kind lineKind) {
	for i := first; i < end; i++ {
		o.lines[i].kind = kind
	}
}

func (o *outline) mark(node ast.Node, margin int) error {
	switch n := node.(type) {
	case *ast.ThematicBreak:
		o.lines[o.lineAt(n.Pos())].kind = rule
	case *ast.Heading:
		o.markHeading(n)
	case *ast.FencedCodeBlock:
		first, end := o.extent(n)
		if end < len(o.lines) && isClosingFence(o.lines[end].text) {
			end++
		}
		o.fill(first, end, code)
		o.lines[first-1].kind, o.lines[first-1].words = fence, strings.ToLower(string(n.Language(o.src)))
	case *ast.HTMLBlock:
		first, end := o.extent(n)
		if n.HasClosure() {
			end = o.lineAt(n.ClosureLine.Start) + 1
		}
		// A comment may start after a list's bullet, and the line is then still the list's.
		if !strings.HasPrefix(o.lines[first].text, "<") {
			first++
		}
		o.fill(first, end, comment)
	case *ast.CodeBlock:
		if first, end := o.extent(n); margin == 0 && n.Parent().Kind() == ast.KindDocument {
			return o.classifyIndented(o.lines[first:end])
		}
	}
	return nil
}

func (o *outline) markHeading(n *ast.Heading) {
	if n.Lines().Len() == 0 {
		return
	}
	_, end := o.extent(n)
	l := &o.lines[end-1]
	if _, isBox := findBox(*l); isBox || strings.HasPrefix(l.text, ">") {
		return
	}
	words := n.Lines().At(n.Lines().Len() - 1)
	l.kind, l.level, l.words = heading, n.Level, oneLine(string(words.Value(o.src)))
	if !strings.HasPrefix(l.text, "#") && end < len(o.lines) && strings.Trim(o.lines[end].text, "=- \t") == "" {
		o.lines[end].kind = rule
	}
}

func isClosingFence(text string) bool {
	text = strings.Trim(text, "> \t")
	return len(text) >= 3 && strings.Trim(text, "`~") == ""
}

// classifyIndented reads an indented code block as Markdown that was pasted with a margin.
func (c *classifier) classifyIndented(lines []line) error {
	margin := lines[0].indent
	for i, l := range lines {
		lines[i].indented = true
		if l.text != "" {
			margin = min(margin, l.indent)
		}
	}
	return c.classify(lines, max(margin, 1))
}

// shallow stops a container from nesting past MaxDepth, where parsing would turn quadratic.
type shallow struct {
	parser.BlockParser
	// deep receives the offset of the first container that was refused.
	deep *int
}

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if *s.deep >= 0 {
		return nil, parser.NoChildren
	}
	_, at := reader.Position()
	node, state := s.BlockParser.Open(parent, reader, pc)
	depth := 1
	for n := parent; node != nil && n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth > MaxDepth {
		*s.deep = at.Start
	}
	return node, state
}

// hiddenHTML accepts only comments and <pre>. Other tags, such as <details>, wrap real tasks.
type hiddenHTML struct{ parser.BlockParser }

func (h hiddenHTML) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	next, _ := reader.PeekLine()
	if next = bytes.TrimLeft(next, " "); !bytes.HasPrefix(next, []byte("<!--")) && !bytes.HasPrefix(next, []byte("<pre")) {
		return nil, parser.NoChildren
	}
	return h.BlockParser.Open(parent, reader, pc)
}
