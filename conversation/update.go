package conversation

import (
	"cmp"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

func (u Update) apply(t *turn) {
	if t.Phase != Building {
		return
	}
	// A terminal prints edits in order, so there the card must not run ahead of the lines before it.
	// A notice is about the card as it now stands.
	lead := slices.IndexFunc(u.Events, func(e work.Event) bool { return t.Card == "" || e.Kind.Notice() })
	if lead < 0 {
		lead = len(u.Events)
	}
	for _, e := range u.Events[:lead] {
		t.relay(u.Build, e)
	}
	t.refreshCard(u.Build)
	for _, e := range u.Events[lead:] {
		t.relay(u.Build, e)
	}
	for _, p := range t.find(func(p *prompt) bool { return !p.stands(u.Build) }) {
		t.close(p, p.lapsed())
	}
}

func (t *turn) relay(b work.Build, e work.Event) {
	if e.Kind == work.Landed || e.Kind == work.Crashed || e.Hold != nil {
		task := e.Task
		if e.Hold != nil {
			task = e.Hold.Task
		}
		for _, p := range t.find(func(p *prompt) bool { return p.Kind == askCrash && p.Task == task }) {
			t.close(p, p.lapsed())
		}
	}
	switch {
	case e.Kind == work.TaskStarted:
	case e.Kind.Notice() || e.Hold != nil:
		t.notify(b, e)
	case e.Kind == work.Accepted || e.Kind == work.Refused:
		t.say("%s", eventText(e))
		for _, p := range t.find(func(p *prompt) bool { return p.Command != "" && p.Command == e.Command }) {
			t.drop(p)
			if e.Kind == work.Refused && p.stands(b) {
				t.open(p)
			}
		}
	default:
		t.post(Post{To: t.home(), Message: chat.Message{Text: eventText(e)}, Urgency: Progress})
	}
	if e.File != nil && e.File.Text != "" {
		file := upload(t.home(), *e.File, prose.Code(e.File.Name))
		file.Urgency = Progress
		t.post(file)
	}
}

func eventText(e work.Event) string {
	if h := e.Hold; h != nil {
		if e.Tail = cmp.Or(e.Tail, h.Tail); !strings.Contains(e.Text, h.Text) {
			e.Text += "\n" + h.Text
		}
	}
	mark := ""
	switch e.Kind {
	case work.Crashed, work.CIFailed:
		mark = "❌"
	case work.NeedsYou:
		mark = "✋"
	case work.PRReady, work.PRMerged, work.BuildFinished:
		mark = "✅"
	}
	return paragraphs(join(" ", mark, plain(clip.Runes(cmp.Or(e.Text, string(e.Kind)), 3000)), link(e.URL)), tail(e.Tail))
}

// about says which build a notice is about, for readers outside its thread.
func about(b work.Build) string { return "**" + brief(b.Title, 80) + "** · build " + prose.Code(b.ID) }

// WebhookNotice is the copy of a notice for the extra places.
func WebhookNotice(b work.Build, e work.Event) Post {
	return Post{To: Webhooks, Message: chat.Message{Text: paragraphs(about(b), eventText(e))}}
}

// notify posts a notice in the thread, to the requester in private, and to the webhooks.
func (t *turn) notify(b work.Build, e work.Event) {
	private := t.private()
	dm := Post{To: private, Message: chat.Message{Text: paragraphs(about(b), eventText(e))}}
	p := noticePrompt(e)
	if p != nil && p.stands(b) {
		for _, old := range t.find(func(q *prompt) bool { return q.Kind == p.Kind && q.Subject == p.Subject && q.Task == p.Task }) {
			t.close(old, "_Asked again below._")
		}
		p.About = about(b)
		t.open(p)
		if !t.Place.Direct {
			dm = t.show(p, private)
		}
	} else {
		line := Post{To: t.home(), Message: chat.Message{Text: eventText(e)}}
		// The last word of a build should not pass the lines that lead up to it.
		if e.Kind == work.BuildFinished || e.Kind == work.PRMerged {
			line.Urgency = Progress
		}
		if e.Kind == work.BuildFinished && t.Place.Direct {
			line.Message.Text += "\n\nFor a follow-up on this branch, type `changes: <text>`. Any other request starts afresh."
		}
		t.post(line)
	}
	if !t.Place.Direct {
		dm.Fallback = &Post{To: t.home(), Message: chat.Message{
			Mention: t.Requester.ID, Text: brief(e.Text, 300) + " _(I could not message you privately.)_",
		}}
		t.post(dm)
	}
	t.post(WebhookNotice(b, e))
}

// noticePrompt returns the question that a notice asks, or nil.
func noticePrompt(e work.Event) *prompt {
	if e.Kind == work.PRReady && e.Commit != "" {
		return &prompt{
			Kind: askMerge, Subject: e.Commit, Heading: eventText(e),
			Body:    "Merge is for commit " + prose.Code(e.Commit[:min(len(e.Commit), 10)]) + " and no other.",
			Choices: []choice{{Word: wordMerge, Label: "Merge", Style: chat.Primary}, requestChanges},
		}
	}
	if e.Kind == work.Crashed && e.Hold == nil && e.Task != "" {
		return &prompt{
			Kind: askCrash, Task: e.Task, Heading: eventText(e),
			Choices: []choice{verbChoice(work.Retry), verbChoice(work.Skip), verbChoice(work.Cancel)},
		}
	}
	if e.Hold == nil {
		return nil
	}
	h := *e.Hold
	p := &prompt{Kind: askHold, Subject: h.ID, Task: h.Task, Heading: eventText(e)}
	p.Choices, p.Body = poll(h.Options, func(_ int, option string) string { return brief(option, 300) })
	if len(h.Options) > 0 && !slices.Contains(h.Verbs, work.Answer) {
		h.Verbs = append([]work.Verb{work.Answer}, h.Verbs...)
	}
	for i, verb := range h.Verbs {
		c := verbChoice(verb)
		if verb == work.Answer && len(h.Options) > 0 {
			c.Label = "Other…"
		} else if i == 0 && c.Style == "" {
			c.Style = chat.Primary
		}
		p.Choices = append(p.Choices, c)
	}
	return p
}

func verbChoice(verb work.Verb) choice {
	word := string(verb)
	c := choice{Word: word, Label: prose.Capital(word)}
	switch verb {
	case work.Answer:
		c = choice{Word: wordOther, Label: "Answer…", Form: "What is your answer?"}
	case work.Change:
		c = requestChanges
	case work.Steer:
		c.Label, c.Form = "Steer…", "What should the agent know?"
	case work.Cancel:
		c.Style = chat.Danger
	case work.Done:
		c.Label = "Done by hand"
	case work.Split:
		c.Label = "Split the task"
	case work.Raise:
		c.Label = "Raise and continue"
	case work.Fix:
		c.Label = "Fix it"
	}
	return c
}
