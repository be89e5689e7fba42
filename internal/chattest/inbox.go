package chattest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"zoe/chat"
)

// Inbox is a chat.Inbox that records what it is given, duplicates included.
type Inbox struct {
	core *Core

	mu       sync.Mutex
	received []chat.Incoming
	cursors  []chat.Cursor
	moves    map[string]string
	failing  bool
	refused  int
	up       bool
}

// NewInbox returns an Inbox whose changes wake those who wait on c.
func (c *Core) NewInbox(cursors ...chat.Cursor) *Inbox {
	return &Inbox{core: c, cursors: cursors, moves: map[string]string{}}
}

// Start runs an adapter until stop is called or the test ends. An error from Run fails the test.
func (i *Inbox) Start(a chat.Adapter) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := a.Run(ctx, i); err != nil {
			i.core.t.Errorf("running the adapter: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	i.core.t.Cleanup(stop)
	return stop
}

// Run is Start, but returns once the adapter has connected.
func (i *Inbox) Run(a chat.Adapter) (stop func()) {
	i.core.t.Helper()
	i.Connected(a.Platform(), false)
	stop = i.Start(a)
	i.core.WaitUntil("the adapter to connect", i.Up)
	return stop
}

func (i *Inbox) locked(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

// Receive implements chat.Inbox.
func (i *Inbox) Receive(_ context.Context, in chat.Incoming) error {
	defer i.core.Notify()
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.failing {
		i.refused++
		return errors.New("the disk is full")
	}
	i.received = append(i.received, in)
	return nil
}

// Cursors implements chat.Inbox, with those that NewInbox or SetCursors was given.
func (i *Inbox) Cursors(context.Context, chat.Platform) (cursors []chat.Cursor, _ error) {
	i.locked(func() { cursors = slices.Clone(i.cursors) })
	return cursors, nil
}

// SetCursors sets where the next catch-up starts.
func (i *Inbox) SetCursors(cursors ...chat.Cursor) { i.locked(func() { i.cursors = cursors }) }

// People implements chat.Inbox, with nobody.
func (*Inbox) People(context.Context, chat.Platform) ([]string, error) { return nil, nil }

// Moved implements chat.Inbox.
func (i *Inbox) Moved(_ context.Context, _ chat.Platform, from, to string) error {
	defer i.core.Notify()
	i.locked(func() { i.moves[from] = to })
	return nil
}

// Connected implements chat.Inbox.
func (i *Inbox) Connected(_ chat.Platform, up bool) {
	defer i.core.Notify()
	i.locked(func() { i.up = up })
}

// Fail makes Receive fail, or work again.
func (i *Inbox) Fail(failing bool) { i.locked(func() { i.failing = failing }) }

// Refused counts the calls of Receive that failed.
func (i *Inbox) Refused() (n int) {
	i.locked(func() { n = i.refused })
	return n
}

// Up is what the adapter last said of its connection.
func (i *Inbox) Up() (up bool) {
	i.locked(func() { up = i.up })
	return up
}

// Moves maps each channel that moved to its new id.
func (i *Inbox) Moves() (moves map[string]string) {
	i.locked(func() { moves = maps.Clone(i.moves) })
	return moves
}

// Await waits for at least n events, and returns all so far.
func (i *Inbox) Await(n int) (received []chat.Incoming) {
	i.core.t.Helper()
	i.core.WaitUntil("events to reach the inbox", func() bool {
		i.locked(func() { received = slices.Clone(i.received) })
		return len(received) >= n
	})
	return received
}

// Distinct is Await, but keeps only the first event of each key, as the bot does.
func (i *Inbox) Distinct(n int) (events []chat.Incoming) {
	i.core.t.Helper()
	i.core.WaitUntil("distinct events to reach the inbox", func() bool {
		seen := map[string]bool{}
		events = slices.DeleteFunc(i.Await(0), func(in chat.Incoming) bool {
			repeat := seen[in.Key]
			seen[in.Key] = true
			return repeat
		})
		return len(events) >= n
	})
	return events
}
