package conformance_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
)

func TestAnEditReplacesTextAndButtons(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		shown := r.send(gate)
		if want := "zoe   Gate 1\n      [Approve] [Request changes] [Reject]\n"; shown.String() != want || shown.Place.Thread != r.root.ID {
			t.Errorf("got %q in %+v", shown, shown.Place)
		}
		for range 2 {
			if err := r.adapter.Edit(t.Context(), r.thread, shown.ID, chat.Message{Text: "Approved by ana"}); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := r.Message(shown.ID); got.String() != "zoe   Approved by ana\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestEditingADeletedMessageSaysItIsGone(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		card := r.send(chat.Message{Text: "1/2"})
		r.Delete(card.ID)
		if err := r.adapter.Edit(t.Context(), r.thread, card.ID, chat.Message{Text: "2/2"}); !errors.Is(err, chat.ErrGone) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyTheNamedPersonIsPinged(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		bob := r.Person("bob")
		hostile := "@everyone @here <!channel> <@" + bob.ID + "> <@&1> @bob_smith </b> <a href=x> &amp [x](tg://user?id=" + bob.ID + ")"
		for _, text := range []string{hostile, "`" + hostile + "`", "```\n" + hostile + "\n```", "**" + hostile + "**"} {
			seen := r.send(chat.Message{Text: text, Mention: r.ana.ID})
			if err := r.adapter.Edit(t.Context(), r.thread, seen.ID, chat.Message{Text: text + "\nedited"}); err != nil {
				t.Fatal(err)
			}
			seen, _ = r.Message(seen.ID)
			if !slices.Equal(seen.Pinged, []string{r.ana.ID}) || !strings.Contains(seen.Text, "<!channel>") || !strings.Contains(seen.Text, "</b> <a href=x>") {
				t.Errorf("pinged %q with %q", seen.Pinged, seen.Text)
			}
		}
	})
}

func TestAHundredKilobytesArriveWhole(t *testing.T) {
	const sentence, command = "速率限制 👨‍👩‍👧 a<b & c ", "test -f 'a_b' && echo *c* <d>"
	text := strings.Repeat(sentence, 1500) + "\n\n```sh\n" + strings.Repeat(command+"\n", 1400) + "```"
	onEachPlatform(t, func(t *testing.T, r *rig) {
		var seen []string
		for _, piece := range r.adapter.Split(text) {
			shown := r.send(chat.Message{Text: piece, Mention: r.ana.ID, Buttons: gate.Buttons})
			if err := r.adapter.Edit(t.Context(), r.thread, shown.ID, chat.Message{Text: piece}); err != nil {
				t.Fatal(err)
			}
			seen = append(seen, shown.Text)
		}
		all := strings.Join(seen, "\n")
		for part, want := range map[string]int{"速率限制": 1500, "👨‍👩‍👧": 1500, "a<b": 1500, command: 1400} {
			if got := strings.Count(all, part); got != want {
				t.Errorf("%q arrived %d times, want %d", part, got, want)
			}
		}
	})
}

func TestManyLongButtonsFit(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		m := chat.Message{Text: "Which repository?"}
		for i := range 20 {
			id := strings.Repeat(string(rune('a'+i)), 48)
			m.Buttons = append(m.Buttons, chat.Button{ID: id, Label: id + strings.Repeat("👍", 60), Form: strings.Repeat("为什么", 900)})
		}
		r.Fill(r.ana, r.send(m), "ttt", "because")
		if got := r.inbox.Distinct(2)[1].Button; got != m.Buttons[19].ID {
			t.Errorf("got %q", got)
		}
	})
}

func TestAFileArrivesWithItsText(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		seen := r.send(chat.Message{Text: "The PRD, @everyone", File: &chat.File{Name: "PRD.md", Data: []byte("# 计划\n")}})
		if !strings.HasPrefix(seen.Text, "The PRD") || len(seen.Files) != 1 || string(seen.Files[0].Data) != "# 计划\n" ||
			seen.Files[0].Name != "PRD.md" || seen.Place.Thread != r.root.ID || len(seen.Pinged) > 0 {
			t.Errorf("got %#v", seen)
		}
	})
}

func TestARateLimitCarriesItsWait(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.Inject(chattest.Fault{Op: chattest.Send, Wait: time.Hour})
		_, err := r.adapter.Send(t.Context(), r.outgoing(gate))
		if limit, ok := errors.AsType[*chat.RateLimitError](err); !ok || limit.Wait != time.Hour {
			t.Errorf("got %v, want a wait of an hour", err)
		}
	})
}

func TestASendIsRepeatedSafelyAfterAServerError(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			message chat.Message
			stored  bool
		}{
			{chat.Message{Text: "never arrived"}, false},
			{chat.Message{Text: "did arrive"}, true},
			{chat.Message{Text: "with a file", File: &chat.File{Name: "a.md", Data: []byte("a")}}, true},
		} {
			out, tried := r.outgoing(c.message), time.Now()
			r.Inject(chattest.Fault{Op: chattest.Send, Status: http.StatusServiceUnavailable, Stored: c.stored})
			if _, err := r.adapter.Send(t.Context(), out); err == nil || errors.Is(err, chat.ErrRefused) {
				t.Fatalf("%s: got %v, want a passing error", c.message.Text, err)
			}
			out.FirstTried = tried
			id, err := r.newAdapter().Send(t.Context(), out)
			copies, want := r.Posted(chattest.Containing(c.message.Text)), 1
			if c.stored && r.Platform() == chat.Telegram {
				want = 2 // It offers no way to tell.
			}
			if err != nil || len(copies) != want || copies[want-1].ID != id {
				t.Errorf("%s: got %q, %v and %d copies", c.message.Text, id, err, len(copies))
			}
		}
	})
}

func TestAPrivateMessageArrivesOrIsRefusedForGood(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		write := func(p chat.Person) error {
			out := r.outgoing(chat.Message{Text: "It crashed."})
			var err error
			if out.To, err = r.adapter.Direct(t.Context(), p.ID); err == nil {
				_, err = r.adapter.Send(t.Context(), out)
			}
			return err
		}
		if err := write(r.ana); err != nil || len(r.Posted(chattest.InChannel(r.Private(r.ana)))) != 1 {
			t.Errorf("to ana: %v", err)
		}
		bob := r.Person("bob")
		r.RefuseDM(bob.ID)
		if err := write(bob); !errors.Is(err, chat.ErrRefused) {
			t.Errorf("to bob: got %v, want a refusal", err)
		}
	})
}
