package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/await"
)

// session is one call of Run.
type session struct {
	*Adapter
	inbox  chat.Inbox
	socket *socketmode.Client
	selfID string
	work   sync.WaitGroup
	// lanes holds, per lane, a channel that closes when its last queued job is done.
	lanes map[string]chan struct{}
}

// Run implements chat.Adapter.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	self, err := patiently(ctx, 0, func() (*slack.AuthTestResponse, error) {
		self, err := a.self(ctx)
		if err != nil {
			err = explain("signing in to Slack", err)
			if !badToken(err) && ctx.Err() == nil {
				a.log.WithError(err).Warn("Slack is out of reach")
			}
		}
		return self, err
	})
	if err == nil {
		s := &session{Adapter: a, inbox: inbox, socket: socketmode.New(a.api), selfID: self.UserID, lanes: map[string]chan struct{}{}}
		err = s.run(ctx)
	}
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func (s *session) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer s.inbox.Connected(chat.Slack, false)
	defer s.work.Wait()
	s.work.Go(func() { stop(s.socket.RunContext(ctx)) })
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("connecting to Slack: %w; %s", context.Cause(ctx), appTokenFix)
		case event := <-s.socket.Events:
			if err := s.handle(ctx, event); err != nil {
				stop(err)
			}
		}
	}
}

// handle returns only a fault that reconnecting cannot cure.
func (s *session) handle(ctx context.Context, event socketmode.Event) error {
	switch data := event.Data.(type) {
	case *slack.ConnectingEvent:
		s.inbox.Connected(chat.Slack, false)
	case *socketmode.ConnectedEvent:
		s.catchUp(ctx)
		s.inbox.Connected(chat.Slack, true)
	case *slack.ConnectionErrorEvent:
		// The library would retry a token of the wrong kind for ever.
		if badToken(data.ErrorObj) || code(data.ErrorObj) == "missing_scope" {
			return data.ErrorObj
		}
		if !errors.Is(data.ErrorObj, context.Canceled) {
			s.log.WithError(data.ErrorObj).Warnf("Slack is out of reach; trying again in %s", data.Backoff)
		}
	case *socketmode.ErrorBadMessage:
		// An event that the library cannot parse still needs its acknowledgement.
		var request socketmode.Request
		if json.Unmarshal(data.Message, &request) == nil {
			s.dispatch(ctx, request)
		}
	default:
		if event.Request != nil {
			s.dispatch(ctx, *event.Request)
		}
	}
	return nil
}

func (s *session) dispatch(ctx context.Context, request socketmode.Request) {
	var payload struct {
		Event slack.Msg `json:"event"`
	}
	var act interaction
	switch {
	case request.EnvelopeID == "":
	case request.Type == socketmode.RequestTypeInteractive && json.Unmarshal(request.Payload, &act) == nil:
		// A click has three seconds, so it waits only for the same person's earlier clicks.
		s.queue(act.User.ID, func() { s.acknowledge(ctx, request, s.interact(ctx, act)) })
	case json.Unmarshal(request.Payload, &payload) == nil && (payload.Event.Type == "message" || payload.Event.Type == "app_mention"):
		s.queue(payload.Event.Channel, func() { s.acknowledge(ctx, request, s.receive(ctx, payload.Event)) })
	default:
		s.acknowledge(ctx, request, nil)
	}
}

// queue runs a job after the earlier jobs of its lane, and beside those of other lanes.
func (s *session) queue(lane string, job func()) {
	earlier, done := s.lanes[lane], make(chan struct{})
	s.lanes[lane] = done
	s.work.Go(func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		job()
	})
}

// acknowledge leaves an event that was not stored unanswered, so that Slack sends it again.
func (s *session) acknowledge(ctx context.Context, request socketmode.Request, err error) {
	if err == nil {
		err = s.socket.AckCtx(ctx, request.EnvelopeID, nil)
	}
	if err != nil && ctx.Err() == nil {
		s.log.WithError(err).Error("taking an event")
	}
}

// receive tries until the message is stored. Slack repeats an event only for minutes, and history
// never, so a later message would otherwise move the cursor past one that a full disk turned away.
func (s *session) receive(ctx context.Context, m slack.Msg) error {
	in, ok := s.incoming(ctx, s.selfID, m)
	if !ok {
		return nil
	}
	for pause := wire.Backoff(30 * time.Second); ; {
		err := s.inbox.Receive(ctx, in)
		if err == nil || ctx.Err() != nil {
			return err
		}
		s.log.WithError(err).Warn("storing a message")
		if err := await.Sleep(ctx, wire.WaitAfter(err, pause)); err != nil {
			return err
		}
	}
}

// catchUp goes first in each channel's lane: a new message would move the cursor past the gap.
func (s *session) catchUp(ctx context.Context) {
	cursors, err := s.inbox.Cursors(ctx, chat.Slack)
	if err != nil && ctx.Err() == nil {
		s.log.WithError(err).Error("finding where to catch up from")
	}
	byChannel := map[string][]chat.Cursor{}
	for _, c := range cursors {
		byChannel[c.Place.Channel] = append(byChannel[c.Place.Channel], c)
	}
	for channel, cursors := range byChannel {
		s.queue(channel, func() { s.receiveMissed(ctx, cursors...) })
	}
	// These have a lane to themselves, or every new channel would have to wait for the list.
	s.queue("", func() {
		unheard, err := s.unheard(ctx, cursors)
		if err != nil && ctx.Err() == nil {
			s.log.WithError(err).Warn("a first message in a channel may be missed")
		}
		for _, c := range unheard {
			s.receiveMissed(ctx, c)
		}
	})
}

func (s *session) receiveMissed(ctx context.Context, cursors ...chat.Cursor) {
	for _, m := range s.missed(ctx, cursors) {
		if err := s.receive(ctx, m); err != nil && ctx.Err() == nil {
			s.log.WithError(err).Error("catching up")
		}
	}
}
