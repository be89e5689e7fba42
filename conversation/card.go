package conversation

import (
	"fmt"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

const cardSlot = "card"

// refreshCard keeps the build's one card up to date.
func (t *turn) refreshCard(b work.Build) {
	// A notice in the thread says why, and a hold has its own buttons.
	if b.State == work.Blocked || b.State == work.Finished {
		b.Note = ""
	}
	m := chat.Message{Text: cardText(b, t.env)}
	for _, verb := range cardVerbs(b.State) {
		c := verbChoice(verb)
		m.Buttons = append(m.Buttons, chat.Button{ID: buttonID(t.ID, cardSlot, c.Word), Label: c.Label, Style: c.Style, Typed: c.Word})
	}
	urgency := Ambient
	if b.State != t.BuildState || t.Card == "" {
		urgency = Progress
	}
	t.BuildState = b.State
	if shown := work.Digest(m.Text); shown != t.Card {
		t.Card = shown
		t.post(Post{To: t.home(), Message: m, Slot: cardSlot, Mode: Refresh, Urgency: urgency})
	}
}

func cardVerbs(s work.State) []work.Verb {
	switch s {
	case work.Parked:
		return []work.Verb{work.Start, work.Cancel}
	case work.Paused:
		return []work.Verb{work.Resume, work.Cancel}
	case work.Queued, work.Running, work.InReview:
		return []work.Verb{work.Pause, work.Cancel}
	case work.Ready:
		return []work.Verb{work.Cancel}
	}
	return nil
}

func (t *turn) clickCard(b work.Build, word string) {
	verb := work.Verb(word)
	if !slices.Contains(cardVerbs(b.State), verb) {
		t.tell(StaleButton)
	} else if t.may(rightFor(verb, b.State)) {
		t.send(work.Command{Build: t.ID, Verb: verb})
	}
}

func stateName(s work.State) string {
	switch s {
	case work.Parked:
		return "approved, not started"
	case work.Running:
		return "building"
	case work.Blocked:
		return "waiting for you"
	case work.InReview:
		return "in review"
	case work.Ready:
		return "ready to merge"
	}
	return string(s)
}

// cardText always fits one message.
func cardText(b work.Build, env Env) string {
	const maxActive = 5
	lines := []string{fmt.Sprintf("**%s** · %s", brief(b.Title, 80), stateName(b.State))}
	if b.Total > 0 {
		lines = append(lines, progress(b))
	}
	for _, a := range b.Active[:min(len(b.Active), maxActive)] {
		doing := join(": ", a.Agent, clip.Runes(prose.Line(a.Doing), 80))
		lines = append(lines, join(" · ", "**"+brief(a.Task, 20)+"** "+brief(a.Title, 60), brief(doing, 100)))
	}
	if more := len(b.Active) - maxActive; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	where := []string{"Build " + prose.Code(b.ID), "branch " + prose.Code(clip.Runes(b.Branch, 80))}
	if b.Pull != nil && b.Pull.URL != "" {
		where = append(where, fmt.Sprintf("[PR %d](%s)", b.Pull.Number, link(b.Pull.URL)))
	}
	if env.PublicURL != "" {
		where = append(where, fmt.Sprintf("[dashboard](%s)", link(strings.TrimRight(env.PublicURL, "/")+"/builds/"+b.ID)))
	}
	return join("\n", append(lines, brief(b.Note, 200), strings.Join(where, " · "))...)
}

func progress(b work.Build) string {
	const width = 10
	filled := min(width, width*(b.Landed+b.Skipped)/b.Total)
	tally := fmt.Sprintf("%s%s %d/%d", strings.Repeat("▰", filled), strings.Repeat("▱", width-filled), b.Landed, b.Total)
	if b.Skipped > 0 {
		tally += fmt.Sprintf(", %d skipped", b.Skipped)
	}
	return join(" · ", tally, prose.Duration(b.Elapsed), b.Usage.Cost())
}
