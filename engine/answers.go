package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/pull"
	"zoe/work"
)

// answer carries out a command that is about a hold or a task.
func (r *run) answer(ctx context.Context, c work.Command) (string, error) {
	var named *task
	if c.Task != "" {
		if named = r.graph.find(c.Task); named == nil {
			return refuse("This build has no task %s.", c.Task)
		}
	}
	var holds []work.Hold
	for _, h := range r.build.Holds {
		takes := slices.Contains(h.Verbs, c.Verb) || c.Verb == work.Done && h.Task != "" || c.By == ""
		if takes && (c.Hold == "" || c.Hold == h.ID) && (named == nil || named.ID == h.Task) {
			holds = append(holds, h)
		}
	}
	switch {
	case len(holds) == 0:
		return r.unasked(ctx, c, named)
	case len(holds) > 1 && c.Verb != work.Retry:
		return refuse("Several tasks are waiting. Name one, as in: %s %s", c.Verb, holds[0].Task)
	}
	var texts []string
	for _, h := range holds {
		text, err := r.answerHold(ctx, c, h)
		if err != nil {
			return "", err
		}
		r.dropHolds(func(other work.Hold) bool { return other.ID == h.ID })
		texts = append(texts, text)
	}
	return strings.Join(texts, " "), nil
}

// unasked handles a command that answers no hold: it can still skip, finish or restart a task.
func (r *run) unasked(ctx context.Context, c work.Command, t *task) (string, error) {
	if c.Verb != work.Skip && c.Verb != work.Done && c.Verb != work.Retry {
		return refuse("Nothing is waiting for `%s`.", c.Verb)
	}
	if t == nil {
		active := r.graph.where((*task).active)
		if c.Verb == work.Retry {
			return refuse("Nothing has failed. To start a running task afresh, name it.")
		}
		if len(active) != 1 {
			return refuse("Name the task, as in: %s %s", c.Verb, r.graph.tasks[0].ID)
		}
		t = active[0]
	}
	r.halt(t.Key)
	if t.State == work.TaskLanded {
		return refuse("%s has already landed.", t.ID)
	}
	r.halt(finishing, watching)
	if err := r.abandon(ctx, t); err != nil {
		return "", err
	}
	return r.answerTask(ctx, c, t, work.Hold{})
}

func (r *run) answerHold(ctx context.Context, c work.Command, h work.Hold) (string, error) {
	switch {
	case h.Task != "":
		t := r.graph.find(h.Task)
		r.halt(t.Key)
		return r.answerTask(ctx, c, t, h)
	case h.Cause == work.PullRequest:
		r.halt(watching)
		pull.Answer(r.build.Pull, c.Verb)
		r.stepNow()
		return "Going on with the pull request.", nil
	case c.Verb == work.Raise:
		return r.raise(h.Cause), nil
	case c.Verb == work.Waive:
		r.waive(h.Checks)
		return "Waived until it first passes.", nil
	case c.Verb == work.Fix:
		// The repair must make them pass. If it is skipped instead, they stay waived.
		r.waive(h.Checks)
		t := r.addTask(work.Task{Kind: work.Repair, Title: "Make the failing checks pass", Detail: h.Text, Evidence: h.Tail, Checks: h.Checks})
		return fmt.Sprintf("Added %s, to fix that first.", t.ID), nil
	case h.Cause == work.RedChecks && !r.graph.settled():
		r.build.Revision = ""
	}
	return "Trying again.", nil
}

func (r *run) answerTask(ctx context.Context, c work.Command, t *task, h work.Hold) (text string, err error) {
	tries := &t.Tries
	switch c.Verb {
	case work.Skip:
		if t.Merge != "" && t.Merge == r.build.Pushed {
			return refuse("Zoe never pushes over other people's commits, so %s cannot be skipped. Retry it, or cancel.", t.ID)
		}
		r.requeue(t)
		t.State = work.TaskSkipped
		return fmt.Sprintf("%s is skipped, and stays unticked.", t.ID), nil
	case work.Done:
		if text, err = r.takeTheirWord(ctx, t); err != nil {
			return "", err
		}
	case work.Answer:
		if strings.TrimSpace(c.Text) == "" {
			return refuse("Give the answer too, as in: answer use the second option.")
		}
		// The next agent has not seen the question, and an answer may be only "B" or "the second".
		note := h.Text
		for i, option := range h.Options {
			note += fmt.Sprintf("\n%c. %s", 'A'+i, option)
		}
		tries.Notes = append(tries.Notes, r.Redactor.String(note+"\nThe answer: "+c.Text))
		text = fmt.Sprintf("%s goes on with that answer.", t.ID)
	case work.Allow:
		tries.Allowed, tries.Keep, tries.Mode = append(tries.Allowed, tries.Refusals...), true, work.AsItIs
		text = fmt.Sprintf("Allowed. %s lands if its checks pass.", t.ID)
	case work.Split:
		tries.Mode, tries.Keep = work.Splitting, false
		text = fmt.Sprintf("Splitting %s.", t.ID)
	default:
		tries.Failed, tries.Failures, tries.Waits = 0, nil, 0
		text = fmt.Sprintf("Retrying %s.", t.ID)
	}
	r.dropHolds(func(other work.Hold) bool { return other.Task == t.ID })
	r.requeue(t)
	return text, nil
}

// takeTheirWord has a task that a person finished verified, with their commits on the branch.
func (r *run) takeTheirWord(ctx context.Context, t *task) (string, error) {
	text := fmt.Sprintf("%s will be ticked on your word, if the checks pass.", t.ID)
	for _, remote := range slices.Compact([]string{r.remote, r.spec.Repo}) {
		r.mu.Unlock()
		head, err := r.remoteHead(ctx, remote)
		r.mu.Lock()
		if err != nil {
			return refuse("Zoe could not read the branch: %v", err)
		}
		if head == "" {
			continue
		}
		if ours, err := r.clone.Contains(ctx, r.build.Tip, head); err != nil || ours {
			continue
		}
		if t.Merge = head; remote == r.remote {
			r.build.Pushed = head
		}
		text = fmt.Sprintf("Adopting your commits on %s. %s will be ticked if the checks pass.", r.build.Branch, t.ID)
		break
	}
	t.Agent, t.Why, t.Tries = "", "", work.Tries{Mode: work.ByPerson, Notes: t.Tries.Notes}
	return text, nil
}
