package project

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"zoe/internal/clip"
	"zoe/work"
)

const maxGuidance = 8 << 10

var progressEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^- \[([✓✗])\] \d{4}-\d\d-\d\d[ T][\d:]+ - (.*)`)
})

// loadProgress reads ralphy's log. What stands above its first entry is guidance, and the free
// lines between entries are lessons.
func (p *Project) loadProgress(fsys fs.FS) error {
	text, _, err := readText(fsys, ProgressPath)
	var guidance strings.Builder
	passed := map[string]bool{}
	p.failed = map[string]int{}
	for i, line := range strings.Split(strings.ToValidUTF8(text, ""), "\n") {
		entry := progressEntry().FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case entry != nil:
			title := tidy(entry[2])
			if passed[title] = passed[title] || entry[1] == "✓"; passed[title] {
				delete(p.failed, title)
			} else {
				p.failed[title] = i + 1
			}
		case len(passed) > 0:
			if lesson := tidy(strings.TrimLeft(line, "-*= \t")); lesson != "" && lesson[0] != '#' {
				p.Lessons = append(p.Lessons, lesson)
			}
		case !strings.EqualFold(strings.TrimSpace(line), "# Ralphy Progress Log"):
			guidance.WriteString(line + "\n")
		}
	}
	p.Guidance = clip.Head(strings.TrimSpace(guidance.String()), maxGuidance)
	return err
}

// Notes names the ticked tasks that ralphy logged only as failures: it ticks those too.
func (p *Project) Notes(tasks []work.Task) []string {
	var notes []string
	for _, t := range tasks {
		if t.State != work.TaskLanded || len(p.failed) == 0 {
			continue
		}
		// ralphy logs the whole line, with its id.
		for _, lead := range []string{"", t.ID + " ", t.ID + ": ", "**" + t.ID + "** "} {
			if line, ok := p.failed[tidy(lead+t.Title)]; ok {
				notes = append(notes, fmt.Sprintf("%s is ticked, but %s shows only failures for it (line %d); untick it to build it", t.ID, ProgressPath, line))
				break
			}
		}
	}
	return notes
}
