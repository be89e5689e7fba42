package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/work"
)

// mergeQueue orders the commits that wait to land. Each is made on top of the one before it and
// checked at the same time, so a slow suite does not serialise the build; yet the tree that lands
// is exactly the one that passed. When one fails, those behind it are made again without it.
type mergeQueue struct {
	// mu comes before the run's lock.
	mu      sync.Mutex
	waiting []*candidate
}

// candidate is a commit that will land if it, and all those ahead of it, pass.
type candidate struct {
	task           *task
	commit, parent string
	memory         []byte
	// ahead is nil for a candidate that was made on the tip.
	ahead *candidate
	// void ends its checks, once one ahead has been dropped.
	void context.CancelFunc
	// settled is closed when it has landed or been dropped.
	settled chan struct{}
}

// drop removes a candidate that has not landed, and all those behind it.
func (q *mergeQueue) drop(c *candidate) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, c); i >= 0 {
		for _, dropped := range q.waiting[i:] {
			dropped.void()
			close(dropped.settled)
		}
		q.waiting = slices.Delete(q.waiting, i, len(q.waiting))
	}
}

func (c *candidate) wait(ctx context.Context) error {
	if c != nil {
		select {
		case <-c.settled:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// land takes a task's work through the queue. inPlace says that the slot holds exactly that work.
func (r *run) land(ctx context.Context, t *task, s slot, inPlace bool) error {
	for {
		turn, void := context.WithCancel(ctx)
		c := &candidate{task: t, void: void, settled: make(chan struct{})}
		conflicts, err := r.enter(ctx, c, s, inPlace)
		switch {
		case err != nil:
		case len(conflicts) > 0 && c.ahead == nil:
			void()
			return r.update(ctx, func() { r.conflicted(t, conflicts) })
		case len(conflicts) > 0:
			// The other may yet fail, and then there is no conflict.
			err = c.ahead.wait(ctx)
		default:
			err = r.settle(turn, c, s)
			voided := turn.Err() != nil && ctx.Err() == nil
			r.queue.drop(c)
			if err == nil || !voided {
				void()
				return err
			}
			err = nil
		}
		if void(); err != nil {
			return err
		}
		inPlace = false
	}
}

// enter makes the candidate's commit on the end of the queue, and leaves its tree in the slot.
func (r *run) enter(ctx context.Context, c *candidate, s slot, inPlace bool) (conflicts []string, err error) {
	q, t := &r.queue, c.task
	q.mu.Lock()
	defer q.mu.Unlock()
	r.locked(func() { c.parent = r.build.Tip })
	var tasks []*task
	for _, ahead := range q.waiting {
		c.ahead, c.parent, tasks = ahead, ahead.commit, append(tasks, ahead.task)
	}
	l := r.ledgerWith(append(tasks, t)...)
	c.commit, c.memory = t.Tries.Work, l.memory
	if !inPlace || c.parent != t.Tries.Base {
		if err := saveWork(ctx, r.clone, r.id, t.Key, t.Tries.Work); err != nil {
			return nil, err
		}
		tree, conflicts, err := r.merge(ctx, c.parent, t.Tries.Work)
		if err != nil || len(conflicts) > 0 {
			return conflicts, err
		}
		reset := s.Reset
		if inPlace {
			reset = s.Switch
		}
		if err := reset(ctx, c.parent, tree); err != nil {
			return nil, err
		}
		if tree, err = r.restamp(ctx, s, l); err != nil {
			return nil, err
		}
		if c.commit, err = r.commit(ctx, t, tree, c.parent); err != nil {
			return nil, err
		}
	}
	if err := s.SetHead(c.commit); err != nil {
		return nil, err
	}
	q.waiting = append(q.waiting, c)
	return nil, nil
}

// conflicted has a task redone from the new tip. Another task has landed, so this cannot go on
// for ever, and it costs no retry.
func (r *run) conflicted(t *task, paths []string) {
	where := clip.Head(strings.Join(paths, ", "), 300)
	t.Tries.Keep, t.Tries.Failure = false, "Other tasks landed meanwhile, and this work conflicts with them in "+where+". Do it again on the new code."
	if t.Merge == "" {
		t.Tries.Mode = work.ByAgent
	}
	r.requeue(t)
	r.emit(work.Event{Kind: work.TaskFailed, Task: t.ID, Text: fmt.Sprintf("%s conflicts with landed work in %s, and is redone from the new tip.", t.ID, where)})
}

// settle checks a candidate and, once those ahead of it have landed, lands or fails it.
func (r *run) settle(ctx context.Context, c *candidate, s slot) error {
	t := c.task
	v, err := r.verify(ctx, t, s, c)
	if err != nil {
		return err
	}
	if err := c.ahead.wait(ctx); err != nil {
		return err
	}
	// From here nothing ahead can void it, and a halt must not cut the landing in two.
	ctx, c.ahead = context.WithoutCancel(ctx), nil
	var problem *failedCheck
	r.locked(func() { problem = v.against(r.required(t), r.build.Churn) })
	if problem == nil {
		return r.advanceTip(ctx, c, s, v)
	}
	if err := saveWork(ctx, r.clone, r.id, t.Key, t.Tries.Work); err != nil {
		return err
	}
	if err := r.checkDisk(); err != nil {
		return err
	}
	r.queue.drop(c)
	return r.update(ctx, func() { r.fail(t, problem.reason, problem.output) })
}

// advanceTip lands the first candidate.
func (r *run) advanceTip(ctx context.Context, c *candidate, s slot, v verification) error {
	if r.Store.Shared() {
		if err := r.Store.Holds(ctx, r.lease); err != nil {
			return err
		}
	}
	if err := r.clone.SwapRef(ctx, r.tipRef(), c.commit, c.parent); err != nil {
		return err
	}
	if r.Store.Shared() {
		// Another worker would go on from the remote, so only a pushed commit counts as landed.
		r.pushing.Lock()
		defer r.pushing.Unlock()
		if err := r.push(ctx, c.commit); err != nil {
			return err
		}
	}
	r.queue.mu.Lock()
	defer r.queue.mu.Unlock()
	r.queue.waiting = slices.Delete(r.queue.waiting, 0, 1)
	defer close(c.settled)
	// Git has it now, so the store can wait for the next save.
	r.locked(func() {
		r.lessons = append(r.lessons, project.ParseMemory(c.memory[len(r.memory):])...)
		r.build.Tip, r.memory = c.commit, c.memory
		r.build.Faults, r.progressed, r.crashTold = 0, true, false
		if v.dirt.Clean() {
			r.clean[s.number] = c.commit
		}
		r.bind(v.passed)
		r.markLanded(c.task, c.commit, v.passed)
	})
	return nil
}
