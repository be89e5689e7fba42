package bot

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"zoe/chat"
	"zoe/internal/await"
	"zoe/store"
)

// burst is how many messages a quiet channel takes before its pace sets in: a gate with its file
// and summary.
const burst = 3

// outbox runs one goroutine for each channel that has something to send, so that no channel waits
// for another.
type outbox struct {
	bot *Bot
	// stirred says that a lane may need starting.
	stirred await.Signal

	mu    sync.Mutex
	lanes map[string]*lane
}

func newOutbox(b *Bot) *outbox {
	return &outbox{bot: b, stirred: await.NewSignal(), lanes: map[string]*lane{}}
}

// lane sends to one channel.
type lane struct {
	bot     *Bot
	name    string
	wake    await.Signal
	started bool
	limiter *rate.Limiter
	pace    time.Duration
	// behind is set once the lane has had to wait, until it has caught up. Only then is there
	// anything to gain by reordering.
	behind bool
	// private is the chat of a lane that goes to a person.
	private *chat.Place
}

func (o *outbox) wake(names ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, name := range names {
		if o.lanes[name] == nil {
			o.lanes[name] = &lane{bot: o.bot, name: name, wake: await.NewSignal()}
			o.stirred.Raise()
		}
		o.lanes[name].wake.Raise()
	}
}

func (o *outbox) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	changed, stop := o.bot.store.Watch(store.Outbox)
	defer stop()
	running.Go(func() { o.bot.repeat(ctx, "reading the outbox", changed, o.scan) })
	for ; ctx.Err() == nil; wait(ctx, o.stirred, time.Time{}) {
		o.mu.Lock()
		for _, l := range o.lanes {
			if !l.started {
				l.started = true
				running.Go(func() { o.serve(ctx, l) })
			}
		}
		o.mu.Unlock()
	}
}

// scan finds the letters that an earlier run left.
func (o *outbox) scan(ctx context.Context) (time.Time, error) {
	for _, owner := range o.bot.owners {
		names, err := o.bot.store.Lanes(ctx, owner)
		if err != nil {
			return time.Time{}, err
		}
		o.wake(names...)
	}
	return time.Time{}, nil
}

// serve runs a lane until it is empty and has rested long enough for its pace to be forgotten.
func (o *outbox) serve(ctx context.Context, l *lane) {
	for ctx.Err() == nil {
		next, err := l.drain(ctx)
		if err != nil && ctx.Err() == nil {
			o.bot.log.WithError(err).WithField("to", l.name).Error("sending from the outbox")
			next = time.Now().Add(faultPause)
		}
		if !next.IsZero() {
			wait(ctx, l.wake, next)
			continue
		}
		select {
		case <-ctx.Done():
		case <-l.wake:
		case <-time.After(burst * l.pace):
			if o.retire(l) {
				return
			}
		}
	}
}

func (o *outbox) retire(l *lane) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(l.wake) > 0 {
		return false
	}
	delete(o.lanes, l.name)
	return true
}

// drain sends all that may go now. It returns when the next letter may, or zero if there is none.
func (l *lane) drain(ctx context.Context) (time.Time, error) {
	for {
		now := time.Now()
		next, err := l.bot.store.NextLetter(ctx, l.name, now, false)
		if errors.Is(err, store.ErrNotFound) {
			l.behind = false
			at, err := l.bot.store.NextLetterTime(ctx, l.name, now)
			if errors.Is(err, store.ErrNotFound) {
				err = nil
			}
			return at, err
		}
		if err == nil {
			err = l.waitTurn(ctx, next)
		}
		if err == nil {
			err = l.sendNext(ctx)
		}
		if err != nil {
			return time.Time{}, err
		}
	}
}

func (l *lane) waitTurn(ctx context.Context, next store.Letter) error {
	if l.limiter == nil {
		c, err := decode[contents](next.Data)
		if err != nil {
			return err
		}
		at := c.To.Place
		at.Direct = at.Direct || c.To.Person != ""
		if adapter := l.bot.adapters[at.Platform]; adapter != nil {
			l.pace = adapter.Pace(at)
		}
		l.limiter = rate.NewLimiter(rate.Every(l.pace), burst)
	}
	if l.limiter.Allow() {
		return nil
	}
	l.behind = true
	return l.limiter.Wait(ctx)
}
