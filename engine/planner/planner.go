// Package planner does the work that comes before an approval: it has a read-only agent interview,
// plan and write tasks, and it turns a task file into a proposal. It changes no repository.
package planner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/engine/agent"
	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/internal/config"
	"zoe/store"
	"zoe/work"
)

const (
	// sweepEvery is how soon a missed signal or a failed write is made up for.
	sweepEvery = time.Minute
	// maxHandled bounds the requests of one registered kind that are served at once.
	maxHandled = 3
)

// ErrWithdrawn is the cause of a handler's context once nobody wants the reply, so its agents
// should be stopped. For any other cause they are left running, to be re-attached.
var ErrWithdrawn = errors.New("the request was withdrawn")

// Options are what a Planner needs. Propose alone needs no Store.
type Options struct {
	Config *config.Config
	Store  *store.Store
	Clones *git.Clones
	Runner *agent.Runner
	Log    *logrus.Entry
}

// Planner serves requests.
type Planner struct {
	Options
	forges    *forge.Forges
	checkouts *checkouts
	handlers  map[work.RequestKind]handler
	writing   sync.Mutex
}

// inHand maps the id of each request that is being served to what ends that.
type inHand map[string]context.CancelCauseFunc

type handler struct {
	serve func(context.Context, work.Request) (work.Reply, error)
	// slots is apart for each registered kind, so that `logs` never waits behind a model.
	slots chan struct{}
}

// New does no I/O.
func New(o Options) *Planner {
	p := &Planner{
		Options:   o,
		forges:    forge.New(o.Config),
		checkouts: newCheckouts(filepath.Join(o.Config.Home, "reading"), o.Clones, o.Store),
	}
	agents := make(chan struct{}, o.Config.Limits.MaxAgents)
	p.handlers = map[work.RequestKind]handler{
		work.Interview: {p.withAgent(interview), agents},
		work.Probe:     {p.withAgent(probe), agents},
		work.WritePlan: {p.withAgent(writePlan), agents},
		work.WritePRD:  {p.withAgent(writePRD), agents},
		work.Scope:     {p.withAgent(writePRD), agents},
		work.Consult:   {p.withAgent(consult), agents},
	}
	p.Handle(work.LoadPRD, p.load)
	return p
}

// Handle registers who serves a kind of request. Call it before Run. An error becomes the reply,
// so it should name the cause and the next step.
func (p *Planner) Handle(kind work.RequestKind, fn func(context.Context, work.Request) (work.Reply, error)) {
	p.handlers[kind] = handler{fn, make(chan struct{}, maxHandled)}
}

// Run serves the stored requests until ctx ends. Agents still at work then go on, and the next Run
// takes their answers.
func (p *Planner) Run(ctx context.Context) error {
	changed, unwatch := p.Store.Watch(store.Requests)
	defer unwatch()
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()

	// Only this goroutine uses serving, so a request leaves it after its reply is stored, and never
	// between the reading of the pending ones and their start.
	serving := inHand{}
	served := make(chan string)
	p.reconcile(ctx, serving, served)
	p.tidy(ctx, serving)
	p.removeOldLogs(ctx, serving)
	for {
		select {
		case <-changed:
			p.reconcile(ctx, serving, served)
		case <-sweep.C:
			p.reconcile(ctx, serving, served)
			p.tidy(ctx, serving)
			p.removeOldLogs(ctx, serving)
		case id := <-served:
			serving[id](nil)
			delete(serving, id)
			p.tidy(ctx, serving)
		case <-ctx.Done():
			for range len(serving) {
				<-served
			}
			// A shell withdraws its request just before it exits.
			ctx := context.WithoutCancel(ctx)
			p.warn(ctx, "ending the runs of withdrawn requests", p.stopAbandoned(ctx, nil))
			return nil
		}
	}
}

// reconcile starts the requests that are new, and ends those that were withdrawn.
func (p *Planner) reconcile(ctx context.Context, serving inHand, served chan<- string) {
	ids, err := p.Store.PendingRequests(ctx)
	if err != nil {
		p.warn(ctx, "reading requests", err)
		return
	}
	pending := map[string]bool{}
	for _, id := range ids {
		pending[id] = true
		if serving[id] != nil {
			continue
		}
		request, err := p.Store.Request(ctx, id)
		if err != nil {
			if !errors.Is(err, store.ErrNotFound) {
				p.warn(ctx, "reading a request", err)
			}
			continue
		}
		requestCtx, cancel := context.WithCancelCause(ctx)
		serving[request.ID] = cancel
		go func() {
			p.warn(requestCtx, "storing a reply", p.answer(requestCtx, request))
			served <- request.ID
		}()
	}
	for id, cancel := range serving {
		if !pending[id] {
			cancel(ErrWithdrawn)
		}
	}
}

func (p *Planner) answer(ctx context.Context, request work.Request) error {
	reply, err := p.serve(ctx, request)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		p.Log.WithError(err).WithFields(logrus.Fields{"request": request.ID, "kind": request.Kind}).Info("request failed")
		reply = work.Reply{Error: err.Error()}
	}
	return p.write(ctx, func(tx *store.Tx) error { return tx.AnswerRequest(ctx, request.ID, reply) })
}

// write queues for the database's one writer with a single request at a time, so that chat, which
// does the same, gets every other turn however many agents are at work.
func (p *Planner) write(ctx context.Context, fn func(*store.Tx) error) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.Store.Write(ctx, fn)
}

func (p *Planner) serve(ctx context.Context, request work.Request) (work.Reply, error) {
	h, ok := p.handlers[request.Kind]
	if !ok {
		return work.Reply{}, fmt.Errorf("the running Zoe cannot serve a %q request: restart it with this version", request.Kind)
	}
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
		return h.serve(ctx, request)
	case <-ctx.Done():
		return work.Reply{}, ctx.Err()
	}
}

// warn logs a fault that the next sweep makes up for.
func (p *Planner) warn(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		p.Log.WithError(err).Warn(doing)
	}
}
