package conversation

import (
	"cmp"
	"fmt"
	"path"
	"time"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

const (
	// reasonWait is how long after a rejection the next message counts as its reason.
	reasonWait = 15 * time.Minute
	// keptPRD bounds the text that a building conversation keeps, since each update stores it again.
	keptPRD = 30_000
)

var (
	requestChanges = choice{Word: wordChanges, Label: "Request changes", Form: "What should change?"}
	reject         = choice{Word: wordReject, Label: "Reject", Style: chat.Danger, Form: "Why are you rejecting it?"}
)

func gateName(p *prompt) string {
	if p.Kind == askPlan {
		return "Gate 1"
	}
	return "Gate 2"
}

func revision(n int) string {
	if n == 1 {
		return ""
	}
	return fmt.Sprintf(" (revision %d)", n)
}

func (t *turn) openGate(p *prompt) {
	if t.env.Reminder > 0 {
		p.Due = t.env.Now.Add(t.env.Reminder)
	}
	t.open(p)
}

// showPlan posts the plan apart from its gate, so that deciding never rewrites what was decided on.
func (t *turn) showPlan() {
	t.PlanRevision++
	t.postPlan()
	t.openGate(&prompt{
		Kind: askPlan, Subject: work.Digest(t.Brief.Plan),
		Heading: fmt.Sprintf("**Gate 1.** Is this the right plan%s?", revision(t.PlanRevision)),
		Body:    "Once you approve, I write the PRD. No code is written before Gate 2.",
		Choices: []choice{{Word: wordApprove, Label: "Approve", Style: chat.Primary}, requestChanges, reject},
	})
}

func (t *turn) postPlan() { t.say("**Plan**%s\n\n%s", revision(t.PlanRevision), t.Brief.Plan) }

func (t *turn) showPRD(p work.Proposal) {
	t.PRDRevision++
	p.Spec.Repo, p.Spec.Plan = t.Repo.Source, t.Brief.Plan
	p.Spec.BaseBranch = cmp.Or(p.Spec.BaseBranch, t.Repo.Base)
	t.Proposal, t.Brief.PRD, t.Title = &p, p.Spec.PRD, clip.Runes(prose.Line(cmp.Or(p.Spec.Title, t.Title)), 80)
	t.postPRD()

	gate := &prompt{
		Kind: askPRD, Subject: work.Digest(p.Spec.PRD),
		Heading: fmt.Sprintf("**Gate 2.** Shall I build this%s?", revision(t.PRDRevision)),
		Choices: []choice{
			{Word: wordApprove, Label: "Approve and build", Style: chat.Primary},
			{Word: wordLater, Label: "Approve, start later"},
			requestChanges,
		},
	}
	if t.Kind == Idea {
		gate.Choices = append(gate.Choices, choice{Word: wordBack, Label: "Back to plan"})
	}
	gate.Choices = append(gate.Choices, reject)
	t.openGate(gate)
}

func (t *turn) postPRD() {
	p := *t.Proposal
	file := work.File{Name: path.Base(cmp.Or(p.Spec.Path, "PRD.md")), Text: p.Spec.PRD}
	t.post(upload(t.home(), file, fmt.Sprintf("**PRD: %s**%s", plain(t.Title), revision(t.PRDRevision))))
	t.say("%s", summary(p, t.Repo, maxListed))
	if len(p.Tasks) > maxListed || len(p.Notes) > maxListed {
		all := work.File{Name: "SUMMARY.md", Text: summary(p, t.Repo, len(p.Tasks)+len(p.Notes))}
		t.post(upload(t.home(), all, "Every task, with its order and its own checks"))
	}
}

// restate posts again what the open gate asks about, for a person who does not have it before them.
func (t *turn) restate() {
	if t.first(askPlan) != nil {
		t.postPlan()
	} else if t.first(askPRD) != nil {
		t.postPRD()
	}
}

func (t *turn) decide(p *prompt, c choice, text string) {
	switch {
	case c.Word == wordChanges:
		t.revise(text)
	case c.Word == wordReject:
		t.reject(p, text)
	case c.Word == wordBack:
		t.audit("back to plan", p.Subject, "")
		t.close(p, t.by("Sent back to the plan"))
		t.Proposal, t.Brief.PRD = nil, ""
		t.showPlan()
	case p.Kind == askPlan:
		t.audit("approve plan", p.Subject, t.Title)
		t.close(p, "✅ "+t.by("Approved"))
		t.draft(call{Kind: work.WritePRD})
	default:
		t.startBuild(p, c.Word == wordLater)
	}
}

// revise applies a change to whatever is being drafted, which voids its gate.
func (t *turn) revise(change string) {
	t.Brief.Feedback = append(t.Brief.Feedback, change)
	gate := t.first(askPlan, askPRD)
	if gate == nil {
		c, busy := t.drafting()
		if busy && c.Kind != work.LoadPRD {
			t.draft(c)
		} else {
			t.tell("Noted. I will take that into account.")
		}
		return
	}
	t.audit("request changes", gate.Subject, change)
	t.close(gate, fmt.Sprintf("Changes requested by %s: %s", name(t.from.Person), brief(change, 500)))
	switch {
	case gate.Kind == askPlan:
		t.draft(call{Kind: work.WritePlan})
	case t.Kind == SmallTask:
		t.draft(call{Kind: work.Scope})
	default:
		t.draft(call{Kind: work.WritePRD, Path: t.Proposal.Spec.Path})
	}
}

func (t *turn) reject(gate *prompt, reason string) {
	t.audit(wordReject, gate.Subject, reason)
	t.end(join(" ", t.by("Rejected"), brief(reason, 500)))
	if reason != "" {
		t.say("Understood. Nothing was built.")
		return
	}
	t.open(&prompt{
		Kind: askReason, Subject: gate.Subject, Awaiting: []string{t.from.Key()}, Due: t.env.Now.Add(reasonWait),
		Heading: "Nothing was built. Why did you reject it? Your next message here goes on record as the reason.",
	})
}

// startBuild is the only place where a build comes from.
func (t *turn) startBuild(gate *prompt, parked bool) {
	origin := t.origin()
	origin.Approver = t.from.Key()
	t.out.Build = &Approved{Spec: t.Proposal.Spec, Origin: origin, Parked: parked}
	outcome := "✅ " + t.by("Approved")
	t.Phase, t.BuildState = Building, work.Queued
	if parked {
		outcome, t.BuildState = outcome+" It starts when someone says `start`.", work.Parked
	}
	t.close(gate, outcome)
	t.forgetDraft()
	t.Unread, t.Brief.Earlier, t.Brief.PRD = Fetch{}, nil, clip.Runes(t.Brief.PRD, keptPRD)
}
