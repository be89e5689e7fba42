package prompts

import (
	"regexp"
	"strings"
	"sync"

	"zoe/internal/clip"
)

const (
	maxOptions     = 4
	maxReportRunes = 500
)

// Report is what an agent said in the marked lines of its final message. It is the agent's word,
// and proves nothing.
type Report struct {
	Lesson      string
	AlreadyDone bool
	Question    string
	// Options are suggested replies to Question.
	Options []string
}

type reportWordings struct{ marked, item, nothing *regexp.Regexp }

var reportWording = sync.OnceValue(func() reportWordings {
	const bullet, emphasis = `(?:[-+*•]|\d+[.)])\s`, "[*_`]*"
	return reportWordings{
		// Only capitals hold a task or call it done: "Question:" may head any paragraph.
		marked: regexp.MustCompile(`^(?:[\s>#]|` + bullet + `)*(` + emphasis + `)(LESSON|Lesson|ALREADY[ _]DONE|QUESTION|OPTION|Option)(?: [\dA-D])?` +
			`(` + emphasis + `)\s*(?:[:：—–]|[-.]\s|\.?$)(` + emphasis + `)(.*)`),
		item:    regexp.MustCompile(`^(?:[\s>]|` + bullet + `)*`),
		nothing: regexp.MustCompile(`(?i)^\pP*(?:none|no|n/a|nothing|not applicable|no questions?)(?:\pP*$|[.,;] | [-—–(]|—)`),
	}
})

// ParseReport reads the lines that the task prompt teaches. Of repeated lessons or questions, the
// last counts.
func ParseReport(finalMessage string) Report {
	var r Report
	for _, line := range markedLines(finalMessage) {
		text := clip.Runes(line.text, maxReportRunes)
		// A model may write every marker, only to be thorough.
		denied := reportWording().nothing.MatchString(text)
		switch {
		case line.marker == "OPTION":
			if text != "" && r.Question != "" && len(r.Options) < maxOptions {
				r.Options = append(r.Options, text)
			}
		case denied:
		case strings.HasPrefix(line.marker, "ALREADY"):
			r.AlreadyDone = true
		case text == "":
		case line.marker == "LESSON":
			r.Lesson = text
		case line.marker == "QUESTION":
			r.Question, r.Options = text, nil
		}
	}
	return r
}

type markedLine struct{ marker, text string }

// markedLines finds each "MARKER: text" under the Markdown that models add. A marker that stands
// alone, as a heading does, takes the next line as its text.
func markedLines(message string) (found []markedLine) {
	w := reportWording()
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if match := w.marked.FindStringSubmatch(line); match != nil {
			opened, marker, closedEarly, closed, text := match[1], match[2], match[3], match[4], match[5]
			if opened == "" || closedEarly != "" {
				text = closed + text
			} else if closed == "" {
				text = strings.TrimSuffix(text, opened)
			}
			found = append(found, markedLine{strings.ToUpper(marker), strings.TrimSpace(text)})
		} else if last := len(found) - 1; last >= 0 && found[last].text == "" && !strings.HasPrefix(line, "```") {
			found[last].text = w.item.ReplaceAllString(line, "")
		}
	}
	return found
}
