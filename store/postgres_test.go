//go:build real

package store_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"zoe/internal/pgtest"
	"zoe/store"
)

func TestRealPostgres(t *testing.T) { suite(t, pgtest.Start(t).Database) }

func TestRealCopyToPostgres(t *testing.T) {
	ctx, source := t.Context(), openAt(t, t.TempDir(), "")
	b, lease := claimedBuild(t, source, "")
	ok(t, save(ctx, source, lease, b, "a"))
	ok(t, source.Write(ctx, func(tx *store.Tx) error { return tx.AddUpload(ctx, "u", []byte{0, 255}) }))
	target := openAt(t, t.TempDir(), pgtest.Start(t).Database())
	got(target.CopyFrom(ctx, source))
	sameContent(t, target, source, b.ID)
	if _, err := target.CopyFrom(ctx, source); err == nil || !strings.Contains(err.Error(), "already holds data") {
		t.Errorf("copying twice: got %v", err)
	}
}

func TestRealLeaderIsDeposedWithItsConnection(t *testing.T) {
	server := pgtest.Start(t)
	err := openAt(t, t.TempDir(), server.Database()).Lead(t.Context(), func(ctx context.Context) error {
		server.Stop()
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, store.ErrDeposed) {
		t.Errorf("got %v, want ErrDeposed", err)
	}
}
