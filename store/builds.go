package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"zoe/store/internal/db"
	"zoe/work"
)

// NewBuild is an approved build.
type NewBuild struct {
	// ID is made up when empty.
	ID     string
	Spec   work.Spec
	Origin work.Origin
	// Parked makes the build wait for a Start command.
	Parked bool
}

// NewBuildID returns an id that is short enough to type.
func NewBuildID() string { return strings.ToLower(rand.Text()[:8]) }

// CreateBuild stores a build, records its approval and asks for a worker.
func (tx *Tx) CreateBuild(ctx context.Context, n NewBuild) (work.Build, error) {
	id, now := cmp.Or(n.ID, NewBuildID()), time.Now()
	b := work.Build{
		ID: id, State: work.Queued, Title: n.Spec.Title, Repo: n.Spec.Repo, Origin: n.Origin,
		Branch: cmp.Or(n.Spec.Branch, "zoe/"+id), Budget: n.Spec.Settings.Budget, Created: now, Updated: now,
	}
	if n.Parked {
		b.State = work.Parked
	}
	err := tx.q.InsertBuild(ctx, db.InsertBuildParams{
		ID: id, State: string(b.State), Title: column(b.Title), Repo: b.Repo, Path: n.Spec.Path, Branch: b.Branch,
		Platform: n.Origin.Platform, Created: now.UnixMilli(), Updated: now.UnixMilli(), Data: encode(b),
	})
	if err != nil {
		return b, fmt.Errorf("storing the build: %w", err)
	}
	if err := tx.PutSpec(ctx, id, n.Spec); err != nil {
		return b, err
	}
	entry := AuditEntry{Who: n.Origin.Approver, Action: "build", Subject: id, Revision: work.Digest(n.Spec.PRD), Detail: b.Title}
	if err := tx.Audit(ctx, entry); err != nil {
		return b, err
	}
	tx.Changed(Progress)
	return b, tx.AdvanceAt(ctx, id, time.Time{})
}

// AdvanceAt has a worker look at a build at that time, or at once for the zero time.
func (tx *Tx) AdvanceAt(ctx context.Context, build string, at time.Time) error {
	if at.IsZero() {
		tx.Changed(Work)
	}
	return tx.jobs.Advance(ctx, tx.tx, build, at)
}

// PutSpec sets the approved revision of a build.
func (tx *Tx) PutSpec(ctx context.Context, build string, spec work.Spec) error {
	return tx.q.PutSpec(ctx, db.PutSpecParams{Build: build, Data: encode(spec)})
}

// SaveBuild stores a build's standing and appends events, or returns ErrLost.
func (tx *Tx) SaveBuild(ctx context.Context, lease Lease, b work.Build, events []work.Event) error {
	b.Updated = time.Now()
	last, err := tx.q.SaveBuild(ctx, db.SaveBuildParams{
		State: string(b.State), Title: column(b.Title), Landed: int64(b.Landed), Total: int64(b.Total),
		Updated: b.Updated.UnixMilli(), Data: encode(b), Events: int64(len(events)), ID: b.ID, Epoch: lease.Epoch,
	})
	if errors.Is(err, ErrNotFound) {
		return ErrLost
	}
	if err != nil {
		return fmt.Errorf("saving the build: %w", err)
	}
	for i, event := range events {
		event.Build, event.At, event.Seq = b.ID, b.Updated, last-int64(len(events)-1-i)
		if err := tx.q.InsertEvent(ctx, db.InsertEventParams{Build: b.ID, Seq: event.Seq, Data: encode(event)}); err != nil {
			return fmt.Errorf("saving an event: %w", err)
		}
	}
	tx.Changed(Progress)
	return nil
}

// PutTask stores one task at its place in the build's order.
func (tx *Tx) PutTask(ctx context.Context, build string, position int, t work.Task) error {
	return tx.q.PutTask(ctx, db.PutTaskParams{Build: build, Key: t.Key, Position: int64(position), Data: encode(t)})
}

// DeleteTasks makes way for the tasks of a new revision.
func (tx *Tx) DeleteTasks(ctx context.Context, build string) error {
	return tx.q.DeleteTasks(ctx, build)
}

// Build returns one build, or ErrNotFound.
func (r Reader) Build(ctx context.Context, id string) (work.Build, error) {
	return decode[work.Build](r.q.GetBuild(ctx, column(id)))
}

// Spec returns a build's approved revision.
func (r Reader) Spec(ctx context.Context, build string) (work.Spec, error) {
	return decode[work.Spec](r.q.GetSpec(ctx, build))
}

// Tasks returns a build's tasks in order; none before it has started.
func (r Reader) Tasks(ctx context.Context, build string) ([]work.Task, error) {
	return decodeAll[work.Task](r.q.ListTasks(ctx, build))
}

// Builds returns a page of builds, newest first.
func (r Reader) Builds(ctx context.Context, limit, offset int32) ([]work.Build, error) {
	return decodeAll[work.Build](r.q.ListBuilds(ctx, db.ListBuildsParams{Limit: limit, Offset: offset}))
}

// OpenBuilds returns the builds that have not ended, oldest first.
func (r Reader) OpenBuilds(ctx context.Context) ([]work.Build, error) {
	return decodeAll[work.Build](r.q.OpenBuilds(ctx))
}

// ShellBuilds returns the builds of one task file that were started from a shell, newest first.
func (r Reader) ShellBuilds(ctx context.Context, repo, path string) ([]work.Build, error) {
	return decodeAll[work.Build](r.q.ShellBuilds(ctx, db.ShellBuildsParams{Repo: repo, Path: path}))
}

// Summary is the little of a build that a long list needs.
type Summary struct {
	ID     string `json:"id"`
	State  string `json:"state"`
	Title  string `json:"title"`
	Branch string `json:"branch"`
	Landed int64  `json:"landed"`
	Total  int64  `json:"total"`
}

// Summaries lists builds, newest first, without decoding them.
func (r Reader) Summaries(ctx context.Context, limit int32) ([]Summary, error) {
	// With a context that can end, the SQLite driver starts a goroutine for every row.
	rows, err := r.q.ListSummaries(context.WithoutCancel(ctx), limit)
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i] = Summary(row)
	}
	return summaries, err
}

// CountBuilds counts the builds in each state.
func (r Reader) CountBuilds(ctx context.Context) (map[work.State]int64, error) {
	rows, err := r.q.CountBuilds(ctx)
	counts := map[work.State]int64{}
	for _, row := range rows {
		counts[work.State(row.State)] = row.Builds
	}
	return counts, err
}
