package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"zoe/engine"
	"zoe/engine/planner"
	"zoe/store"
	"zoe/work"
)

// Lock files in the data directory. Whoever holds workLock runs the builds; a service holds
// serviceLock for as long as it runs. choiceLock keeps two shells from each starting a build of one file.
const (
	workLock    = "work.lock"
	serviceLock = "service.lock"
	choiceLock  = "choice.lock"
	lockRetry   = 100 * time.Millisecond
	// lastNotices is how long an unreachable webhook may delay an exit.
	lastNotices = 5 * time.Second
)

func (a *app) lockFile(name string) *flock.Flock { return flock.New(filepath.Join(a.cfg.Home, name)) }

func (a *app) engine() *engine.Engine {
	return engine.New(engine.Options{
		Config: a.cfg, Store: a.store, Clones: a.clones, Runner: a.runner, Forges: a.forges,
		Redactor: a.redactor, Log: a.log, Only: a.only,
	})
}

func (a *app) inspector() engine.Inspector {
	return engine.Inspector{Store: a.store, Clones: a.clones, Redactor: a.redactor}
}

func (a *app) planner() *planner.Planner {
	p := planner.New(planner.Options{Config: a.cfg, Store: a.store, Clones: a.clones, Runner: a.runner, Log: a.log})
	p.Handle(work.Review, p.Review)
	p.Handle(work.ShowLogs, a.inspector().ShowLogs)
	p.Handle(work.ShowDiff, a.inspector().ShowDiff)
	return p
}

// duty runs until its context ends.
type duty = func(context.Context) error

// together runs duties until ctx ends or one of them fails.
func together(ctx context.Context, duties ...duty) error {
	group, inner := errgroup.WithContext(ctx)
	for _, d := range duties {
		group.Go(func() error { return d(inner) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// work waits for the data directory's lock, and then runs builds until ctx ends. On SQLite that
// also makes this the process that serves requests and sends the shell's notices.
func (a *app) work(ctx context.Context, e *engine.Engine) error {
	lock := a.lockFile(workLock)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("locking the data directory: %w", err)
	}
	defer lock.Unlock() //nolint:errcheck // the lock goes with the process anyway
	a.working.Store(true)
	defer a.working.Store(false)
	if a.store.Shared() {
		return e.Run(ctx)
	}
	return together(ctx, e.Run, a.planner().Run, a.sendNotices)
}

// sendNotices copies the notices of shell builds to the webhooks, and those of the last moment too.
func (a *app) sendNotices(ctx context.Context) error {
	if err := a.newBot().Run(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastNotices)
	defer cancel()
	if err := a.newBot().Flush(ctx); err != nil {
		a.log.WithError(err).Warn("a notice has not been sent yet; it is kept for the next run")
	}
	return nil
}

// alongside runs fn, and meanwhile does the work whenever no other process is doing it. With
// PostgreSQL the work is left to the workers. A signal ends only fn's context, so that fn can
// still have a command answered.
func (a *app) alongside(ctx context.Context, fn duty) error {
	outliveReader()
	if a.store.Shared() {
		return fn(ctx)
	}
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	worked := make(chan error, 1)
	go func() {
		worked <- a.work(working, a.engine())
		abort()
	}()
	err := fn(ctx)
	stop()
	if workErr := <-worked; workErr != nil {
		return workErr
	}
	return err
}

// until calls done after each change to a topic, until it reports true or fails.
func (a *app) until(ctx context.Context, topic store.Topic, done func() (bool, error)) error {
	changed, stop := a.store.Watch(topic)
	defer stop()
	for {
		ok, err := done()
		// PostgreSQL may be restarting, which the workers also wait out.
		if ok || err != nil && (!a.store.Shared() || a.store.Ping(ctx) == nil) {
			return err
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// ask stores a request and waits for its reply. Call it inside alongside.
func (a *app) ask(ctx context.Context, request work.Request) (reply work.Reply, err error) {
	request.ID, request.Origin = store.NewID(), work.Origin{Requester: shellUser()}
	if err := a.store.Write(ctx, func(tx *store.Tx) error { return tx.AddRequest(ctx, request) }); err != nil {
		return reply, err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		if dropErr := a.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteRequest(ctx, request.ID) }); err == nil {
			err = dropErr
		}
	}()
	err = a.until(ctx, store.Replies, func() (bool, error) {
		answered, err := a.store.Replies(ctx, "")
		i := slices.IndexFunc(answered, func(a store.Answered) bool { return a.Request.ID == request.ID })
		if i >= 0 {
			reply = answered[i].Reply
		}
		return i >= 0, err
	})
	return reply, err
}
