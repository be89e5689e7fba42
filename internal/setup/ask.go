package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// ErrStopped says that the person left, or the input ended, before the last question.
var ErrStopped = errors.New("set-up stopped; the answers so far are saved")

// asker puts questions. An empty answer takes the preset.
type asker interface {
	line(ctx context.Context, question, preset string) (string, error)
	secret(ctx context.Context, question string) (string, error)
	choose(ctx context.Context, question string, choices []string, preset int) (int, error)
}

func newAsker(in, out *os.File) asker {
	if term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		return keyboard{in, out}
	}
	return &lines{in: in, scanner: bufio.NewScanner(in), out: out}
}

// lines reads one answer a line, for a script or a screen reader.
type lines struct {
	in      *os.File
	scanner *bufio.Scanner
	out     io.Writer
}

func (l *lines) next() (string, error) {
	if !l.scanner.Scan() {
		return "", cmp.Or(l.scanner.Err(), ErrStopped)
	}
	return l.scanner.Text(), nil
}

// read gives up when ctx ends, which a read of the input cannot.
func (l *lines) read(ctx context.Context, prompt string, next func() (string, error)) (string, error) {
	fmt.Fprint(l.out, prompt+": ")
	defer fmt.Fprintln(l.out)
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = next()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(text), err
	case <-ctx.Done():
		return "", ErrStopped
	}
}

func (l *lines) line(ctx context.Context, question, preset string) (string, error) {
	if preset != "" {
		question += " [" + preset + "]"
	}
	answer, err := l.read(ctx, question, l.next)
	return cmp.Or(answer, preset), err
}

func (l *lines) secret(ctx context.Context, question string) (string, error) {
	fd := int(l.in.Fd())
	echoing, err := term.GetState(fd)
	if err != nil { // not a terminal, so nothing echoes
		return l.read(ctx, question, l.next)
	}
	defer term.Restore(fd, echoing) //nolint:errcheck // it matters only after Ctrl-C, and nothing else can be tried
	return l.read(ctx, question, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
}

// choose takes a choice's number, or how it starts.
func (l *lines) choose(ctx context.Context, question string, choices []string, preset int) (int, error) {
	fmt.Fprintln(l.out, question)
	for i, choice := range choices {
		fmt.Fprintf(l.out, "  %d. %s\n", i+1, choice)
	}
	for {
		answer, err := l.line(ctx, "Choice", strconv.Itoa(preset+1))
		if err != nil {
			return 0, err
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(choices) {
			return n - 1, nil
		}
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.HasPrefix(strings.ToLower(c), strings.ToLower(answer)) }); i >= 0 {
			return i, nil
		}
		fmt.Fprintf(l.out, "Type a number from 1 to %d.\n", len(choices))
	}
}
