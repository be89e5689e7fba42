// Package bot connects chat adapters to conversations through the store. It stores what arrives
// before acknowledging it, checks who may do what, and sends from an ordered, paced outbox.
package bot

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sirupsen/logrus"

	"zoe/chat"
	"zoe/internal/await"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
)

// Options are a Bot's parts.
type Options struct {
	Config *config.Config
	Store  *store.Store
	// Adapters decide which platforms the bot serves. Two bots must not share one, webhooks aside.
	Adapters []chat.Adapter
	Redactor *redact.Redactor
	Log      *logrus.Entry
	// ShellNotices also copies the notices of builds started from a shell to the webhooks.
	ShellNotices bool
}

// Bot serves the conversations of its adapters' platforms. It is their chat.Inbox.
type Bot struct {
	cfg      *config.Config
	store    *store.Store
	redactor *redact.Redactor
	log      *logrus.Entry
	adapters map[chat.Platform]chat.Adapter
	// platforms have conversations. owners are whose letters and builds this bot takes: the same
	// platforms, and "" for the shell.
	platforms, owners []string
	webhooks          []chat.Place

	outbox    *outbox
	strangers strangers
	// fetchDue and timerDue wake their loops.
	fetchDue, timerDue await.Signal

	// turn is held during each of the bot's transactions. PostgreSQL would let them overlap.
	turn chan struct{}

	mu        sync.Mutex
	waiting   []change
	connected map[chat.Platform]bool
	// committed is closed, and replaced, after each transaction.
	committed chan struct{}
}

// webhookAdapter is the adapter that knows where notices are copied to.
type webhookAdapter interface{ Places() []chat.Place }

// New returns a bot, and does no I/O.
func New(o Options) *Bot {
	b := &Bot{
		cfg: o.Config, store: o.Store, redactor: o.Redactor, log: o.Log,
		adapters: map[chat.Platform]chat.Adapter{}, connected: map[chat.Platform]bool{},
		fetchDue: await.NewSignal(), timerDue: await.NewSignal(), committed: make(chan struct{}), turn: make(chan struct{}, 1),
	}
	b.outbox = newOutbox(b)
	for _, a := range o.Adapters {
		b.adapters[a.Platform()] = a
		if hooks, ok := a.(webhookAdapter); ok {
			b.webhooks = hooks.Places()
		} else {
			b.platforms = append(b.platforms, string(a.Platform()))
		}
	}
	b.owners = append(b.owners, b.platforms...)
	if o.ShellNotices {
		b.owners = append(b.owners, "")
	}
	return b
}

// Run serves until ctx ends. A platform that fails for good is logged while the others go on, and
// Run returns early only when none is left.
func (b *Bot) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	for _, loop := range []func(context.Context){b.outbox.run, b.relay, b.fetchAll, b.keepTime, b.prune} {
		running.Go(func() { loop(ctx) })
	}
	faults := make(chan error, len(b.platforms))
	for _, platform := range b.platforms {
		adapter := b.adapters[chat.Platform(platform)]
		running.Go(func() {
			if err := adapter.Run(ctx, b); err != nil && ctx.Err() == nil {
				b.Connected(adapter.Platform(), false)
				faults <- fmt.Errorf("%s: %w", platform, err)
			}
		})
	}
	err := b.outlast(ctx, faults)
	stop()
	running.Wait()
	return err
}

func (b *Bot) outlast(ctx context.Context, faults <-chan error) error {
	var all []error
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-faults:
			if all = append(all, err); len(all) == len(b.platforms) {
				return errors.Join(all...)
			}
			b.log.WithError(err).Error("a platform has stopped; the others go on")
		}
	}
}

// Connected implements chat.Inbox.
func (b *Bot) Connected(p chat.Platform, up bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.connected[p] != up {
		b.log.WithFields(logrus.Fields{"platform": p, "connected": up}).Info("chat connection changed")
	}
	b.connected[p] = up
}

// Ready reports whether every platform is connected.
func (b *Bot) Ready() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, platform := range b.platforms {
		if !b.connected[chat.Platform(platform)] {
			return false
		}
	}
	return true
}

// Settled waits until a running bot has nothing more to say without an answer: no unsent message
// and, on its chat platforms, no model call or build under way.
func (b *Bot) Settled(ctx context.Context) error {
	return b.waitWhile(ctx, func(ctx context.Context, owner string) (bool, error) {
		if owner == "" {
			return b.store.Unsent(ctx, owner)
		}
		return b.store.Busy(ctx, owner)
	})
}

// Flush sends what is waiting, without connecting to receive. Call it instead of Run.
func (b *Bot) Flush(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { b.outbox.run(ctx) })
	running.Go(func() { b.relay(ctx) })
	err := b.waitWhile(ctx, b.store.Unsent)
	stop()
	running.Wait()
	return err
}

func (b *Bot) waitWhile(ctx context.Context, busy func(ctx context.Context, owner string) (bool, error)) error {
	for i := 0; i < len(b.owners); {
		b.mu.Lock()
		committed := b.committed
		b.mu.Unlock()
		waiting, err := busy(ctx, b.owners[i])
		if err != nil {
			return err
		}
		if !waiting {
			i++
			continue
		}
		select {
		case <-committed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
