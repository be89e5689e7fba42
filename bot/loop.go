package bot

import (
	"context"
	"time"
)

// faultPause is how long a loop rests after the store has failed it.
const faultPause = 2 * time.Second

// repeat runs pass at once, and again at each wake-up or at the time that it returns.
func (b *Bot) repeat(ctx context.Context, doing string, wake <-chan struct{}, pass func(context.Context) (time.Time, error)) {
	for ctx.Err() == nil {
		next, err := pass(ctx)
		if err != nil && ctx.Err() == nil {
			b.log.WithError(err).Error(doing)
			next = time.Now().Add(faultPause)
		}
		wait(ctx, wake, next)
	}
}

// wait returns at a wake-up, at a time that is not zero, or when ctx ends.
func wait(ctx context.Context, wake <-chan struct{}, until time.Time) {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(time.Until(until))
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-due:
	}
}
