package pull

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"zoe/engine/forge"
	"zoe/internal/clip"
)

const maxLine = 300

var (
	// decoration matches a runner's timestamp and terminal escapes.
	decoration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]`)
	})
	failing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bFAIL|\bERROR\b|\w*(?:[Ee]rror|Exception)(?:\[\w+\]| TS\d+)?:|##\[error\]|^panic:|^fatal:|^Traceback|^not ok|^E {3}|[✗✕✖●❌]|\.\w+:\d+:\d+:`)
	})
	// pointer matches what leads to a fault: a place in a file, or the name of a test or an error.
	pointer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\w\.[A-Za-z]\w*[:(]\d+|\b[Tt]est[A-Z_]\w+|\w(?:Error|Exception)\b|\n.*\n`)
	})
)

// specific reports whether a check's summary says more than that it failed.
func specific(summary string) bool { return pointer().MatchString(summary) }

// failedStep returns a log's lines, undecorated. Where the runner marks its steps, only the one that
// failed is kept.
func failedStep(log string) []string {
	var lines []string
	failed, marked := false, strings.Contains(log, "##[error]")
	for line := range strings.Lines(strings.ToValidUTF8(log, "")) {
		line = strings.TrimRightFunc(decoration().ReplaceAllString(line, ""), unicode.IsSpace)
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's last state
		line = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' {
				return -1
			}
			return r
		}, line)
		switch starts := strings.HasPrefix(line, "##[group]Run ") || line == "Post job cleanup."; {
		case starts && failed:
			return lines
		case starts && marked:
			lines = lines[:0]
		}
		failed = failed || strings.HasPrefix(line, "##[error]")
		if line != "" && line != "##[endgroup]" {
			lines = append(lines, clip.Head(strings.TrimPrefix(line, "##[group]"), maxLine))
		}
	}
	return lines
}

// excerpt picks about limit lines that explain a failure: the last few, then those around the first
// signs of failure, since later ones tend to follow from those.
func excerpt(log string, limit int) string {
	lines := failedStep(log)
	keep := make([]bool, len(lines))
	take := func(from, to int) {
		for i := max(from, 0); i < min(to, len(lines)) && limit > 0; i++ {
			if !keep[i] {
				keep[i] = true
				limit--
			}
		}
	}
	around := max(limit/10, 4)
	take(len(lines)-limit/5, len(lines))
	for i := 0; i < len(lines) && limit > 0; i++ {
		if failing().MatchString(lines[i]) {
			take(i-around/2, i+1+around)
		}
	}
	for i := len(lines) - 1; i >= 0 && limit > 0; i-- {
		take(i, i+1)
	}
	var out []string
	for i, line := range lines {
		if keep[i] && len(out) > 0 && !keep[i-1] {
			out = append(out, "...")
		}
		if keep[i] {
			out = append(out, strings.TrimPrefix(line, "##[error]"))
		}
	}
	return strings.Join(out, "\n")
}

// infrastructureFault names the fault of CI itself behind a failure, or returns nothing. Only the
// end of the output counts: a passing test may well print any of these words.
func infrastructureFault(f failure) string {
	if f.Result == forge.Aborted {
		return "it ended as " + strings.ReplaceAll(cmp.Or(f.Reason, "unknown"), "_", " ")
	}
	lines := failedStep(f.log)
	end := strings.ToLower(f.Summary + "\n" + strings.Join(lines[max(0, len(lines)-8):], "\n"))
	for _, fault := range []struct {
		name  string
		signs []string
	}{
		{"billing", []string{"account payments have failed", "spending limit needs to be increased", "locked due to a billing issue", "storage quota has been hit"}},
		{"the runner", []string{"lost communication with the server", "runner has received a shutdown signal", "was not acquired by runner", "cannot connect to the docker daemon"}},
		{"a full disk", []string{"no space left on device"}},
		{"the network", []string{"failed to download action", "npm err! network", "npm error network", "tls handshake timeout", "temporary failure in name resolution", "reached your pull rate limit"}},
	} {
		if slices.ContainsFunc(fault.signs, func(sign string) bool { return strings.Contains(end, sign) }) {
			return fault.name
		}
	}
	return ""
}
