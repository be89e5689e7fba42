package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zoe/internal/prose"
	"zoe/work"
)

// send hands a command to the engine, which answers it in the thread.
func (t *turn) send(c work.Command) string {
	c.ID, c.By = t.nextID(), t.from.Key()
	t.out.Commands = append(t.out.Commands, c)
	return c.ID
}

// pass is send for a typed command, whose sender may not be where the engine answers.
func (t *turn) pass(b work.Build, c work.Command) {
	c.Build = b.ID
	t.send(c)
	if b.ID != t.ID || t.from.Here != t.Place {
		t.tell("I passed %s on to **%s**. %s shows what came of it.", prose.Code(string(c.Verb)), brief(b.Title, 80), prose.Code("status "+b.ID))
	}
}

// buildCommand carries out a command for the conversation's own build, and reports whether it was one.
func (t *turn) buildCommand(m Message, c Command) bool {
	switch {
	case !m.Addressed && c.Args == "" && slices.Contains([]string{"done", "skip", "fix", "allow", "waive", "split", "answer"}, c.Name):
		// These answer no hold, so they were everyday words between people.
		return false
	case c.Name == "answer":
		t.answerByTask(m, c.Args)
	case c.Name == wordChanges && c.Args != "":
		if t.may(toApprove) {
			t.send(work.Command{Build: t.ID, Verb: work.Change, Text: c.Args})
		}
	case c.Name == "review" && !m.Addressed && c.Args != "" && parseReview(c.Args).Target == "":
		return false
	case c.Name == "review" || c.inspects():
		t.inspect(*m.Build, c)
	case c.controls():
		if command, ok := t.control(c); ok && t.may(rightFor(command.Verb, m.Build.State)) {
			t.pass(*m.Build, command)
		}
	default:
		return false
	}
	return true
}

// control turns a verb that answers no hold into a command, or says what is missing.
func (t *turn) control(c Command) (work.Command, bool) {
	command := work.Command{Verb: work.Verb(c.Name), Task: c.Args}
	switch command.Verb {
	case work.Allow, work.Waive, work.Fix, work.Answer:
		t.tell("%s answers a question of mine, in the build's own thread, and none is waiting for it here.", prose.Code(c.Name))
		return command, false
	case work.Skip, work.Done:
		// Typed twice, the bare word would otherwise hit whichever task came next.
		if c.Args == "" {
			t.tell("Which task? Name it, as in %s.", prose.Code(c.Name+" T3"))
			return command, false
		}
	case work.Steer, work.Raise:
		command.Task, command.Text = "", c.Args
		if c.Args == "" && command.Verb == work.Steer {
			t.tell("What should the agents know? Put it after the word, as in `steer use the existing Redis client`.")
			return command, false
		}
	case work.Start, work.Pause, work.Resume, work.Cancel:
		if c.Args != "" {
			t.tell("I know no build %s, and %s is for a whole build. Type `status` to see the ids.", prose.Code(c.Args), prose.Code(c.Name))
			return command, false
		}
	}
	return command, true
}

func (t *turn) inspect(b work.Build, c Command) {
	ask, acknowledgement := call{Kind: work.RequestKind(c.Name), Task: c.Args}, ""
	if c.Name == "review" {
		ask, acknowledgement = parseReview(c.Args), "I am reviewing it…"
		ask.Target, t.Kind = cmp.Or(ask.Target, b.ID), cmp.Or(t.Kind, Review)
	}
	ask.Repo, ask.Build = b.Repo, b.ID
	t.aside(ask, acknowledgement)
}

// errand carries out a command that names some other build.
func (t *turn) errand(b work.Build, c Command) {
	need := toRead
	if c.controls() {
		need = rightFor(work.Verb(c.Name), b.State)
	}
	if refusal := t.from.refusal(need, Repo{Source: b.Repo}, b.Origin.Requester); refusal != "" {
		t.tell("%s", refusal)
		return
	}
	switch {
	case c.Name == "status":
		t.tell("%s", cardText(b, t.env))
	case c.Name == "review" || c.inspects():
		t.inspect(b, c)
	default:
		if command, ok := t.control(c); ok {
			t.pass(b, command)
		}
	}
}

// answerByTask takes "answer [TASK] TEXT", where the text may be an option's letter.
func (t *turn) answerByTask(m Message, args string) {
	asking := t.find(func(p *prompt) bool { _, ok := p.choice(wordOther); return ok && p.Command == "" })
	task, rest := cutWord(args)
	if i := slices.IndexFunc(asking, func(p *prompt) bool { return p.Task != "" && strings.EqualFold(p.Task, task) }); i >= 0 {
		asking, args = asking[i:i+1], rest
	}
	switch picks := parsePicks(args); {
	case len(asking) == 0:
		t.tell("No agent is waiting for an answer.")
	case len(asking) > 1:
		t.tell("More than one task has a question. Name it, as in %s.", prose.Code("answer "+asking[0].Task+" your answer"))
	case len(picks) == 1 && m.saw(asking[0].ID):
		t.pick(asking[0], picks[0].Letter)
	default:
		t.freeAnswer(m, asking[0], args)
	}
}

// answerBuild turns the answer to a hold, or to a ready pull request, into a command.
func (t *turn) answerBuild(p *prompt, c choice, text string) {
	if b := t.from.Build; b == nil || !p.stands(*b) {
		t.close(p, p.lapsed())
		if c.verb() == work.Change {
			// A change is about no commit in particular.
			t.send(work.Command{Build: t.ID, Verb: work.Change, Text: text})
		} else {
			t.tell(StaleButton)
		}
		return
	}
	command := work.Command{Build: t.ID, Verb: c.verb(), Text: cmp.Or(c.Value, text)}
	outcome := fmt.Sprintf("**%s** (%s)", strings.TrimSuffix(c.Label, "…"), name(t.from.Person))
	if command.Text != "" {
		outcome = fmt.Sprintf("%s (%s)", brief(command.Text, 300), name(t.from.Person))
	}
	switch {
	case p.Kind != askMerge:
		command.Task, command.Hold = p.Task, p.Subject
	case command.Verb == work.MergePR:
		command.Text, outcome = p.Subject, t.by("Merge requested")
	default:
		outcome = fmt.Sprintf("Changes requested by %s: %s", name(t.from.Person), brief(text, 300))
	}
	t.settle(p, outcome)
	p.Command, p.Awaiting = t.send(command), nil
}

// stands reports whether the build still waits for this prompt's answer.
func (p *prompt) stands(b work.Build) bool {
	switch {
	case !p.isForBuild():
		return true
	case b.State.Ended():
		return false
	case p.Kind == askCrash:
		return true
	case p.Kind == askMerge:
		return b.Pull != nil && b.Pull.Ready == p.Subject
	}
	return slices.ContainsFunc(b.Holds, func(h work.Hold) bool { return h.ID == p.Subject })
}

func (p *prompt) lapsed() string {
	if p.Kind == askMerge {
		return "_The pull request has changed since, so this can no longer be merged from here._"
	}
	return "_No longer waiting._"
}
