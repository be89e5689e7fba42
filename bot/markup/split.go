package markup

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Split cuts Markdown into pieces of Markdown that each render to at most limit UTF-16 units.
// It cuts between paragraphs where it can, else between lines, words or characters. A code block
// that has to be cut is fenced again in each piece. There is always at least one piece.
func Split(markdown string, d Dialect, limit int) []string {
	blocks := parse(markdown)
	if Units(d.blocks(blocks)) <= limit {
		return []string{markdown}
	}
	return d.pack(blocks, limit, limit)
}

// pack fills pieces up to budget.
func (d Dialect) pack(blocks []block, budget, limit int) []string {
	var fitting []block
	for _, b := range blocks {
		fitting = append(fitting, d.cut(b, budget)...)
	}
	var pieces []string
	for len(fitting) > 0 {
		n := d.fill(fitting, budget)
		piece := commonMark.blocks(fitting[:n])
		// Read again, a piece can grow: half of an over-long address becomes a link.
		if budget > 1 && Units(Render(piece, d)) > limit {
			pieces = append(pieces, d.pack(fitting[:n], budget/2, limit)...)
		} else {
			pieces = append(pieces, piece)
		}
		fitting = fitting[n:]
	}
	return pieces
}

// fill counts the blocks that go into the next piece.
func (d Dialect) fill(blocks []block, budget int) int {
	used, paragraph := Units(d.block(blocks[0])), 0
	for n := 1; n < len(blocks); n++ {
		if blocks[n].gap && used > budget/2 {
			paragraph = n
		}
		if used += len(blocks[n].separator()) + Units(d.block(blocks[n])); used > budget {
			if paragraph > 0 {
				return paragraph
			}
			return n
		}
	}
	return len(blocks)
}

// cut divides one block into blocks that fit. Each step looks only at what one piece could hold,
// which keeps the whole linear.
func (d Dialect) cut(b block, budget int) []block {
	var parts []block
	fits := func(b block) bool { return Units(d.block(b)) <= budget }
	rest := slices.Clone(b.spans)
	for len(rest) > 0 {
		b.spans = head(rest, (budget+1)*utf8.UTFMax)
		window := plainText(b.spans)
		n := len(window)
		if !fits(b) {
			most := sort.Search(n, func(n int) bool {
				b.spans = head(rest, n+1)
				return !fits(b)
			})
			n = boundary(window, most, b.fenced)
			b.spans = head(rest, n)
		}
		rest = drop(rest, n)
		if b.fenced && len(rest) > 0 {
			b.spans[0].text = strings.TrimSuffix(b.spans[0].text, "\n")
		}
		if !fits(b) {
			b.spans[0].link = "" // Not even one character fits beside its address.
		}
		if !blank(b.spans) {
			parts = append(parts, b)
			b.gap = false
		}
	}
	return parts
}

// boundary is the best place to cut text at or before most, and is never zero.
func boundary(text string, most int, fenced bool) int {
	if i := strings.LastIndexByte(text[:most], '\n'); fenced && i > 0 {
		return i + 1
	}
	if i := strings.LastIndexByte(text[:most], ' '); i > most/2 {
		return i + 1
	}
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if _, next := characters.Positions(); next <= most {
			end = next
		} else {
			break
		}
	}
	if end == 0 {
		// One character, with its accents, is longer than a message.
		_, size := utf8.DecodeRuneInString(text)
		return max(size, runeStart(text, most))
	}
	return end
}

func runeStart(text string, n int) int {
	for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}

// head copies the first n bytes of spans, less any part of a character.
func head(spans []span, n int) []span {
	var out []span
	for _, s := range spans {
		if len(s.text) >= n {
			return append(out, span{s.text[:runeStart(s.text, n)], s.style})
		}
		out, n = append(out, s), n-len(s.text)
	}
	return out
}

// drop removes the first n bytes from spans, in place.
func drop(spans []span, n int) []span {
	for len(spans) > 0 && len(spans[0].text) <= n {
		spans, n = spans[1:], n-len(spans[0].text)
	}
	if len(spans) > 0 {
		spans[0].text = spans[0].text[n:]
	}
	return spans
}
