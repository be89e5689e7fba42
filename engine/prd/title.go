package prd

import (
	"cmp"
	"strings"
)

// maxTitle keeps a title fit for an environment variable. The full text moves to the detail.
const maxTitle = 2000

// label is what may be an id at the start of a title.
type label struct {
	id string
	// rest is the title without it.
	rest string
	// sure is set for the forms that are never anything else, unlike "S3" or "UTF-8".
	sure bool
}

var (
	labelPattern = pattern(`^(\*\*|\[|\x60)?((?i:task|(?:user )?story) \d{1,5}(?:\.\d{1,4})*|[A-Za-z]{0,8}-?\d{1,5}(?:\.\d{1,4})*[a-z]?)` +
		`([:.)：]?)(\*\*|\]|\x60)?([:：]? |[:：]|$)(?:[-–—] )?`)
	sureLabel    = pattern(`^(?i:t-?|us-?|task[- ]|(?:user )?story )\d`)
	leadingEmoji = pattern(`^\p{So}[\p{So}\p{Sk}\x{FE0F}\x{200D}]* ?`)
	leadingTag   = pattern(`^(?:\[\w+\] )*?(\[P\] )`)
	brackets     = pattern(`[(（\[]([^()（）\[\]]*[:：][^()（）\[\]]*)[)）\]]`)
	fieldStart   = pattern(`[;；|]|[,，] ?\pL+ ?[:：]`)
	listComma    = pattern(`[,，、&+]| and `)
	manyIDs      = pattern(`^(?:[A-Za-z-]*\d[\d.]* ?)+$`)
)

// splitLabel finds "T1", "US-001:", "**1.2**", "Task 3:" and the like.
func splitLabel(title string) label {
	// Scripts that use the full-width colon put no space after it.
	if head, tail, ok := strings.Cut(title, "："); ok && len(head) < 24 && !strings.HasPrefix(tail, " ") {
		title = head + "： " + tail
	}
	emoji := leadingEmoji().FindString(title)
	title = title[len(emoji):]
	m := labelPattern().FindStringSubmatch(title)
	if m == nil {
		return label{}
	}
	opened, id, closed, rest := m[1], m[2], m[4], title[len(m[0]):]
	marked := m[3] != "" || closed != "" || len(m[0]) > len(opened)+len(id)+1
	// "404 page" and "Task 3 needs a test" are sentences.
	if rest == "" || len(opened) == 1 && closed == "" || !marked && (strings.Contains(id, " ") || isDigit(id[0]) && !strings.Contains(id, ".")) {
		return label{}
	}
	if closed == "" {
		rest = opened + rest
	}
	return label{id: shortID(id), rest: emoji + rest, sure: sureLabel().MatchString(id)}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// shortID makes an id that can be typed as one word: "Task 3" is T3.
func shortID(id string) string {
	words := strings.Fields(oneLine(id))
	if last := len(words) - 1; last > 0 && isDigit(words[last][0]) {
		switch strings.ToLower(words[last-1]) {
		case "task":
			return "T" + words[last]
		case "story":
			return "US-" + words[last]
		}
	}
	return strings.Join(words, "-")
}

// newItem reads a task's first line: its label, its title, and the fields in brackets.
func (f *File) newItem(line int, text string) *item {
	it := &item{line: line}
	text = oneLine(text)
	var title strings.Builder
	copied := 0
	for _, m := range brackets().FindAllStringSubmatchIndex(maskCode(text), -1) {
		if left, used := f.readFields(it, text[m[2]:m[3]]); used {
			// Emphasis around the brackets goes with them.
			for m[0] > copied && m[1] < len(text) && text[m[0]-1] == text[m[1]] && strings.ContainsRune("*_", rune(text[m[1]])) {
				m[0], m[1] = m[0]-1, m[1]+1
			}
			title.WriteString(strings.TrimRight(text[copied:m[0]], " "))
			if left != "" {
				title.WriteString(" (" + left + ")")
			}
			copied = m[1]
		}
	}
	it.title = cmp.Or(strings.TrimSpace(title.String()+text[copied:]), text)
	it.title = it.takeTag(it.title)
	it.label = splitLabel(it.title)
	it.label.rest = it.takeTag(it.label.rest)
	return it
}

// takeTag removes spec-kit's [P].
func (it *item) takeTag(title string) string {
	m := leadingTag().FindStringSubmatchIndex(title)
	if m == nil {
		return title
	}
	it.together = true
	return title[:m[2]] + title[m[3]:]
}

// readFields applies "after: T1, T2; size: L", and returns what it did not understand.
func (f *File) readFields(it *item, text string) (left string, used bool) {
	var unknown []string
	for _, field := range splitFields(text) {
		name, value, _ := strings.Cut(strings.Replace(field, "：", ":", 1), ":")
		if f.setField(it, strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)) {
			used = true
		} else if field != "" {
			unknown = append(unknown, field)
		}
	}
	left = strings.Join(unknown, "; ")
	if _, ids, _ := strings.Cut(left, ": "); used && left != "" || sureLabel().MatchString(ids) && !mention().MatchString(left) {
		f.note(it.line, "%q stays in the title; the fields are after, size and agent", excerpt(left))
	}
	return left, used
}

func splitFields(text string) []string {
	var fields []string
	start := 0
	for _, m := range fieldStart().FindAllStringIndex(text, -1) {
		fields = append(fields, text[start:m[0]])
		start = m[0]
	}
	fields = append(fields, text[start:])
	for i, field := range fields {
		fields[i] = strings.Trim(field, ";；|,， ")
	}
	return fields
}

func (f *File) setField(it *item, name, value string) bool {
	switch name {
	case "after":
		it.addAfter([]string{value})
	case "size":
		weight := weigh(value)
		if weight == 0 {
			f.note(it.line, "%q is not a size; use S, M or L", excerpt(value))
			return false
		}
		it.weight = weight
	case "agent":
		if value == "" || strings.Contains(value, " ") {
			return false
		}
		it.prefer = strings.ToLower(strings.Trim(value, "`"))
	default:
		return false
	}
	return true
}

// addAfter leaves it.after non-nil: even an empty list says that the graph is written out.
func (it *item) addAfter(ids []string) {
	if it.after == nil {
		it.after = []string{}
	}
	it.after = append(it.after, ids...)
}

func splitIDs(list string) []string {
	var ids []string
	for _, id := range listComma().Split(list, -1) {
		id = strings.Trim(id, " `*#.")
		switch strings.ToLower(id) {
		case "", "-", "–", "—", "none", "nothing", "n/a":
			continue
		}
		if manyIDs().MatchString(id) {
			ids = append(ids, strings.Fields(id)...)
		} else {
			ids = append(ids, id)
		}
	}
	return ids
}

func weigh(size string) int {
	switch strings.ToLower(size) {
	case "xs", "s", "small":
		return 1
	case "m", "medium":
		return 3
	case "l", "xl", "large":
		return 6
	}
	return 0
}
