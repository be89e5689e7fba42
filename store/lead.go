package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Keys of PostgreSQL advisory locks; the high bytes spell "zoe".
const (
	schemaLock int64 = 0x7a6f6500 + iota
	leaderLock
)

const leaderPing = 2 * time.Second

// ErrDeposed says that a leader lost its connection, and so its lock.
var ErrDeposed = errors.New("lost the leader's lock")

// advisoryLock waits for a lock, which is held for as long as the returned connection lives.
func (s *Store) advisoryLock(ctx context.Context, key int64) (*pgx.Conn, error) {
	conn, err := pgx.Connect(ctx, s.url)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock($1)", key); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// Lead runs fn once this process is the only leader among those that share the database, and ends
// fn's context if it stops being so. With SQLite, the data directory's lock has settled that.
func (s *Store) Lead(ctx context.Context, fn func(context.Context) error) error {
	if !s.Shared() {
		return fn(ctx)
	}
	conn, err := s.advisoryLock(ctx, leaderLock)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDeposed, err)
	}
	defer conn.Close(context.WithoutCancel(ctx)) //nolint:errcheck // the lock goes either way
	// The server drops a leader that is frozen or cut off, since its pings stop.
	if _, err := conn.Exec(ctx, "SET idle_session_timeout = '20s'"); err != nil {
		return fmt.Errorf("%w: %w", ErrDeposed, err)
	}
	term, end := context.WithCancel(ctx)
	defer end()
	done := make(chan error, 1)
	go func() { done <- fn(term) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(leaderPing):
		}
		ping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*leaderPing)
		err := conn.Ping(ping)
		cancel()
		if err != nil {
			end()
			<-done //nolint:errcheck // it only says that its term has ended
			return fmt.Errorf("%w: %w", ErrDeposed, err)
		}
	}
}
