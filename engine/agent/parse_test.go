package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"zoe/engine/attempt"
	"zoe/internal/config"
)

func TestResetTime(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 9, 17, 15, 0, 30, 0, time.UTC)
	for message, want := range map[string]string{
		"You've hit your limit · resets 7pm (Europe/Vilnius)":          "2026-09-17 16:00:00",
		"You've hit your limit · resets 5pm (Europe/Vilnius)":          "2026-09-18 14:00:00",
		"weekly limit · resets Jan 3 at 12:30pm (UTC)":                 "2027-01-03 12:30:00",
		"purchase more credits or try again at 3:00 PM.":               "2026-09-17 15:00:00",
		"try again at Sep 18th, 2026 12:04 AM.":                        "2026-09-18 00:04:00",
		"Your quota will reset after 18h7m24s.":                        "2026-09-18 09:07:54",
		"Try again in 2 days 1 hour and 5 minutes.":                    "2026-09-19 16:05:30",
		"You will regain access on 2026-10-01 at 00:00 UTC.":           "2026-10-01 00:00:00",
		"Claude AI usage limit reached|1789660800":                     "2026-09-17 16:00:00",
		"You have exhausted your daily quota. Please try again later.": "0001-01-01 00:00:00",
	} {
		if got := resetTime(message, now).UTC().Format(time.DateTime); got != want {
			t.Errorf("resetTime(%q) = %s, want %s", message, got, want)
		}
	}
}

func FuzzAnyOutputReadsAsPrintableText(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.jsonl")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		f.Add(string(data))
	}
	f.Add("{\"type\":\"result\",\"result\":\"\\u001b[2J\\u0000\"}\n\xff\x1b]0;title\x07")
	f.Fuzz(func(t *testing.T, output string) {
		for _, c := range clis() {
			tr := newTranscript(label{Agent: c.name, CLI: c.name})
			for line := range strings.SplitSeq(output, "\n") {
				_ = tr.add(attempt.Line{Stream: attempt.Stdout, Text: []byte(line)})
			}
			shown := tr.tail.lines() + tr.failure(attempt.Exit{Reason: attempt.Exited, Code: 1}, profile{cli: c, cfg: &config.Config{}}).Message
			if !utf8.ValidString(shown+tr.finalText()) || strings.ContainsAny(shown, "\x00\x1b") {
				t.Errorf("%s: %q", c.name, shown)
			}
		}
		for _, found := range jsonObjects(output) {
			if !strings.Contains(output, string(found)) {
				t.Errorf("found %q, which is not there", found)
			}
		}
	})
}
