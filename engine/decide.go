package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/store"
	"zoe/work"
)

// maxHolds stops a fault that every task meets from being met by every task.
const maxHolds = 20

// decide starts whatever can start, and reports whether the build has nothing left to wait for.
func (r *run) decide(ctx context.Context) (rest bool, err error) {
	b := &r.build
	if b.State.Ended() || b.State == work.Parked || b.State == work.Paused {
		return true, nil
	}
	if b.State == work.Queued && (!r.suits(r.spec) || !r.admit(r.handle)) {
		return true, nil
	}
	held := slices.ContainsFunc(b.Holds, func(h work.Hold) bool { return h.Task == "" && h.Cause != work.PullRequest })
	draining := r.draining.Load()
	switch {
	case !r.opened && held && !r.hasTip:
	case !r.opened:
		r.working("Fetching the repository")
		r.start(ctx, opening, r.openRepository)
		return false, nil
	case held || draining:
		r.reattach(ctx)
	case b.Revision == "":
		r.working("Running the checks before the first task")
		r.start(ctx, preparing, r.prepare)
		return false, nil
	case r.busy[finishing] != nil:
		// It is removing the slots, which a task that a delivery has just added would work in.
	case !r.graph.settled():
		r.reattach(ctx)
		if err := r.schedule(ctx); err != nil {
			return false, err
		}
		if !r.foreseen && len(b.Checks) > 0 && len(r.open) > 0 {
			r.foreseen = true
			r.start(ctx, foreseeing, r.checkOutAfresh)
		}
	case r.busy[foreseeing] != nil:
	case b.Verified != b.Tip:
		r.setState(work.Running, "Running every check in a fresh checkout")
		r.start(ctx, finishing, r.verifyAfresh)
	case b.Pushed != b.Tip || r.busy[delivering] != nil:
	case r.wantsPull && slices.ContainsFunc(r.graph.tasks, (*task).committed):
		r.watchPull(ctx)
		return false, nil
	default:
		r.finish()
		return true, nil
	}

	idle := len(r.busy) == 0
	if undelivered := r.undelivered() && b.Tip != b.Base; undelivered && (idle || r.graph.settled()) {
		r.start(ctx, delivering, r.deliver)
	} else if undelivered && r.due(r.nextPush) {
		r.start(ctx, delivering, r.deliverMeanwhile)
	} else if r.graph.settled() && b.Tip == b.Base && b.Pushed != b.Tip && b.Revision != "" {
		r.start(ctx, delivering, r.deliver)
	}
	if len(r.busy) > 0 {
		return false, nil
	}
	if draining {
		return true, nil
	}
	if !r.alarm.IsZero() {
		return false, nil
	}
	if len(b.Holds) == 0 {
		return false, fmt.Errorf("build %s has nothing to run and nothing to ask", r.id)
	}
	firstLine, _, _ := strings.Cut(b.Holds[0].Text, "\n")
	r.setState(work.Blocked, firstLine)
	return true, nil
}

// working shows the build as running, unless it is only being picked up again to watch its pull request.
func (r *run) working(note string) {
	if r.build.State != work.InReview && r.build.State != work.Ready {
		r.setState(work.Running, note)
	}
}

// reattach goes on with the tries that a restart or a halt interrupted.
func (r *run) reattach(ctx context.Context) {
	for _, t := range r.graph.where((*task).active) {
		r.startTry(ctx, t)
	}
}

func (r *run) startTry(ctx context.Context, t *task) {
	r.setState(work.Running, "")
	r.showWindow(ctx)
	r.start(ctx, t.Key, func(ctx context.Context) error { return r.try(ctx, t) })
}

// schedule fills the free slots.
func (r *run) schedule(ctx context.Context) error {
	taken := map[int]bool{}
	for _, t := range r.graph.where((*task).active) {
		taken[t.Tries.Slot] = true
	}
	for t := range r.graph.ready {
		if len(taken) >= max(1, r.spec.Settings.MaxParallel) || len(r.build.Holds) >= maxHolds {
			break
		}
		if r.busy[t.Key] != nil {
			// Its last try is just ending, and will wake the loop.
			break
		}
		if r.holdIfPartSkipped(t) {
			continue
		}
		text := fmt.Sprintf("%s started: %s", t.ID, clip.Head(t.Title, 200))
		if t.Tries.Mode == work.ByAgent || t.Tries.Mode == work.Splitting {
			if ok, err := r.assign(ctx, t, len(taken) == 0); !ok {
				return err
			}
			text += fmt.Sprintf(" (%s: %s)", t.Agent, t.Why)
		}
		slot := 1
		for taken[slot] {
			slot++
		}
		taken[slot] = true
		t.State, t.Tries.Slot, t.doing = work.TaskRunning, slot, "starting"
		if t.Started.IsZero() {
			t.Started = time.Now()
		}
		r.touch(t)
		r.emit(work.Event{Kind: work.TaskStarted, Task: t.ID, Text: text})
		r.startTry(ctx, t)
	}
	return nil
}

// assign gives a task an agent and an iteration, or arranges to wait or ask. A budget is only put
// to a person once the running tasks have ended, as they may hand back their iterations.
func (r *run) assign(ctx context.Context, t *task, idle bool) (bool, error) {
	if hold, err := r.overBudget(ctx); err != nil || hold != nil {
		if hold != nil && idle {
			r.hold(work.NeedsYou, *hold)
		}
		return false, err
	}
	usable := r.usable(r.spec.Settings)
	if len(usable) == 0 {
		r.hold(work.NeedsYou, work.Hold{
			Cause: work.NoAgent, Verbs: []work.Verb{work.Retry, work.Cancel},
			Text: fmt.Sprintf("None of this build's agents (%s) is installed here. Install one, or mend PATH, and retry.", strings.Join(r.spec.Settings.Agents, ", ")),
		})
		return false, nil
	}
	choice := route(t.Task, usable, r.spec.Settings.Agent, r.Config.Routing, r.build.Limited, time.Now())
	if choice.agent == "" {
		r.due(choice.until)
		if idle {
			r.setState(work.Running, "Waiting out a usage limit or an outage, until "+clock(choice.until))
		}
		return false, nil
	}
	t.Agent, t.Why = choice.agent, choice.why
	r.build.Iterations++
	return true, nil
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05 UTC on 2 January") }

// requeue frees a task's slot and has it tried again.
func (r *run) requeue(t *task) {
	t.State, t.Tries.Slot, t.Tries.Attempt = work.TaskPending, 0, ""
	r.touch(t)
}

// idPrefixes name the tasks that are not in the file.
var idPrefixes = map[work.TaskKind]string{work.Repair: "R", work.ReviewFix: "V", work.FollowUp: "F", work.MergeOther: "M"}

// addTask adds work that is not in the file. Whatever was said of the pull request no longer holds.
func (r *run) addTask(spec work.Task) *task {
	if spec.Merge != "" {
		spec.Tries.Mode = work.AsItIs
	}
	spec.Evidence = r.Redactor.String(spec.Evidence)
	t := r.graph.add(idPrefixes[spec.Kind], spec)
	r.touch(t)
	if r.build.Pull != nil {
		r.build.Pull.Ready = ""
		r.dropPullHolds()
	}
	if state := r.build.State; state == work.InReview || state == work.Ready {
		r.setState(work.Running, "")
	}
	return t
}

// finish ends a build whose branch is the result.
func (r *run) finish() {
	b := &r.build
	r.graph.summarize(b)
	text := fmt.Sprintf("Finished: %d of %d tasks landed on %s (%s, %s).", b.Landed, b.Total, b.Branch, prose.Duration(b.Elapsed), b.Usage.Cost())
	var notes []string
	if skipped := r.graph.where(func(t *task) bool { return t.State == work.TaskSkipped }); len(skipped) > 0 {
		notes = append(notes, "Skipped: "+clip.Head(ids(skipped), 200)+".")
	}
	if red := b.Unmet(); len(red) > 0 {
		notes = append(notes, "Still failing, as waived: "+strings.Join(red, ", ")+".")
	} else if len(r.everyCheck()) == 0 {
		notes = append(notes, "Unverified: no check ran.")
	}
	if r.noForge != "" {
		notes = append(notes, r.noForge)
	}
	b.Faults = 0
	r.setState(work.Finished, strings.Join(notes, " "))
	r.emit(work.Event{Kind: work.BuildFinished, Text: strings.TrimSpace(text + " " + b.Note), Commit: b.Tip})
}

func ids(tasks []*task) string {
	names := make([]string, len(tasks))
	for i, t := range tasks {
		names[i] = t.ID
	}
	return strings.Join(names, ", ")
}

// rest saves a build that this process is done with for now.
func (r *run) rest(ctx context.Context) error {
	r.haltAll()
	r.closeWindow(ctx)
	if r.build.State.Ended() {
		if err := r.clearSlots(ctx, false); err != nil {
			return err
		}
	}
	// A build stays with the worker that has its worktrees, unless that worker cannot run it.
	if r.Store.Shared() && (r.draining.Load() || r.build.Worker != r.worker || !r.suits(r.spec)) {
		r.also(func(ctx context.Context, tx *store.Tx) error { return tx.Release(ctx, r.lease) })
	}
	return r.save(ctx)
}
