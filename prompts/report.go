package prompts

import (
	"strings"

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

// ParseReport reads the lines that the task prompt teaches. Of repeated lessons or questions, the
// last counts.
func ParseReport(finalMessage string) Report {
	var r Report
	for line := range strings.Lines(finalMessage) {
		marker, text := markedLine(line)
		switch {
		case marker == "ALREADY DONE" || marker == "ALREADY_DONE":
			r.AlreadyDone = true
		case marker == "LESSON" && !saysNothing(text):
			r.Lesson = text
		case marker == "QUESTION" && !saysNothing(text):
			r.Question, r.Options = text, nil
		case marker == "OPTION" && text != "" && r.Question != "" && len(r.Options) < maxOptions:
			r.Options = append(r.Options, text)
		}
	}
	return r
}

// markedLine splits "MARKER: text", ignoring the bullets, bold and backticks that models add.
func markedLine(line string) (marker, text string) {
	line = strings.TrimSpace(strings.TrimLeft(line, " \t-*"))
	if inner, ok := strings.CutPrefix(line, "`"); ok && strings.Count(inner, "`") == 1 {
		line = strings.Replace(inner, "`", "", 1)
	}
	marker, text, _ = strings.Cut(line, ":")
	text = strings.TrimSpace(strings.TrimPrefix(text, "**"))
	return strings.TrimRight(marker, "*. "), clip.Runes(text, maxReportRunes)
}

// saysNothing recognises a marker that a model wrote only to be thorough.
func saysNothing(text string) bool {
	text = strings.ToLower(strings.TrimRight(text, "."))
	return text == "" || text == "none" || text == "n/a"
}
