// Package telegram connects Zoe to Telegram's Bot API, by long polling.
package telegram

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"zoe/bot/internal/wire"
	"zoe/bot/markup"
	"zoe/chat"
	"zoe/internal/config"
)

const (
	maxText = 4096
	maxName = 32
	// mentionRoom is kept free in every piece for a name and ": ".
	mentionRoom = maxName + 2
	// postsPerSecond stays under Telegram's 30 across all chats.
	postsPerSecond = 25
)

// Adapter is Zoe's presence on Telegram.
type Adapter struct {
	token, base string
	hosted      bool // talking to Telegram itself, not to another server
	log         *logrus.Entry
	overall     *rate.Limiter

	mu    sync.Mutex
	inbox chat.Inbox
	// names labels mentions, by the ids of people who have addressed Zoe.
	names map[string]string
	// introduced holds the keys of sends whose text has gone ahead of their file.
	introduced map[string]bool
}

// New returns an adapter that has not connected yet.
func New(cfg config.Telegram, log *logrus.Entry) *Adapter {
	a := &Adapter{
		token:      url.PathEscape(cfg.BotToken),
		base:       cmp.Or(strings.TrimRight(cfg.APIURL, "/"), "https://api.telegram.org"),
		hosted:     cfg.APIURL == "",
		log:        log.WithField("platform", chat.Telegram),
		overall:    rate.NewLimiter(rate.Inf, 0),
		names:      map[string]string{},
		introduced: map[string]bool{},
	}
	if a.hosted {
		a.overall = rate.NewLimiter(postsPerSecond, 5)
	}
	return a
}

// Platform implements chat.Adapter.
func (a *Adapter) Platform() chat.Platform { return chat.Telegram }

// Pace implements chat.Adapter. Another server says with a 429 when to slow down.
func (a *Adapter) Pace(p chat.Place) time.Duration {
	switch {
	case !a.hosted:
		return 0
	case p.Direct:
		return time.Second
	}
	return time.Minute / 20
}

// Split implements chat.Adapter.
func (a *Adapter) Split(text string) []string {
	return markup.Split(text, markup.Telegram, maxText-mentionRoom)
}

// Direct implements chat.Adapter. A private chat has the person's own id; a send to it is refused
// until they have written to the bot.
func (a *Adapter) Direct(_ context.Context, personID string) (chat.Place, error) {
	return chat.Place{Platform: chat.Telegram, Channel: personID, Direct: true}, nil
}

// History implements chat.Adapter. Telegram shows a bot none.
func (a *Adapter) History(context.Context, chat.Place, string) ([]chat.Incoming, error) {
	return nil, nil
}

// Download implements chat.Adapter.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	data, err := a.download(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("downloading %s from Telegram: %w", file.Name, err)
	}
	return data, nil
}

func (a *Adapter) download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	if file.Size > chat.MaxFileSize {
		return nil, wire.ErrTooLarge
	}
	var found tgbotapi.File
	if err := a.call(ctx, "getFile", tgbotapi.Params{"file_id": file.Ref}, &found); says(err, "file is too big") {
		return nil, wire.ErrTooLarge
	} else if err != nil {
		return nil, err
	}
	return wire.Fetch(ctx, a.base+"/file/bot"+a.token+"/"+(&url.URL{Path: found.FilePath}).EscapedPath())
}
