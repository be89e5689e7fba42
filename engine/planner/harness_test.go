package planner_test

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sirupsen/logrus"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/engine/planner"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/internal/zoetest"
	"zoe/store"
	"zoe/work"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == attempt.Subcommand {
		os.Exit(attempt.Main(os.Args[2:]))
	}
	m.Run()
}

// office is a planner with a real store, repository and sandbox, and stand-in agents.
type office struct {
	*zoetest.Zoe
	t     *testing.T
	repo  *zoetest.Repo
	cfg   *config.Config
	store *store.Store
}

func newOffice(t *testing.T, files zoetest.Files, agents ...zoetest.Agent) *office {
	t.Helper()
	o := &office{Zoe: zoetest.New(t), t: t}
	for _, a := range agents {
		o.Agent(a)
	}
	o.repo, o.cfg = o.Repo(files), o.Config()
	var err error
	if o.store, err = store.Open(t.Context(), o.Data, ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { o.store.Close() })
	return o
}

func (o *office) planner() *planner.Planner {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return planner.New(planner.Options{
		Config: o.cfg, Store: o.store, Log: logrus.NewEntry(log),
		Clones: git.NewClones(o.Data, o.cfg.Env, nil), Runner: agent.NewRunner(o.cfg, redact.New()),
	})
}

// serve runs a planner until stop is called or the test ends.
func (o *office) serve(p *planner.Planner) (stop func()) {
	ctx, cancel := context.WithCancel(o.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := p.Run(ctx); err != nil {
			o.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	o.t.Cleanup(stop)
	return stop
}

func (o *office) start() (stop func()) { return o.serve(o.planner()) }

func (o *office) write(fn func(context.Context, *store.Tx) error) {
	o.t.Helper()
	ctx := o.t.Context()
	if err := o.store.Write(ctx, func(tx *store.Tx) error { return fn(ctx, tx) }); err != nil {
		o.t.Fatal(err)
	}
}

// send stores a request from chat, about the office's repository unless it names another.
func (o *office) send(r work.Request) (id string) {
	o.t.Helper()
	r.ID, r.Origin.Platform = store.NewID(), "slack"
	if r.Repo == "" {
		r.Repo = o.repo.Path
	}
	o.write(func(ctx context.Context, tx *store.Tx) error { return tx.AddRequest(ctx, r) })
	return r.ID
}

func (o *office) withdraw(id string) {
	o.t.Helper()
	o.write(func(ctx context.Context, tx *store.Tx) error { return tx.DeleteRequest(ctx, id) })
}

func (o *office) upload(name, content string) work.Upload {
	o.t.Helper()
	u := work.Upload{ID: store.NewID(), Name: name}
	o.write(func(ctx context.Context, tx *store.Tx) error { return tx.AddUpload(ctx, u.ID, []byte(content)) })
	return u
}

func (o *office) reply(id string) (reply work.Reply) {
	o.t.Helper()
	o.WaitFor("the reply", func() bool {
		replies, err := o.store.Replies(o.t.Context(), "slack")
		if err != nil {
			o.t.Fatal(err)
		}
		for _, answered := range replies {
			if answered.Request.ID == id {
				reply = answered.Reply
				return true
			}
		}
		return false
	})
	return reply
}

// answer fails the test unless the request succeeds.
func (o *office) answer(r work.Request) work.Reply {
	o.t.Helper()
	reply := o.reply(o.send(r))
	if reply.Error != "" {
		o.t.Fatalf("%s: %s", r.Kind, reply.Error)
	}
	return reply
}

func (o *office) runsToday() int {
	o.t.Helper()
	spent, _, err := o.store.Today(o.t.Context())
	if err != nil {
		o.t.Fatal(err)
	}
	return spent.Iterations
}

func about(kind work.RequestKind) work.Request {
	return work.Request{Kind: kind, Brief: work.Brief{Idea: "greet visitors"}}
}

func answering(kind work.RequestKind, shell string) zoetest.Agent {
	return zoetest.Agent{Answers: map[string]string{string(kind): shell}}
}

func wantText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
