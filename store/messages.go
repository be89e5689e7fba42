package store

import (
	"context"
	"time"

	"zoe/store/internal/db"
)

// Message ties a chat message to its conversation. Only Zoe's own have a Slot.
type Message = db.Message

// Cursor is the newest message received in a channel or thread.
type Cursor = db.Cursor

// Receive records an event's dedupe key, and reports whether it is new.
func (tx *Tx) Receive(ctx context.Context, platform, key string) (bool, error) {
	added, err := tx.q.InsertReceived(ctx, db.InsertReceivedParams{Platform: platform, Key: column(key), At: time.Now().UnixMilli()})
	return added > 0, err
}

// PutMessage records a message. It takes over its slot from any earlier one.
func (tx *Tx) PutMessage(ctx context.Context, m Message) error {
	if m.Slot != "" {
		if err := tx.VacateSlot(ctx, m.Conversation, m.Slot); err != nil {
			return err
		}
	}
	return tx.q.PutMessage(ctx, db.PutMessageParams(m))
}

// VacateSlot forgets which message is in a slot.
func (tx *Tx) VacateSlot(ctx context.Context, conversation, slot string) error {
	return tx.q.VacateSlot(ctx, db.VacateSlotParams{Conversation: conversation, Slot: slot})
}

// SlotMessage returns the message in a slot, or ErrNotFound.
func (r Reader) SlotMessage(ctx context.Context, conversation, slot string) (Message, error) {
	return r.q.SlotMessage(ctx, db.SlotMessageParams{Conversation: conversation, Slot: slot})
}

// SlottedMessages returns a conversation's messages that have a slot.
func (r Reader) SlottedMessages(ctx context.Context, conversation string) ([]Message, error) {
	return r.q.SlottedMessages(ctx, conversation)
}

// AdvanceCursor moves a cursor, but never back.
func (tx *Tx) AdvanceCursor(ctx context.Context, c Cursor) error {
	return tx.q.AdvanceCursor(ctx, db.AdvanceCursorParams(c))
}

// Cursors returns those of channels, and of threads that are live or were active since a time.
func (r Reader) Cursors(ctx context.Context, platform string, since time.Time) ([]Cursor, error) {
	return r.q.ListCursors(ctx, db.ListCursorsParams{Platform: platform, Updated: since.UnixMilli()})
}

// MoveChannel records a channel's new id and forgets its messages, whose ids mean nothing there.
// It reports whether the move is news.
func (tx *Tx) MoveChannel(ctx context.Context, platform, from, to string) (bool, error) {
	added, err := tx.q.InsertMove(ctx, db.InsertMoveParams{Platform: platform, OldID: from, NewID: to})
	if err != nil || added == 0 {
		return false, err
	}
	return true, tx.q.DeleteChannelMessages(ctx, db.DeleteChannelMessagesParams{Platform: platform, Channel: from})
}

// Moves maps the old ids of a platform's channels to their new ones.
func (r Reader) Moves(ctx context.Context, platform string) (map[string]string, error) {
	rows, err := r.q.ListMoves(ctx, platform)
	moves := map[string]string{}
	for _, row := range rows {
		moves[row.OldID] = row.NewID
	}
	return moves, err
}
