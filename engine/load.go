package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"zoe/engine/git"
	"zoe/engine/prd"
	"zoe/engine/project"
	"zoe/prompts"
	"zoe/store"
	"zoe/work"
)

// load claims the build and reads what this machine knows of it. It needs no network, so that a
// build whose repository is unreachable can still be cancelled.
func (r *run) load(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var tasks []work.Task
	var attempts []work.Attempt
	err := r.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if r.lease, err = tx.Claim(ctx, r.id, r.claimant()); err != nil || !r.Store.Shared() {
			return err
		}
		return tx.Heartbeat(ctx, r.worker)
	})
	if err != nil {
		return err
	}
	var errs [4]error
	r.build, errs[0] = r.Store.Build(ctx, r.id)
	r.spec, errs[1] = r.Store.Spec(ctx, r.id)
	tasks, errs[2] = r.Store.Tasks(ctx, r.id)
	attempts, errs[3] = r.Store.OpenAttempts(ctx, r.id)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if r.file, err = prd.Parse(r.spec.Path, []byte(r.spec.PRD)); err != nil {
		return err
	}
	if r.clone, err = r.Clones.Open(ctx, r.spec.Repo); err != nil {
		return err
	}
	r.author = r.clone.Identity(ctx)
	r.chooseRemote(ctx)

	if r.graph = newGraph(tasks); len(tasks) == 0 {
		r.setTasks(r.file.Tasks(r.spec.Settings.Parallel))
	}
	// This worker's reviewers are no strays: the next step re-attaches to them.
	reviewers := map[string]work.Attempt{}
	for _, a := range attempts {
		if r.isReviewer(a) && !r.inherited() {
			reviewers[a.ID] = a
		} else {
			r.open[a.ID] = a
		}
	}
	if err := r.recover(ctx); err != nil {
		return err
	}
	maps.Copy(r.open, reviewers)
	r.loaded = true
	return nil
}

// setTasks replaces the graph.
func (r *run) setTasks(tasks []work.Task) {
	r.graph = newGraph(tasks)
	r.unsaved.tasks = nil
	r.also(func(ctx context.Context, tx *store.Tx) error { return tx.DeleteTasks(ctx, r.id) })
	for _, t := range r.graph.tasks {
		if t.State == work.TaskLanded && t.Commit == "" {
			t.Caveat = "already ticked in the task file"
		}
		r.touch(t)
	}
}

// chooseRemote delivers to the forge when a pull request will follow, else to the repository itself.
func (r *run) chooseRemote(ctx context.Context) {
	r.remote = r.spec.Repo
	if !r.spec.Settings.PR {
		return
	}
	upstream := r.clone.Upstream(ctx)
	switch forge, err := r.Forges.For(ctx, upstream); {
	case forge != nil || r.build.Pull != nil: // an open one is not given up for want of a token
		r.remote, r.wantsPull = upstream, true
	case err != nil:
		r.noForge = fmt.Sprintf("No pull request was opened: %v.", err)
	case r.build.Origin.Platform == "": // in chat, Gate 2 has said so
		r.noForge = "The repository is not on GitHub or Gitea, so the branch is the result."
	}
}

// inherited reports whether another worker had the build last, and so has its unlanded work.
func (r *run) inherited() bool { return r.build.Worker != "" && r.build.Worker != r.worker }

// recover squares the store with what a crash left: stray processes, and commits that landed.
func (r *run) recover(ctx context.Context) error {
	if r.inherited() {
		for _, t := range r.graph.where(func(t *task) bool { return !t.settled() }) {
			t.Tries.Work, t.Tries.Keep = "", false
			if t.active() {
				r.requeue(t)
			}
		}
	}
	if err := errors.Join(r.stopStrays(), r.clone.Unlock(r.refs())); err != nil {
		return err
	}
	if r.inherited() {
		return r.clearSlots(ctx, true)
	}
	tip, err := r.clone.Resolve(ctx, r.tipRef())
	if errors.Is(err, git.ErrNoRef) || r.build.Base == "" {
		return nil
	}
	if err != nil {
		return err
	}
	return r.standOn(ctx, tip)
}

// openRepository fetches what the build needs, and reads the repository's own settings.
func (r *run) openRepository(ctx context.Context) error {
	var b work.Build
	r.locked(func() { b = r.build })
	if b.Base == "" {
		var err error
		if b.BaseBranch, b.Base = r.spec.BaseBranch, r.spec.Base; b.Base == "" {
			if b.BaseBranch, b.Base, err = r.clone.FetchBase(ctx, b.BaseBranch); err != nil {
				return err
			}
		}
		if b.BaseBranch == "" && r.wantsPull {
			if b.BaseBranch, err = r.clone.DefaultBranch(ctx, r.remote); err != nil {
				return err
			}
		}
		r.locked(func() { r.build.Base, r.build.BaseBranch = b.Base, b.BaseBranch })
	}
	if !r.hasTip {
		if ended, err := r.endedMeanwhile(ctx); ended || err != nil {
			return err
		}
		if err := r.findTip(ctx, b); err != nil {
			return err
		}
	}
	err := r.openContents(ctx, b.Base)
	if err != nil {
		return err
	}
	if r.project, err = project.Load(r.clone.FS(ctx, b.Base)); err != nil {
		return err
	}
	if r.prompts, err = prompts.New(r.project.Prompts); err != nil {
		return err
	}
	return r.update(ctx, func() {
		r.lessons = slices.Concat(r.project.Lessons, project.ParseMemory(r.memory))
		r.build.Worker, r.opened = r.worker, true
	})
}
