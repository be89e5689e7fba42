package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/chat"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
	"zoe/work"
)

const (
	secret   = "sk_live_*hush*_secret"
	patience = 60 * time.Second
)

// said is a message on the fake platform.
type said struct {
	chat.Outgoing
	ID    string
	Edits int
}

// platform is an adapter with a memory instead of a network. Like a real one, it finds a send
// again by its key.
type platform struct {
	name chat.Platform
	pace time.Duration

	mu      sync.Mutex
	changed chan struct{}
	lastID  int
	board   []said
	// before can fail a send or an edit, and after can fail a send that has arrived.
	before, after func(chat.Outgoing) error
	files         map[string]string
}

func newPlatform(name chat.Platform) *platform {
	return &platform{name: name, changed: make(chan struct{})}
}

func (p *platform) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *platform) nextID() (id string) {
	p.set(func() { p.lastID++; id = strconv.Itoa(p.lastID) })
	return id
}

func (p *platform) hook(which *func(chat.Outgoing) error, out chat.Outgoing) error {
	p.mu.Lock()
	fn := *which
	p.mu.Unlock()
	if fn == nil {
		return nil
	}
	return fn(out)
}

func (p *platform) Platform() chat.Platform       { return p.name }
func (p *platform) Pace(chat.Place) time.Duration { return p.pace }

func (p *platform) Run(ctx context.Context, inbox chat.Inbox) error {
	inbox.Connected(p.name, true)
	<-ctx.Done()
	return nil
}

func (p *platform) Split(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 1000) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func (p *platform) Send(_ context.Context, out chat.Outgoing) (id string, err error) {
	if err := p.hook(&p.before, out); err != nil {
		return "", err
	}
	p.set(func() {
		if i := slices.IndexFunc(p.board, func(m said) bool { return m.Key == out.Key }); i >= 0 && !out.FirstTried.IsZero() {
			id = p.board[i].ID
			return
		}
		p.lastID++
		id = strconv.Itoa(p.lastID)
		p.board = append(p.board, said{Outgoing: out, ID: id})
	})
	return id, p.hook(&p.after, out)
}

func (p *platform) Edit(_ context.Context, at chat.Place, id string, m chat.Message) error {
	if err := p.hook(&p.before, chat.Outgoing{To: at, Message: m}); err != nil {
		return err
	}
	err := chat.ErrGone
	p.set(func() {
		if i := slices.IndexFunc(p.board, func(m said) bool { return m.ID == id && m.To.Channel == at.Channel }); i >= 0 {
			p.board[i].Message, err = m, nil
			p.board[i].Edits++
		}
	})
	return err
}

func (p *platform) Direct(_ context.Context, person string) (chat.Place, error) {
	return chat.Place{Platform: p.name, Channel: "D" + person, Direct: true}, nil
}

func (p *platform) Download(ctx context.Context, a chat.Attachment) ([]byte, error) {
	p.mu.Lock()
	data, ok := p.files[a.Ref]
	p.mu.Unlock()
	if !ok {
		<-ctx.Done()
	}
	return []byte(data), ctx.Err()
}

func (p *platform) History(context.Context, chat.Place, string) ([]chat.Incoming, error) {
	return []chat.Incoming{{From: chat.Person{Name: "ben"}, Text: "the page is slow"}}, nil
}

// with returns the messages that contain text.
func (p *platform) with(text string) []said {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.board), func(m said) bool { return !strings.Contains(m.Message.Text, text) })
}

// hooks is the webhook adapter.
type hooks struct{ *platform }

func (hooks) Places() []chat.Place { return []chat.Place{{Platform: chat.Webhook, Channel: "slack"}} }

// world is a bot on a real database, with the test playing the people and the engine.
type world struct {
	*platform
	t       testing.TB
	cfg     *config.Config
	store   *store.Store
	bot     *Bot
	second  *platform
	webhook *platform
	stop    func()
}

func newWorld(t testing.TB, adjust ...func(*world)) *world {
	t.Helper()
	w := &world{t: t, cfg: config.Default(t.TempDir()), platform: newPlatform(chat.Slack), second: newPlatform(chat.Telegram), webhook: newPlatform(chat.Webhook)}
	w.cfg.Repos, w.cfg.Users = []config.Repo{{Name: "api", Source: "/srv/api"}}, []string{"slack:ana", "telegram:1"}
	for _, fn := range adjust {
		fn(w)
	}
	w.start()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) start() {
	w.t.Helper()
	st, err := store.Open(context.Background(), w.cfg.Home, w.cfg.DatabaseURL)
	w.check(err)
	log := logrus.New()
	log.SetOutput(io.Discard)
	b := New(Options{
		Config: w.cfg, Store: st, Adapters: []chat.Adapter{w.platform, w.second, hooks{w.webhook}},
		Redactor: redact.New(secret), Log: logrus.NewEntry(log), ShellNotices: true,
	})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- b.Run(ctx) }()
	w.store, w.bot, w.stop = st, b, func() {
		cancel()
		w.check(<-done)
		w.check(st.Close())
	}
}

func (w *world) restart() {
	w.stop()
	w.start()
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(fn func(context.Context, *store.Tx) error) {
	w.t.Helper()
	w.check(w.store.Write(w.t.Context(), func(tx *store.Tx) error { return fn(w.t.Context(), tx) }))
}

// awaitOn waits until a platform has n messages that contain text, and returns them.
func (w *world) awaitOn(p *platform, n int, text string) []said {
	w.t.Helper()
	for deadline := time.After(patience); ; {
		p.mu.Lock()
		changed := p.changed
		p.mu.Unlock()
		if found := p.with(text); len(found) >= n {
			return found
		}
		select {
		case <-changed:
		case <-deadline:
			var all strings.Builder
			for _, m := range p.with("") {
				fmt.Fprintf(&all, "--- %+v\n%.300s\n", m.To, m.Message.Text)
			}
			w.t.Fatalf("want %d messages with %q, got:\n%.6000s", n, text, &all)
		}
	}
}

func (w *world) await(text string) said {
	w.t.Helper()
	found := w.awaitOn(w.platform, 1, text)
	return found[len(found)-1]
}

// quiet waits until the outbox is empty.
func (w *world) quiet() {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	w.check(w.bot.waitWhile(ctx, w.store.Unsent))
}

func (w *world) count(text string, want int) {
	w.t.Helper()
	w.quiet()
	if got := w.with(text); len(got) != want {
		w.t.Fatalf("got %d messages with %q, want %d: %+v", len(got), text, want, got)
	}
}

func channel(id string) chat.Place { return chat.Place{Platform: chat.Slack, Channel: id} }

// compose types a message without delivering it.
func (w *world) compose(from string, at chat.Place, text string, addressed bool) chat.Incoming {
	id := w.nextID()
	return chat.Incoming{Key: id, MessageID: id, Place: at, From: chat.Person{Platform: at.Platform, ID: from, Name: from}, Text: text, Addressed: addressed}
}

func (w *world) deliver(in chat.Incoming) chat.Incoming {
	w.t.Helper()
	w.check(w.bot.Receive(w.t.Context(), in))
	return in
}

// mention addresses Zoe, and returns the thread that it is in or starts.
func (w *world) mention(from string, at chat.Place, text string) chat.Place {
	w.t.Helper()
	return answerPlace(w.deliver(w.compose(from, at, text, true)))
}

func (w *world) types(from string, at chat.Place, text string) {
	w.t.Helper()
	w.deliver(w.compose(from, at, text, at.Direct))
}

func (w *world) click(from string, on said, label string) chat.Incoming {
	w.t.Helper()
	i := slices.IndexFunc(on.Message.Buttons, func(b chat.Button) bool { return b.Label == label })
	if i < 0 {
		w.t.Fatalf("no button %q on %+v", label, on)
	}
	in := w.compose(from, on.To, "", true)
	in.MessageID, in.Button = on.ID, on.Message.Buttons[i].ID
	return w.deliver(in)
}

func (w *world) requests() (pending []work.Request) {
	w.t.Helper()
	ids, err := w.store.PendingRequests(w.t.Context())
	w.check(err)
	for _, id := range ids {
		request, err := w.store.Request(w.t.Context(), id)
		if !errors.Is(err, store.ErrNotFound) {
			w.check(err)
			pending = append(pending, request)
		}
	}
	return pending
}

// pending waits for the engine to have a request of a kind.
func (w *world) pending(kind work.RequestKind) work.Request {
	w.t.Helper()
	changed, stop := w.store.Watch(store.Requests)
	defer stop()
	for deadline := time.After(patience); ; {
		requests := w.requests()
		if i := slices.IndexFunc(requests, func(r work.Request) bool { return r.Kind == kind }); i >= 0 {
			return requests[i]
		}
		select {
		case <-changed:
		case <-deadline:
			w.t.Fatalf("no request for %s among %+v", kind, requests)
		}
	}
}

func (w *world) answer(kind work.RequestKind, reply work.Reply) {
	w.t.Helper()
	r := w.pending(kind)
	w.write(func(ctx context.Context, tx *store.Tx) error { return tx.AnswerRequest(ctx, r.ID, reply) })
}

var proposal = work.Reply{Proposal: &work.Proposal{
	Spec:  work.Spec{Title: "Limiter", Path: "PRD.md", PRD: "- [ ] Count", Checks: []string{"make test"}},
	Tasks: []work.Task{{ID: "T1", Title: "Count"}}, Vendors: []string{"Anthropic (claude)"},
}}

// toGate2 opens a small task, and returns its gate.
func (w *world) toGate2(from string, at chat.Place) said {
	w.t.Helper()
	before := len(w.with("Shall I build"))
	w.mention(from, at, "do add a limiter")
	w.answer(work.Scope, proposal)
	return w.awaitOn(w.platform, before+1, "Shall I build")[before]
}

// toBuild starts a build for ana in channel C.
func (w *world) toBuild() {
	w.t.Helper()
	gate := w.toGate2("ana", channel("C"))
	w.click("ana", gate, "Approve and build")
	w.quiet()
}

func (w *world) builds() []work.Build {
	w.t.Helper()
	builds, err := w.store.Builds(w.t.Context(), 10, 0)
	w.check(err)
	return builds
}

// progress changes the newest build as the engine would.
func (w *world) progress(change func(*work.Build), events ...work.Event) {
	w.t.Helper()
	b := w.builds()[0]
	if change != nil {
		change(&b)
	}
	w.write(func(ctx context.Context, tx *store.Tx) error { return tx.SaveBuild(ctx, store.Lease{}, b, events) })
}

func (w *world) hold() {
	w.t.Helper()
	h := work.Hold{ID: "h1", Task: "T1", Text: "T1 failed.", Verbs: []work.Verb{work.Retry, work.Skip}}
	w.progress(func(b *work.Build) { b.State, b.Holds = work.Blocked, []work.Hold{h} }, work.Event{Kind: work.Crashed, Text: h.Text, Hold: &h})
}

func (w *world) verbs(want ...work.Verb) {
	w.t.Helper()
	commands, err := w.store.Commands(w.t.Context(), w.builds()[0].ID)
	w.check(err)
	var got []work.Verb
	for _, c := range commands {
		got = append(got, c.Verb)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("commands = %v, want %v", got, want)
	}
}

func (w *world) wantBuilds(n int) {
	w.t.Helper()
	if got := len(w.builds()); got != n {
		w.t.Fatalf("got %d builds, want %d", got, n)
	}
}
