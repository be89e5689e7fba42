package store

import (
	"context"
	"errors"
	"time"

	"zoe/store/internal/db"
)

// ErrLost says that a build belongs to another worker.
var ErrLost = errors.New("another worker has this build")

// Lease is a worker's right to change a build. Any later claim or release voids it.
type Lease struct {
	Build string
	Epoch int64
}

// Due lists, oldest first, the builds with something to do that are this worker's or nobody's.
func (r Reader) Due(ctx context.Context, worker string) ([]string, error) {
	return r.q.Due(ctx, worker)
}

// Claim takes a build that is this worker's or nobody's, or returns ErrLost.
func (tx *Tx) Claim(ctx context.Context, build, worker string) (Lease, error) {
	epoch, err := tx.q.Claim(ctx, db.ClaimParams{Worker: worker, ID: build})
	if errors.Is(err, ErrNotFound) {
		err = ErrLost
	}
	return Lease{Build: build, Epoch: epoch}, err
}

// Holds returns ErrLost once a lease is void.
func (r Reader) Holds(ctx context.Context, lease Lease) error {
	epoch, err := r.q.GetEpoch(ctx, lease.Build)
	if err == nil && epoch != lease.Epoch {
		return ErrLost
	}
	return err
}

// Release offers a build to any worker.
func (tx *Tx) Release(ctx context.Context, lease Lease) error {
	tx.Changed(Work)
	return tx.q.Release(ctx, db.ReleaseParams{ID: lease.Build, Epoch: lease.Epoch})
}

// Heartbeat records that a worker is alive.
func (tx *Tx) Heartbeat(ctx context.Context, worker string) error {
	return tx.q.Heartbeat(ctx, db.HeartbeatParams{ID: worker, Seen: time.Now().UnixMilli()})
}

// Workers returns each worker's last heartbeat, by that worker's own clock.
func (r Reader) Workers(ctx context.Context) (map[string]time.Time, error) {
	rows, err := r.q.ListWorkers(ctx)
	seen := map[string]time.Time{}
	for _, row := range rows {
		seen[row.ID] = time.UnixMilli(row.Seen)
	}
	return seen, err
}

// Retire offers a worker's builds to the others, unless it has sent a heartbeat after seen.
func (tx *Tx) Retire(ctx context.Context, worker string, seen time.Time) error {
	gone, err := tx.q.DeleteWorker(ctx, db.DeleteWorkerParams{ID: worker, Seen: seen.UnixMilli()})
	if err != nil || gone == 0 {
		return err
	}
	tx.Changed(Work)
	return tx.q.ReleaseWorker(ctx, worker)
}
