package store

import (
	"context"
	"fmt"
)

// Verify checks that the database takes a transaction and, for SQLite, that its file is sound.
func (s *Store) Verify(ctx context.Context) error {
	if err := s.Write(ctx, func(*Tx) error { return nil }); err != nil || s.Shared() {
		return err
	}
	var verdict string
	if err := s.readers.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return fmt.Errorf("checking the database: %w", err)
	}
	if verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	return nil
}
