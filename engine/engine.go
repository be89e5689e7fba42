// Package engine runs approved builds, and believes only what it has checked itself. It knows
// nothing of chat: commands reach it, and events leave it, through the store.
//
// A build with something to do is loaded as a run. Its loop observes, decides, and starts the slow
// steps as activities. An activity stores each step before it takes the next, so ending one at any
// point is the same as a crash, and both are mended the same way: the build is loaded again.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"zoe/engine/agent"
	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/engine/pull"
	"zoe/internal/await"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
	"zoe/store/jobs"
	"zoe/work"
)

// Options are what an Engine works with.
type Options struct {
	Config   *config.Config
	Store    *store.Store
	Clones   *git.Clones
	Runner   *agent.Runner
	Forges   *forge.Forges
	Redactor *redact.Redactor
	Log      *logrus.Entry
	// Only, if set, is the one build to work on.
	Only string
}

// Engine works on the builds of one data directory. Its process must hold that directory's lock.
type Engine struct {
	Options
	worker  string
	watcher *pull.Watcher
	// agents is first come, first served, and so fair between builds.
	agents   *semaphore.Weighted
	checks   checkLock
	draining atomic.Bool
	// beats counts the heartbeats in a row that reached the database.
	beats atomic.Int64

	runsMu  sync.Mutex
	runs    map[string]*handle
	driving sync.WaitGroup
}

// handle is how the engine reaches a build that it is driving.
type handle struct {
	wake await.Signal
	// working is set while the build counts against the worker's capacity. runsMu guards it.
	working bool
}

func (h *handle) poke() { h.wake.Raise() }

// New returns an engine that does nothing until Run.
func New(o Options) *Engine {
	return &Engine{
		Options: o,
		watcher: pull.New(pull.Options{Config: o.Config, Forges: o.Forges, Runner: o.Runner, Log: o.Log}),
		agents:  semaphore.NewWeighted(int64(o.Config.Limits.MaxAgents)),
		checks:  checkLock{seats: semaphore.NewWeighted(checkSeats)},
		runs:    map[string]*handle{},
	}
}

// Run works until ctx ends. Agents are left running, for the next Run to re-attach to.
func (e *Engine) Run(ctx context.Context) (err error) {
	if e.worker, err = e.identify(); err != nil {
		return err
	}
	defer e.driving.Wait()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.watch(ctx) })
	group.Go(func() error { return e.keepTimers(ctx) })
	group.Go(func() error { return e.watchUnwatched(ctx) })
	group.Go(func() error { return e.cleanDaily(ctx) })
	if e.Store.Shared() {
		group.Go(func() error { return e.heartbeat(ctx) })
	}
	return group.Wait()
}

// watch advances whatever a commit has made due.
func (e *Engine) watch(ctx context.Context) error {
	changed, stop := e.Store.Watch(store.Work)
	defer stop()
	for {
		due, err := e.Store.Due(ctx, e.claimant())
		for _, id := range due {
			err = errors.Join(err, e.advance(ctx, id))
		}
		if err != nil && ctx.Err() == nil {
			e.Log.WithError(err).Warn("looking for work")
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// keepTimers works River's jobs, through any outage of the database.
func (e *Engine) keepTimers(ctx context.Context) error {
	handlers := jobs.Handlers{
		Advance: func(job context.Context, id string) error {
			if err := e.lapse(job, id); err != nil {
				return errors.New(e.Redactor.String(err.Error()))
			}
			e.Store.WakeAll()
			return nil
		},
		Sweep:      e.sweep,
		SweepEvery: e.sweepInterval(),
	}
	for pause := time.Duration(0); await.Sleep(ctx, pause) == nil; pause = 5 * time.Second {
		if err := e.Store.Jobs().Run(ctx, handlers); err != nil && ctx.Err() == nil {
			e.Log.WithError(err).Warn("running timers")
		}
	}
	return nil
}

// lapse retries the holds whose time has come, on whichever worker has the build.
func (e *Engine) lapse(ctx context.Context, id string) error {
	b, err := e.Store.Build(ctx, id)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(b.Holds, func(h work.Hold) bool { return !h.Until.IsZero() && !h.Until.After(time.Now()) })
	if i < 0 {
		return nil
	}
	return e.Store.Write(ctx, func(tx *store.Tx) error {
		return tx.AddCommand(ctx, work.Command{ID: store.NewID(), Build: id, Verb: work.Retry, Hold: b.Holds[i].ID})
	})
}

// advance has a due build looked at. A spare call changes nothing.
func (e *Engine) advance(ctx context.Context, id string) error {
	if e.Only != "" && e.Only != id {
		return nil
	}
	e.runsMu.Lock()
	h := e.runs[id]
	e.runsMu.Unlock()
	if h != nil {
		h.poke()
		return nil
	}
	if e.draining.Load() {
		return nil
	}
	h = &handle{wake: await.NewSignal()}
	if wanted, err := e.wanted(ctx, id, h); err != nil || !wanted {
		return err
	}
	e.runsMu.Lock()
	defer e.runsMu.Unlock()
	e.runs[id] = h
	e.driving.Go(func() {
		e.drive(ctx, id, h)
		e.runsMu.Lock()
		delete(e.runs, id)
		e.runsMu.Unlock()
		// There is room for another build now, and a command may have come in meanwhile.
		e.Store.Wake(store.Work)
	})
	return nil
}

// wanted reports whether this worker should load a build. Commands are answered even at capacity.
func (e *Engine) wanted(ctx context.Context, id string, h *handle) (bool, error) {
	if commands, err := e.Store.Commands(ctx, id); err != nil || len(commands) > 0 {
		return err == nil, err
	}
	b, err := e.Store.Build(ctx, id)
	if err != nil {
		return false, err
	}
	if b.State != work.Queued && b.State != work.Running {
		return b.State == work.InReview || b.State == work.Ready, nil
	}
	if !e.admit(h) {
		return false, nil
	}
	spec, err := e.Store.Spec(ctx, id)
	return err == nil && e.suits(spec), err
}

// suits leaves a build to the other workers when this one has none of its agents.
func (e *Engine) suits(spec work.Spec) bool {
	return !e.Store.Shared() || len(e.usable(spec.Settings)) > 0
}

// admit gives a build a share of the worker's capacity, if it has none and there is room.
func (e *Engine) admit(h *handle) bool {
	e.runsMu.Lock()
	defer e.runsMu.Unlock()
	h.working = h.working || e.working() < e.Config.Limits.MaxBuilds
	return h.working
}

// working counts the builds that have a share. The caller holds runsMu.
func (e *Engine) working() (n int) {
	for _, h := range e.runs {
		if h.working {
			n++
		}
	}
	return n
}

// dismiss frees the share of a build that is only being watched.
func (e *Engine) dismiss(h *handle) {
	e.runsMu.Lock()
	defer e.runsMu.Unlock()
	if h.working {
		h.working = false
		e.Store.Wake(store.Work)
	}
}
