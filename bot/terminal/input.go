package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"zoe/chat"
)

const maxLine = 1 << 20

// click is a choice that Options.Answer made.
type click struct {
	messageID string
	button    chat.Button
}

// Run implements chat.Adapter. It outlasts the input: see Done.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	inbox.Connected(chat.Terminal, true)
	var err error
	if keyboard, ok := a.in.(*os.File); a.options.Answer != nil {
		err = a.answer(ctx, inbox)
	} else if ok && a.screen.width > 0 && term.IsTerminal(int(keyboard.Fd())) {
		err = a.readKeyboard(ctx, inbox, keyboard)
	} else {
		err = a.readPipe(ctx, inbox)
	}
	close(a.done)
	if errors.Is(err, io.EOF) || errors.Is(err, ctx.Err()) {
		<-ctx.Done()
		return nil
	}
	return err
}

// readKeyboard uses a line editor, which keeps a half-typed line whole while messages arrive.
func (a *Adapter) readKeyboard(ctx context.Context, inbox chat.Inbox, keyboard *os.File) error {
	before, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return fmt.Errorf("setting up the terminal: %w", err)
	}
	keys := &pastes{keyboard: bufio.NewReader(keyboard)}
	a.mu.Lock()
	plain := a.screen.out
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, plain}, a.screen.paint(green, "you")+"  ")
	_ = editor.SetSize(a.screen.width, 0) // Only a repaint can fail, and nothing is drawn yet.
	editor.SetBracketedPasteMode(true)
	a.screen.out = editor
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.screen.out = plain
		editor.SetBracketedPasteMode(false)
		_ = term.Restore(int(keyboard.Fd()), before)
		_, _ = io.WriteString(plain, "\r\x1b[K")
	}()
	for {
		line, err := read(ctx, editor.ReadLine)
		if err != nil {
			return err
		}
		if strings.TrimSpace(line) != "" {
			_, _ = io.WriteString(editor, "\n")
		}
		if err := a.Say(ctx, inbox, keys.expand(line)); err != nil {
			return err
		}
	}
}

func (a *Adapter) readPipe(ctx context.Context, inbox chat.Inbox) error {
	lines := bufio.NewScanner(a.in)
	lines.Buffer(nil, maxLine)
	next := func() (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		}
		if err := lines.Err(); err != nil {
			return "", fmt.Errorf("reading a line of at most 1 MB: %w", err)
		}
		return "", io.EOF
	}
	for {
		if err := a.settle(ctx); err != nil {
			return err
		}
		line, err := read(ctx, next)
		if err != nil {
			return err
		}
		a.echo(line)
		if err := a.Say(ctx, inbox, line); err != nil {
			return err
		}
	}
}

// read gives up on next when ctx ends, because a read of standard input cannot be interrupted.
func read(ctx context.Context, next func() (string, error)) (string, error) {
	var line string
	finished := make(chan error, 1)
	go func() {
		var err error
		line, err = next()
		finished <- err
	}()
	select {
	case err := <-finished:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *Adapter) answer(ctx context.Context, inbox chat.Inbox) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-a.offered:
		}
		if err := a.settle(ctx); err != nil {
			return err
		}
		a.mu.Lock()
		clicks := a.clicks
		a.clicks = nil
		a.mu.Unlock()
		for _, c := range clicks {
			a.echo(c.button.Typed)
			in := a.incoming()
			in.MessageID, in.Button = c.messageID, c.button.ID
			if err := inbox.Receive(ctx, in); err != nil {
				return fmt.Errorf("storing an answer: %w", err)
			}
		}
	}
}

func (a *Adapter) settle(ctx context.Context) error {
	if a.options.Settled == nil {
		return nil
	}
	return a.options.Settled(ctx)
}

// Say hands Zoe a line as if it had been typed, without printing it.
func (a *Adapter) Say(ctx context.Context, inbox chat.Inbox, line string) error {
	in := a.incoming()
	in.Text, in.At = strings.TrimSpace(line), time.Now()
	if in.Text == "" {
		return nil
	}
	if err := inbox.Receive(ctx, in); err != nil {
		return fmt.Errorf("storing a message: %w", err)
	}
	return nil
}

func (a *Adapter) incoming() chat.Incoming {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := a.nextID()
	return chat.Incoming{Key: id, MessageID: id, Place: Place(), From: a.Person(), Addressed: true}
}
