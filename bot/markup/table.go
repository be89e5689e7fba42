package markup

import (
	"strings"

	"github.com/rivo/uniseg"
	extast "github.com/yuin/goldmark/extension/ast"
)

// maxTableWidth is about what a code block shows in a thread without wrapping.
const maxTableWidth = 60

// table lays out a narrow table in columns, and a wide one as a line per row.
func (f *flattener) table(table *extast.Table, in nesting) {
	var rows [][][]span
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells [][]span
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			spans := f.inlines(cell, style{bold: row == table.FirstChild()})
			widths[len(cells)] = max(widths[len(cells)], uniseg.StringWidth(Plain.line(spans)))
			cells = append(cells, spans)
		}
		rows = append(rows, cells)
	}
	total := 0
	for _, w := range widths {
		total += w + 2
	}
	if total <= maxTableWidth {
		f.code("", columns(rows, widths), in)
		return
	}
	for _, cells := range rows {
		var line []span
		for i, cell := range cells {
			if i > 0 {
				line = append(line, span{text: " · "})
			}
			line = append(line, cell...)
		}
		f.prose(line, in)
	}
}

func columns(rows [][][]span, widths []int) string {
	var out strings.Builder
	for _, cells := range rows {
		var line strings.Builder
		for i, cell := range cells {
			text := Plain.line(cell)
			line.WriteString(text + strings.Repeat(" ", widths[i]+2-uniseg.StringWidth(text)))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}
