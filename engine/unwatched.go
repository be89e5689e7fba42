package engine

import (
	"context"
	"errors"

	"zoe/engine/pull"
	"zoe/internal/await"
	"zoe/store"
	"zoe/work"
)

// unwatchedPolls is how many polls pass between looks at the pull requests that no step watches.
const unwatchedPolls = 6

// watchUnwatched notices a merge or a close on the forge while a build is at work, held or paused.
// A repair that is waiting for a person often ends with that person merging by hand.
func (e *Engine) watchUnwatched(ctx context.Context) error {
	for await.Sleep(ctx, unwatchedPolls*e.Config.Limits.CIPoll) == nil {
		builds, err := e.Store.OpenBuilds(ctx)
		for _, b := range builds {
			ours := (e.Only == "" || e.Only == b.ID) && (!e.Store.Shared() || b.Worker == "" || b.Worker == e.worker)
			if ours && b.Pull != nil && b.Pull.Number != 0 && b.State != work.InReview && b.State != work.Ready {
				err = errors.Join(err, e.concludeIfClosed(ctx, b))
			}
		}
		if err != nil && ctx.Err() == nil {
			e.Log.WithError(err).Info("looking for merged pull requests")
		}
	}
	return nil
}

func (e *Engine) concludeIfClosed(ctx context.Context, b work.Build) error {
	clone, err := e.Clones.Open(ctx, b.Repo)
	if err != nil {
		return err
	}
	host, err := e.Forges.For(ctx, clone.Upstream(ctx))
	if host == nil {
		return err
	}
	if pr, err := host.Pull(ctx, b.Pull.Number); err != nil || !pr.Closed {
		return err
	}
	return e.Store.Write(ctx, func(tx *store.Tx) error {
		return tx.AddCommand(ctx, work.Command{ID: store.NewID(), Build: b.ID, Verb: work.Conclude})
	})
}

// conclude ends a build whose pull request has ended. Unlanded work is saved to refs.
func (r *run) conclude(ctx context.Context) (string, error) {
	r.haltAll()
	outcome, err := r.watcher.End(ctx, r.view())
	if err != nil || !outcome.State.Ended() {
		return refuse("The pull request is not known to be closed.") // the next look tries again
	}
	if err := r.abandonAll(ctx); err != nil {
		return "", err
	}
	r.take(outcome)
	return "", nil
}

// endedMeanwhile ends a build whose pull request ended before this worker took it over. Its branch
// may be gone by now, which would pass for a build that has landed nothing.
func (r *run) endedMeanwhile(ctx context.Context) (bool, error) {
	var view pull.View
	r.locked(func() { view = r.view() })
	if !r.wantsPull || view.Build.Pull == nil || view.Build.Pull.Number == 0 {
		return false, nil
	}
	outcome, err := r.watcher.End(ctx, view)
	if err != nil || !outcome.State.Ended() {
		return false, err
	}
	return true, r.update(ctx, func() {
		r.build.Holds = nil
		r.take(outcome)
	})
}
