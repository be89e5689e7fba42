// Package terminal is the chat adapter for one person at a terminal, or for a pipe.
package terminal

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"zoe/chat"
)

// Options adjust a terminal. The zero value works for a person at a keyboard, without files.
type Options struct {
	// Name is who is typing, for the record of who decided what.
	Name string
	// Dir is where the files that Zoe sends are saved.
	Dir string
	// Settled blocks until Zoe has nothing more to say without an answer. Piped lines and Answer
	// wait for it, so that they cannot run ahead of the questions.
	Settled func(context.Context) error
	// Answer, if set, replaces the input: it is offered each message that has buttons.
	Answer func(chat.Message) (chat.Button, bool)
}

// Primary is an Answer that takes the highlighted button.
func Primary(m chat.Message) (chat.Button, bool) {
	for _, b := range m.Buttons {
		if b.Style == chat.Primary {
			return b, true
		}
	}
	return chat.Button{}, false
}

// Adapter is a private chat between Zoe and whoever runs the command.
type Adapter struct {
	in      io.Reader
	options Options
	done    chan struct{}
	// offered wakes the answering loop.
	offered chan struct{}

	mu     sync.Mutex
	screen screen
	shown  map[string]shown
	clicks []click
	lastID int64
}

// New returns an adapter that reads lines from in and prints to out.
func New(in io.Reader, out io.Writer, o Options) *Adapter {
	return &Adapter{
		in: in, options: o, screen: newScreen(out), shown: map[string]shown{},
		done: make(chan struct{}), offered: make(chan struct{}, 1),
	}
}

// Place is where the whole chat happens.
func Place() chat.Place { return chat.Place{Platform: chat.Terminal, Channel: "local", Direct: true} }

// Person is the one at the terminal.
func (a *Adapter) Person() chat.Person {
	return chat.Person{Platform: chat.Terminal, ID: "local", Name: a.options.Name}
}

// Done is closed when the input has ended and, if it was piped, Zoe has settled.
func (a *Adapter) Done() <-chan struct{} { return a.done }

// Platform implements chat.Adapter.
func (*Adapter) Platform() chat.Platform { return chat.Terminal }

// Pace implements chat.Adapter.
func (*Adapter) Pace(chat.Place) time.Duration { return 0 }

// Split implements chat.Adapter: a terminal has no limit.
func (*Adapter) Split(text string) []string { return []string{text} }

// Direct implements chat.Adapter.
func (*Adapter) Direct(context.Context, string) (chat.Place, error) { return Place(), nil }

// Download implements chat.Adapter.
func (*Adapter) Download(_ context.Context, f chat.Attachment) ([]byte, error) {
	return nil, fmt.Errorf("reading %s: a terminal has no attachments: %w", f.Name, chat.ErrRefused)
}

// History implements chat.Adapter.
func (*Adapter) History(context.Context, chat.Place, string) ([]chat.Incoming, error) {
	return nil, nil
}

// nextID is unique and ascending across runs, since earlier ids are still in the store.
func (a *Adapter) nextID() string {
	a.lastID = max(a.lastID+1, time.Now().UnixMicro())
	return fmt.Sprintf("%017d", a.lastID)
}
