package bot

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"zoe/chat"
	"zoe/conversation"
	"zoe/store"
	"zoe/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// stall holds every call for a channel until the returned function is called.
func (w *world) stall(channel string) (stalled <-chan struct{}, release func()) {
	entered, released := make(chan struct{}, 100), make(chan struct{})
	w.set(func() {
		w.before = func(out chat.Outgoing) error {
			if out.To.Channel == channel {
				entered <- struct{}{}
				<-released
			}
			return nil
		}
	})
	return entered, func() { close(released) }
}

// relayed waits until the engine's updates have become letters.
func (w *world) relayed() {
	w.t.Helper()
	w.check(w.bot.waitWhile(w.t.Context(), func(ctx context.Context, owner string) (bool, error) {
		updates, err := w.store.Updates(ctx, owner)
		return len(updates) > 0, err
	}))
}

func (w *world) position(text string) int {
	return slices.IndexFunc(w.with(""), func(m said) bool { return !m.To.Direct && strings.Contains(m.Message.Text, text) })
}

func TestOneChannelNeverDelaysAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) {
		w.second.before = func(chat.Outgoing) error { return errors.New("503") }
		w.before = func(out chat.Outgoing) error {
			if out.To.Channel == "busy" {
				return &chat.RateLimitError{Wait: time.Hour}
			}
			return nil
		}
	})
	w.mention("1", chat.Place{Platform: chat.Telegram, Channel: "G"}, "an idea")
	w.mention("ana", channel("busy"), "an idea")
	w.toGate2("ana", channel("C"))
	w.second.set(func() { w.second.before = nil })
	w.awaitOn(w.second, 1, "I am reading")
	if got := w.with("I am reading"); len(got) != 1 {
		t.Errorf("the rate limit was not waited out: %+v", got)
	}
}

func TestFailuresKeepTheOrderAndSendOnce(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	w := newWorld(t, func(w *world) {
		w.before = func(chat.Outgoing) error {
			return map[int32]error{1: errors.New("502"), 3: &chat.RateLimitError{}}[calls.Add(1)]
		}
		w.after = func(out chat.Outgoing) error {
			if out.FirstTried.IsZero() && strings.Contains(out.Message.Text, "make test") {
				return errors.New("timeout")
			}
			return nil
		}
	})
	w.toGate2("ana", channel("C"))
	got := w.with("")
	for i, want := range []string{"I am reading", "PRD: Limiter", "make test", "Gate 2"} {
		if len(got) != 4 || !strings.Contains(got[i].Message.Text, want) || len(got[i].Key) != 25 {
			t.Fatalf("message %d is not %q: %+v", i, want, got)
		}
	}
}

func TestASlowChannelMergesProgressAndLetsAlertsPass(t *testing.T) {
	t.Parallel()
	fallsBehind(newWorld(t))
}

func fallsBehind(w *world) {
	w.set(func() { w.pace = 50 * time.Millisecond })
	w.toBuild()
	stalled, release := w.stall("C")
	w.progress(nil, work.Event{Kind: work.Info, Text: "Starting."})
	<-stalled
	const tasks = 12
	for n := 1; n <= tasks; n++ {
		w.progress(func(b *work.Build) { b.Total, b.Landed = tasks, n }, work.Event{Kind: work.Landed, Text: fmt.Sprintf("T%d landed.", n)})
		w.relayed()
	}
	w.hold()
	w.relayed()
	release()
	w.quiet()
	if card := w.await("12/12"); card.Edits != 1 {
		w.t.Errorf("the card was edited %d times, want 1", card.Edits)
	}
	var lines []string
	for _, m := range w.with("landed.") {
		lines = append(lines, strings.Split(m.Message.Text, "\n")...)
	}
	if len(w.with("landed.")) > backlog || len(lines) != tasks || lines[tasks-1] != "T12 landed." {
		w.t.Errorf("progress = %+v", w.with("landed."))
	}
	if w.position("T1 failed.") > w.position("T12 landed.") {
		w.t.Error("the alert waited for the progress lines")
	}
}

func TestLongTextHasItsButtonsOnTheLastPiece(t *testing.T) {
	t.Parallel()
	post := conversation.Post{Slot: "s", Message: chat.Message{Text: strings.Repeat("x", 2500), Mention: "ana", Buttons: []chat.Button{{ID: "b"}}}}
	got := pieces(newPlatform(chat.Slack), post)
	for i, p := range got {
		if last := i == 2; len(got) != 3 || (p.Slot != "") != last || (p.Message.Buttons != nil) != last || (p.Message.Mention != "") != (i == 0) {
			t.Errorf("piece %d of %d = %.80v", i, len(got), fmt.Sprint(p))
		}
	}
}

func TestADeletedCardIsPostedAnew(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.toBuild()
	card := w.await("branch")
	w.set(func() { w.board = slices.DeleteFunc(w.board, func(m said) bool { return m.ID == card.ID }) })
	for _, note := range []string{"first note", "second note"} {
		w.progress(func(b *work.Build) { b.Note = note })
		w.await(note)
	}
	w.count("branch", 1)
}

func TestNoticesReachTheRequesterAndTheWebhooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.toBuild()
	w.hold()
	w.awaitOn(w.webhook, 1, "T1 failed.")
	w.quiet()
	w.types("ana", chat.Place{Platform: chat.Slack, Channel: "Dana", Direct: true}, "retry")
	w.verbs(work.Retry)
	w.count("**Retry** (ana)", 2)

	w.write(func(ctx context.Context, tx *store.Tx) error {
		b, err := tx.CreateBuild(ctx, store.NewBuild{Spec: work.Spec{Title: "From a shell"}})
		return errors.Join(err, tx.AddNotice(ctx, work.Event{Build: b.ID, Kind: work.BuildFinished, Text: "Done."}))
	})
	w.awaitOn(w.webhook, 1, "From a shell")
}

func TestRefusedMessagesFallBack(t *testing.T) {
	t.Parallel()
	fallsBack(newWorld(t))
}

func fallsBack(w *world) {
	w.set(func() {
		w.before = func(out chat.Outgoing) error {
			if out.To.Direct || out.Message.File != nil || strings.Contains(out.Message.Text, "make test") {
				return fmt.Errorf("blocked with %s: %w", secret, chat.ErrRefused)
			}
			return nil
		}
	})
	w.toBuild()
	w.await("- [ ] Count")
	w.await("could not be posted here: blocked")
	w.hold()
	if got := w.await("could not message you privately"); got.Message.Mention != "ana" || got.To.Channel != "C" {
		w.t.Errorf("fallback = %+v", got)
	}
	w.count("hush", 0)
	dead, err := w.store.DeadLetters(w.t.Context(), 10)
	if err != nil || len(dead) != 3 || strings.Contains(dead[0].Cause, secret) {
		w.t.Errorf("dead letters = %+v, %v", dead, err)
	}
}

func TestTheRequesterLearnsThatZoeIsShutOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) {
		w.before = func(out chat.Outgoing) error {
			if out.To.Channel == "C" {
				return fmt.Errorf("the channel is read-only: %w", chat.ErrRefused)
			}
			return nil
		}
	})
	thread := w.mention("ana", channel("C"), "do add a limiter")
	w.answer(work.Scope, proposal)
	w.check(w.bot.Settled(t.Context()))
	if got := w.with(""); len(got) != 1 || got[0].To.Channel != "Dana" || !strings.Contains(got[0].Message.Text, "the channel is read-only") {
		t.Fatalf("got %+v, want one private message with the cause", got)
	}
	w.set(func() { w.before = nil })
	w.types("ana", thread, "status")
	w.await("Shall I build")
	w.count("make test", 1)
}

func TestSecretsAreRedactedBeforeEscaping(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.toBuild()
	w.progress(func(b *work.Build) { b.Note = "note " + secret },
		work.Event{Kind: work.Reviewed, Text: "key " + secret, Tail: secret, File: &work.File{Name: "REVIEW.md", Text: secret}})
	if file := w.await("REVIEW.md").Message.File; strings.Contains(string(file.Data), secret) {
		t.Errorf("file = %s", file.Data)
	}
	w.count("hush", 0)
}

// broken is a platform whose token is wrong.
type broken struct{ *platform }

func (broken) Run(context.Context, chat.Inbox) error { return errors.New("the token is wrong") }

func TestRunEndsOnlyWhenNoPlatformIsLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := func(ctx context.Context, adapters ...chat.Adapter) (*Bot, chan error) {
		b, done := New(Options{Config: w.cfg, Store: w.store, Redactor: w.bot.redactor, Log: w.bot.log, Adapters: adapters}), make(chan error)
		go func() { done <- b.Run(ctx) }()
		return b, done
	}
	if _, done := run(t.Context(), broken{newPlatform(chat.Discord)}); !strings.Contains(fmt.Sprint(<-done), "discord: the token is wrong") {
		t.Error("the fault was not returned")
	}
	ctx, cancel := context.WithCancel(t.Context())
	screen := newPlatform(chat.Terminal)
	b, done := run(ctx, broken{newPlatform(chat.Discord)}, screen)
	w.check(b.Receive(ctx, w.compose("local", chat.Place{Platform: chat.Terminal, Channel: "local", Direct: true}, "help", true)))
	w.check(b.Settled(ctx))
	if len(screen.with("spec <idea>")) != 1 || b.Ready() {
		t.Errorf("ready = %v, with %+v", b.Ready(), screen.with(""))
	}
	cancel()
	w.check(<-done)
}

func TestASendThatCannotBeRecordedIsNotRepeated(t *testing.T) {
	t.Parallel()
	var sends atomic.Int32
	w := newWorld(t, func(w *world) {
		w.before = func(chat.Outgoing) error { sends.Add(1); return nil }
	})
	db, err := sql.Open("sqlite3", filepath.Join(w.cfg.Home, store.FileName))
	w.check(err)
	defer db.Close()
	// The store is "full" until Zoe has complained of it.
	_, err = db.ExecContext(t.Context(), "CREATE TRIGGER full_disk BEFORE DELETE ON outbox BEGIN SELECT RAISE(ABORT, 'the disk is full'); END")
	w.check(err)
	complaints := logtest.NewLocal(w.bot.log.Logger)
	w.mention("ana", channel("C"), "help")
	for deadline := time.Now().Add(patience); !slices.ContainsFunc(complaints.AllEntries(), isError); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the fault was not logged")
		}
	}
	_, err = db.ExecContext(t.Context(), "DROP TRIGGER full_disk")
	w.check(err)
	w.quiet()
	if got, want := int(sends.Load()), len(w.with("")); got != want {
		t.Errorf("%d sends for %d messages", got, want)
	}
}

func isError(e *logrus.Entry) bool { return e.Level == logrus.ErrorLevel }
