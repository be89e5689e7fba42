package conversation

import (
	"cmp"
	"fmt"
	"slices"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// maxAsides bounds the model calls that one thread can have under way.
const maxAsides = 4

// call is a request to the engine that has not been answered yet.
type call struct {
	ID     string           `json:"id,omitempty"`
	Kind   work.RequestKind `json:"kind"`
	Text   string           `json:"text,omitempty"`
	Path   string           `json:"path,omitempty"`
	Upload *work.Upload     `json:"upload,omitempty"`
	Target string           `json:"target,omitempty"`
	Agent  string           `json:"agent,omitempty"`
	// Repo is set for a build that is not the conversation's own.
	Repo  string `json:"repo,omitempty"`
	Build string `json:"build,omitempty"`
	Task  string `json:"task,omitempty"`
	// Held is set until the attachments and history have been fetched.
	Held bool `json:"held,omitempty"`

	// Aside marks a call that does not move the draft on. By asked for it, at Here.
	Aside bool        `json:"aside,omitempty"`
	By    chat.Person `json:"by,omitzero"`
	Here  chat.Place  `json:"here,omitzero"`
	// Refusal is why By may not have a change made, should the remark turn out to ask for one.
	Refusal string `json:"refusal,omitempty"`
}

func (c call) drafts() bool { return !c.Aside }

func (c call) usesModel() bool {
	return c.Kind != work.LoadPRD && c.Kind != work.ShowLogs && c.Kind != work.ShowDiff
}

// doing says what a drafting call is busy with.
func (t *turn) doing(c call) string {
	repo := "**" + plain(t.Repo.Name) + "**"
	switch {
	case c.Kind == work.Interview:
		return "reading " + repo + " to see what I need to ask"
	case c.Kind == work.Probe:
		return "going over your answers"
	case c.Kind == work.WritePlan && t.Brief.Plan != "":
		return "revising the plan"
	case c.Kind == work.WritePlan:
		return "writing the plan"
	case c.Kind == work.LoadPRD && c.Path != "":
		return "reading " + prose.Code(c.Path) + " in " + repo
	case c.Kind == work.LoadPRD:
		return "reading your file"
	case c.Kind == work.Review:
		return "reviewing " + prose.Code(c.Target) + " in " + repo
	case t.Brief.PRD != "":
		return "revising the PRD"
	case c.Kind == work.Scope:
		return "reading " + repo + " to scope this"
	}
	return "writing the PRD"
}

// draft makes the call that moves the draft on. It replaces any other, under way or failed.
func (t *turn) draft(c call) {
	t.withdraw(call.drafts)
	for _, p := range t.find(func(p *prompt) bool { return p.Kind == askRetry && p.Call != nil && p.Call.drafts() }) {
		t.close(p, "Trying again.")
	}
	t.say("I am %s…", t.doing(c))
	c.ID, c.Held = t.nextID(), !t.Unread.Empty()
	t.out.Counted = t.out.Counted || c.usesModel()
	t.Calls = append(t.Calls, c)
	if !c.Held {
		t.submit(c)
	}
}

// drafting returns the drafting call that is under way or has failed.
func (s State) drafting() (call, bool) {
	if i := slices.IndexFunc(s.Calls, call.drafts); i >= 0 {
		return s.Calls[i], true
	}
	for _, p := range s.Prompts {
		if p.Call != nil && p.Call.drafts() {
			return *p.Call, true
		}
	}
	return call{}, false
}

// aside makes a call for the sender, which leaves everything else standing.
func (t *turn) aside(c call, acknowledgement string) {
	if len(t.Calls) >= maxAsides {
		t.tell("I am still working on the last few messages here. Send that again once I have answered them.")
		return
	}
	if t.Phase == Building && c.Build == "" {
		c.Build = t.ID
	}
	c.Aside, c.By, c.Here = true, t.from.Person, t.from.Here
	if acknowledgement != "" {
		t.tell("%s", acknowledgement)
	}
	t.callAside(c)
}

func (t *turn) callAside(c call) {
	c.ID = t.nextID()
	t.out.Counted = t.out.Counted || c.usesModel()
	t.Calls = append(t.Calls, c)
	t.submit(c)
}

func (t *turn) submit(c call) {
	r := work.Request{
		ID: c.ID, Kind: c.Kind, Origin: t.origin(), Repo: cmp.Or(c.Repo, t.Repo.Source),
		Text: c.Text, Path: c.Path, Upload: c.Upload, Target: c.Target, Build: c.Build, Task: c.Task, Agent: c.Agent,
	}
	if c.Kind != work.Review && c.Kind != work.ShowLogs && c.Kind != work.ShowDiff {
		r.Brief = t.Brief
	}
	t.out.Requests = append(t.out.Requests, r)
}

func (t *turn) withdraw(match func(call) bool) {
	for _, c := range t.Calls {
		if match(c) && !c.Held {
			t.out.Withdrawn = append(t.out.Withdrawn, c.ID)
		}
	}
	t.Calls = slices.DeleteFunc(t.Calls, match)
}

func (r Reply) apply(t *turn) {
	i := slices.IndexFunc(t.Calls, func(c call) bool { return c.ID == r.ID && !c.Held })
	if i < 0 {
		return
	}
	c := t.Calls[i]
	t.Calls = slices.Delete(t.Calls, i, i+1)
	if c.Aside {
		t.from = Sender{Person: c.By, Here: c.Here}
	}
	switch problem := r.problem(c.Kind); {
	case problem != "" && (c.Kind == work.ShowLogs || c.Kind == work.ShowDiff):
		t.tell("%s", plain(problem))
	case problem != "":
		t.offerRetry(&c, plain(clip.Runes(problem, 1200)))
	case c.Kind == work.Interview || c.Kind == work.Probe:
		t.interview(c, r.Reply)
	case c.Kind == work.WritePlan:
		t.Brief.Plan = r.Text
		t.showPlan()
	case c.Kind == work.WritePRD || c.Kind == work.Scope || c.Kind == work.LoadPRD:
		t.showPRD(*r.Proposal)
	case c.Kind == work.Consult:
		t.consulted(c, r.Reply)
	default:
		t.deliver(r.Reply)
		if c.drafts() {
			t.end("")
		}
	}
}

// problem says why a reply cannot be used, if it cannot.
func (r Reply) problem(kind work.RequestKind) string {
	usable := true
	switch kind {
	case work.Interview, work.Probe:
		usable = !slices.ContainsFunc(r.Questions, func(q work.Question) bool {
			return q.Recommended < 0 || q.Recommended >= min(len(q.Options), maxOptions)
		})
	case work.WritePRD, work.Scope, work.LoadPRD:
		usable = r.Proposal != nil
	case work.WritePlan, work.Consult:
		usable = r.Text != "" || kind == work.Consult && r.IsChange
	}
	if r.Error == "" && !usable {
		return "The model's answer was incomplete."
	}
	return r.Error
}

// deliver posts a review, a log or a diff.
func (t *turn) deliver(r work.Reply) {
	const maxCaption = 300
	if r.File == nil || r.File.Text == "" {
		t.tell("%s", cmp.Or(r.Text, "There is nothing to show yet."))
		return
	}
	if len(r.Text) > maxCaption {
		t.tell("%s", r.Text)
		r.Text = ""
	}
	t.post(upload(Address{Place: t.from.Here}, *r.File, cmp.Or(r.Text, prose.Code(r.File.Name))))
}

// upload posts a file or, where the platform refuses files, as much of its text as is readable.
func upload(to Address, f work.File, caption string) Post {
	const maxInline = 20_000
	inline := fmt.Sprintf("%s\n\nI could not attach %s, so here it is:\n\n%s", caption, prose.Code(f.Name), prose.Block(clip.Runes(f.Text, maxInline)))
	return Post{
		To: to, Message: chat.Message{Text: caption, File: &chat.File{Name: f.Name, Data: []byte(f.Text)}},
		Fallback: &Post{To: to, Message: chat.Message{Text: inline}},
	}
}

// offerRetry keeps a failed call. Without one, Retry looks for the repository again.
func (t *turn) offerRetry(c *call, cause string) {
	p := &prompt{Kind: askRetry, Call: c, Heading: cause, Choices: []choice{{Word: wordRetry, Label: "Retry", Style: chat.Primary}}}
	if c == nil || c.drafts() {
		p.Choices = append(p.Choices, choice{Word: wordCancel, Label: "Cancel"})
	}
	if c != nil && c.drafts() {
		p.Heading = fmt.Sprintf("I got stuck while %s: %s", t.doing(*c), cause)
		p.Body = "Nothing is lost: Retry goes on from here."
	}
	if c != nil && c.Aside {
		for _, old := range t.find(func(p *prompt) bool { return p.Call != nil && p.Call.Aside }) {
			t.close(old, "")
		}
	}
	t.open(p)
}

func (t *turn) retry(p *prompt, c choice) {
	if c.Word == wordCancel {
		t.cancel()
		return
	}
	t.close(p, t.by("Retried"))
	switch {
	case p.Call == nil:
		t.findRepo("")
	case p.Call.Aside:
		t.callAside(*p.Call)
	default:
		t.draft(*p.Call)
	}
}
