package discord

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/await"
)

const (
	queueLength = 1024
	// clickPatience is how much of its 3 s a click spends behind the messages that came before it.
	clickPatience = 500 * time.Millisecond
)

// receiver turns gateway events into calls of the inbox. It outlives any one session.
//
// Messages are stored by one worker, in order and after any catch-up: a newer one stored first
// would move its channel's cursor past those still missing. Clicks cannot wait for that.
type receiver struct {
	*Adapter
	inbox  chat.Inbox
	events chan *discordgo.Event
	jobs   chan job

	// Owned by dispatch.
	roster  *roster
	lastJob chan struct{}
	answers sync.WaitGroup

	// seen is owned by work. No message up to it is missing; zero until the first catch-up.
	seen snowflake
}

type job struct {
	what string
	do   func(context.Context) error
	done chan struct{}
}

func newReceiver(a *Adapter, inbox chat.Inbox) *receiver {
	r := &receiver{Adapter: a, inbox: inbox, events: make(chan *discordgo.Event, queueLength), jobs: make(chan job, queueLength)}
	r.lastJob = make(chan struct{})
	close(r.lastJob)
	return r
}

func (r *receiver) dispatch(ctx context.Context) {
	defer r.answers.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-r.events:
			if err := r.handle(ctx, e); err != nil {
				r.log.WithError(err).Warnf("skipping a %s event", e.Type)
			}
		}
	}
}

func (r *receiver) handle(ctx context.Context, e *discordgo.Event) error {
	switch e.Type {
	case "READY":
		return decoded(e, func(session ready) {
			r.self.Store(&session.User.ID)
			roster := newRoster(session.Guilds)
			r.roster = roster
			r.enqueue(ctx, "catching up", func(ctx context.Context) error { return r.catchUp(ctx, roster) })
		})
	case "GUILD_CREATE", "GUILD_DELETE":
		return decoded(e, r.learn)
	case "CHANNEL_CREATE", "THREAD_CREATE":
		return decoded(e, func(c channel) { r.directory.put(c.ID, c.place()) })
	case "CHANNEL_DELETE", "THREAD_DELETE":
		return decoded(e, func(c channel) { r.directory.forget(c.ID) })
	case "MESSAGE_CREATE":
		return decoded(e, func(m message) {
			if m.byPerson() {
				r.enqueue(ctx, "storing a message", func(ctx context.Context) error { return r.storeLive(ctx, m) })
			}
		})
	case "INTERACTION_CREATE":
		return decoded(e, func(i interaction) { r.interact(ctx, i) })
	}
	return nil
}

type ready struct {
	User   user    `json:"user"`
	Guilds []guild `json:"guilds"`
}

func decoded[T any](e *discordgo.Event, use func(T)) error {
	var data T
	if err := json.Unmarshal(e.RawData, &data); err != nil {
		return err
	}
	use(data)
	return nil
}

func (r *receiver) learn(g guild) {
	if r.roster == nil {
		return
	}
	for _, role := range g.Roles {
		if role.Tags.BotID == *r.self.Load() {
			r.directory.addRole(role.ID)
		}
	}
	channels := slices.Concat(g.Channels, g.Threads)
	for _, c := range channels {
		r.directory.put(c.ID, c.place())
	}
	r.roster.add(g.ID, channels)
}

func (r *receiver) enqueue(ctx context.Context, what string, do func(context.Context) error) {
	r.lastJob = make(chan struct{})
	select {
	case r.jobs <- job{what, do, r.lastJob}:
	case <-ctx.Done():
	}
}

// work runs jobs in order. Discord never repeats an event, so a job is tried until it succeeds or
// is refused.
func (r *receiver) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case j := <-r.jobs:
			r.persist(ctx, j)
		}
	}
}

func (r *receiver) persist(ctx context.Context, j job) {
	defer close(j.done)
	pause := wire.Backoff(30 * time.Second)
	for {
		err := j.do(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		r.log.WithError(err).Warn(j.what)
		if errors.Is(err, chat.ErrRefused) || await.Sleep(ctx, wire.WaitAfter(err, pause)) != nil {
			return
		}
	}
}

func (r *receiver) storeLive(ctx context.Context, m message) error {
	at, err := r.locate(ctx, m.ChannelID)
	if err != nil {
		return err
	}
	if err := r.inbox.Receive(ctx, r.incoming(m, at, *r.self.Load())); err != nil {
		return err
	}
	r.seen = max(r.seen, parseSnowflake(m.ID))
	return nil
}
