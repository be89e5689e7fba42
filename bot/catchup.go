package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/chat"
	"zoe/conversation"
	"zoe/store"
)

// followUpWindow is how long the thread of an ended request is still caught up on.
const followUpWindow = 6 * time.Hour

func (tx *transaction) advanceCursor(ctx context.Context, at chat.Place, message string) error {
	return tx.AdvanceCursor(ctx, store.Cursor{Platform: string(at.Platform), Channel: at.Channel, Thread: at.Thread, Direct: at.Direct, Message: message})
}

// Cursors implements chat.Inbox.
func (b *Bot) Cursors(ctx context.Context, p chat.Platform) ([]chat.Cursor, error) {
	rows, err := b.store.Cursors(ctx, string(p), time.Now().Add(-followUpWindow))
	if err != nil {
		return nil, fmt.Errorf("listing where to catch up: %w", err)
	}
	cursors := make([]chat.Cursor, len(rows))
	for i, row := range rows {
		cursors[i] = chat.Cursor{Place: chat.Place{Platform: p, Channel: row.Channel, Thread: row.Thread, Direct: row.Direct}, MessageID: row.Message}
	}
	return cursors, nil
}

// People implements chat.Inbox.
func (b *Bot) People(ctx context.Context, p chat.Platform) ([]string, error) {
	grants, err := b.store.AllGrants(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading roles: %w", err)
	}
	var ids []string
	for _, g := range append(configured(b.cfg), grants...) {
		if id, here := strings.CutPrefix(g.Person, string(p)+":"); here && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Moved implements chat.Inbox.
func (b *Bot) Moved(ctx context.Context, p chat.Platform, from, to string) error {
	return b.write(ctx, func(tx *transaction) error {
		if news, err := tx.MoveChannel(ctx, string(p), from, to); !news || err != nil {
			return err
		}
		moved, err := states(tx.ChannelConversations(ctx, string(p), from))
		for i := 0; i < len(moved) && err == nil; i++ {
			err = tx.step(ctx, moved[i], conversation.Moved{Channel: to})
		}
		return err
	})
}

// Recap repeats where a person's live conversations stand. Call it before Run, for a terminal
// that starts with an empty screen.
func (b *Bot) Recap(ctx context.Context, person chat.Person) error {
	return b.write(ctx, func(tx *transaction) error {
		live, err := states(tx.LiveConversations(ctx, string(person.Platform), person.Key(), maxRouted))
		if err != nil {
			return err
		}
		for _, s := range slices.Backward(live) {
			build, err := tx.buildOf(ctx, s)
			if err != nil {
				return err
			}
			if err := tx.step(ctx, s, conversation.Recap{Build: build}); err != nil {
				return err
			}
		}
		return nil
	})
}
