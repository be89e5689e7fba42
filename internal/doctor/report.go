package doctor

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// subjectWidth is the column in which subjects are set.
const subjectWidth = 22

// Report prints findings for a person, or for a program.
type Report struct {
	Out *os.File
	// Redact hides secrets, such as a token in a repository's URL.
	Redact func(string) string
}

func status(f Finding) string {
	switch {
	case f.Fix == "":
		return "ok"
	case f.Advice:
		return "advice"
	}
	return "fault"
}

// JSON prints one object: whether all is well, and each finding.
func (r Report) JSON(findings []Finding) error {
	type row struct {
		Subject string `json:"subject"`
		Status  string `json:"status"`
		Detail  string `json:"detail"`
		Fix     string `json:"fix,omitempty"`
	}
	result := struct {
		OK     bool  `json:"ok"`
		Checks []row `json:"checks"`
	}{OK: !Faulty(findings)}
	for _, f := range findings {
		result.Checks = append(result.Checks, row{r.Redact(f.Subject), status(f), r.Redact(f.Detail), r.Redact(f.Fix)})
	}
	encoder := json.NewEncoder(r.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// Print prints one line for each finding, and its fix under it.
func (r Report) Print(findings []Finding) {
	marks := map[string]lipgloss.Style{
		"ok":     lipgloss.NewStyle().Foreground(lipgloss.Green).SetString("✓"),
		"advice": lipgloss.NewStyle().Foreground(lipgloss.Yellow).SetString("!"),
		"fault":  lipgloss.NewStyle().Foreground(lipgloss.Red).SetString("✗"),
	}
	for _, f := range findings {
		mark := marks[status(f)]
		r.Hang(fmt.Sprintf("%s %-*s ", mark, subjectWidth, r.plain(f.Subject)), f.Detail)
		if f.Fix != "" {
			r.Hang(strings.Repeat(" ", subjectWidth+3)+mark.SetString("→ ").String(), f.Fix)
		}
	}
}

// Summary counts the faults.
func Summary(findings []Finding) string {
	faults := 0
	for _, f := range findings {
		if isFault(f) {
			faults++
		}
	}
	switch faults {
	case 0:
		return "No faults."
	case 1:
		return "1 fault to fix."
	}
	return fmt.Sprintf("%d faults to fix.", faults)
}

// Hang prints text after a lead, wrapped to the terminal. No word is broken, so that a link or a
// path can be copied.
func (r Report) Hang(lead, text string) {
	width, _, _ := term.GetSize(int(r.Out.Fd())) // 0 for a pipe, which gets whole lines
	indent := lipgloss.Width(lead)
	line, column := lead, indent
	for i, word := range strings.Fields(r.plain(text)) {
		size := lipgloss.Width(word)
		switch {
		case i == 0:
		case width > 0 && column+1+size >= width:
			line, column = line+"\n"+strings.Repeat(" ", indent), indent
		default:
			line, column = line+" ", column+1
		}
		line, column = line+word, column+size
	}
	_, _ = lipgloss.Fprintln(r.Out, line)
}

// plain keeps a server's or a program's words from acting on the terminal.
func (r Report) plain(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, r.Redact(text))
}
