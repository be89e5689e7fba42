package store

import (
	"context"
	"fmt"
	"time"

	"zoe/store/internal/db"
	"zoe/work"
)

// Events returns a build's events after a sequence number.
func (r Reader) Events(ctx context.Context, build string, after int64) ([]work.Event, error) {
	return decodeAll[work.Event](r.q.ListEvents(ctx, db.ListEventsParams{Build: build, Seq: after}))
}

// LastSeq returns the sequence number of a build's latest event.
func (r Reader) LastSeq(ctx context.Context, build string) (int64, error) {
	return r.q.LastSeq(ctx, build)
}

// Update is a build that has changed since it was last relayed, with the events since then.
type Update struct {
	Build  work.Build
	Events []work.Event

	version, seq int64
}

// Updates returns what has yet to be relayed to a platform; "" stands for the shell.
func (r Reader) Updates(ctx context.Context, platform string) ([]Update, error) {
	rows, err := r.q.Unrelayed(ctx, platform)
	if err != nil {
		return nil, fmt.Errorf("listing changed builds: %w", err)
	}
	updates := make([]Update, len(rows))
	for i, row := range rows {
		u := Update{version: row.Version, seq: row.LastSeq}
		if u.Build, err = decode[work.Build](row.Data, nil); err != nil {
			return nil, err
		}
		if row.LastSeq > row.RelayedSeq {
			if u.Events, err = r.Events(ctx, u.Build.ID, row.RelayedSeq); err != nil {
				return nil, err
			}
			// Events newer than the row that was read wait for the next update.
			u.Events = u.Events[:row.LastSeq-row.RelayedSeq]
		}
		updates[i] = u
	}
	return updates, nil
}

// MarkRelayed belongs in the transaction that stores the update's messages.
func (tx *Tx) MarkRelayed(ctx context.Context, u Update) error {
	return tx.q.MarkRelayed(ctx, db.MarkRelayedParams{Relayed: u.version, RelayedSeq: u.seq, ID: u.Build.ID})
}

// AddCommand stores a command for the engine, and audits it. The caller sets its ID.
func (tx *Tx) AddCommand(ctx context.Context, c work.Command) error {
	err := tx.q.InsertCommand(ctx, db.InsertCommandParams{ID: c.ID, Build: c.Build, Added: time.Now().UnixMicro(), Data: encode(c)})
	if err != nil {
		return fmt.Errorf("storing the command: %w", err)
	}
	if c.By == "" {
		tx.Changed(Work)
		return nil
	}
	entry := AuditEntry{Who: c.By, Action: string(c.Verb), Subject: c.Build, Detail: c.Text}
	if c.Task != "" {
		entry.Subject += " " + c.Task
	}
	if c.Spec != nil {
		entry.Revision = work.Digest(c.Spec.PRD)
	}
	if err := tx.Audit(ctx, entry); err != nil {
		return err
	}
	return tx.AdvanceAt(ctx, c.Build, time.Time{})
}

// Commands returns a build's unanswered commands in order.
func (r Reader) Commands(ctx context.Context, build string) ([]work.Command, error) {
	return decodeAll[work.Command](r.q.ListCommands(ctx, build))
}

// DeleteCommand belongs in the transaction that stores the command's effect.
func (tx *Tx) DeleteCommand(ctx context.Context, id string) error {
	return tx.q.DeleteCommand(ctx, id)
}
