package bot

import (
	"context"
	"errors"
	"time"

	"zoe/conversation"
	"zoe/internal/await"
	"zoe/store"
)

const (
	// keepKeys outlasts every platform's redelivery, the longest of which is a day.
	keepKeys    = 7 * 24 * time.Hour
	keepHistory = 90 * 24 * time.Hour
)

// keepTime sleeps until the next reminder or expiry.
func (b *Bot) keepTime(ctx context.Context) {
	b.repeat(ctx, "sending reminders", b.timerDue, func(ctx context.Context) (next time.Time, _ error) {
		for _, platform := range b.platforms {
			due, err := b.tick(ctx, platform)
			if err != nil {
				return next, err
			}
			if !due.IsZero() && (next.IsZero() || due.Before(next)) {
				next = due
			}
		}
		return next, nil
	})
}

// tick wakes a platform's conversations whose time has come, and returns the next such time.
func (b *Bot) tick(ctx context.Context, platform string) (time.Time, error) {
	for {
		id, due, err := b.store.NextDue(ctx, platform)
		if errors.Is(err, store.ErrNotFound) {
			return time.Time{}, nil
		}
		// The store rounds times down to the millisecond.
		if due = due.Add(time.Millisecond); err != nil || due.After(time.Now()) {
			return due, err
		}
		if err := b.write(ctx, func(tx *transaction) error { return tx.stepByID(ctx, id, conversation.Tick{}) }); err != nil {
			return due, err
		}
	}
}

// prune forgets old keys and ended conversations daily, starting once the catch-up is over.
func (b *Bot) prune(ctx context.Context) {
	_ = await.Sleep(ctx, 5*time.Minute)
	b.repeat(ctx, "pruning old conversations", nil, func(ctx context.Context) (time.Time, error) {
		now := time.Now()
		return now.Add(24 * time.Hour), b.write(ctx, func(tx *transaction) error {
			return tx.PruneChat(ctx, now.Add(-keepKeys), now.Add(-keepHistory))
		})
	})
}
