package discord_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/discordtest"
)

func TestFirstSendStartsTheThreadAndLaterOnesFindIt(t *testing.T) {
	w := setup(t)
	at := w.request()
	first := w.send(chat.Outgoing{To: at, Title: "A limiter\n" + strings.Repeat("😀", 100), Message: chat.Message{Text: "one"}})
	w.restart()
	second := w.post(at, "two")
	if name := w.server.ThreadName(at.Thread); first.Place != at || second.Place != at || !strings.HasPrefix(name, "A limiter 😀") {
		t.Errorf("posted in %v and %v, in a thread named %q", first.Place, second.Place, name)
	}
}

func TestThreadWhoseFirstMessageIsGoneIsStillUsed(t *testing.T) {
	w := setup(t)
	at := w.request()
	w.post(at, "one")
	w.Delete(at.Thread)
	w.restart()
	if m := w.post(at, "two"); m.Place != at || m.ReplyTo != "" {
		t.Errorf("got %+v", m)
	}
}

func TestWhereNoThreadCanBeHadZoeReplies(t *testing.T) {
	w := setup(t)
	deleted, forbidden, dm := w.request(), w.request(), w.Private(w.ana)
	dm.Thread = w.write(chattest.Post{In: dm, Text: "spec"}).ID
	w.post(deleted, "one")
	w.server.DeleteThread(deleted.Thread)
	w.server.Configure(func(s *discordtest.Settings) { s.NoThreads = true })
	for _, at := range []chat.Place{deleted, forbidden, dm} {
		m := w.post(at, "card")
		w.restart()
		if err := w.adapter.Edit(t.Context(), at, m.ID, chat.Message{Text: "edited"}); m.ReplyTo != at.Thread || err != nil {
			t.Errorf("in %v: a reply to %q, edited with %v", at, m.ReplyTo, err)
		}
	}
}

func TestArchivedThreadIsReopenedUnlessLocked(t *testing.T) {
	w := setup(t)
	at := w.request()
	card := w.post(at, "1/8")
	w.server.Archive(at.Thread, false)
	if err := w.adapter.Edit(t.Context(), at, card.ID, chat.Message{Text: "2/8"}); err != nil {
		t.Fatal(err)
	}
	w.Await("2/8")
	w.server.Archive(at.Thread, true)
	if err := w.adapter.Edit(t.Context(), at, card.ID, chat.Message{Text: "3/8"}); !errors.Is(err, chat.ErrGone) {
		t.Errorf("editing in a locked thread: %v", err)
	}
	if _, err := w.adapter.Send(t.Context(), chat.Outgoing{To: at, Message: chat.Message{Text: "3/8"}}); !errors.Is(err, chat.ErrRefused) {
		t.Errorf("sending to a locked thread: %v", err)
	}
}

func TestSendsAndEditsPingOnlyThePersonNamed(t *testing.T) {
	w := setup(t)
	text := "```\n@everyone <@42> <@&43>\n```"
	m := w.send(chat.Outgoing{To: w.dev, Message: chat.Message{Text: text, Mention: w.ana.ID, Buttons: []chat.Button{{ID: "a", Label: "A"}}}})
	if !strings.Contains(m.Raw, ">\n```") {
		t.Errorf("the fence does not start a line: %q", m.Raw)
	}
	if err := w.adapter.Edit(t.Context(), w.dev, m.ID, chat.Message{Text: text}); err != nil {
		t.Fatal(err)
	}
	if m, _ = w.Message(m.ID); !slices.Equal(m.Pinged, []string{w.ana.ID}) || m.Buttons != nil {
		t.Errorf("pinged %v, and left the buttons %v", m.Pinged, m.Buttons)
	}
}

func TestFullPieceLeavesRoomForAMentionAndManyButtons(t *testing.T) {
	w := setup(t)
	m := chat.Message{Text: w.adapter.Split(strings.Repeat("x", 5000))[0], Mention: "18446744073709551615"}
	for i := range 25 {
		m.Buttons = append(m.Buttons, chat.Button{ID: fmt.Sprint(i), Label: strings.Repeat("长", 90), Style: chat.Danger})
	}
	if got := w.send(chat.Outgoing{To: w.dev, Message: m}); len(got.Buttons) != 25 || got.Buttons[24].Style != chat.Danger {
		t.Errorf("buttons = %v", got.Buttons)
	}
}

func TestSendWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]chat.Message{
		"card": {Text: "**Gate 1**", Buttons: []chat.Button{{ID: "g1", Label: "Approve"}}},
		"file": {Text: "The PRD", File: &chat.File{Name: "a\r\nb.md", Data: []byte("x")}},
	} {
		for how, age := range map[string]time.Duration{"nonce": 0, "history": time.Hour} {
			t.Run(name+" by "+how, func(t *testing.T) {
				w := setup(t)
				w.server.Configure(func(s *discordtest.Settings) { s.NoncesExpired = age > 0 })
				out := chat.Outgoing{To: w.request(), Key: "k1", Message: m}
				w.post(out.To, m.Text, chat.Button{ID: "older", Label: "Approve"})
				w.Inject(chattest.Fault{Op: chattest.Send, Status: 502, Stored: true})
				if _, err := w.adapter.Send(t.Context(), out); err == nil || errors.Is(err, chat.ErrRefused) {
					t.Fatalf("a 502 gave %v, want a passing error", err)
				}
				w.restart()
				out.FirstTried = time.Now().Add(-age)
				if again, posted := w.send(out), w.Posted(); len(posted) != 2 || again.ID != posted[1].ID {
					t.Errorf("got %s, in:\n%s", again.ID, chattest.Transcript(posted))
				}
			})
		}
	}
}

func TestOldSendThatNeverArrivedIsPosted(t *testing.T) {
	w := setup(t)
	w.write(chattest.Post{In: w.dev, Text: "done"})
	if m := w.send(chat.Outgoing{To: w.dev, Key: "k1", FirstTried: time.Now().Add(-time.Hour), Message: chat.Message{Text: "done"}}); !m.ByZoe() {
		t.Errorf("got %+v", m)
	}
}

func TestOversizedUploadIsRefusedUnsent(t *testing.T) {
	w := setup(t)
	_, err := w.adapter.Send(t.Context(), chat.Outgoing{To: w.dev, Message: chat.Message{File: &chat.File{Name: "log", Data: make([]byte, 10<<20+1)}}})
	if !errors.Is(err, chat.ErrRefused) || len(w.Requests()) != 0 {
		t.Errorf("got %v after %d requests", err, len(w.Requests()))
	}
}

func kind(err error) string {
	limit, limited := errors.AsType[*chat.RateLimitError](err)
	switch {
	case err == nil:
		return "ok"
	case limited:
		return "wait " + limit.Wait.Round(10*time.Minute).String()
	case errors.Is(err, chat.ErrGone):
		return "gone"
	case errors.Is(err, chat.ErrRefused):
		return "refused"
	}
	return "passing"
}

// Each case answers one edit. Two more follow, in the same channel and in another.
func TestAnswersAreSortedAndLimitsRemembered(t *testing.T) {
	t.Parallel()
	const hour = "wait 1h0m0s"
	for name, c := range map[string]struct {
		status  int
		headers map[string]string
		body    string
		want    [3]string
	}{
		"bucket used up": {200, map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "3600.5"}, `{}`, [3]string{"ok", hour, "ok"}},
		"429":            {429, nil, `{"retry_after":3600.25,"global":false}`, [3]string{hour, "ok", "ok"}},
		"global 429":     {429, nil, `{"retry_after":3600,"global":true}`, [3]string{hour, hour, hour}},
		"429 not JSON":   {429, map[string]string{"Retry-After": "3600"}, `error code: 1015`, [3]string{hour, hour, hour}},
		"old message":    {429, nil, `{"code":30046,"retry_after":5}`, [3]string{"gone", "ok", "ok"}},
		"deleted":        {404, nil, `{"code":10008}`, [3]string{"gone", "ok", "ok"}},
		"no permission":  {403, nil, `{"code":50013}`, [3]string{"refused", "ok", "ok"}},
		"AutoMod":        {400, nil, `{"code":200000}`, [3]string{"refused", "ok", "ok"}},
		"DMs too fast":   {400, nil, `{"code":40003}`, [3]string{"wait 0s", "ok", "ok"}},
		"revoked token":  {401, nil, `{"code":0}`, [3]string{"passing", "ok", "ok"}},
		"proxy's 403":    {403, nil, `<html>`, [3]string{"passing", "ok", "ok"}},
		"bad gateway":    {502, nil, `<html>`, [3]string{"passing", "ok", "ok"}},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if calls.Add(1) > 1 {
					return
				}
				for key, value := range c.headers {
					w.Header().Set(key, value)
				}
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}))
			defer server.Close()
			w := setup(t, func(cfg *config.Discord) { cfg.APIURL = server.URL })
			var got [3]string
			for i, channel := range []string{"1", "1", "2"} {
				got[i] = kind(w.adapter.Edit(t.Context(), chat.Place{Channel: channel}, fmt.Sprint(i), chat.Message{Text: "x"}))
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
