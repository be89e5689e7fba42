package store

import (
	"context"
	"time"

	"zoe/store/internal/db"
)

// AuditEntry records who decided what on which revision.
type AuditEntry struct {
	// At is set by the store.
	At                                     time.Time
	Who, Action, Subject, Revision, Detail string
}

// Audit appends to the audit trail.
func (tx *Tx) Audit(ctx context.Context, e AuditEntry) error {
	return tx.q.InsertAudit(ctx, db.InsertAuditParams{
		ID: NewID(), At: time.Now().UnixMilli(), Who: column(e.Who), Action: e.Action,
		Subject: column(e.Subject), Revision: column(e.Revision), Detail: column(e.Detail),
	})
}

// AuditTrail returns a page of the audit trail, newest first.
func (r Reader) AuditTrail(ctx context.Context, limit, offset int32) ([]AuditEntry, error) {
	rows, err := r.q.ListAudit(ctx, db.ListAuditParams{Limit: limit, Offset: offset})
	entries := make([]AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = AuditEntry{time.UnixMilli(row.At), row.Who, row.Action, row.Subject, row.Revision, row.Detail}
	}
	return entries, err
}
