package engine

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"zoe/engine/git"
	"zoe/engine/prd"
	"zoe/engine/project"
	"zoe/prompts"
	"zoe/store"
	"zoe/work"
)

// run is a build that is loaded in this process.
type run struct {
	*Engine
	handle  *handle
	id, dir string

	// These are set by load.
	lease  store.Lease
	spec   work.Spec
	file   *prd.File
	clone  *git.Clone
	author git.Identity
	// remote is where the branch is delivered. noForge says why no pull request follows, if none does.
	remote  string
	noForge string
	// wantsPull is set when one does.
	wantsPull bool
	loaded    bool

	// These are set with hasTip. lfs is nil where Git LFS is not in use.
	memoryPath string
	lfs        *git.LFS

	// These are set by open, which runs before any other activity.
	project *project.Project
	prompts *prompts.Set

	queue mergeQueue
	// pushing keeps two pushes from spoiling each other's lease.
	pushing sync.Mutex

	// mu guards the rest. A task is written only by its own activity, or while it has none, so that
	// activity reads it without the lock.
	mu    sync.Mutex
	build work.Build
	graph graph
	// memory is the build's memory file at the tip, and lessons all that prompts draw on.
	memory  []byte
	lessons []string
	// clean maps a slot to the commit that it is known to hold exactly.
	clean   map[int]string
	busy    map[string]*activity
	open    map[string]work.Attempt
	unsaved changes
	// ticked is when Elapsed was last brought up to date; zero while nothing runs.
	ticked time.Time
	// alarm is when the loop must look again though nothing wakes it.
	alarm, nextPush, nextStep time.Time
	fault, saveFailed         error
	stepFailures              int

	// shown is closed once the tmux session has been opened.
	shown chan struct{}

	hasTip, opened, foreseen, windowClosed, crashTold bool
	progressed, obeyed, faultHeld, pushFailed         bool
}

func (e *Engine) newRun(id string, h *handle) *run {
	return &run{
		Engine: e, handle: h, id: id, dir: filepath.Join(buildsDir(e.Config.Home), id),
		clean: map[int]string{}, busy: map[string]*activity{}, open: map[string]work.Attempt{},
	}
}

func buildsDir(home string) string { return filepath.Join(home, "builds") }

// locked runs fn under the run's lock.
func (r *run) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// update runs fn under the lock, and stores what it changed.
func (r *run) update(ctx context.Context, fn func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
	return r.save(ctx)
}

// loop answers commands and starts activities until the build rests.
func (r *run) loop(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.haltAll()
	for {
		r.alarm = time.Time{}
		err := r.obey(ctx)
		if r.obeyed = err == nil; err != nil {
			return err
		}
		if r.fault != nil {
			return r.fault
		}
		if err := r.dropOvertakenReview(ctx); err != nil {
			return err
		}
		rest, err := r.decide(ctx)
		if err != nil {
			return err
		}
		if rest {
			return r.rest(ctx)
		}
		if err := r.saveIfDue(ctx); err != nil {
			return err
		}
		if !r.wait(ctx) {
			r.haltAll()
			return r.save(ctx)
		}
	}
}

// wait gives up the lock until something may have changed, and reports false once ctx has ended.
func (r *run) wait(ctx context.Context) bool {
	var alarm <-chan time.Time
	if !r.alarm.IsZero() {
		alarm = time.After(time.Until(r.alarm))
	}
	r.mu.Unlock()
	defer r.mu.Lock()
	select {
	case <-r.handle.wake:
	case <-alarm:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// due reports whether a time has come, and otherwise sets the alarm for it.
func (r *run) due(at time.Time) bool {
	if !at.After(time.Now()) {
		return true
	}
	if r.alarm.IsZero() || at.Before(r.alarm) {
		r.alarm = at
	}
	return false
}

// activity is a slow step, running without the lock.
type activity struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Activities other than tries, which are named by their task's key.
const (
	opening    = ":open"
	preparing  = ":prepare"
	delivering = ":deliver"
	foreseeing = ":foresee"
	finishing  = ":finish"
	watching   = ":watch"
)

// start begins an activity, unless it is running. An error that it returns is a fault.
func (r *run) start(ctx context.Context, name string, fn func(context.Context) error) {
	if r.busy[name] != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	a := &activity{cancel: cancel, done: make(chan struct{})}
	r.busy[name] = a
	r.tick()
	go func() {
		defer cancel()
		err := fn(ctx)
		r.locked(func() {
			if r.fault == nil && ctx.Err() == nil {
				r.fault = err
			}
			delete(r.busy, name)
			r.tick()
		})
		close(a.done)
		r.handle.poke()
	}()
}

// halt ends activities and waits for them, giving up the lock meanwhile. Their agents run on.
func (r *run) halt(names ...string) {
	var halted []*activity
	for _, name := range names {
		if a := r.busy[name]; a != nil {
			a.cancel()
			halted = append(halted, a)
		}
	}
	r.mu.Unlock()
	defer r.mu.Lock()
	for _, a := range halted {
		<-a.done
	}
}

func (r *run) haltAll() {
	var names []string
	for name := range r.busy {
		names = append(names, name)
	}
	r.halt(names...)
}

// tick counts the time during which tasks, checks or reviewers run. Waiting is free.
func (r *run) tick() {
	now := time.Now()
	if !r.ticked.IsZero() {
		r.build.Elapsed += now.Sub(r.ticked)
	}
	r.ticked = time.Time{}
	if len(r.busy) > 0 && (r.busy[watching] == nil || len(r.open) > 0) {
		r.ticked = now
	}
}
