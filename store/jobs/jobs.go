// Package jobs is Zoe's use of River: durable timers and retries. Every job is short, and a spare
// run of one changes nothing.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// A commit wakes its work directly, so polling only serves timers and need not be quick.
	pollInterval = 5 * time.Second
	jobTimeout   = 30 * time.Second
	rescueAfter  = 45 * time.Second
)

// Queue inserts and works jobs.
type Queue struct {
	db       *sql.DB
	shared   bool
	driver   riverdriver.Driver[*sql.Tx]
	inserter func() (*river.Client[*sql.Tx], error)
}

// New returns the queue in a SQLite database or, when shared, a PostgreSQL one.
func New(db *sql.DB, shared bool) *Queue {
	q := &Queue{db: db, shared: shared, driver: riversqlite.New(db)}
	if shared {
		q.driver = riverdatabasesql.New(db)
	}
	q.inserter = sync.OnceValues(func() (*river.Client[*sql.Tx], error) {
		return river.NewClient(q.driver, &river.Config{PollOnly: true})
	})
	return q
}

// Migrate creates or updates River's tables.
func (q *Queue) Migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrating the job tables: %w", err)
	}
	return nil
}

type advanceArgs struct {
	Build string `json:"build"`
}

func (advanceArgs) Kind() string { return "advance" }

type sweepArgs struct{}

func (sweepArgs) Kind() string { return "sweep" }

// Advance schedules a look at a build; at once for the zero time. The job exists exactly when
// the transaction commits.
func (q *Queue) Advance(ctx context.Context, tx *sql.Tx, build string, at time.Time) error {
	client, err := q.inserter()
	if err == nil {
		_, err = client.InsertTx(ctx, tx, advanceArgs{build}, &river.InsertOpts{ScheduledAt: at})
	}
	if err != nil {
		return fmt.Errorf("scheduling the build: %w", err)
	}
	return nil
}

// Handlers do the jobs. The errors that they return are stored, so they must hold no secret.
type Handlers struct {
	Advance func(ctx context.Context, build string) error
	// Sweep runs every SweepEvery, on one of the processes that share the database.
	Sweep      func(ctx context.Context) error
	SweepEvery time.Duration
}

// Run works jobs until ctx ends. On SQLite, the caller must hold the data directory's lock.
func (q *Queue) Run(ctx context.Context, h Handlers) error {
	if !q.shared {
		// The lock proves that whoever ran these, or led, is dead.
		const requeue = "UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader"
		if _, err := q.db.ExecContext(ctx, requeue); err != nil {
			return fmt.Errorf("requeueing jobs: %w", err)
		}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[advanceArgs]) error {
		return h.Advance(ctx, job.Args.Build)
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweepArgs]) error {
		return h.Sweep(ctx)
	}))
	sweep := river.NewPeriodicJob(river.PeriodicInterval(h.SweepEvery), func() (river.JobArgs, *river.InsertOpts) {
		return sweepArgs{}, &river.InsertOpts{MaxAttempts: 1}
	}, nil)
	client, err := river.NewClient(q.driver, &river.Config{
		CompletedJobRetentionPeriod: time.Minute,
		FetchPollInterval:           min(pollInterval, h.SweepEvery),
		JobTimeout:                  jobTimeout,
		Logger:                      slog.New(slog.DiscardHandler),
		PeriodicJobs:                []*river.PeriodicJob{sweep},
		PollOnly:                    true,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 20}},
		RescueStuckJobsAfter:        rescueAfter,
		Workers:                     workers,
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("starting the job queue: %w", err)
	}
	<-client.Stopped()
	return nil
}
