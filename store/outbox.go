package store

import (
	"context"
	"errors"
	"time"

	"zoe/store/internal/db"
	"zoe/work"
)

// Letter is a message in the outbox.
type Letter struct {
	ID string
	// Owner is the platform whose bot sends it, or "" for a shell's. Lane is the channel it goes to.
	Owner, Lane, Conversation, Slot string
	// Passable lets others go first when the lane is short of time.
	Passable bool
	// NotBefore holds the letter back and, once it has been tried, the rest of its conversation too.
	NotBefore time.Time
	// FirstTried is set before the first try, so that a crash leaves a sign that it may have arrived.
	FirstTried time.Time
	Failures   int64
	// Data is JSON that the store does not read.
	Data string
}

func letter(row db.Outbox) Letter {
	return Letter{
		row.ID, row.Owner, row.Lane, row.Conversation, row.Slot, row.Passable,
		fromMillis(row.NotBefore), fromMillis(row.FirstTried), row.Failures, row.Data,
	}
}

func letters(rows []db.Outbox, err error) ([]Letter, error) {
	all := make([]Letter, len(rows))
	for i, row := range rows {
		all[i] = letter(row)
	}
	return all, err
}

// AddLetter puts a letter at the end of its lane.
func (tx *Tx) AddLetter(ctx context.Context, l Letter) error {
	last, err := tx.q.LastOutboxSeq(ctx, l.Lane)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	return tx.q.InsertOutbox(ctx, db.InsertOutboxParams{
		ID: NewID(), Seq: last + 1, Owner: l.Owner, Lane: l.Lane, Conversation: l.Conversation, Slot: l.Slot,
		Passable: l.Passable, NotBefore: millis(l.NotBefore), Data: l.Data,
	})
}

// SaveLetter stores a letter's times, failures and data.
func (tx *Tx) SaveLetter(ctx context.Context, l Letter) error {
	return tx.q.UpdateOutbox(ctx, db.UpdateOutboxParams{
		ID: l.ID, NotBefore: millis(l.NotBefore), FirstTried: millis(l.FirstTried), Failures: l.Failures, Data: l.Data,
	})
}

// RemoveLetter takes a letter out of the outbox, and returns the data deferred on it, oldest first.
func (tx *Tx) RemoveLetter(ctx context.Context, id string) ([]string, error) {
	if err := tx.q.DeleteOutbox(ctx, id); err != nil {
		return nil, err
	}
	deferred, err := tx.q.ListDeferred(ctx, id)
	if err != nil || len(deferred) == 0 {
		return nil, err
	}
	return deferred, tx.q.DeleteDeferred(ctx, id)
}

// Defer keeps data until a letter leaves the outbox.
func (tx *Tx) Defer(ctx context.Context, letterID, data string) error {
	return tx.q.InsertDeferred(ctx, db.InsertDeferredParams{ID: NewID(), Outbox: letterID, Data: data})
}

// Lanes returns an owner's lanes that hold letters.
func (r Reader) Lanes(ctx context.Context, owner string) ([]string, error) {
	return r.q.OutboxLanes(ctx, owner)
}

// NextLetter returns the letter that a lane should send now, or ErrNotFound.
func (r Reader) NextLetter(ctx context.Context, lane string, now time.Time, urgentFirst bool) (Letter, error) {
	if urgentFirst {
		row, err := r.q.MostUrgentOutbox(ctx, db.MostUrgentOutboxParams{Lane: lane, NotBefore: now.UnixMilli()})
		return letter(row), err
	}
	row, err := r.q.OldestOutbox(ctx, db.OldestOutboxParams{Lane: lane, NotBefore: now.UnixMilli()})
	return letter(row), err
}

// NextLetterTime returns when the first letter that is held back now may go, or ErrNotFound.
func (r Reader) NextLetterTime(ctx context.Context, lane string, now time.Time) (time.Time, error) {
	at, err := r.q.NextOutboxTime(ctx, db.NextOutboxTimeParams{Lane: lane, NotBefore: now.UnixMilli()})
	return fromMillis(at), err
}

// TriedLetters returns a lane's letters that may or may not have arrived.
func (r Reader) TriedLetters(ctx context.Context, lane string) ([]Letter, error) {
	return letters(r.q.TriedOutbox(ctx, lane))
}

// PassableLetters returns a conversation's passable letters in order.
func (r Reader) PassableLetters(ctx context.Context, conversation string) ([]Letter, error) {
	return letters(r.q.ConversationOutbox(ctx, conversation))
}

// Unsent reports whether an owner has letters, or changes to builds that have yet to become letters.
func (r Reader) Unsent(ctx context.Context, owner string) (bool, error) {
	unsent, err := r.q.HasUnsent(ctx, owner)
	return unsent.Bool, err
}

// DeadLetter is a message that could never be sent.
type DeadLetter struct {
	At                        time.Time
	Lane, Conversation, Cause string
}

// AddDeadLetter keeps a letter that was given up on.
func (tx *Tx) AddDeadLetter(ctx context.Context, l Letter, cause string) error {
	return tx.q.InsertDeadLetter(ctx, db.InsertDeadLetterParams{
		ID: l.ID, At: time.Now().UnixMilli(), Lane: l.Lane, Conversation: l.Conversation, Cause: column(cause), Data: l.Data,
	})
}

// DeadLetters returns the newest dead letters.
func (r Reader) DeadLetters(ctx context.Context, limit int32) ([]DeadLetter, error) {
	rows, err := r.q.ListDeadLetters(ctx, limit)
	dead := make([]DeadLetter, len(rows))
	for i, row := range rows {
		dead[i] = DeadLetter{time.UnixMilli(row.At), row.Lane, row.Conversation, row.Cause}
	}
	return dead, err
}

// AddNotice appends an event to a build's history from outside the engine, to be relayed as any other.
func (tx *Tx) AddNotice(ctx context.Context, e work.Event) (err error) {
	if e.Seq, err = tx.q.ClaimEventSeq(ctx, e.Build); err != nil {
		return err
	}
	e.At = time.Now()
	tx.Changed(Progress)
	return tx.q.InsertEvent(ctx, db.InsertEventParams{Build: e.Build, Seq: e.Seq, Data: encode(e)})
}
