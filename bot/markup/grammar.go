package markup

import (
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark's time grows with the square of the nesting depth, and of the unmatched marks in a
// paragraph. Past these limits the marks stay text.
const (
	maxDepth = 16
	maxMarks = 1000
)

// marks is made at start-up, since a new key changes a count that every parse in the process reads unlocked.
var marks = parser.NewContextKey()

// grammar leaves out HTML and link definitions, so that both stay visible as text.
var grammar = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(shallow{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(rationed{parser.NewLinkParser(), marks}, 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(rationed{parser.NewEmphasisParser(), marks}, 500),
			util.Prioritized(rationed{extension.NewStrikethroughParser(), marks}, 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	// The list parser must see every item of a list that is already open.
	if depth > maxDepth && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, r, pc)
}

type rationed struct {
	parser.InlineParser
	marks parser.ContextKey
}

func (p rationed) Parse(parent ast.Node, r text.Reader, pc parser.Context) ast.Node {
	seen, _ := pc.Get(p.marks).(int)
	if seen >= maxMarks {
		return nil
	}
	pc.Set(p.marks, seen+1)
	return p.InlineParser.Parse(parent, r, pc)
}

func (p rationed) CloseBlock(parent ast.Node, r text.Reader, pc parser.Context) {
	pc.Set(p.marks, 0)
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, r, pc)
	}
}
