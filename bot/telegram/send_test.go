package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
)

func TestSendFollowsAGroupThatBecameASupergroup(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	card := w.send(w.dev, chat.Message{Text: "1/8"})
	chain := w.dev
	chain.Thread = card.ID
	to, _ := w.server.Migrate(w.dev)
	for _, m := range []chat.Message{{Text: "text"}, {File: &chat.File{Name: "PRD.md", Data: []byte("x")}}} {
		if got := w.send(chain, m); got.Place != to || inbox.Moves()[w.dev.Channel] != to.Channel {
			t.Errorf("posted in %v, with the moves %v", got.Place, inbox.Moves())
		}
	}
	if err := w.adapter.Edit(t.Context(), w.dev, card.ID, chat.Message{Text: "2/8"}); !errors.Is(err, chat.ErrGone) {
		t.Errorf("editing in the old group: %v", err)
	}
}

func TestSendSurvivesADeletedParentOrTopic(t *testing.T) {
	w := setup(t)
	topic := w.server.Topic(w.dev)
	chain := topic
	chain.Thread = w.send(topic, chat.Message{Text: "root"}).ID
	w.Delete(chain.Thread)
	if got := w.send(chain, chat.Message{Text: "one"}); got.Place != topic {
		t.Errorf("without its parent, posted in %v", got.Place)
	}
	w.server.DeleteTopic(topic)
	if got := w.send(chain, chat.Message{Text: "two"}); got.Place != w.dev {
		t.Errorf("without its topic, posted in %v", got.Place)
	}
}

func TestKeyboardFitsItsLabelsAndCanBeCleared(t *testing.T) {
	w := setup(t)
	m := chat.Message{Text: "Question 1"}
	for i, label := range []string{"A", "B", "Other...", "Use all recommendations"} {
		m.Buttons = append(m.Buttons, chat.Button{ID: strings.Repeat("x", 47) + fmt.Sprint(i), Label: label})
	}
	card := w.send(w.dev, m)
	if keyboard := w.calls("sendMessage")[0].Params.Get("reply_markup"); len(card.Buttons) != 4 || !strings.Contains(keyboard, `],[{"text":"Use all`) {
		t.Errorf("the long label has no row of its own: %s", keyboard)
	}
	for range 2 { // The second edit changes nothing.
		if err := w.adapter.Edit(t.Context(), w.dev, card.ID, chat.Message{Text: "Answered"}); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := w.Message(card.ID); got.Text != "Answered" || got.Buttons != nil {
		t.Errorf("got %+v", got)
	}
}

func TestRequestForTextOpensTheReplyBox(t *testing.T) {
	w := setup(t)
	m := w.send(w.dev, chat.Message{Text: "What should change?", Mention: w.ana.ID, WantsReply: true})
	if markup := w.calls("sendMessage")[0].Params.Get("reply_markup"); !w.server.ForcesReply(m.ID) || !strings.Contains(markup, `"selective":true`) {
		t.Errorf("reply_markup = %s", markup)
	}
	if err := w.adapter.Edit(t.Context(), w.dev, m.ID, chat.Message{Text: "Thanks"}); !errors.Is(err, chat.ErrGone) {
		t.Errorf("editing it: %v", err)
	}
}

func TestFullPieceLeavesRoomForAMentionByAnyName(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	odd := w.Person(`</a><b> & "` + strings.Repeat("😀", 60))
	w.DM(odd, "status")
	inbox.Await(1)
	m := w.send(w.dev, chat.Message{Text: w.adapter.Split(strings.Repeat("x", 9000))[0], Mention: odd.ID})
	if !slices.Equal(m.Pinged, []string{odd.ID}) || !strings.HasPrefix(m.Text, `@</a><b> & "😀`) {
		t.Errorf("pinged %v with %.50q", m.Pinged, m.Text)
	}
}

func TestTextTooLongForACaptionGoesAheadOfItsFileOnce(t *testing.T) {
	w := setup(t)
	out := chat.Outgoing{To: w.dev, Key: "k1", Message: chat.Message{Text: strings.Repeat("😀", 513), File: &chat.File{Name: "PRD.md", Data: []byte("x")}}}
	w.Inject(chattest.Fault{Method: "sendDocument", Wait: 7 * time.Second})
	_, err := w.adapter.Send(t.Context(), out)
	if limit, ok := errors.AsType[*chat.RateLimitError](err); !ok || limit.Wait != 7*time.Second {
		t.Fatalf("a 429 for an upload gave %v", err)
	}
	w.Heal()
	w.MustSend(w.adapter, out)
	if got := w.Posted(); len(got) != 2 || got[0].Text != out.Message.Text || len(got[1].Files) != 1 {
		t.Errorf("got:\n%s", chattest.Transcript(got))
	}
}

func TestRefusedDMSaysWhatToDo(t *testing.T) {
	w := setup(t)
	w.RefuseDM(w.ana.ID)
	for _, id := range []string{w.ana.ID, "404"} {
		dm, _ := w.adapter.Direct(t.Context(), id)
		_, err := w.adapter.Send(t.Context(), chat.Outgoing{To: dm, Message: chat.Message{File: &chat.File{Name: "a", Data: []byte("x")}}})
		if !errors.Is(err, chat.ErrRefused) || !strings.Contains(err.Error(), "press Start") {
			t.Errorf("to %s: %v", id, err)
		}
	}
}

func TestRefusedMarkupIsSentAgainWithoutIt(t *testing.T) {
	sent := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.FormValue("text")
		if strings.Contains(r.FormValue("text"), "<b>") {
			fmt.Fprint(w, `{"ok":false,"error_code":400,"description":"Bad Request: can't parse entities"}`)
			return
		}
		fmt.Fprint(w, `{"ok":true,"result":{"message_id":3}}`)
	}))
	defer server.Close()
	w := setup(t, func(cfg *config.Telegram) { cfg.APIURL = server.URL })
	if id, err := w.adapter.Send(t.Context(), chat.Outgoing{To: w.dev, Message: chat.Message{Text: "**a** < @bob"}}); id != "3" || err != nil {
		t.Fatalf("Send = %q, %v", id, err)
	}
	if first, second := <-sent, <-sent; second != "<pre>a &lt; @bob</pre>" {
		t.Errorf("sent %q and then %q", first, second)
	}
}

func TestCallEndsWithItsContext(t *testing.T) {
	w := setup(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.Inject(chattest.Fault{Op: chattest.Send, Hook: func(chattest.Request) {
		cancel()
		<-t.Context().Done()
	}})
	if _, err := w.adapter.Send(ctx, chat.Outgoing{To: w.dev, Message: chat.Message{Text: "x"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSendWhoseAnswerWasLostAppearsTwice(t *testing.T) {
	w := setup(t)
	out := chat.Outgoing{To: w.dev, Key: "k1", Message: chat.Message{Text: "T5 landed"}}
	w.Inject(chattest.Fault{Op: chattest.Send, Status: 502, Stored: true})
	if _, err := w.adapter.Send(t.Context(), out); err == nil || errors.Is(err, chat.ErrRefused) {
		t.Fatalf("a 502 gave %v, want a passing error", err)
	}
	out.FirstTried = time.Now()
	if m, posted := w.MustSend(w.adapter, out), w.Posted(); len(posted) != 2 || m.ID != posted[1].ID {
		t.Errorf("got:\n%s", chattest.Transcript(posted))
	}
}
