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

const (
	// lookBack bounds the search for mentions in channels that have no cursor.
	lookBack = 7 * 24 * time.Hour
	// rosterPatience is how long messages wait for a server that is in an outage.
	rosterPatience = 5 * time.Second
	// maxOpened bounds the DMs opened after a login: Discord may block a bot that opens many at once.
	maxOpened = 20
)

// roster gathers the servers' channels, which arrive one server at a time after a login.
type roster struct {
	loggedIn time.Time
	complete chan struct{}

	mu       sync.Mutex
	awaited  map[string]bool
	channels []channel
}

func newRoster(guilds []guild) *roster {
	r := &roster{loggedIn: time.Now(), complete: make(chan struct{}), awaited: map[string]bool{}}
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

// wait returns the channels of the servers that answered in time.
func (r *roster) wait(ctx context.Context) []channel {
	select {
	case <-r.complete:
	case <-time.After(rosterPatience - time.Since(r.loggedIn)):
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.channels)
}

// catchUp stores what was written while no session was open. It does so in order of time across
// channels, so that a request precedes its thread, and a crash halfway leaves every cursor before
// all that is still missing.
func (r *receiver) catchUp(ctx context.Context, roster *roster) error {
	channels := roster.wait(ctx)
	cursors, err := r.inbox.Cursors(ctx, chat.Discord)
	if err != nil {
		return err
	}
	private, err := r.privateChats(ctx)
	if err != nil {
		return err
	}
	channels = append(channels, private...)
	gaps, listening := findGaps(cursors, channels, r.seen)
	var missed []chat.Incoming
	for _, g := range gaps {
		written, err := r.readGap(ctx, g)
		if err != nil {
			return err
		}
		missed = append(missed, written...)
	}
	slices.SortFunc(missed, func(a, b chat.Incoming) int {
		return cmp.Compare(parseSnowflake(a.MessageID), parseSnowflake(b.MessageID))
	})
	for _, in := range missed {
		if err := r.inbox.Receive(ctx, in); err != nil {
			return err
		}
	}
	r.seen = cmp.Or(listening, snowflakeAt(roster.loggedIn.Add(-clockSlack)))
	return nil
}

// privateChats opens the DMs of those who have a role, since Discord gives a bot no list of its own.
func (r *receiver) privateChats(ctx context.Context) ([]channel, error) {
	people, err := r.inbox.People(ctx, chat.Discord)
	var chats []channel
	for _, id := range people[:min(len(people), maxOpened)] {
		dm, err := r.openDM(ctx, id)
		if err == nil {
			chats = append(chats, dm)
		} else if !errors.Is(err, chat.ErrRefused) {
			// Every new message waits for the catch-up, so this is not tried again.
			r.log.WithError(err).Warn("a person's first DM may be missed")
			break
		}
	}
	return chats, err
}

// gap is the part of a channel or thread that may hold missed messages.
type gap struct {
	place chat.Place
	after snowflake
	// addressedOnly leaves out the chatter of a channel that Zoe has no business in yet.
	addressedOnly bool
}

// findGaps also returns the newest id from before this session, or zero if there is none.
func findGaps(cursors []chat.Cursor, channels []channel, seen snowflake) (gaps []gap, newest snowflake) {
	// known is the last moment at which Zoe is sure to have been listening.
	known := seen
	followed := map[string]bool{}
	for _, c := range cursors {
		after := parseSnowflake(cmp.Or(c.MessageID, c.Place.Thread))
		if after == 0 {
			continue
		}
		if c.Place.Direct {
			c.Place.Thread = "" // As when it arrives live.
		}
		gaps, followed[channelID(c.Place)] = append(gaps, gap{place: c.Place, after: after}), true
		if seen == 0 {
			known = max(known, after)
		}
	}
	newest = known
	since := max(known, snowflakeAt(time.Now().Add(-lookBack)))
	for _, c := range channels {
		last := parseSnowflake(c.LastMessageID)
		newest = max(newest, last)
		if at := c.place(); known > 0 && last > since && !followed[c.ID] {
			gaps = append(gaps, gap{at, since, at.Thread == ""})
		}
	}
	return gaps, newest
}

// readGap returns what people wrote in a gap. A deleted or closed channel has nothing.
func (r *receiver) readGap(ctx context.Context, g gap) ([]chat.Incoming, error) {
	var written []chat.Incoming
	for m, err := range r.messagesAfter(ctx, channelID(g.place), g.after) {
		if errors.Is(err, chat.ErrRefused) {
			r.log.WithError(err).WithField("channel", channelID(g.place)).Debug("not catching up")
			break
		}
		if err != nil {
			return nil, err
		}
		if in := r.incoming(m, g.place, *r.self.Load()); m.byPerson() && (in.Addressed || !g.addressedOnly) {
			written = append(written, in)
		}
	}
	return written, nil
}
