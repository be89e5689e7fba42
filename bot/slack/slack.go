// Package slack is the chat adapter for Slack, over Socket Mode.
package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/slack-go/slack"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/config"
)

// Adapter connects one Slack app.
type Adapter struct {
	cfg config.Slack
	log *logrus.Entry
	api *slack.Client
	// auth is Zoe's own account, once known.
	auth atomic.Pointer[slack.AuthTestResponse]
	// names maps a user id to a display name.
	names sync.Map
}

// New returns an adapter. It does no I/O.
func New(cfg config.Slack, log *logrus.Entry) *Adapter {
	options := []slack.Option{
		slack.OptionAppLevelToken(cfg.AppToken),
		slack.OptionHTTPClient(&http.Client{Transport: wire.Client().Transport, Timeout: time.Minute}),
	}
	if cfg.APIURL != "" {
		options = append(options, slack.OptionAPIURL(strings.TrimRight(cfg.APIURL, "/")+"/"))
	}
	return &Adapter{cfg: cfg, log: log.WithField("platform", chat.Slack), api: slack.New(cfg.BotToken, options...)}
}

// Platform implements chat.Adapter.
func (*Adapter) Platform() chat.Platform { return chat.Slack }

// Pace implements chat.Adapter: Slack allows about 50 edits a minute. Another server is left to
// say what it allows, with a 429.
func (a *Adapter) Pace(chat.Place) time.Duration {
	if a.cfg.APIURL != "" {
		return 0
	}
	return 1200 * time.Millisecond
}

// Direct implements chat.Adapter.
func (a *Adapter) Direct(ctx context.Context, personID string) (chat.Place, error) {
	channel, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{personID}})
	if err != nil {
		return chat.Place{}, explain("opening a private chat", err)
	}
	if channel == nil {
		return chat.Place{}, errors.New("opening a private chat: the answer names no channel")
	}
	return chat.Place{Platform: chat.Slack, Channel: channel.ID, Direct: true}, nil
}

// Download implements chat.Adapter. The library sends the token only to Slack's own hosts.
func (a *Adapter) Download(ctx context.Context, f chat.Attachment) ([]byte, error) {
	doing := "downloading " + f.Name
	if f.Size > chat.MaxFileSize {
		return nil, explain(doing, wire.ErrTooLarge)
	}
	var file boundedBuffer
	err := a.api.GetFileContext(ctx, f.Ref, &file)
	if err == nil {
		return file.data.Bytes(), nil
	}
	if passingDownload(err) || errors.Is(err, wire.ErrTooLarge) {
		return nil, explain(doing, err)
	}
	return nil, fmt.Errorf("%s: %w; upload it to Slack itself, and check that the app has the files:read scope: %w", doing, err, chat.ErrRefused)
}

type boundedBuffer struct{ data bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > chat.MaxFileSize {
		return 0, wire.ErrTooLarge
	}
	return b.data.Write(p)
}

func (a *Adapter) self(ctx context.Context) (*slack.AuthTestResponse, error) {
	if known := a.auth.Load(); known != nil {
		return known, nil
	}
	auth, err := a.api.AuthTestContext(ctx)
	if err != nil {
		return nil, err
	}
	a.auth.Store(auth)
	return auth, nil
}

// person looks a name up briefly, since an acknowledgement waits for it and a name is optional.
func (a *Adapter) person(ctx context.Context, id string) chat.Person {
	p := chat.Person{Platform: chat.Slack, ID: id}
	if name, ok := a.names.Load(id); ok {
		p.Name, _ = name.(string)
		return p
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	user, err := a.api.GetUserInfoContext(ctx, id)
	if err == nil {
		p.Name = cmp.Or(user.Profile.DisplayName, user.RealName, user.Name)
	}
	if err == nil || code(err) != "" {
		a.names.Store(id, p.Name)
	}
	return p
}
