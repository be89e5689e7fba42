package webhook_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"zoe/bot/webhook"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/discordtest"
	"zoe/internal/telegramtest"
)

// slackHook returns an adapter whose one target, with "SECRET" in its address, is handler.
func slackHook(t *testing.T, handler http.HandlerFunc) (send func(string) error, server *httptest.Server) {
	server = httptest.NewServer(handler)
	t.Cleanup(server.Close)
	a := webhook.New(&config.Config{Slack: config.Slack{WebhookURL: server.URL + "/services/SECRET"}})
	return func(text string) error {
		_, err := a.Send(t.Context(), chat.Outgoing{To: a.Places()[0], Message: chat.Message{Text: text}})
		return err
	}, server
}

func TestSlackGetsEscapedText(t *testing.T) {
	t.Parallel()
	send, _ := slackHook(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if want := `{"text":"*Crashed* \u0026lt;!channel\u0026gt;","unfurl_links":false}`; string(body) != want {
			t.Errorf("got %s", body)
		}
	})
	if err := send("**Crashed** <!channel>"); err != nil {
		t.Error(err)
	}
}

func TestDiscordAndTelegramGetEveryPieceAndNoPing(t *testing.T) {
	t.Parallel()
	d, tg := discordtest.New(t), telegramtest.New(t)
	cfg := &config.Config{Discord: config.Discord{WebhookURL: d.WebhookURL(d.Channel("ops"))}, Telegram: tg.Config()}
	cfg.Telegram.ChatID = tg.Channel("ops").Channel
	a := webhook.New(cfg)
	for i, server := range []chattest.Server{d, tg} {
		out, board := chat.Outgoing{To: a.Places()[i]}, server.Shared()
		for _, out.Message.Text = range a.Split(strings.Repeat("计划 `@everyone` </b> & ", 500)) {
			if _, err := a.Send(t.Context(), out); err != nil {
				t.Fatal(err)
			}
		}
		pinged := slices.ContainsFunc(board.Posted(), func(m chattest.Message) bool { return len(m.Pinged) > 0 })
		if got := strings.Count(chattest.Transcript(board.Posted()), "</b>"); got != 500 || pinged {
			t.Errorf("%s: %d of 500 arrived, pinged: %v", out.To.Channel, got, pinged)
		}
		board.Inject(chattest.Fault{Wait: time.Minute})
		_, err := a.Send(t.Context(), out)
		if limit, ok := errors.AsType[*chat.RateLimitError](err); !ok || limit.Wait != time.Minute {
			t.Errorf("%s: got %v, want a wait of a minute", out.To.Channel, err)
		}
		chattest.CheckSpecs(t, server)
	}
}

func TestErrorsAreSortedAndHideTheAddress(t *testing.T) {
	t.Parallel()
	var status, calls atomic.Int64
	send, _ := slackHook(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Error(w, "cannot POST "+r.URL.Path, int(status.Load()))
	})
	for _, code := range []int64{503, 403, 404, 200} {
		status.Store(code)
		if err := send("a"); err == nil || errors.Is(err, chat.ErrRefused) != (code != 503) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%d: got %v", code, err)
		}
	}
	if calls.Load() != 3 {
		t.Error("a deleted webhook was called again")
	}
	send, server := slackHook(t, nil)
	server.Close()
	if err := send("a"); err == nil || errors.Is(err, chat.ErrRefused) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("unreachable: got %v", err)
	}
}
