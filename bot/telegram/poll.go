package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/await"
)

const (
	pollSeconds = 45
	// emptyPollGap keeps a server that does not hold polls open from being asked in a tight loop.
	emptyPollGap = 100 * time.Millisecond
	// wanted goes with every poll, because Telegram remembers the last list that anyone gave.
	wanted = `["message","callback_query","my_chat_member"]`
)

const webhookFix = "stop the other program that uses this token and call deleteWebhook, or make a new bot with @BotFather"

// poller is the state of one Run. The library's own loop confirms updates before they are stored.
type poller struct {
	*Adapter
	inbox chat.Inbox
	me    tgbotapi.User
	// offset confirms the updates below it at the next poll.
	offset    int64
	connected bool
	album     album
	errands   sync.WaitGroup
}

// Run implements chat.Adapter.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	a.mu.Lock()
	a.inbox = inbox
	a.mu.Unlock()
	p := &poller{Adapter: a, inbox: inbox}
	ctx, stop := context.WithCancel(ctx)
	defer p.errands.Wait()
	defer stop()
	defer p.setConnected(false)

	pause := wire.Backoff(30 * time.Second)
	for ctx.Err() == nil {
		wasConnected := p.connected
		err := p.poll(ctx)
		switch {
		case ctx.Err() != nil:
		case err == nil:
			if wasConnected {
				pause.Reset()
			}
		case badToken(err):
			return errors.New("the token was refused by Telegram: " + tokenFix)
		case says(err, "webhook"):
			return errors.New("the Telegram bot has a webhook, so Zoe gets no messages: " + webhookFix)
		default:
			wait := wire.WaitAfter(err, pause)
			if says(err, "conflict") {
				err = errors.New("another program is polling with this token: stop it, or give each its own bot")
			}
			a.log.WithError(err).Warnf("polling; trying again in %s", wait.Round(time.Millisecond))
			_ = await.Sleep(ctx, wait) // The loop notices that ctx has ended.
		}
	}
	return nil
}

func (p *poller) setConnected(up bool) {
	if p.connected != up {
		p.connected = up
		p.inbox.Connected(chat.Telegram, up)
	}
}

// poll fetches one batch and stores it, moving the offset past each update only once it is stored.
func (p *poller) poll(ctx context.Context) error {
	if p.me.ID == 0 {
		if err := p.introduce(ctx); err != nil {
			return err
		}
	}
	params := tgbotapi.Params{"allowed_updates": wanted}
	params.AddNonZero64("offset", p.offset)
	held := p.connected // The first poll returns at once, to show that polling works.
	if held {
		params["timeout"] = strconv.Itoa(pollSeconds)
	}
	began := time.Now()
	var batch []json.RawMessage
	err := p.call(ctx, "getUpdates", params, &batch)
	p.setConnected(err == nil)
	if err != nil {
		return err
	}
	// All is confirmed. After a quiet week ids restart anywhere, and an old offset would drop them.
	p.offset = 0
	for _, raw := range batch {
		var u update
		// A field of an unexpected type leaves the others filled in, the id among them.
		if err := json.Unmarshal(raw, &u); err != nil {
			p.log.WithError(err).Warnf("skipping update %d", u.ID)
		} else if err := p.handle(ctx, u); err != nil {
			return err
		}
		p.offset = u.ID + 1
	}
	if held && len(batch) == 0 {
		return await.Sleep(ctx, emptyPollGap-time.Since(began))
	}
	return nil
}

// introduce learns the bot's name, explains privacy mode and registers the menu.
func (p *poller) introduce(ctx context.Context) error {
	if err := p.call(ctx, "getMe", nil, &p.me); err != nil {
		return err
	}
	if f := privacy(p.me); f.Fix != "" {
		p.log.Warnf("privacy mode is %s; %s", f.Detail, f.Fix)
	}
	p.errands.Go(func() {
		if err := p.registerMenu(ctx); err != nil && ctx.Err() == nil {
			p.log.WithError(err).Warn("registering the command menu")
		}
	})
	return nil
}

func (p *poller) handle(ctx context.Context, u update) error {
	key := strconv.FormatInt(u.ID, 10)
	switch m := u.Message; {
	case u.Click != nil:
		return p.storeClick(ctx, key, u.Click)
	case u.Membership != nil:
		if joined := u.Membership; joined.New.Status == "member" && !joined.Chat.private() && !p.me.CanReadAllGroupMessages {
			p.log.WithField("chat", joined.Chat.ID).Warnf("joined a group with privacy mode %s; %s", privacy(p.me).Detail, privacy(p.me).Fix)
		}
	case m == nil:
	case m.MovedTo != 0:
		return p.inbox.Moved(ctx, chat.Telegram, m.Chat.id(), strconv.FormatInt(m.MovedTo, 10))
	case m.MovedFrom != 0:
		return p.inbox.Moved(ctx, chat.Telegram, strconv.FormatInt(m.MovedFrom, 10), m.Chat.id())
	default:
		if in, ok := incoming(m, p.me); ok {
			in.Key = key
			p.album.join(m.AlbumID, &in)
			return p.store(ctx, in)
		}
	}
	return nil
}

func (p *poller) store(ctx context.Context, in chat.Incoming) error {
	if in.Addressed && !in.Anonymous {
		p.mu.Lock()
		p.names[in.From.ID] = wire.Clip(in.From.Name, maxName)
		p.mu.Unlock()
	}
	return p.inbox.Receive(ctx, in)
}

func (p *poller) storeClick(ctx context.Context, key string, c *click) error {
	if c.Data != "" {
		in := c.incoming()
		in.Key = key
		if err := p.store(ctx, in); err != nil {
			return err
		}
	}
	// This only stops the button's spinner. A click that is "too old" to answer still counts.
	p.errands.Go(func() {
		if err := p.call(ctx, "answerCallbackQuery", tgbotapi.Params{"callback_query_id": c.ID}, nil); err != nil {
			p.log.WithError(err).Debug("answering a click")
		}
	})
	return nil
}
