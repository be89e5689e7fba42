package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"zoe/engine/git"
	"zoe/work"
)

const (
	// pushInterval keeps a stream of quick tasks from costing a push each.
	pushInterval = 5 * time.Second
	// partingPush bounds the delivery that a pause or a cancel waits for.
	partingPush = 20 * time.Second
)

// remoteHead fetches the build's branch, and returns "" if the remote has none.
func (r *run) remoteHead(ctx context.Context, remote string) (string, error) {
	head, err := r.clone.Fetch(ctx, remote, "refs/heads/"+r.build.Branch)
	if errors.Is(err, git.ErrNoRef) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	// A takeover claims the build before it moves the branch. So a worker that still holds its
	// lease after fetching cannot have seen its successor's head, and cannot push over it.
	return head, r.Store.Holds(ctx, r.lease)
}

// findTip starts the build's ref on this machine: from the pushed branch, else from the base.
func (r *run) findTip(ctx context.Context, b work.Build) error {
	head, err := r.remoteHead(ctx, r.remote)
	if err != nil {
		return err
	}
	if err := r.clone.Ensure(ctx, b.Base); err != nil {
		if _, _, again := r.clone.FetchBase(ctx, b.BaseBranch); again != nil || r.clone.Ensure(ctx, b.Base) != nil {
			return err
		}
	}
	tip := b.Base
	if head != "" {
		log, err := r.clone.Log(ctx, b.Base, head)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(log, func(e git.Entry) bool { return e.Trailers[buildTrailer] == r.id }); i >= 0 {
			tip = log[i].Commit
		}
	}
	if old, err := r.clone.Resolve(ctx, r.tipRef()); err == nil && old != tip {
		if err := saveWork(ctx, r.clone, r.id, "tip", old); err != nil {
			return err
		}
	}
	if b.Worker != "" && b.Worker != r.worker {
		if tip, head, err = r.fence(ctx, tip, head); err != nil {
			return err
		}
	}
	if err := r.clone.SetRef(ctx, r.tipRef(), tip); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inherited() {
		r.say(fmt.Sprintf("Worker %s has taken over from %s, and goes on from the pushed branch.", r.worker, b.Worker))
	}
	r.build.Pushed = head
	return r.standOn(ctx, tip)
}

// leaveBase has a build without any work start again from another commit. A branch that was
// delivered holds only the task file, and moves too, or findTip would go on from it.
func (r *run) leaveBase(ctx context.Context, base string) error {
	if err := r.clone.Ensure(ctx, base); err != nil {
		return err
	}
	head, err := r.remoteHead(ctx, r.remote)
	if err == nil && head != "" && head == r.build.Pushed {
		err = r.clone.Push(ctx, r.remote, r.build.Branch, base, head)
	}
	if err == nil {
		r.build.Base, r.build.Tip, r.build.Pushed = "", "", ""
	}
	return err
}

// fence moves the remote branch by an empty commit. That voids the lease on any push by the last
// worker, which may only be frozen. It returns the new tip and head.
func (r *run) fence(ctx context.Context, tip, head string) (string, string, error) {
	parent, message := tip, r.message("Move the build to another worker", nil)
	foreign := head != "" && head != tip
	if foreign {
		// Other people's commits are on top. Without trailers, this one is adopted along with them.
		parent, message = head, "Move the build to another worker\n"
	}
	commit, err := r.clone.Commit(ctx, r.author, parent+"^{tree}", message, parent)
	if err == nil {
		err = r.clone.Push(ctx, r.remote, r.build.Branch, commit, head)
	}
	if foreign {
		return tip, commit, err
	}
	return commit, commit, err
}

// undelivered reports whether a push could do any good now.
func (r *run) undelivered() bool {
	merging := func(t *task) bool { return t.Merge == r.build.Pushed && t.Merge != "" && !t.settled() }
	return r.hasTip && r.build.Tip != r.build.Pushed && !slices.ContainsFunc(r.graph.tasks, merging)
}

// deliver pushes the tip. Commits that someone else put on the branch are never pushed over: they
// become a task, which merges and verifies them first.
func (r *run) deliver(ctx context.Context) error {
	var tip string
	r.pushing.Lock()
	defer r.pushing.Unlock()
	r.locked(func() { tip = r.build.Tip })
	return r.push(ctx, tip)
}

// deliverMeanwhile is for a build whose tasks still run. They need no remote, so a failure is told
// once and stops nothing.
func (r *run) deliverMeanwhile(ctx context.Context) error {
	err := r.deliver(ctx)
	if err == nil || ctx.Err() != nil || r.Store.Shared() {
		return err
	}
	r.locked(func() {
		if !r.pushFailed {
			r.say(fmt.Sprintf("The branch is behind: %v\nThe build goes on, and delivery is tried again.", err))
		}
		r.pushFailed, r.nextPush = true, time.Now().Add(faultPause)
	})
	return nil
}

func (r *run) push(ctx context.Context, tip string) error {
	var head string
	r.locked(func() { head = r.build.Pushed })
	for range 3 {
		if head != "" {
			ours, err := r.clone.Contains(ctx, tip, head)
			if err != nil {
				return err
			}
			if !ours {
				return r.update(ctx, func() { r.adopt(head) })
			}
		}
		err := r.pushTo(ctx, r.remote, tip, head)
		if err == nil {
			r.locked(func() {
				r.build.Pushed, r.nextPush, r.pushFailed = tip, time.Now().Add(pushInterval), false
				r.saveWithin(lazyDelay)
			})
		}
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
		if head, err = r.remoteHead(ctx, r.remote); err != nil {
			return err
		}
	}
	return fmt.Errorf("pushing %s: someone keeps moving it", r.build.Branch)
}

// adopt has other people's commits on the branch merged and verified.
func (r *run) adopt(head string) {
	r.build.Pushed = head
	if slices.ContainsFunc(r.graph.tasks, func(t *task) bool { return t.Merge == head && !t.settled() }) {
		return
	}
	r.addTask(work.Task{Kind: work.MergeOther, Merge: head, Title: "Adopt the commits that others pushed to " + r.build.Branch})
}

// deliverNow is for a build that is about to stop. A failure is told, and does not prevent the stop.
func (r *run) deliverNow(ctx context.Context) {
	if !r.undelivered() || r.build.Tip == r.build.Base {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, partingPush)
	defer cancel()
	r.mu.Unlock()
	err := r.deliver(ctx)
	r.mu.Lock()
	if err != nil {
		r.say(fmt.Sprintf("The latest landed work is safe in Zoe's clone, but was not delivered: %v", err))
	}
}

// mirror copies the branch to the person's own repository, where a forge has the original.
func (r *run) mirror(ctx context.Context, tip string) error {
	if r.remote == r.spec.Repo {
		return nil
	}
	head, err := r.remoteHead(ctx, r.spec.Repo)
	if err != nil {
		return err
	}
	if head != "" {
		if behind, err := r.clone.Contains(ctx, tip, head); err != nil || !behind {
			return err
		}
	}
	return r.pushTo(ctx, r.spec.Repo, tip, head)
}
