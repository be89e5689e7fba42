// Package webhook copies notices to a Slack or Discord incoming webhook, or to a Telegram chat.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"zoe/bot/internal/wire"
	"zoe/bot/markup"
	"zoe/chat"
	"zoe/internal/config"
)

var errSendOnly = fmt.Errorf("a webhook only sends: %w", chat.ErrRefused)

// Adapter is send-only. A Place's Channel is "slack", "discord" or "telegram".
type Adapter struct {
	client  *http.Client
	targets []*target
}

// New returns an adapter for the targets that cfg names, which may be none.
func New(cfg *config.Config) *Adapter {
	return &Adapter{client: &http.Client{Transport: wire.Client().Transport, Timeout: 30 * time.Second}, targets: targets(cfg)}
}

// Places lists the configured targets.
func (a *Adapter) Places() []chat.Place {
	var places []chat.Place
	for _, t := range a.targets {
		places = append(places, chat.Place{Platform: chat.Webhook, Channel: t.name})
	}
	return places
}

func (a *Adapter) target(at chat.Place) *target {
	for _, t := range a.targets {
		if t.name == at.Channel {
			return t
		}
	}
	return nil
}

// Platform implements chat.Adapter.
func (*Adapter) Platform() chat.Platform { return chat.Webhook }

// Run implements chat.Adapter. There is nothing to receive.
func (*Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	inbox.Connected(chat.Webhook, true)
	<-ctx.Done()
	return nil
}

// Pace implements chat.Adapter.
func (a *Adapter) Pace(at chat.Place) time.Duration {
	if t := a.target(at); t != nil {
		return t.pace
	}
	return 0
}

// Split implements chat.Adapter, with pieces that fit every target.
func (a *Adapter) Split(text string) []string {
	pieces := []string{text}
	for _, t := range a.targets {
		var finer []string
		for _, piece := range pieces {
			finer = append(finer, markup.Split(piece, t.dialect, t.limit)...)
		}
		pieces = finer
	}
	return pieces
}

// Send implements chat.Adapter. It posts the text alone: no buttons, file or mention.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (string, error) {
	t := a.target(out.To)
	if t == nil {
		return "", fmt.Errorf("no %s webhook is configured: %w", out.To.Channel, chat.ErrRefused)
	}
	if err := t.post(ctx, a.client, markup.Render(out.Message.Text, t.dialect)); err != nil {
		return "", fmt.Errorf("posting to %s: %w", t.setting, err)
	}
	return out.Key, nil
}

// Edit implements chat.Adapter.
func (*Adapter) Edit(context.Context, chat.Place, string, chat.Message) error { return errSendOnly }

// Direct implements chat.Adapter.
func (*Adapter) Direct(context.Context, string) (chat.Place, error) {
	return chat.Place{}, errSendOnly
}

// Download implements chat.Adapter.
func (*Adapter) Download(context.Context, chat.Attachment) ([]byte, error) { return nil, errSendOnly }

// History implements chat.Adapter.
func (*Adapter) History(context.Context, chat.Place, string) ([]chat.Incoming, error) {
	return nil, nil
}
