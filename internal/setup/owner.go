package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"zoe/chat"
	"zoe/internal/doctor"
	"zoe/store"
)

const (
	codeLife  = 5 * time.Minute
	replyWait = 10 * time.Second
)

// admit adds the person at the keyboard to ZOE_USERS.
func (f *form) admit(ctx context.Context, g guide) error {
	const byCode, byID, later = "Send the bot a one-time code", "Type my user id", "Not now"
	prefix := string(g.platform) + ":"
	choices := []string{byCode, byID, later}
	if f.Doctor.Serving {
		choices = choices[1:] // a second connection would take messages from the service
	}
	preset := 0
	if slices.ContainsFunc(f.cfg.Users, func(key string) bool { return strings.HasPrefix(key, prefix) }) {
		preset = len(choices) - 1
	}
	f.say("Zoe answers only the people in ZOE_USERS, and those whom they add.")
	for {
		chosen, err := f.ask.choose(ctx, "How shall Zoe learn who you are?", choices, preset)
		if err != nil || choices[chosen] == later {
			return err
		}
		var id string
		if choices[chosen] == byCode {
			id, err = f.pair(ctx, g)
		} else {
			id, err = f.ask.line(ctx, "Your "+g.name+" user id", "")
		}
		if err != nil {
			return err
		}
		if id == "" {
			continue
		}
		key, users := prefix+strings.TrimPrefix(id, prefix), f.cfg.Env["ZOE_USERS"]
		if slices.Contains(f.cfg.Users, key) {
			return nil
		}
		if err := f.cfg.Set("ZOE_USERS", strings.TrimPrefix(users+","+key, ",")); err != nil {
			f.cfg.Env["ZOE_USERS"] = users
			f.say("That will not do: %v.", err)
			continue
		}
		f.report.Print([]doctor.Finding{{Subject: "Users", Detail: key + " may use and administer Zoe"}})
		return f.save("ZOE_USERS", f.cfg.Env["ZOE_USERS"])
	}
}

// pair returns the id of whoever sends the code; nothing, with the reason printed, if nobody does.
func (f *form) pair(ctx context.Context, g guide) (string, error) {
	st, err := store.Open(ctx, f.cfg.Home, f.cfg.DatabaseURL)
	if err != nil {
		return "", err
	}
	defer st.Close()

	var running sync.WaitGroup
	defer running.Wait()
	waiting, stop := context.WithTimeoutCause(ctx, codeLife, errors.New("the code has expired"))
	defer stop()
	adapter := f.Doctor.Adapter(g.platform)
	inbox := &codeInbox{store: st, code: rand.Text()[:8], up: make(chan struct{}, 1), sent: make(chan chat.Incoming, 1)}
	ended := make(chan error, 1)
	running.Go(func() { ended <- adapter.Run(waiting, inbox) })

	for up := inbox.up; ; {
		select {
		case <-up:
			up = nil
			f.say("Now %s, and send this code: %s", g.reach, inbox.code)
		case in := <-inbox.sent:
			f.say("The code came from %s.", cmp.Or(in.From.Name, in.From.ID))
			f.confirm(ctx, adapter, in)
			return in.From.ID, nil
		case err := <-ended:
			f.say("No code arrived: %v.", cmp.Or(err, context.Cause(waiting)))
			return "", context.Cause(ctx)
		}
	}
}

// confirm answers in chat, which also shows that the bot can post there.
func (f *form) confirm(ctx context.Context, adapter chat.Adapter, in chat.Incoming) {
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	const text = "Now I know you. Once `zoe serve` runs, mention me with `spec` and an idea."
	if _, err := adapter.Send(ctx, chat.Outgoing{To: in.Place, Message: chat.Message{Text: text}, Key: rand.Text()[:20]}); err != nil {
		f.report.Print([]doctor.Finding{{Subject: "Reply", Detail: err.Error(), Fix: "let the bot post in that channel", Advice: true}})
	}
}

// codeInbox waits for one message, and ignores all others.
type codeInbox struct {
	store *store.Store
	code  string
	up    chan struct{}
	sent  chan chat.Incoming
}

func (c *codeInbox) Receive(ctx context.Context, in chat.Incoming) error {
	if in.Anonymous || !strings.Contains(strings.ToUpper(in.Text), c.code) {
		return nil
	}
	// The platform may deliver it again to the service, which would take the code for an idea.
	err := c.store.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Receive(ctx, string(in.Place.Platform), in.Key)
		return err
	})
	if err != nil {
		return fmt.Errorf("recording the code's message: %w", err)
	}
	offer(c.sent, in)
	return nil
}

func (c *codeInbox) Connected(_ chat.Platform, up bool) {
	if up {
		offer(c.up, struct{}{})
	}
}

func (*codeInbox) Cursors(context.Context, chat.Platform) ([]chat.Cursor, error) { return nil, nil }

func (*codeInbox) People(context.Context, chat.Platform) ([]string, error) { return nil, nil }

func (*codeInbox) Moved(context.Context, chat.Platform, string, string) error { return nil }

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
