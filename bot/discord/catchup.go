package discord

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"zoe/chat"
)

// lookBack bounds the search for mentions in channels where nobody has addressed Zoe before.
const lookBack = 7 * 24 * time.Hour

// roster gathers the servers' channels, which arrive one server at a time after a login.
type roster struct {
	deadline time.Time
	complete chan struct{}

	mu       sync.Mutex
	awaited  map[string]bool
	channels []channel
}

func newRoster(guilds []guild, patience time.Duration) *roster {
	r := &roster{deadline: time.Now().Add(patience), complete: make(chan struct{}), awaited: map[string]bool{}}
	for _, g := range guilds {
		r.awaited[g.ID] = true
	}
	if len(r.awaited) == 0 {
		close(r.complete)
	}
	return r
}

func (r *roster) add(guildID string, channels []channel) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.awaited[guildID] {
		return
	}
	r.channels = append(r.channels, channels...)
	if delete(r.awaited, guildID); len(r.awaited) == 0 {
		close(r.complete)
	}
}

// wait returns what has arrived by the deadline: a server in an outage never does.
func (r *roster) wait(ctx context.Context) []channel {
	select {
	case <-r.complete:
	case <-time.After(time.Until(r.deadline)):
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.channels)
}

// catchUp stores what was written while no session was open.
func (r *receiver) catchUp(ctx context.Context, roster *roster) error {
	channels := roster.wait(ctx)
	cursors, err := r.inbox.Cursors(ctx, chat.Discord)
	if err != nil {
		return err
	}
	// known is a moment at which Zoe was listening, and start is one from which it listens now.
	known, start := r.seen, max(r.seen, 1)
	followed := map[string]bool{}
	for _, c := range cursors {
		followed[channelID(c.Place)] = true
		if r.seen == 0 {
			known = max(known, parseSnowflake(c.MessageID))
		}
	}
	var others []chat.Cursor
	since := max(known, snowflakeAt(time.Now().Add(-lookBack)))
	for _, c := range channels {
		last := parseSnowflake(c.LastMessageID)
		start = max(start, last)
		if known > 0 && last > since && !followed[c.ID] {
			others = append(others, chat.Cursor{Place: c.place(), MessageID: since.String()})
		}
	}
	if err := r.catchUpMentions(ctx, others); err != nil {
		return err
	}
	for _, c := range cursors {
		if c.MessageID == "" && c.Place.Thread == "" {
			c.MessageID = cmp.Or(known, start).String()
		}
		if err := r.readAfter(ctx, c, func(in chat.Incoming) error { return r.inbox.Receive(ctx, in) }); err != nil {
			return err
		}
	}
	r.seen = start
	return nil
}

// catchUpMentions covers channels that have no cursor of their own. They share the newest cursor,
// so they go first and in order of time: a crash halfway then leaves it before all that is missing.
func (r *receiver) catchUpMentions(ctx context.Context, channels []chat.Cursor) error {
	var addressed []chat.Incoming
	for _, c := range channels {
		err := r.readAfter(ctx, c, func(in chat.Incoming) error {
			if in.Addressed {
				addressed = append(addressed, in)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(addressed, func(a, b chat.Incoming) int {
		return cmp.Compare(parseSnowflake(a.MessageID), parseSnowflake(b.MessageID))
	})
	for _, in := range addressed {
		if err := r.inbox.Receive(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

// readAfter hands use what people wrote past a cursor. A deleted or closed channel has nothing.
func (r *receiver) readAfter(ctx context.Context, c chat.Cursor, use func(chat.Incoming) error) error {
	at := c.Place
	if at.Direct {
		at.Thread = "" // As when it arrives live.
	}
	for m, err := range r.messagesAfter(ctx, channelID(at), parseSnowflake(cmp.Or(c.MessageID, c.Place.Thread))) {
		if errors.Is(err, chat.ErrRefused) {
			r.log.WithError(err).WithField("channel", channelID(at)).Debug("not catching up")
			return nil
		}
		if err == nil && m.byPerson() {
			err = use(r.incoming(m, at, *r.self.Load()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
