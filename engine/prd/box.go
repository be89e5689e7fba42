package prd

import "strings"

// box is a checkbox in a list.
type box struct {
	mark string
	// tick is the edit that ticks it.
	tick edit
	// rest is the text after it.
	rest string
}

var (
	boxPattern = pattern(`^(?:[-*+•–—]|\d{1,9}[.)])[\s\p{Zs}]*\\?\[([\s\p{Zs}]{0,3}[^\[\]\\\s\p{Zs}]?[\s\p{Zs}]{0,3})\\?\]`)
	inlineBox  = pattern(`\s[-*+] \[([ xX]?)\] `)
	listMarker = pattern(`^(?:[-*+•–]|\d{1,9}[.)])[\s\p{Zs}]+`)
)

func newBox(l line, start, end int) box {
	return box{mark: strings.TrimSpace(l.text[start:end]), tick: edit{l.offset + start, l.offset + end, "x"}}
}

// findBox finds the box that starts a line, whatever block the line is in.
func findBox(l line) (box, bool) {
	if !strings.Contains(l.text, "[") {
		return box{}, false
	}
	m := boxPattern().FindStringSubmatchIndex(l.text)
	if m == nil {
		return box{}, false
	}
	b := newBox(l, m[2], m[3])
	// Kiro stars its optional tasks.
	b.rest = l.text[m[1]:]
	if strings.HasPrefix(b.rest, "* ") {
		b.rest = b.rest[1:]
	}
	gap, _ := indentation(b.rest)
	// Without a gap, "[x](url)" is a link and "[]byte" a type.
	if gap == 0 && b.rest != "" && (m[2] == m[3] || strings.ContainsAny(b.rest[:1], "([:")) {
		return box{}, false
	}
	return b, b.known() || strings.ContainsAny(b.mark, "~-/>!?*.")
}

// inlineBoxes finds the boxes of a list that was run into one line.
func inlineBoxes(l line) []box {
	var boxes []box
	for _, m := range inlineBox().FindAllStringSubmatchIndex(maskCode(l.text), -1) {
		boxes = append(boxes, newBox(l, m[2], m[3]))
	}
	return boxes
}

func (b box) ticked() bool { return strings.ContainsAny(b.mark, "xX✓✔✅×") }

// known is false for marks such as [-] and [~], which mean "started" to some tools and "dropped" to others.
func (b box) known() bool { return b.mark == "" || b.ticked() }

// boxesIn returns the boxes that start lines of prose.
func boxesIn(lines []line) []box {
	var boxes []box
	for _, l := range lines {
		if b, ok := findBox(l); ok && l.kind == prose && b.known() {
			boxes = append(boxes, b)
		}
	}
	return boxes
}

// addSteps makes boxes part of the task, and reports whether any is open.
func (it *item) addSteps(boxes []box) (open bool) {
	for _, b := range boxes {
		if !b.ticked() {
			it.ticks, open = append(it.ticks, b.tick), true
		}
	}
	return open
}

// itemEnd returns the index after the list item that starts at lines[0].
func itemEnd(lines []line) int {
	end := 1
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		if l.text == "" || l.kind == comment {
			continue
		}
		_, isBox := findBox(l)
		isItem := isBox || listMarker().MatchString(l.text)
		nested := l.indent >= lines[0].indent+2 || l.indent > lines[0].indent && !isItem
		lazy := end == i && l.kind == prose && !isItem && !strings.ContainsAny(l.text[:1], "<>#") && laneName(l) == nil
		if !nested && !lazy && l.kind != code {
			break
		}
		end = i + 1
	}
	return end
}
