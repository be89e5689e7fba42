package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the schema up to date. River's tables are migrated first, and only when one of
// ours is pending, so an upgrade of River that changes them comes with a migration of our own.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	dialect := goose.DialectSQLite3
	if s.Shared() {
		dialect = goose.DialectPostgres
	}
	provider, err := goose.NewProvider(dialect, s.writer, files)
	if err != nil {
		return fmt.Errorf("reading the migrations: %w", err)
	}
	sources := provider.ListSources()
	latest := sources[len(sources)-1].Version

	// A new database has no such table. Any other fault shows again below, with its cause.
	var version int64
	_ = s.readers.QueryRowContext(ctx, "SELECT max(version_id) FROM "+goose.DefaultTablename).Scan(&version)
	if version == latest {
		return nil
	}
	if version > latest {
		return fmt.Errorf("the database has format %d and this Zoe reads up to %d: it was written by a newer Zoe and is untouched; upgrade Zoe", version, latest)
	}

	unlock, err := s.lockSchema(ctx)
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	defer unlock()
	if !s.Shared() {
		if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return fmt.Errorf("opening %s: %w", filepath.Join(s.home, FileName), err)
		}
	}
	if err := s.jobs.Migrate(ctx); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// lockSchema keeps two processes that start together from migrating at once.
func (s *Store) lockSchema(ctx context.Context) (unlock func(), err error) {
	if s.Shared() {
		conn, err := s.advisoryLock(ctx, schemaLock)
		if err != nil {
			return nil, err
		}
		return func() { _ = conn.Close(ctx) }, nil
	}
	lock := flock.New(filepath.Join(s.home, "migrate.lock"))
	return func() { _ = lock.Unlock() }, lock.Lock()
}
