package store

import (
	"context"
	"time"

	"zoe/store/internal/db"
)

// Conversation is a conversation's state, with what it is looked up by.
type Conversation struct {
	ID, Platform, Channel, Thread, Requester string
	// IsWork is false for a lone command, such as help.
	IsWork, Live, Fetching bool
	// Due is zero when no timer is set.
	Due time.Time
	// Data is JSON that the store does not read.
	Data string
}

// millis is UnixMilli, with 0 for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// AddConversation stores a new conversation.
func (tx *Tx) AddConversation(ctx context.Context, c Conversation) error {
	now := time.Now()
	// Microseconds, since the newest conversation in a thread is the one that gets its messages.
	return tx.q.InsertConversation(ctx, db.InsertConversationParams{
		ID: c.ID, Platform: c.Platform, Channel: c.Channel, Thread: c.Thread, Requester: c.Requester, IsWork: c.IsWork,
		Live: c.Live, Fetching: c.Fetching, Due: millis(c.Due), Created: now.UnixMicro(), Updated: now.UnixMilli(), Data: c.Data,
	})
}

// SaveConversation stores a conversation's next state.
func (tx *Tx) SaveConversation(ctx context.Context, c Conversation) error {
	return tx.q.UpdateConversation(ctx, db.UpdateConversationParams{
		ID: c.ID, Channel: c.Channel, Thread: c.Thread, Live: c.Live, Fetching: c.Fetching,
		Due: millis(c.Due), Updated: time.Now().UnixMilli(), Data: c.Data,
	})
}

// Conversation returns a conversation's data, or ErrNotFound.
func (r Reader) Conversation(ctx context.Context, id string) (string, error) {
	return r.q.GetConversation(ctx, column(id))
}

// ThreadConversation returns the data of a thread's newest conversation, or ErrNotFound.
func (r Reader) ThreadConversation(ctx context.Context, platform, channel, thread string) (string, error) {
	return r.q.ThreadConversation(ctx, db.ThreadConversationParams{Platform: platform, Channel: channel, Thread: thread})
}

// MessageConversation returns the data of the conversation that a message is part of, or ErrNotFound.
func (r Reader) MessageConversation(ctx context.Context, platform, channel, message string) (string, error) {
	return r.q.MessageConversation(ctx, db.MessageConversationParams{Platform: platform, Channel: channel, ID: message})
}

// LiveConversations returns the data of a person's live conversations, the last active first.
func (r Reader) LiveConversations(ctx context.Context, platform, requester string, limit int32) ([]string, error) {
	return r.q.LiveConversations(ctx, db.LiveConversationsParams{Platform: platform, Requester: requester, Limit: limit})
}

// PastConversations returns the data of a person's requests that are over, newest first.
func (r Reader) PastConversations(ctx context.Context, requester string, limit int32) ([]string, error) {
	return r.q.LastConversations(ctx, db.LastConversationsParams{Requester: requester, Limit: limit})
}

// ChannelConversations returns the data of every request made in a channel.
func (r Reader) ChannelConversations(ctx context.Context, platform, channel string) ([]string, error) {
	return r.q.ChannelConversations(ctx, db.ChannelConversationsParams{Platform: platform, Channel: channel})
}

// FetchingConversations returns the ids of those that wait for downloads or history.
func (r Reader) FetchingConversations(ctx context.Context, platform string) ([]string, error) {
	return r.q.FetchingConversations(ctx, platform)
}

// NextDue returns the conversation whose timer is next, or ErrNotFound.
func (r Reader) NextDue(ctx context.Context, platform string) (id string, due time.Time, err error) {
	row, err := r.q.NextDueConversation(ctx, platform)
	return row.ID, fromMillis(row.Due), err
}

// CountAsk records that a person asks for something now, unless they have already done so limit
// times in the hour before. It reports whether it did.
func (tx *Tx) CountAsk(ctx context.Context, person string, now time.Time, limit int) (bool, error) {
	if err := tx.q.PruneAsks(ctx, db.PruneAsksParams{Person: person, At: now.Add(-time.Hour).UnixMilli()}); err != nil {
		return false, err
	}
	if made, err := tx.q.CountAsks(ctx, person); err != nil || made >= int64(limit) {
		return false, err
	}
	return true, tx.q.InsertAsk(ctx, db.InsertAskParams{Person: person, At: now.UnixMilli()})
}

// Busy reports whether a platform's conversations will say more without being spoken to.
func (r Reader) Busy(ctx context.Context, platform string) (bool, error) {
	busy, err := r.q.HasWorkUnderWay(ctx, platform)
	return busy.Bool, err
}

// PruneChat deletes dedupe keys from before one time, and ended conversations and dead letters
// from before another.
func (tx *Tx) PruneChat(ctx context.Context, keys, history time.Time) error {
	if err := tx.q.PruneReceived(ctx, keys.UnixMilli()); err != nil {
		return err
	}
	if err := tx.q.PruneDeadLetters(ctx, history.UnixMilli()); err != nil {
		return err
	}
	if err := tx.q.PruneConversations(ctx, history.UnixMilli()); err != nil {
		return err
	}
	return tx.q.PruneCursors(ctx)
}
