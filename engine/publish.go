package engine

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"zoe/engine/forge"
	"zoe/engine/pull"
	"zoe/work"
)

// stepFaults is how many failures in a row, each waited out for longer, a forge is allowed.
const stepFaults = 4

func (r *run) pullDir() string { return filepath.Join(r.dir, pullDir) }
func (r *run) stepNow()        { r.nextStep = time.Time{} }

// watchPull takes the pull request's next step when that is due. Watching needs no agent, so it
// leaves room for another build.
func (r *run) watchPull(ctx context.Context) {
	r.dismiss(r.handle)
	r.closeWindow(ctx)
	if r.build.State != work.InReview && r.build.State != work.Ready {
		r.setState(work.InReview, "Opening the pull request")
		r.stepNow()
	}
	if r.busy[watching] == nil && r.due(r.nextStep) {
		view := r.view()
		r.start(ctx, watching, func(ctx context.Context) error { return r.step(ctx, view) })
	}
}

// view is a copy of the build that the watcher may keep and change.
func (r *run) view() pull.View {
	r.graph.summarize(&r.build)
	view := pull.View{
		Spec: r.spec, Remote: r.remote, BaseBranch: r.build.BaseBranch, Clone: r.clone, Dir: r.pullDir(),
		Admit: r.admitReviewers, Record: r.beginReviewer,
	}
	data, _ := json.Marshal(r.build) // stored types always encode
	_ = json.Unmarshal(data, &view.Build)
	for _, t := range r.graph.tasks {
		view.Tasks = append(view.Tasks, t.Task)
	}
	return view
}

// step lets the watcher act once, and stores its outcome in one transaction.
func (r *run) step(ctx context.Context, view pull.View) (err error) {
	if view.BaseBranch == "" {
		if view.BaseBranch, err = r.clone.DefaultBranch(ctx, r.remote); err != nil {
			return err
		}
	}
	outcome, err := r.watcher.Step(ctx, view)
	if errors.Is(err, errOverBudget) {
		return nil
	}
	var head string
	if err == nil && outcome.HeadMoved {
		head, err = r.remoteHead(ctx, r.remote)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		if r.stepFailures++; r.stepFailures > stepFaults || ctx.Err() != nil {
			return err
		}
		r.Log.WithField("build", r.id).WithError(err).Info("watching the pull request")
		r.nextStep = time.Now().Add(r.Config.Limits.CIPoll << (r.stepFailures - 1))
		return nil
	}
	r.stepFailures, r.progressed, r.build.Faults, r.build.BaseBranch = 0, true, 0, view.BaseBranch
	r.nextStep = time.Now().Add(outcome.Wait)
	r.take(outcome)
	if head != "" && head != r.build.Pushed {
		// The next delivery adopts their commits, or restores ours if the branch was rewound.
		r.build.Pushed = head
		r.setState(work.Running, "")
	}
	if outcome.State.Ended() {
		// No later load would count them.
		if err := r.stopReviewers(ctx); err != nil {
			return err
		}
	}
	if r.unsaved.by.IsZero() {
		return nil
	}
	return r.save(ctx)
}

func (r *run) take(outcome pull.Outcome) {
	if r.build.Pull == nil || !reflect.DeepEqual(*r.build.Pull, outcome.Pull) {
		r.build.Pull = &outcome.Pull
		r.saveWithin(0)
	}
	r.setState(outcome.State, outcome.Note)
	r.endReviewers(outcome.Attempts)
	for _, event := range outcome.Events {
		r.emit(event)
	}
	for _, t := range outcome.Tasks {
		r.addTask(t)
	}
	hold := outcome.Hold
	standing := func(h work.Hold) bool {
		return hold != nil && h.Cause == work.PullRequest && h.Text == r.Redactor.String(hold.Text)
	}
	r.dropHolds(func(h work.Hold) bool { return h.Cause == work.PullRequest && !standing(h) })
	if hold != nil && !slices.ContainsFunc(r.build.Holds, standing) {
		hold.Cause = work.PullRequest
		r.hold(work.NeedsYou, *hold)
	}
}

// mergePull merges the pull request, only at the head that the person saw announced as ready.
func (r *run) mergePull(ctx context.Context, head string) (string, error) {
	r.halt(watching)
	if p := r.build.Pull; p == nil || p.Ready == "" || r.build.State != work.Ready {
		return refuse("The pull request is not ready to merge. Zoe will say when it is.")
	} else if head != p.Ready {
		return refuse("The pull request has changed since that message. Use the newest one.")
	}
	r.stepNow()
	if err := r.watcher.Merge(ctx, r.view(), head); forge.Unreachable(err) {
		// This call, or the same one before a crash, may have taken effect.
		return refuse("The merge is not confirmed: %v. If it went through, Zoe will say so; if not, merge again.", err)
	} else if err != nil {
		return refuse("Not merged: %v", err)
	}
	return "Merging.", nil
}

// lookAgain forgets what is known of the pull request's standing until the next step has checked it.
func (r *run) lookAgain() (string, error) {
	r.halt(watching)
	if r.build.State == work.InReview || r.build.State == work.Ready {
		r.dropPullHolds()
		r.setState(work.InReview, r.build.Note)
		r.stepNow()
	}
	return "Looking at the pull request again.", nil
}

func (r *run) dropPullHolds() {
	r.dropHolds(func(h work.Hold) bool { return h.Cause == work.PullRequest })
}
