package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"zoe/internal/await"
	"zoe/store"
)

// identify returns this worker's id. It is kept in the data directory, so that a restarted worker
// goes on with its builds and their running agents, also after a move to PostgreSQL.
func (e *Engine) identify() (string, error) {
	path := filepath.Join(e.Config.Home, "worker-id")
	id, err := os.ReadFile(path)
	if len(id) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		host, _ := os.Hostname() // only a hint for people
		id = []byte(host + "-" + store.NewBuildID())
		err = os.WriteFile(path, id, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("naming this worker: %w", err)
	}
	return string(id), nil
}

// claimant is the name that builds are claimed under. On SQLite the data directory's lock has
// settled who works, so they stay unclaimed.
func (e *Engine) claimant() string {
	if e.Store.Shared() {
		return e.worker
	}
	return ""
}

func (e *Engine) sweepInterval() time.Duration {
	if e.Store.Shared() {
		return e.Config.Limits.WorkerTimeout / 8
	}
	return time.Minute
}

// heartbeat tells the others that this worker lives, and looks again at anything that a lost
// notification or a takeover may have changed.
func (e *Engine) heartbeat(ctx context.Context) error {
	for await.Sleep(ctx, e.sweepInterval()) == nil {
		beat, cancel := context.WithTimeout(ctx, e.Config.Limits.WorkerTimeout/2)
		err := e.Store.Write(beat, func(tx *store.Tx) error { return tx.Heartbeat(beat, e.worker) })
		cancel()
		if e.beats.Add(1); err != nil && ctx.Err() == nil {
			e.beats.Store(0)
			e.Log.WithError(err).Warn("sending a heartbeat")
		}
		e.Store.WakeAll()
		e.pokeAll()
	}
	return nil
}

func (e *Engine) pokeAll() (driven int) {
	e.runsMu.Lock()
	defer e.runsMu.Unlock()
	for _, h := range e.runs {
		h.poke()
	}
	return len(e.runs)
}

// AtWork counts the builds that take up this worker's capacity.
func (e *Engine) AtWork() int {
	e.runsMu.Lock()
	defer e.runsMu.Unlock()
	return e.working()
}

// sweep offers the builds of silent workers to the others, and makes up for any lost wake-up.
func (e *Engine) sweep(ctx context.Context) error {
	defer e.Store.WakeAll()
	// After an outage of the database every worker looks silent, until each has had time to speak.
	if e.beats.Load() < 3 {
		return nil
	}
	workers, err := e.Store.Workers(ctx)
	cutoff := time.Now().Add(-e.Config.Limits.WorkerTimeout)
	for worker, seen := range workers {
		if seen.Before(cutoff) {
			e.Log.WithField("worker", worker).Warn("a worker is silent; its builds move to the others")
			err = errors.Join(err, e.Store.Write(ctx, func(tx *store.Tx) error { return tx.Retire(ctx, worker, cutoff) }))
		}
	}
	return err
}

// Drain starts no more tasks, waits for the running ones to land, and hands every build to the
// other workers. Run must go on until it returns.
func (e *Engine) Drain(ctx context.Context) error {
	changed, stop := e.Store.Watch(store.Work)
	defer stop()
	e.draining.Store(true)
	for e.pokeAll() > 0 {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return e.Store.Write(ctx, func(tx *store.Tx) error { return tx.Retire(ctx, e.worker, time.Now()) })
}
