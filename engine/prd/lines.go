package prd

import (
	"bytes"
	"slices"
	"strings"
)

type lineKind uint8

const (
	prose   lineKind = iota
	heading          // words holds its text
	rule             // a thematic break, or a heading's underline
	fence            // opens a code block; words holds the language
	code             // inside a code block
	comment          // inside an HTML comment
	meta             // front matter
)

// line is a line of Markdown, with the kind of block that it belongs to.
type line struct {
	number int
	// text is the line without its indentation and line end, and offset is where text starts in the source.
	text           string
	offset, indent int
	kind           lineKind
	level          int
	words          string
	// indented marks what CommonMark takes for an indented code block, though it may be a list.
	indented bool
}

func splitLines(src []byte) []line {
	all := string(src)
	lines := make([]line, 0, bytes.Count(src, []byte("\n"))+1)
	for at := len(all) - len(strings.TrimPrefix(all, bom)); at < len(all); {
		end := len(all)
		if n := strings.IndexAny(all[at:], "\r\n"); n >= 0 {
			end = at + n
		}
		indent, text := indentation(all[at:end])
		lines = append(lines, line{number: len(lines) + 1, text: text, offset: end - len(text), indent: indent})
		at = end + 1
		if strings.HasPrefix(all[end:], "\r\n") {
			at++
		}
	}
	return lines
}

var metaKey = pattern(`^[\w-]+ ?[:=]`)

// markFrontMatter returns the number of lines in the front matter.
func markFrontMatter(lines []line) int {
	first := slices.IndexFunc(lines, func(l line) bool { return l.text != "" })
	if first < 0 || first+1 == len(lines) || !metaKey().MatchString(lines[first+1].text) {
		return 0
	}
	mark := strings.TrimSpace(lines[first].text)
	if mark != "---" && mark != "+++" {
		return 0
	}
	for end := first + 1; end < len(lines); end++ {
		if _, isBox := findBox(lines[end]); isBox && lines[end].indent == 0 {
			break
		}
		if strings.TrimSpace(lines[end].text) == mark {
			for i := range end + 1 {
				lines[i].kind = meta
			}
			return end + 1
		}
	}
	return 0
}

// markTrailingComments hides the lines of a comment that opens after other text.
func markTrailingComments(lines []line) {
	opened := -1
	for i, l := range lines {
		if opened >= 0 && strings.Contains(l.text, "-->") {
			for j := opened + 1; j <= i; j++ {
				lines[j].kind = comment
			}
			opened = -1
		} else if l.kind <= heading && opened < 0 && strings.Contains(l.text, "<!--") {
			if masked := maskCode(l.text); strings.LastIndex(masked, "<!--") > strings.LastIndex(masked, "-->") {
				opened = i
			}
		}
	}
}

var inlineComment = pattern(`<!--.*?(?:-->|$)`)

func withoutComments(s string) string {
	if !strings.Contains(s, "<!--") {
		return s
	}
	var out strings.Builder
	copied := 0
	for _, m := range inlineComment().FindAllStringIndex(maskCode(s), -1) {
		out.WriteString(s[copied:m[0]])
		copied = m[1]
	}
	return out.String() + s[copied:]
}

// render gives lines back as text, moved to the left margin and without comments.
func render(lines []line) string {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.kind == comment || l.kind == meta })
	margin := -1
	for _, l := range lines {
		if l.text != "" && (margin < 0 || l.indent < margin) {
			margin = l.indent
		}
	}
	var out strings.Builder
	for i, l := range lines {
		if l.text != "" {
			out.WriteString(strings.Repeat(" ", l.indent-margin) + l.text + "\n")
		} else if i > 0 && (lines[i-1].text != "" || l.kind == code) {
			out.WriteByte('\n')
		}
	}
	return strings.TrimRight(out.String(), " \t\n")
}
