package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pressly/goose/v3"
)

// Backup writes a snapshot to a new SQLite file, from either database.
func (s *Store) Backup(ctx context.Context, file string) error {
	dir, err := os.MkdirTemp(filepath.Dir(file), ".zoe-backup-")
	if err != nil {
		return fmt.Errorf("writing the backup: %w", err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only scratch files are left
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	target, err := Open(ctx, dir, "")
	if err != nil {
		return err
	}
	_, err = target.CopyFrom(ctx, s)
	// Closing the last connection folds the write-ahead log into the file.
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, FileName), file)
}

// CopyFrom fills this empty store with one snapshot of another, in one transaction, and counts the
// rows. River's tables are not copied: the timers that matter are set again from the builds.
func (s *Store) CopyFrom(ctx context.Context, source *Store) (copied int, err error) {
	snapshot, err := source.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return 0, fmt.Errorf("reading the database: %w", err)
	}
	defer snapshot.Rollback() //nolint:errcheck // read-only
	sqlite := source
	if source.Shared() {
		sqlite = s
	}
	tables, err := sqlite.tables(ctx)
	if err != nil {
		return 0, err
	}
	err = s.Write(ctx, func(tx *Tx) error {
		for _, table := range tables {
			rows, err := copyTable(ctx, snapshot, tx.tx, table)
			if copied += rows; err != nil {
				return fmt.Errorf("copying %s: %w", table, err)
			}
		}
		// No worker of the new database has these builds yet.
		if _, err := tx.tx.ExecContext(ctx, "UPDATE builds SET worker = ''"); err != nil {
			return err
		}
		return tx.rearm(ctx)
	})
	return copied, err
}

// tables lists Zoe's tables in the order they were created, which foreign keys follow.
func (s *Store) tables(ctx context.Context) ([]string, error) {
	const query = `SELECT group_concat(name, ' ') FROM (SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%' AND name NOT IN ('workers', $1) ORDER BY rowid)`
	var names string
	err := s.readers.QueryRowContext(ctx, query, goose.DefaultTablename).Scan(&names)
	return strings.Fields(names), err
}

func copyTable(ctx context.Context, from, to *sql.Tx, table string) (copied int, err error) {
	var used bool
	if err := to.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+table+")").Scan(&used); err != nil {
		return 0, err
	}
	if used {
		return 0, errors.New("the target database already holds data; use an empty one")
	}
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close() //nolint:errcheck // rows.Err reports it
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	values, targets, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range columns {
		targets[i], marks[i] = &values[i], fmt.Sprintf("$%d", i+1)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, strings.Join(columns, ", "), strings.Join(marks, ", "))
	for ; rows.Next(); copied++ {
		if err := rows.Scan(targets...); err != nil {
			return copied, err
		}
		if _, err := to.ExecContext(ctx, insert, values...); err != nil {
			return copied, err
		}
	}
	return copied, rows.Err()
}

// rearm schedules the holds that lapse by themselves.
func (tx *Tx) rearm(ctx context.Context) error {
	builds, err := tx.OpenBuilds(ctx)
	for _, b := range builds {
		for _, hold := range b.Holds {
			if !hold.Until.IsZero() {
				err = errors.Join(err, tx.AdvanceAt(ctx, b.ID, hold.Until))
			}
		}
	}
	return err
}
