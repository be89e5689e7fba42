package bot

import (
	"context"
	"errors"

	"zoe/store"
)

// errAlone tells a change that the commit it shared has failed, perhaps through no fault of its own.
var errAlone = errors.New("try again alone")

// change is a write that waits for a commit.
type change struct {
	apply func(*transaction) error
	done  chan error
}

// write applies a change and commits it, together with all others that wait at that moment. The
// database has one writer and syncs each commit, so with a commit each, every channel would wait for
// every other, and for the engine in between. apply may run again after a rollback.
func (b *Bot) write(ctx context.Context, apply func(*transaction) error) error {
	mine := change{apply, make(chan error, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, mine)
	b.mu.Unlock()

	var err error
	select {
	case err = <-mine.done:
	case b.turn <- struct{}{}:
		if len(mine.done) == 0 {
			b.commitWaiting(ctx)
		}
		<-b.turn
		err = <-mine.done
	}
	if !errors.Is(err, errAlone) {
		return err
	}
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	return b.commit(ctx, apply)
}

func (b *Bot) commitWaiting(ctx context.Context) {
	var batch []change
	take := func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		batch, b.waiting = b.waiting, nil
	}
	err := b.commit(ctx, func(tx *transaction) error {
		// More have gathered during the wait for the writer.
		take()
		for _, c := range batch {
			if err := c.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if batch == nil {
		take()
	}
	if err != nil && len(batch) > 1 {
		err = errAlone
	}
	for _, c := range batch {
		c.done <- err
	}
}

// commit runs one transaction, and wakes those whom it concerns. The caller has the turn.
func (b *Bot) commit(ctx context.Context, apply func(*transaction) error) error {
	tx := &transaction{bot: b}
	err := b.store.Write(ctx, func(inner *store.Tx) error {
		tx.Tx = inner
		return apply(tx)
	})
	if err != nil {
		return err
	}
	b.outbox.wake(tx.lanes...)
	if tx.fetches {
		b.fetchDue.Raise()
	}
	if tx.timed {
		b.timerDue.Raise()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.committed)
	b.committed = make(chan struct{})
	return nil
}
