// Package store keeps everything that must survive a crash, in SQLite or PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3" // driver "sqlite3"

	"zoe/store/internal/db"
	"zoe/store/jobs"
)

// FileName is the SQLite database's name in the data directory.
const FileName = "zoe.db"

// Reader holds the queries that both a Store and a Tx can run.
type Reader struct{ q *db.Queries }

// Store is an open database. Several processes may have one open at once.
type Store struct {
	Reader
	writer, readers *sql.DB
	home, url       string
	jobs            *jobs.Queue
	watchers        watchers
}

// Tx is one write transaction. Nothing slow belongs inside it: SQLite has a single writer.
type Tx struct {
	Reader
	tx      *sql.Tx
	jobs    *jobs.Queue
	changed map[Topic]bool
}

// Open opens PostgreSQL at databaseURL or, when that is empty, SQLite in home, and migrates it.
func Open(ctx context.Context, home, databaseURL string) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(home, signalDir), 0o700); err != nil {
		return nil, fmt.Errorf("creating the data directory: %w", err)
	}
	s := &Store{home: home, url: databaseURL}
	connect := s.connectSQLite
	if s.Shared() {
		connect = s.connectPostgres
	}
	if err := connect(); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	s.q = db.New(s.readers)
	s.jobs = jobs.New(s.writer, s.Shared())
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) connectSQLite() (err error) {
	path := filepath.Join(s.home, FileName)
	// SQLite would create the file readable by everyone.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	dsn := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_busy_timeout=30000&_foreign_keys=on&_stmt_cache_size=64"
	// An immediate transaction waits for the lock; a deferred one fails when it first writes.
	if s.writer, err = sql.Open("sqlite3", dsn+"&_txlock=immediate&_synchronous=FULL"); err != nil {
		return err
	}
	s.writer.SetMaxOpenConns(1)
	if s.readers, err = sql.Open("sqlite3", dsn+"&_query_only=true"); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(2)
	return nil
}

func (s *Store) connectPostgres() error {
	config, err := pgx.ParseConfig(s.url)
	if err != nil {
		return err
	}
	// A process that freezes inside a transaction must not keep its locks from the others.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	s.writer = stdlib.OpenDB(*config)
	s.writer.SetMaxOpenConns(8)
	s.writer.SetMaxIdleConns(8)
	s.readers = s.writer
	return nil
}

// Shared reports whether the database is PostgreSQL, which other machines may be using.
func (s *Store) Shared() bool { return s.url != "" }

// Jobs returns the durable timers.
func (s *Store) Jobs() *jobs.Queue { return s.jobs }

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.readers.PingContext(ctx) }

// Close releases the database.
func (s *Store) Close() error {
	s.watchers.close()
	return errors.Join(s.readers.Close(), s.writer.Close())
}

// Write runs fn in a transaction, and wakes the watchers of what it changed once it commits.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("starting a transaction: %w", err)
	}
	defer sqlTx.Rollback() //nolint:errcheck // a no-op after Commit
	tx := &Tx{Reader: Reader{db.New(sqlTx)}, tx: sqlTx, jobs: s.jobs, changed: map[Topic]bool{}}
	if err := fn(tx); err != nil {
		return err
	}
	if err := sqlTx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	for topic := range tx.changed {
		s.announce(ctx, topic)
	}
	return nil
}
