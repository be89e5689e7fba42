package terminal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zoe/bot/markup"
	"zoe/chat"
)

// quiet is the least time between two printed edits of a message whose heading and buttons stay the same.
const quiet = 15 * time.Second

// shown is a message as last printed.
type shown struct {
	lines   []string
	choices string
	at      time.Time
}

func (s shown) heading() string { return strings.Join(s.lines[:min(1, len(s.lines))], "") }

func layout(m chat.Message) shown {
	s := shown{choices: choices(m.Buttons), at: time.Now()}
	if text := markup.Render(m.Text, markup.Plain); text != "" {
		s.lines = strings.Split(text, "\n")
	}
	return s
}

func choices(buttons []chat.Button) string {
	var words []string
	for _, b := range buttons {
		word := b.Typed
		if !strings.EqualFold(strings.TrimRight(b.Label, ".…"), b.Typed) {
			word += " (" + b.Label + ")"
		}
		words = append(words, word)
	}
	if words == nil {
		return ""
	}
	return markup.Clean("Type: " + strings.Join(words, " · "))
}

// Send implements chat.Adapter.
func (a *Adapter) Send(_ context.Context, out chat.Outgoing) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id, s := a.nextID(), layout(out.Message)
	if f := out.Message.File; f != nil {
		path, err := a.save(id, f)
		if err != nil {
			return "", fmt.Errorf("saving %s: %w", f.Name, err)
		}
		s.lines = append(s.lines, markup.Clean(fileLabel+path))
	}
	a.shown[id] = s
	a.offer(id, out.Message)
	return id, a.screen.print(cyan, "zoe", s.lines, s.choices)
}

// Edit implements chat.Adapter. Printed text cannot be changed, so it prints the lines that are new.
func (a *Adapter) Edit(_ context.Context, _ chat.Place, id string, m chat.Message) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	old, s := a.shown[id], layout(m)
	if s.choices == old.choices && s.choices != "" && s.heading() == old.heading() && s.at.Sub(old.at) < quiet {
		return nil
	}
	a.shown[id] = s
	fresh := slices.DeleteFunc(slices.Clone(s.lines), func(line string) bool {
		return line == "" || slices.Contains(old.lines, line)
	})
	if s.choices == old.choices {
		return a.screen.print(cyan, "zoe", fresh, "")
	}
	a.offer(id, m)
	return a.screen.print(cyan, "zoe", fresh, s.choices)
}

// offer replaces any choice still waiting on the message with Answer's.
func (a *Adapter) offer(id string, m chat.Message) {
	a.clicks = slices.DeleteFunc(a.clicks, func(c click) bool { return c.messageID == id })
	if a.options.Answer == nil || len(m.Buttons) == 0 {
		return
	}
	if b, ok := a.options.Answer(m); ok {
		a.clicks = append(a.clicks, click{id, b})
		select {
		case a.offered <- struct{}{}:
		default:
		}
	}
}

// save gives each file a directory of its own, so that an earlier revision stays as it was shown.
func (a *Adapter) save(id string, f *chat.File) (string, error) {
	if a.options.Dir == "" {
		return "", fmt.Errorf("this terminal has no directory for files: %w", chat.ErrRefused)
	}
	dir := filepath.Join(a.options.Dir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(f.Name))
	return path, os.WriteFile(path, f.Data, 0o600)
}

// echo shows a line that no keyboard has echoed.
func (a *Adapter) echo(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = a.screen.print(green, "you", []string{markup.Clean(line)}, "") // Zoe's reply reports a broken output.
}
