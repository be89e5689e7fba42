package chattest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/chat"
)

// Everyone stands in Message.Pinged for a ping of a whole channel or role.
const Everyone = "everyone"

// Message is one message as a person sees it.
type Message struct {
	ID string
	// Place.Thread is the id of the message that the thread or reply chain started from.
	Place   chat.Place
	ReplyTo string
	// From is zero for Zoe.
	From chat.Person
	// Text is what is displayed: no markup or escapes, and a mention as "@name".
	Text string
	// Raw is the text as it travelled.
	Raw     string
	Buttons []Button
	Files   []chat.File
	// Pinged holds the ids of those notified, by the post or by any edit.
	Pinged []string
	// Key is the nonce or metadata that the post carried.
	Key     string
	Edits   int
	Deleted bool
	At      time.Time
}

// Button is a button as posted. Data is the payload that a click sends back.
type Button struct {
	Label, Data string
	Style       chat.Style
}

// ByZoe reports whether the bot posted m.
func (m Message) ByZoe() bool { return m.From.ID == "" }

// Button finds a button by its label or, failing that, by how its label starts.
func (m Message) Button(label string) (Button, bool) {
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		i = slices.IndexFunc(m.Buttons, func(b Button) bool { return strings.HasPrefix(b.Label, label) })
	}
	if i < 0 {
		return Button{}, false
	}
	return m.Buttons[i], true
}

// String is m as it appears in a transcript.
func (m Message) String() string {
	who := m.From.Name
	if m.ByZoe() {
		who = "zoe"
	}
	var lines, labels []string
	if m.Text != "" {
		lines = strings.Split(m.Text, "\n")
	}
	for _, f := range m.Files {
		lines = append(lines, "(file "+f.Name+")")
	}
	for _, b := range m.Buttons {
		labels = append(labels, "["+b.Label+"]")
	}
	if labels != nil {
		lines = append(lines, strings.Join(labels, " "))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(fmt.Sprintf("%-6s%s", who, line), " ") + "\n")
		who = ""
	}
	return out.String()
}

// Transcript lays out the messages that are not deleted.
func Transcript(messages []Message) string {
	var parts []string
	for _, m := range messages {
		if !m.Deleted {
			parts = append(parts, m.String())
		}
	}
	return strings.Join(parts, "\n")
}

// Add puts a message on the board. Its ID must be unique on the server.
func (c *Core) Add(m Message) Message {
	if m.At.IsZero() {
		m.At = time.Now()
	}
	c.update(func() { c.messages = append(c.messages, m) })
	return m
}

// Edit changes a message and counts the edit. It reports false for one deleted or unknown.
// The change must replace slices, not write into them, and must not call c.
func (c *Core) Edit(id string, change func(*Message)) (found bool) {
	c.update(func() {
		for i := range c.messages {
			if m := &c.messages[i]; m.ID == id && !m.Deleted {
				change(m)
				m.Edits++
				found = true
			}
		}
	})
	return found
}

// Delete removes a message, as a moderator would.
func (c *Core) Delete(id string) { c.Edit(id, func(m *Message) { m.Deleted = true }) }

// Message returns a message as it is now; false for one deleted or unknown.
func (c *Core) Message(id string) (Message, bool) {
	found := c.Messages(func(m Message) bool { return m.ID == id && !m.Deleted })
	if len(found) == 0 {
		return Message{}, false
	}
	return found[0], true
}

// Match selects messages.
type Match func(Message) bool

// Messages returns those that pass every match, oldest first, people's and deleted ones included.
func (c *Core) Messages(matches ...Match) []Message {
	c.mu.Lock()
	all := slices.Clone(c.messages)
	c.mu.Unlock()
	return slices.DeleteFunc(all, func(m Message) bool {
		return slices.ContainsFunc(matches, func(match Match) bool { return !match(m) })
	})
}

// Posted returns Zoe's standing messages that pass every match, oldest first.
func (c *Core) Posted(matches ...Match) []Message {
	standing := func(m Message) bool { return m.ByZoe() && !m.Deleted }
	return c.Messages(append([]Match{standing}, matches...)...)
}

// Await waits for a message of Zoe's that contains text and passes every match, and returns the newest.
func (c *Core) Await(text string, matches ...Match) Message {
	c.t.Helper()
	matches = append([]Match{Containing(text)}, matches...)
	var found []Message
	c.WaitUntil(fmt.Sprintf("a message with %q", text), func() bool {
		found = c.Posted(matches...)
		return len(found) > 0
	})
	return found[len(found)-1]
}

// Containing matches on the displayed text.
func Containing(text string) Match {
	return func(m Message) bool { return strings.Contains(m.Text, text) }
}

// WithButton matches a message that has the button now.
func WithButton(label string) Match {
	return func(m Message) bool {
		_, ok := m.Button(label)
		return ok
	}
}

// InChannel matches a channel or private chat, threads included.
func InChannel(p chat.Place) Match {
	return func(m Message) bool { return m.Place.Channel == p.Channel }
}

// InThread matches root and the thread that it started.
func InThread(root Message) Match {
	return func(m Message) bool {
		return m.Place.Channel == root.Place.Channel && (m.ID == root.ID || m.Place.Thread == root.ID)
	}
}

// After matches what was posted later than an earlier message.
func After(earlier Message) Match {
	return func(m Message) bool { return m.At.After(earlier.At) }
}
