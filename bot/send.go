package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"zoe/chat"
	"zoe/conversation"
	"zoe/internal/await"
	"zoe/store"
)

const (
	sendTimeout = 2 * time.Minute
	// sendGrace lets a send finish during shutdown, which spares Telegram a duplicate.
	sendGrace = 2 * time.Second

	firstRetry, slowestRetry = 200 * time.Millisecond, time.Minute
	// A letter is given up on once it has failed this often, over at least this long.
	maxFailures, maxTrying = 20, 24 * time.Hour
)

// posted is where a send arrived. It is zero after an edit.
type posted struct{ channel, id string }

// claim is a letter that is on record as tried.
type claim struct {
	store.Letter
	// earlier is when a try that may have arrived was first made.
	earlier time.Time
}

// claimNext returns the lane's next letter, or nil.
func (l *lane) claimNext(ctx context.Context, tx *transaction) (*claim, error) {
	letter, err := tx.NextLetter(ctx, l.name, time.Now(), l.behind)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	c := &claim{letter, letter.FirstTried}
	if err != nil || !c.earlier.IsZero() {
		return c, err
	}
	c.FirstTried = time.Now()
	return c, tx.SaveLetter(ctx, c.Letter)
}

// sendNext makes one try at the lane's next letter, and at those after it that the pace allows.
func (l *lane) sendNext(ctx context.Context) error {
	var next *claim
	err := l.bot.write(ctx, func(tx *transaction) (err error) {
		next, err = l.claimNext(ctx, tx)
		return err
	})
	for err == nil && next != nil {
		if next, err = l.send(ctx, next.Letter, next.earlier); next != nil {
			l.limiter.Reserve()
		}
	}
	return err
}

// send makes one try, and records how it went. The same commit claims a letter that may follow at once.
func (l *lane) send(ctx context.Context, letter store.Letter, earlier time.Time) (next *claim, _ error) {
	c, err := decode[contents](letter.Data)
	if err != nil {
		return nil, err
	}

	finish, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, cancel) })()
	arrived, failure := l.try(finish, letter, c, earlier)
	limit, limited := errors.AsType[*chat.RateLimitError](failure)
	err = l.record(finish, func(tx *transaction) (err error) {
		switch next = nil; {
		case failure == nil:
			if err = tx.delivered(finish, letter, c, arrived); err == nil && ctx.Err() == nil && l.limiter.Tokens() >= 1 {
				next, err = l.claimNext(finish, tx)
			}
			return err
		case limited:
			// The platform has said that this try did not arrive.
			letter.FirstTried = earlier
			return tx.SaveLetter(finish, letter)
		case errors.Is(failure, chat.ErrGone) && c.Mode != "":
			return tx.lost(finish, letter)
		}
		return tx.failed(finish, letter, c, failure)
	})
	if err != nil || !limited {
		return next, err
	}
	l.behind = true
	return nil, await.Sleep(ctx, max(limit.Wait, firstRetry))
}

// record stores how a send went, through any fault of the store. Giving up would send the letter
// again, which Telegram and webhooks would show each time for as long as the disk stayed full.
func (l *lane) record(ctx context.Context, outcome func(*transaction) error) error {
	for {
		err := l.bot.write(ctx, outcome)
		if err == nil || ctx.Err() != nil {
			return err
		}
		l.bot.log.WithError(err).WithField("to", l.name).Error("recording a send")
		if err := await.Sleep(ctx, faultPause); err != nil {
			return err
		}
	}
}

// try makes one call to the platform. earlier is when a try that may have arrived was first made.
func (l *lane) try(ctx context.Context, letter store.Letter, c contents, earlier time.Time) (posted, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	at := c.To.Place
	adapter := l.bot.adapters[at.Platform]
	if adapter == nil {
		return posted{}, fmt.Errorf("%s is no longer configured: %w", at.Platform, chat.ErrRefused)
	}
	var target store.Message
	if c.Mode != "" {
		var err error
		target, err = l.bot.store.SlotMessage(ctx, letter.Conversation, letter.Slot)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return posted{}, err
		}
		if target.ID == "" && c.Mode == conversation.Rewrite {
			return posted{}, nil
		}
	}
	if c.To.Person != "" {
		if l.private == nil {
			private, err := adapter.Direct(ctx, c.To.Person)
			if err != nil {
				return posted{}, err
			}
			l.private = &private
		}
		at = *l.private
	}
	if target.ID != "" {
		at.Channel = target.Channel
		return posted{}, adapter.Edit(ctx, at, target.ID, c.Message)
	}
	// An id's first character is the same for millennia, so the rest is as unique.
	id, err := adapter.Send(ctx, chat.Outgoing{To: at, Title: c.Title, Message: c.Message, Key: letter.ID[1:], FirstTried: earlier})
	return posted{at.Channel, id}, err
}

func (tx *transaction) delivered(ctx context.Context, letter store.Letter, c contents, at posted) error {
	platform := string(c.To.Place.Platform)
	if at.id != "" && letter.Conversation != "" && platform != string(chat.Webhook) {
		moves, err := tx.Moves(ctx, platform)
		if err != nil {
			return err
		}
		m := store.Message{Platform: platform, Channel: cmp.Or(moves[at.channel], at.channel), ID: at.id, Conversation: letter.Conversation, Slot: letter.Slot}
		if err := tx.PutMessage(ctx, m); err != nil {
			return fmt.Errorf("recording a sent message: %w", err)
		}
	}
	return tx.remove(ctx, letter)
}

// remove takes a letter out of the outbox, and handles the messages that waited for its fate.
func (tx *transaction) remove(ctx context.Context, letter store.Letter) error {
	deferred, err := tx.RemoveLetter(ctx, letter.ID)
	for i := 0; i < len(deferred) && err == nil; i++ {
		var in chat.Incoming
		if in, err = decode[chat.Incoming](deferred[i]); err == nil {
			err = tx.message(ctx, in, false)
		}
	}
	return err
}

// lost handles an edit whose message is gone. The next try posts a card anew, and drops a rewrite.
func (tx *transaction) lost(ctx context.Context, letter store.Letter) error {
	letter.FirstTried = time.Time{}
	if err := tx.SaveLetter(ctx, letter); err != nil {
		return err
	}
	return tx.VacateSlot(ctx, letter.Conversation, letter.Slot)
}

// failed tries a letter again later or, where that cannot help, gives up on it and says so.
func (tx *transaction) failed(ctx context.Context, letter store.Letter, c contents, failure error) error {
	cause := tx.bot.redactor.String(failure.Error())
	log := tx.bot.log.WithField("to", letter.Lane).WithField("cause", cause)
	letter.Failures++
	hopeless := letter.Failures >= maxFailures && time.Since(letter.FirstTried) > maxTrying
	if !hopeless && !errors.Is(failure, chat.ErrRefused) && !errors.Is(failure, chat.ErrGone) {
		log.Warn("a message did not go out, and will be tried again")
		letter.NotBefore = time.Now().Add(min(slowestRetry, firstRetry<<min(letter.Failures-1, 10)))
		return tx.SaveLetter(ctx, letter)
	}
	log.Warn("gave up on a message")
	if err := tx.AddDeadLetter(ctx, letter, cause); err != nil {
		return err
	}
	var err error
	switch {
	case c.Fallback != nil:
		err = tx.enqueue(ctx, sender{letter.Owner, letter.Conversation, c.Title}, *c.Fallback)
	case letter.Conversation != "" && !letter.Passable && c.Mode == "" && c.To.Person == "" && c.To.Place.Platform != chat.Webhook:
		err = tx.stepByID(ctx, letter.Conversation, conversation.Undelivered{Post: c.Post, Cause: cause})
	}
	if err != nil {
		return err
	}
	return tx.remove(ctx, letter)
}
