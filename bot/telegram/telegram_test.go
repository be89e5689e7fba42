package telegram_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/bot/telegram"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/telegramtest"
)

// world is an adapter, its server, and one person in one group.
type world struct {
	*chattest.Chat
	t       *testing.T
	server  *telegramtest.Server
	adapter *telegram.Adapter
	log     *chattest.Log
	ana     chat.Person
	dev     chat.Place
}

func setup(t *testing.T, adjust ...func(*config.Telegram)) *world {
	t.Parallel()
	server := telegramtest.New(t)
	cfg := server.Config()
	for _, change := range adjust {
		change(&cfg)
	}
	log := server.NewLog(cfg.BotToken)
	return &world{chattest.Drive(server), t, server, telegram.New(cfg, log.Entry), log, server.Person("ana"), server.Channel("dev")}
}

func (w *world) connect() *chattest.Inbox {
	w.t.Helper()
	inbox := w.NewInbox()
	inbox.Start(w.adapter)
	w.WaitUntil("the adapter to connect", inbox.Up)
	return inbox
}

func (w *world) send(to chat.Place, m chat.Message) chattest.Message {
	w.t.Helper()
	return w.MustSend(w.adapter, chat.Outgoing{To: to, Message: m})
}

func (w *world) calls(method string) []chattest.Request {
	return slices.DeleteFunc(w.Requests(), func(r chattest.Request) bool { return r.Method != method })
}

func TestCheckExplainsEachFault(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		token    string
		settings telegramtest.Settings
		fix      string
		advice   bool
	}{
		"healthy":      {token: telegramtest.Token},
		"wrong token":  {token: "1:mis/typed%\n", fix: "send /token to @BotFather"},
		"privacy mode": {telegramtest.Token, telegramtest.Settings{Privacy: true}, "/setprivacy", true},
		"webhook":      {telegramtest.Token, telegramtest.Settings{Webhook: "https://example.com"}, "deleteWebhook", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := setup(t, func(cfg *config.Telegram) { cfg.BotToken = c.token })
			w.server.Configure(func(s *telegramtest.Settings) { *s = c.settings })
			faults := slices.DeleteFunc(w.adapter.Check(t.Context()), func(f chat.Finding) bool { return f.Fix == "" })
			explained := len(faults) == 1 && strings.Contains(faults[0].Fix, c.fix) && faults[0].Advice == c.advice
			if c.fix == "" && len(faults) > 0 || c.fix != "" && !explained || len(w.calls("getUpdates")) > 0 {
				t.Errorf("faults = %+v, want the fix %q and no poll", faults, c.fix)
			}
		})
	}
}

func TestTokenIsInNoErrorOrLog(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"cut connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"path in a page": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusBadGateway) },
		"path in JSON": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"ok":false,"error_code":500,"description":%q}`, r.URL.Path)
		},
		"cut download": func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/getFile") {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, `{"ok":true,"result":{"file_path":"a/b"}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			t.Cleanup(server.Close)
			w := setup(t, func(cfg *config.Telegram) { cfg.APIURL = server.URL })
			_, sendErr := w.adapter.Send(t.Context(), chat.Outgoing{To: w.dev, Message: chat.Message{Text: "x"}})
			_, uploadErr := w.adapter.Send(t.Context(), chat.Outgoing{To: w.dev, Message: chat.Message{File: &chat.File{Name: "a"}}})
			_, downloadErr := w.adapter.Download(t.Context(), chat.Attachment{Ref: "1"})
			editErr := w.adapter.Edit(t.Context(), w.dev, "1", chat.Message{Text: "x"})
			for _, result := range []any{sendErr, uploadErr, downloadErr, editErr, w.adapter.Check(t.Context())} {
				if result == nil || strings.Contains(fmt.Sprintf("%+v", result), telegramtest.Token) {
					t.Errorf("got %v, want a failure without the token", result)
				}
			}
			w.NewInbox().Start(w.adapter)
			w.log.Await("polling; trying again")
		})
	}
}

func TestOnlyTheRealServiceIsPaced(t *testing.T) {
	w := setup(t)
	hosted := telegram.New(config.Telegram{}, logrus.NewEntry(logrus.New()))
	got := []time.Duration{hosted.Pace(w.dev), hosted.Pace(w.Private(w.ana)), w.adapter.Pace(w.dev)}
	if want := []time.Duration{3 * time.Second, time.Second, 0}; !slices.Equal(got, want) {
		t.Errorf("paces = %v, want %v", got, want)
	}
}
