package markup

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var pageRenderer = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(html.NewRenderer(), 1000),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500),
	))
})

// Page renders Markdown for a web page. HTML in it stays text, and a script link loses its address.
func Page(markdown string) string {
	source := []byte(Clean(markdown))
	var page strings.Builder
	_ = pageRenderer().Render(&page, source, grammar().Parse(text.NewReader(source))) // a Builder takes every write
	return page.String()
}
