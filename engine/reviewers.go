package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"zoe/engine/review"
	"zoe/store"
	"zoe/work"
)

// errOverBudget ends a step that would have started reviewers. A person has been asked.
var errOverBudget = errors.New("the budget is used up")

func (r *run) isReviewer(a work.Attempt) bool { return strings.HasPrefix(a.Dir, r.pullDir()) }

// reviewers lists the reviewers' runs that are not yet recorded as ended.
func (r *run) reviewers() (runs []work.Attempt) {
	for _, a := range r.open {
		if r.isReviewer(a) {
			runs = append(runs, a)
		}
	}
	return runs
}

// admitReviewers holds reviewers to the budgets and to the limit on agents, as any other run is.
// Those that are being re-attached to are already paid for.
func (r *run) admitReviewers(ctx context.Context, n int) (done func(), err error) {
	r.locked(func() {
		var hold *work.Hold
		if len(r.reviewers()) == 0 {
			hold, err = r.overBudget(ctx)
		}
		if hold != nil {
			r.hold(work.NeedsYou, *hold)
			err = errOverBudget
		}
		r.setState(work.InReview, fmt.Sprintf("PR %d: being reviewed", r.build.Pull.Number))
	})
	r.handle.poke()
	if err != nil {
		return nil, err
	}
	seats := int64(min(n, r.Config.Limits.MaxAgents))
	return func() { r.agents.Release(seats) }, r.agents.Acquire(ctx, seats)
}

// reviewerID tells the runs of two workers apart, whose data directories may have the same path.
func (r *run) reviewerID(a work.Attempt) string { return a.ID + work.Digest(r.worker) }

// beginReviewer stores and counts a run before it starts, unless it is only being read again.
func (r *run) beginReviewer(ctx context.Context, a work.Attempt) error {
	a.ID = r.reviewerID(a)
	if _, err := r.Store.Attempt(ctx, a.ID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	defer r.handle.poke()
	return r.update(ctx, func() {
		r.build.Iterations++
		r.record(a)
	})
}

// endReviewers records how the runs of a finished review ended.
func (r *run) endReviewers(ended []work.Attempt) {
	for _, a := range ended {
		if begun, open := r.open[r.reviewerID(a)]; open {
			r.endAttempt(begun, a.Outcome, a.Tail, a.Usage)
		}
	}
}

// stopReviewers ends a review that no step is waiting for, with its cost counted.
func (r *run) stopReviewers(ctx context.Context) error {
	for _, a := range r.reviewers() {
		ended, err := review.Stop(ctx, r.Runner, a)
		if err != nil {
			return err
		}
		r.record(ended)
	}
	return nil
}

// dropOvertakenReview stops the reviewers of a build that has gone back to work.
func (r *run) dropOvertakenReview(ctx context.Context) error {
	if r.build.State != work.Running || r.busy[watching] != nil {
		return nil
	}
	return r.stopReviewers(ctx)
}
