package engine

import (
	"context"
	"slices"
	"time"

	"zoe/engine/agent"
	"zoe/store"
	"zoe/work"
)

const (
	// lazyDelay is how long a change that a crash may lose waits for a save to share.
	lazyDelay = 500 * time.Millisecond
	// pulse is how often a build with running agents is saved though nothing has changed, which
	// keeps its card's clock, and its logs on other machines, moving.
	pulse       = 30 * time.Second
	sharedPulse = 2 * time.Second
	saveTimeout = time.Minute
	sharedTail  = 32 << 10
)

// changes is what the next save stores, in one transaction with the build.
type changes struct {
	// by is when they must be saved; zero if there are none.
	by       time.Time
	tasks    []*task
	events   []work.Event
	attempts []work.Attempt
	writes   []func(context.Context, *store.Tx) error
}

// saveWithin has the loop save before the delay is over.
func (r *run) saveWithin(delay time.Duration) {
	if by := time.Now().Add(delay); r.unsaved.by.IsZero() || by.Before(r.unsaved.by) {
		r.unsaved.by = by
		r.handle.poke()
	}
}

// touch marks a task as changed.
func (r *run) touch(t *task) {
	r.unsaved.tasks = append(r.unsaved.tasks, t)
	r.saveWithin(lazyDelay)
}

// also adds a write to the next save.
func (r *run) also(write func(context.Context, *store.Tx) error) {
	r.unsaved.writes = append(r.unsaved.writes, write)
	r.saveWithin(lazyDelay)
}

func (r *run) emit(event work.Event) {
	event.Text, event.Tail = r.Redactor.String(event.Text), r.Redactor.String(event.Tail)
	r.unsaved.events = append(r.unsaved.events, event)
	if event.Kind.Notice() {
		r.saveWithin(0)
	}
	r.saveWithin(lazyDelay)
}

func (r *run) say(text string) { r.emit(work.Event{Kind: work.Info, Text: text}) }

// setState changes where the build stands, and the line that says why.
func (r *run) setState(state work.State, note string) {
	if r.build.State != state || r.build.Note != note {
		r.build.State, r.build.Note = state, note
		r.saveWithin(lazyDelay)
	}
}

// hold asks a person, with a notice of that kind.
func (r *run) hold(kind work.EventKind, h work.Hold) {
	h.ID, h.Text, h.Tail = store.NewBuildID(), r.Redactor.String(h.Text), r.Redactor.String(h.Tail)
	r.build.Holds = append(r.build.Holds, h)
	r.emit(work.Event{Kind: kind, Task: h.Task, Text: h.Text, Tail: h.Tail, Hold: &h})
	if !h.Until.IsZero() {
		r.also(func(ctx context.Context, tx *store.Tx) error {
			return tx.AdvanceAt(ctx, r.id, h.Until.Add(time.Second))
		})
	}
}

func (r *run) dropHolds(match func(work.Hold) bool) {
	if slices.ContainsFunc(r.build.Holds, match) {
		r.build.Holds = slices.DeleteFunc(r.build.Holds, match)
		r.saveWithin(lazyDelay)
	}
}

// record notes that a run has begun or ended. Its usage reaches the build in the same save as the
// step that follows from it, and so is counted once.
func (r *run) record(a work.Attempt) {
	a.Build = r.id
	if a.Ended.IsZero() {
		r.open[a.ID] = a
	} else {
		delete(r.open, a.ID)
	}
	r.unsaved.attempts = append(r.unsaved.attempts, a)
	r.saveWithin(lazyDelay)
}

func (r *run) saveIfDue(ctx context.Context) error {
	if len(r.open) > 0 && r.Store.Shared() {
		r.saveWithin(sharedPulse)
	} else if len(r.open) > 0 {
		r.saveWithin(pulse)
	}
	if r.unsaved.by.IsZero() || !r.due(r.unsaved.by) {
		return nil
	}
	defer r.handle.poke()
	return r.save(ctx)
}

// save stores the build and all that has changed. After a failure memory is ahead of the store,
// so nothing more is saved until the build has been loaded again.
func (r *run) save(ctx context.Context) error {
	if r.saveFailed != nil {
		return r.saveFailed
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	r.tick()
	r.graph.summarize(&r.build)
	if r.Store.Shared() {
		r.shareLogs()
	}
	c := r.unsaved
	r.unsaved = changes{}
	r.saveFailed = r.Store.Write(ctx, func(tx *store.Tx) error {
		for _, a := range c.attempts {
			first, err := tx.PutAttempt(ctx, a)
			if err != nil {
				return err
			}
			if first {
				r.build.Usage = r.build.Usage.Add(a.Usage)
			}
		}
		if err := tx.SaveBuild(ctx, r.lease, r.build, c.events); err != nil {
			return err
		}
		for _, write := range c.writes {
			if err := write(ctx, tx); err != nil {
				return err
			}
		}
		for _, t := range slices.Compact(c.tasks) {
			if err := tx.PutTask(ctx, r.id, t.position, t.Task); err != nil {
				return err
			}
		}
		return nil
	})
	if r.fault == nil {
		r.fault = r.saveFailed
	}
	return r.saveFailed
}

// shareLogs puts the end of each log in the store, where other machines can read it.
func (r *run) shareLogs() {
	for _, a := range r.open {
		r.unsaved.attempts = append(r.unsaved.attempts, a)
	}
	for i, a := range r.unsaved.attempts {
		if tail := agent.Tail(a.Dir, sharedTail); tail != "" {
			r.unsaved.attempts[i].Tail = tail
		}
	}
}
