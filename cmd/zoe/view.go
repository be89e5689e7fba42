package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"zoe/bot/markup"
	"zoe/work"
)

const (
	barWidth = 20
	// tailLines is how much of a failure's output is shown without --verbose.
	tailLines = 12
	listed    = 8
)

// view shows a build: live on a terminal, as plain lines in a pipe, or as one JSON event a line.
type view struct {
	out                 io.Writer
	json, live, verbose bool
	// once is set for a command that would start another build if it were run again.
	once bool

	mu sync.Mutex
	// drawn counts the lines of the live block at the bottom of the terminal.
	drawn int
	// What the events have already said is not said again at the end.
	toldFinish bool
	toldHolds  map[string]bool
}

func (a *app) newView(asJSON bool) *view {
	live := !asJSON && term.IsTerminal(int(os.Stdout.Fd())) && a.cfg.Env["TERM"] != "dumb"
	return &view{out: os.Stdout, json: asJSON, live: live, verbose: a.verbose, toldHolds: map[string]bool{}}
}

func jsonText[T any](value T) string {
	data, _ := json.Marshal(value) // only stored types come here, and they always encode
	return string(data)
}

// note prints a line for a person. Text from files and agents cannot steer the terminal.
func (v *view) note(format string, args ...any) {
	v.erase()
	v.mu.Lock()
	defer v.mu.Unlock()
	out := v.out
	if v.json {
		out = os.Stderr
	}
	_, _ = fmt.Fprintln(out, markup.Clean(fmt.Sprintf(format, args...)))
}

func (v *view) write(text string) { _, _ = io.WriteString(v.out, text) }

// introduce says what is about to run.
func (v *view) introduce(p work.Proposal, uncommitted []string) {
	s := p.Spec
	tasks := work.Count(len(p.Tasks), "task")
	if ticked := slices.DeleteFunc(slices.Clone(p.Tasks), func(t work.Task) bool { return t.State != work.TaskLanded }); len(ticked) > 0 {
		tasks += fmt.Sprintf(" (%d already ticked)", len(ticked))
	}
	v.note("%s: %s, up to %d at a time, with %s.", s.Title, tasks, min(p.Slots, s.Settings.MaxParallel), strings.Join(s.Settings.Agents, ", "))
	if s.Setup != "" {
		v.note("Set-up: %s", s.Setup)
	}
	for _, check := range s.Checks {
		if !s.Settings.NoVerify {
			v.note("Check: %s", check)
		}
	}
	if s.Settings.NoVerify {
		v.note("No checks will run: every task will be marked unverified.")
	}
	for _, note := range p.Notes {
		v.note("Note: %s", note)
	}
	if n := len(uncommitted); n > listed {
		uncommitted = append(uncommitted[:listed], fmt.Sprintf("and %d more", n-listed))
	}
	if len(uncommitted) > 0 {
		v.note("Left out, as uncommitted: %s", strings.Join(uncommitted, ", "))
	}
}

// show prints events, and redraws the live block.
func (v *view) show(events []work.Event, b work.Build) {
	for _, event := range events {
		switch {
		case v.json:
			v.write(jsonText(event) + "\n")
		case event.Kind != work.TaskStarted || !v.live || v.verbose:
			v.note("%s", strings.TrimSpace(event.Text+" "+event.URL)+v.excerpt(event.Tail))
			v.toldFinish = v.toldFinish || event.Kind == work.BuildFinished
			if event.Hold != nil {
				v.toldHolds[event.Hold.ID] = true
				v.note("%s", choices(b.ID, *event.Hold))
			}
		}
	}
	if v.live && !resting(b) {
		v.draw(b)
	}
}

// excerpt indents the end of some output.
func (v *view) excerpt(tail string) string {
	lines := strings.Split(strings.TrimRight(tail, "\n"), "\n")
	if !v.verbose {
		lines = lines[max(0, len(lines)-tailLines):]
	}
	if strings.TrimSpace(tail) == "" {
		return ""
	}
	return "\n    " + strings.Join(lines, "\n    ")
}

// choices words the commands that answer a hold.
func choices(build string, h work.Hold) string {
	var text strings.Builder
	for _, option := range h.Options {
		text.WriteString("    - " + option + "\n")
	}
	commands := make([]string, len(h.Verbs))
	for i, verb := range h.Verbs {
		commands[i] = fmt.Sprintf("zoe %s %s", verb, build)
		if h.Task != "" && verb != work.Cancel {
			commands[i] += " " + h.Task
		}
		if verb == work.Answer {
			commands[i] += " TEXT"
		}
	}
	return text.String() + "  Next: " + strings.Join(commands, "  |  ")
}

// progress is a build in one line.
func progress(b work.Build) string {
	elapsed := b.Elapsed
	if len(b.Active) > 0 {
		elapsed += max(0, time.Since(b.Updated))
	}
	filled := barWidth * (b.Landed + b.Skipped) / max(1, b.Total)
	bar := strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled)
	return fmt.Sprintf("[%s] %d/%d  %s  %s", bar, b.Landed, b.Total, elapsed.Round(time.Second), b.Usage.Cost())
}

func activity(a work.Activity) string {
	return fmt.Sprintf("%s %s: %s (%s)", a.Task, cmp.Or(a.Agent, "zoe"), cmp.Or(a.Doing, "working"), a.Title)
}

func (v *view) draw(b work.Build) {
	lines := []string{progress(b) + "  " + b.Note}
	if b.State == work.Queued {
		lines[0] += "Waiting for a worker"
	}
	for _, a := range b.Active[:min(len(b.Active), listed)] {
		lines = append(lines, "  "+activity(a))
	}
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(markup.Clean(line), "\n", " ")
	}
	v.erase()
	v.mu.Lock()
	defer v.mu.Unlock()
	// With wrapping off, each line takes one row however narrow the terminal is.
	v.write("\x1b[?7l" + strings.Join(lines, "\n") + "\n\x1b[?7h")
	v.drawn = len(lines)
}

func (v *view) erase() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.drawn > 0 {
		v.write(fmt.Sprintf("\x1b[%dA\r\x1b[J", v.drawn))
		v.drawn = 0
	}
}

// result is the last line of --json.
type result struct {
	Kind   string     `json:"kind"`
	Build  string     `json:"build"`
	State  work.State `json:"state"`
	Branch string     `json:"branch"`
	OK     bool       `json:"ok"`
	Text   string     `json:"text,omitempty"`
}

func (v *view) detached(b work.Build) {
	if v.json {
		v.write(jsonText(result{"detached", b.ID, b.State, b.Branch, true, ""}) + "\n")
	}
	v.note("It runs in the background. Follow it with `zoe wait %s`, or see `zoe status %[1]s`.", b.ID)
}

// needsMore reports whether running the build again would only meet the same hold.
func needsMore(h work.Hold) bool { return !slices.Contains(h.Verbs, work.Retry) }

// conclude says how a resting build stands, and returns its exit status.
func (v *view) conclude(b work.Build, wantedPR bool) error {
	complete := b.State == work.Ready || b.State == work.Merged || b.State == work.Finished && !wantedPR
	ok := complete && b.Skipped == 0 && len(b.Unmet()) == 0
	text := fmt.Sprintf("Done: %d of %d tasks are on %s.", b.Landed, b.Total, b.Branch)
	if !ok {
		text = fmt.Sprintf("Stopped short: build %s is %s, with %d of %d tasks landed.", b.ID, b.State, b.Landed, b.Total)
	}
	if b.Note != "" && (v.json || len(b.Holds) == 0 && !v.toldFinish) {
		text += " " + b.Note
	}
	switch {
	case v.json:
		v.write(jsonText(result{"result", b.ID, b.State, b.Branch, ok, text}) + "\n")
	case !ok || !v.toldFinish:
		v.note("%s", text)
		for _, h := range b.Holds {
			if !v.toldHolds[h.ID] {
				v.note("%s%s\n%s", h.Text, v.excerpt(h.Tail), choices(b.ID, h))
			}
		}
		if v.once && b.State == work.Paused {
			v.note("`zoe resume %s` resumes it.", b.ID)
		} else if !v.once && !b.State.Ended() && !ok && !slices.ContainsFunc(b.Holds, needsMore) {
			v.note("The same `zoe build` resumes it.")
		} else if complete && b.Skipped > 0 {
			v.note("`zoe retry %s TASK` takes up a skipped task.", b.ID)
		}
	}
	if !ok {
		return errReported
	}
	return nil
}
