package conversation

import (
	"fmt"
	"slices"

	"zoe/internal/prose"
	"zoe/work"
)

// maxCopies bounds how often `status` repeats one prompt, since each copy is later rewritten.
const maxCopies = 5

// report answers `status`. Outside a thread it also lists the other builds that the sender may see.
func (t *turn) report(m Message, c Command) {
	if c.Args != "" {
		t.tell("I know no build %s. Type `status` alone to see the ids.", prose.Code(c.Args))
		return
	}
	others := slices.DeleteFunc(slices.Clone(m.Open), func(b work.Build) bool {
		return b.ID == t.ID || m.refusal(toRead, Repo{Source: b.Repo}, "") != ""
	})
	list := bullets(others, maxListed, func(b work.Build) string {
		return fmt.Sprintf("%s **%s** · %s, %d/%d", prose.Code(b.ID), brief(b.Title, 80), stateName(b.State), b.Landed, b.Total)
	})
	switch own := t.Phase == Drafting || t.Phase == Building; {
	case !own && list == "":
		t.tell("No build is under way. Tell me what to build, or type `help`.")
	case !own:
		t.tell("%s", labelled("Builds under way", list))
	case m.Threaded || list == "":
		t.status(true)
	default:
		t.tell("%s", labelled("Other builds under way", list))
		t.status(true)
	}
}

// status says where the conversation stands. With again, it repeats the open prompts, which also
// brings back one that was deleted or never arrived.
func (t *turn) status(again bool) {
	repeated := t.find(func(p *prompt) bool {
		return again && p.Command == "" && len(p.Copies) < maxCopies && (t.Phase == Building || t.from.Here == t.Place)
	})
	if again && t.Lost && t.from.Here == t.Place {
		t.Lost = false
		t.restate()
	}
	if t.from.Build != nil {
		t.tell("%s", cardText(*t.from.Build, t.env))
	} else if repeated == nil {
		t.tell("%s", t.waitingFor())
	}
	for _, p := range repeated {
		t.post(t.show(p, Address{Place: t.from.Here}))
	}
}

// waitingFor says in a sentence what a draft needs next.
func (t *turn) waitingFor() string {
	if i := slices.IndexFunc(t.Calls, call.drafts); i >= 0 {
		return "I am still " + t.doing(t.Calls[i]) + "."
	}
	p := t.first(askIdea, askRepo, askQuestion, askPlan, askPRD)
	if p == nil {
		return "I am stuck until you type `retry` or `cancel`."
	}
	switch p.Kind {
	case askIdea:
		return "I am waiting to hear what to build."
	case askRepo:
		return "I am waiting to hear which repository this is for: type its letter or its name."
	case askQuestion:
		return fmt.Sprintf("I am waiting for the answer to question %d: type %s.", len(t.Brief.Answers)+1, p.typed())
	}
	return fmt.Sprintf("%s is waiting for a decision: type %s.", gateName(p), p.typed())
}

func help(phase Phase) string {
	if phase == Building {
		return "**For this build:**\n\n" + buildHelp + "\n\nAsk me anything about it, or tell me what else should change."
	}
	return "I turn a request into a checked branch. I ask a few questions, you approve a plan and then a PRD, and only then is any code written.\n\n" +
		"- `spec <idea>`, or just say what you want\n" +
		"- `do <small task>` skips the interview\n" +
		"- `build <path>`, or attach a PRD, to build a task file\n" +
		"- `review <PR, build or range> [with <agent>] [focus]`\n" +
		"- `status` and `cancel`\n" +
		"- `user add|remove|list|role`, for admins\n\n" +
		"Add `repo:<name>` to choose a repository. Every button has a typed equal, such as `B`, `approve` or `reject`.\n\n" +
		"**Once a build runs:**\n\n" + buildHelp
}

const buildHelp = "- `status`, `logs [task]`, `diff` and `review [focus]` show the work\n" +
	"- `start`, `pause`, `resume` and `cancel`\n" +
	"- `retry`, `skip` or `done`, followed by a task\n" +
	"- `steer <note>` tells the agents something\n" +
	"- `changes: <text>` adds a follow-up task\n" +
	"- `raise` lifts the budget"
