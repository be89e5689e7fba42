package chattest

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// patience is long because a wait that succeeds returns at once, and CI machines stall.
const patience = 90 * time.Second

// Core is the state that every loopback server has: messages, requests, faults and violations.
// It is safe for concurrent use.
type Core struct {
	t testing.TB

	mu          sync.Mutex
	changed     chan struct{}
	messages    []Message
	requests    []Request
	faults      []*Fault
	limited     map[string]time.Time
	refusesDM   map[string]bool
	violations  []string
	connections int
	connected   bool
}

// NewCore returns an empty Core. Violations that nobody took fail the test when it ends.
func NewCore(t testing.TB) *Core {
	c := &Core{t: t, changed: make(chan struct{}), limited: map[string]time.Time{}, refusesDM: map[string]bool{}}
	t.Cleanup(func() {
		for _, v := range c.TakeViolations() {
			t.Errorf("broke a rule of the platform: %s", v)
		}
	})
	return c
}

// Shared lets a server that embeds c satisfy Server.
func (c *Core) Shared() *Core { return c }

func (c *Core) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// Notify wakes waiters after a change to state that a server keeps itself.
func (c *Core) Notify() { c.update(func() {}) }

// Changed returns a channel that is closed at the next change.
func (c *Core) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

// WaitUntil tries done after every change, and fails the test if it never holds.
func (c *Core) WaitUntil(what string, done func() bool) {
	c.t.Helper()
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for {
		changed := c.Changed()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-deadline.C:
			c.t.Fatalf("gave up waiting for %s; the chat so far:\n%s", what, Transcript(c.Messages()))
		}
	}
}

// SetConnected is called by a server when the bot becomes able, or unable, to receive events.
func (c *Core) SetConnected(up bool) {
	c.update(func() {
		if up {
			c.connections++
		}
		c.connected = up
	})
}

// Connections counts the times that the bot has connected, and says whether it is connected now.
func (c *Core) Connections() (total int, up bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.connections, c.connected
}

// WaitConnected waits until the bot is connected, having connected more than after times.
func (c *Core) WaitConnected(after int) {
	c.t.Helper()
	c.WaitUntil("the bot to connect", func() bool {
		total, up := c.Connections()
		return up && total > after
	})
}

// RefuseDM makes private messages to a person fail for good.
func (c *Core) RefuseDM(personID string) { c.update(func() { c.refusesDM[personID] = true }) }

// RefusesDM reports whether RefuseDM was called for a person.
func (c *Core) RefusesDM(personID string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusesDM[personID]
}

// Violate records that the bot broke a documented limit.
func (c *Core) Violate(format string, args ...any) {
	c.update(func() { c.violations = append(c.violations, fmt.Sprintf(format, args...)) })
}

// TakeViolations returns the violations so far and forgets them.
func (c *Core) TakeViolations() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := slices.Clone(c.violations)
	c.violations = nil
	return taken
}

// Units is the length of s in UTF-16 units, which is how the platforms count.
func Units(s string) int { return len(utf16.Encode([]rune(s))) }
