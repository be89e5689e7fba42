package web

import (
	"html/template"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// maxMarkdown bounds the time that one document can take. A longer one is shown as it was typed.
const maxMarkdown = 256 << 10

// converter has no parser for HTML, so that a tag stays text; by default it would be dropped.
var converter = sync.OnceValue(func() goldmark.Markdown {
	without := func(parsers []util.PrioritizedValue, unwanted reflect.Type) []util.PrioritizedValue {
		return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == unwanted })
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), reflect.TypeOf(parser.NewHTMLBlockParser()))...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), reflect.TypeOf(parser.NewRawHTMLParser()))...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
	)
})

// markdown renders what a model wrote. goldmark blanks script links, and the content security
// policy keeps an image from calling another site.
func markdown(source string) (template.HTML, error) {
	if len(source) > maxMarkdown {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>"), nil
	}
	var html strings.Builder
	err := converter().Convert([]byte(source), &html)
	return template.HTML(html.String()), err
}
