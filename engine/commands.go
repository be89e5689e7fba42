package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/prd"
	"zoe/internal/clip"
	"zoe/store"
	"zoe/work"
)

// Limits on steering, which every later prompt carries.
const (
	maxNoteLength = 16000
	maxNotes      = 50
)

// refusal is a command that changes nothing, with the reason for the person who gave it.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) (string, error) {
	return "", refusal(fmt.Sprintf(format, args...))
}

// obey answers the stored commands. Each one is deleted in the save that stores its effect, and
// acts on processes before that, so a crash in between repeats it harmlessly.
func (r *run) obey(ctx context.Context) error {
	if r.Store.Shared() {
		if err := r.Store.Holds(ctx, r.lease); err != nil {
			return err
		}
	}
	commands, err := r.Store.Commands(ctx, r.id)
	if err != nil {
		return err
	}
	for _, c := range commands {
		text, err := r.apply(ctx, c)
		if err != nil && ctx.Err() != nil {
			// A shutdown is no reason to refuse: the command stays, for the next process.
			return ctx.Err()
		}
		answer := work.Event{Kind: work.Accepted, Command: c.ID, Text: text}
		if refused, ok := errors.AsType[refusal](err); ok {
			answer.Kind, answer.Text = work.Refused, string(refused)
		} else if err != nil {
			return err
		} else if r.build.State == work.Blocked {
			r.setState(work.Queued, "")
		}
		if c.By != "" {
			r.emit(answer)
		}
		r.also(func(ctx context.Context, tx *store.Tx) error { return tx.DeleteCommand(ctx, c.ID) })
		if err := r.save(ctx); err != nil {
			return err
		}
		if c.Verb == work.Revise && answer.Kind == work.Accepted {
			return errReload
		}
	}
	return nil
}

// apply carries out one command, and returns what to tell the person.
func (r *run) apply(ctx context.Context, c work.Command) (string, error) {
	state := r.build.State
	unskips := state == work.Finished && r.unskips(c)
	reopens := unskips || c.Verb == work.Revise || c.Verb == work.Resume && state == work.Cancelled || c.Verb == work.Change && state == work.Finished
	switch {
	case state == work.Merged || state == work.Closed || state.Ended() && !reopens:
		return refuse("Build %s is %s, so there is nothing to %s.", r.id, state, c.Verb)
	case c.Hold != "" && !slices.ContainsFunc(r.build.Holds, func(h work.Hold) bool { return h.ID == c.Hold }):
		return refuse("That has already been settled.")
	case len(c.Text) > maxNoteLength:
		return refuse("That is longer than %d bytes. Put the detail in a file in the repository, and name it.", maxNoteLength)
	}
	switch c.Verb {
	case work.Start, work.Resume:
		return r.resume()
	case work.Pause:
		return r.pause(ctx)
	case work.Cancel:
		return r.cancel(ctx)
	case work.Steer:
		return r.steer(c)
	case work.Change:
		return r.followUp(c.Text)
	case work.MergePR:
		return r.mergePull(ctx, c.Text)
	case work.Conclude:
		return r.conclude(ctx)
	case work.Revise:
		return r.revise(ctx, *c.Spec)
	}
	text, err := r.answer(ctx, c)
	if err == nil && unskips {
		r.setState(work.Queued, "")
	}
	return text, err
}

// unskips reports whether a command takes up a task that was skipped.
func (r *run) unskips(c work.Command) bool {
	t := r.graph.find(c.Task)
	return (c.Verb == work.Retry || c.Verb == work.Done) && t != nil && t.State == work.TaskSkipped
}

func (r *run) resume() (string, error) {
	switch r.build.State {
	case work.Parked:
		r.setState(work.Queued, "")
		return "Started.", nil
	case work.Paused, work.Cancelled:
		r.setState(work.Queued, "")
		return "Resumed.", nil
	case work.InReview, work.Ready:
		return r.lookAgain()
	case work.Blocked:
		return refuse("The build waits for an answer: %s", r.build.Note)
	}
	return refuse("The build is already under way.")
}

// stopAll ends every activity and agent. Their work stays in its slots.
func (r *run) stopAll(ctx context.Context) error {
	r.haltAll()
	err := r.stopReviewers(ctx)
	for _, t := range r.graph.tasks {
		err = errors.Join(err, r.stopAgent(t))
	}
	return err
}

func (r *run) pause(ctx context.Context) (string, error) {
	if state := r.build.State; state == work.Paused || state == work.Parked {
		return refuse("The build is already %s.", state)
	}
	if err := r.stopAll(ctx); err != nil {
		return "", err
	}
	r.deliverNow(ctx)
	r.setState(work.Paused, "")
	return "Paused. The agents are stopped, and their work is kept.", nil
}

// abandonAll ends every try, and saves its work to a ref.
func (r *run) abandonAll(ctx context.Context) error {
	if err := r.stopAll(ctx); err != nil {
		return err
	}
	for _, t := range r.graph.tasks {
		if err := r.abandon(ctx, t); err != nil {
			return err
		}
		if t.State == work.TaskHeld {
			r.requeue(t)
		}
	}
	r.build.Holds = nil
	return nil
}

func (r *run) cancel(ctx context.Context) (string, error) {
	if err := r.abandonAll(ctx); err != nil {
		return "", err
	}
	r.deliverNow(ctx)
	if err := r.clearSlots(ctx, false); err != nil {
		return "", err
	}
	r.setState(work.Cancelled, "")
	text := "Cancelled."
	if r.build.Pushed != "" {
		text += " What had landed is on " + r.build.Branch + "."
	}
	if r.build.Pull != nil && r.build.Pull.URL != "" {
		r.build.Pull.Ready = ""
		text += " The pull request stays open: " + r.build.Pull.URL
	}
	return text, nil
}

// steer stores a note for later prompts, and gets it to the agents that are running.
func (r *run) steer(c work.Command) (string, error) {
	note := r.Redactor.String(strings.TrimSpace(c.Text))
	targets, notes := r.graph.where(func(t *task) bool { return t.State == work.TaskRunning }), &r.build.Steering
	if c.Task != "" {
		t := r.graph.find(c.Task)
		if t == nil || t.settled() {
			return refuse("There is no open task %s.", c.Task)
		}
		targets, notes = []*task{t}, &t.Tries.Notes
		r.touch(t)
	}
	if note == "" {
		return refuse("Say what the agents should know, as in: steer use the existing Redis client.")
	}
	if len(*notes) >= maxNotes {
		return refuse("This build already has %d notes. Put lasting guidance in a rule, or in AGENTS.md.", maxNotes)
	}
	*notes = append(*notes, note)
	text := "Noted, for every later prompt."
	for _, t := range targets {
		if t.State != work.TaskRunning || t.Tries.Attempt == "" || t.Tries.Mode != work.ByAgent {
			continue
		}
		if live, err := r.Runner.Steer(r.attemptDir(t.Tries.Attempt), note); err == nil && live {
			text += fmt.Sprintf(" %s has it now.", t.ID)
			continue
		}
		r.halt(t.Key)
		if err := r.stopAgent(t); err != nil {
			return "", err
		}
		if t.State == work.TaskRunning && r.build.State != work.Paused {
			text += fmt.Sprintf(" %s restarts with it, and keeps its work.", t.ID)
		}
	}
	return text, nil
}

func (r *run) followUp(request string) (string, error) {
	request = r.Redactor.String(strings.TrimSpace(request))
	if request == "" {
		return refuse("Say what should change.")
	}
	r.halt(watching, finishing)
	title, _, _ := strings.Cut(request, "\n")
	t := r.addTask(work.Task{Kind: work.FollowUp, Title: clip.Head(title, 120), Detail: request, After: r.openIDs()})
	if r.build.State == work.Finished {
		r.setState(work.Queued, "")
	}
	return fmt.Sprintf("Added as %s: %s", t.ID, t.Title), nil
}

func (r *run) openIDs() (open []string) {
	for _, t := range r.graph.where(func(t *task) bool { return !t.settled() }) {
		open = append(open, t.ID)
	}
	return open
}

// revise takes a new task file, or new settings. Landed tasks stay landed, and what people
// have asked for or answered still holds.
func (r *run) revise(ctx context.Context, spec work.Spec) (string, error) {
	file, err := prd.Parse(spec.Path, []byte(spec.PRD))
	if err != nil {
		return refuse("%v", err)
	}
	if spec.Base != r.spec.Base && (r.build.Iterations > 0 || slices.ContainsFunc(r.graph.tasks, (*task).committed)) {
		return refuse("Work on this build has begun meanwhile, so it stays on its base. Run the command again.")
	}
	if err := r.abandonAll(ctx); err != nil {
		return "", err
	}
	text := "The task file or the settings have changed. What has landed is kept."
	if spec.Base != r.spec.Base {
		if err := r.leaveBase(ctx, spec.Base); err != nil {
			return "", err
		}
		text = fmt.Sprintf("No agent had started, so the build moves to the new base, %.7s.", spec.Base)
	}
	tasks := file.Tasks(spec.Settings.Parallel)
	for i, t := range tasks {
		if old := r.graph.byKey[t.Key]; old != nil && old.Commit != "" {
			tasks[i] = old.Task
			tasks[i].ID, tasks[i].After, tasks[i].Checks = t.ID, t.After, t.Checks
		} else if old != nil {
			tasks[i].Tries.Notes = old.Tries.Notes
			if old.State == work.TaskSkipped && t.State == work.TaskPending {
				tasks[i].State = work.TaskSkipped
			}
		}
	}
	asked := r.graph.where(func(t *task) bool { return t.Kind == work.FollowUp && !t.settled() })
	r.setTasks(tasks)
	for _, t := range asked {
		r.addTask(work.Task{Kind: t.Kind, ID: t.ID, Title: t.Title, Detail: t.Detail, After: r.openIDs(), Tries: work.Tries{Notes: t.Tries.Notes}})
	}
	if spec.Settings.Budget != r.spec.Settings.Budget {
		r.build.Budget = spec.Settings.Budget
	}
	r.build.Title, r.build.Revision, r.build.Verified = spec.Title, "", ""
	if r.build.Pull != nil {
		r.build.Pull.Ready = ""
	}
	if spec.Settings.PR != r.spec.Settings.PR {
		// The branch goes to another remote from now on.
		r.build.Pushed = ""
	}
	r.setState(work.Queued, "")
	r.also(func(ctx context.Context, tx *store.Tx) error { return tx.PutSpec(ctx, r.id, spec) })
	return text, nil
}
