package conformance_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"zoe/chat"
	"zoe/internal/chattest"
)

func texts(events []chat.Incoming) []string {
	var all []string
	for _, e := range events {
		all = append(all, e.Text)
	}
	return all
}

func TestOnlyWhatIsMeantForZoeIsAddressed(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.Say(chattest.Post{From: r.ana, In: r.channel, Text: "lunch?"})
		r.inbox.Distinct(2)
		r.DM(r.ana, "status")
		for i, want := range []struct {
			text              string
			addressed, direct bool
		}{{"spec a <b> & c", true, false}, {"lunch?", false, false}, {"status", true, true}} {
			got := r.inbox.Distinct(3)[i]
			if got.Text != want.text || got.Addressed != want.addressed || got.Place.Direct != want.direct || got.From != r.ana || got.At.IsZero() {
				t.Errorf("got %+v, want %+v from ana", got, want)
			}
		}
	})
}

func TestAReplyNamesItsThreadOrItsParent(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		question := r.send(chat.Message{Text: "Which?"})
		reply := r.Reply(r.ana, question, "B")
		got := r.inbox.Distinct(2)[1]
		if got.MessageID != reply.ID || got.Place.Channel != r.channel.Channel || got.Place.Thread != r.root.ID && got.ReplyTo != question.ID {
			t.Errorf("got %+v, want a reply under %s or to %s", got, r.root.ID, question.ID)
		}
	})
}

func TestARepeatedEventKeepsItsKey(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.Deliver(r.Click(r.ana, r.send(gate), "Approve"))
		r.inbox.Distinct(2)
		_, message := r.Write(chattest.Post{From: r.ana, In: r.channel, Mention: true, Text: "twice"})
		r.Deliver(message)
		r.Deliver(message)
		r.Mention(r.ana, r.channel, "last")
		if got := texts(r.inbox.Distinct(4))[1:]; !slices.Equal(got, []string{"", "twice", "last"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestButtonsWorkAfterARestart(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		shown := r.send(gate)
		r.stop()
		r.start()
		r.Click(r.ana, shown, "Approve")
		click := r.inbox.Distinct(2)[1]
		if click.Button != "g:1:approve" || click.MessageID != shown.ID || click.From != r.ana || click.Place.Channel != r.channel.Channel {
			t.Errorf("click: got %+v", click)
		}
		want := "Use <Redis> & *more*"
		r.Fill(r.ana, shown, "Request changes", want)
		if r.Platform() == chat.Telegram {
			want = "" // It has no forms.
		}
		if form := r.inbox.Distinct(3)[2]; form.Button != "g:1:change" || form.Text != want || form.MessageID != shown.ID || form.Place != click.Place {
			t.Errorf("form: got %+v", form)
		}
	})
}

func TestAnAttachmentIsDownloaded(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.Mention(r.ana, r.channel, "build", chat.File{Name: "PRD.md", Data: []byte("- [ ] 计划")})
		file := r.inbox.Distinct(2)[1].Files[0]
		data, err := r.adapter.Download(t.Context(), file)
		if err != nil || string(data) != "- [ ] 计划" || file.Name != "PRD.md" || file.Size != int64(len(data)) {
			t.Errorf("got %+v, %q, %v", file, data, err)
		}
	})
}

func TestAnAttachmentOverTheLimitIsRefusedWhateverSizeItClaims(t *testing.T) {
	huge := make([]byte, chat.MaxFileSize+1)
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.Mention(r.ana, r.channel, "look", chat.File{Name: "huge.png", Data: huge})
		file := r.inbox.Distinct(2)[1].Files[0]
		for _, file.Size = range []int64{file.Size, 1} {
			if _, err := r.adapter.Download(t.Context(), file); !errors.Is(err, chat.ErrRefused) {
				t.Errorf("claiming %d bytes: got %v, want a refusal", file.Size, err)
			}
		}
	})
}

func TestHistoryHoldsWhatPeopleWroteEarlier(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		question := r.send(chat.Message{Text: "Which?"})
		want := []string{"spec a <b> & c"}
		for i := range 20 {
			want = append(want, r.Reply(r.ana, question, fmt.Sprint("point ", i)).Text)
		}
		last := r.Reply(r.ana, question, "do that")
		if r.Platform() == chat.Telegram {
			want = nil // It keeps no history.
		}
		got, err := r.adapter.History(t.Context(), r.thread, last.ID)
		if err != nil || !slices.Equal(texts(got), want) {
			t.Errorf("got %q, %v; want %q", texts(got), err, want)
		}
	})
}

func TestWhatWasWrittenWhileAwayArrivesInOrder(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		question := r.send(chat.Message{Text: "Which?"})
		r.stop()
		r.DropSocket()
		var want []string
		for i := range 120 {
			want = append(want, fmt.Sprint("request ", i))
			r.Mention(r.ana, r.channel, want[i])
		}
		r.Reply(r.ana, question, "approve")
		r.inbox.SetCursors(chat.Cursor{Place: r.channel, MessageID: r.root.ID}, chat.Cursor{Place: r.thread, MessageID: r.root.ID})
		r.start()
		want = append(want, "a new request")
		r.Mention(r.ana, r.channel, "a new request")
		got := texts(r.inbox.Distinct(123))[1:]
		if got = slices.DeleteFunc(got, func(s string) bool { return s == "approve" }); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestADroppedSocketLosesNoMessage(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.inbox.SetCursors(chat.Cursor{Place: r.channel, MessageID: r.root.ID})
		r.DropSocket()
		r.Mention(r.ana, r.channel, "in the gap")
		if got := r.inbox.Distinct(2)[1]; got.Text != "in the gap" || !got.Addressed {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAMessageThatWasNotStoredComesAgain(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.inbox.SetCursors(chat.Cursor{Place: r.channel, MessageID: r.root.ID})
		r.inbox.Fail(true)
		r.Mention(r.ana, r.channel, "keep this")
		r.WaitUntil("the delivery", func() bool { return r.inbox.Refused() > 0 })
		r.stop()
		r.inbox.Fail(false)
		r.start()
		if got := r.inbox.Distinct(2)[1].Text; got != "keep this" {
			t.Errorf("got %q", got)
		}
	})
}

func TestAMessageThatWasNotStoredIsNotOvertaken(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, r *rig) {
		r.inbox.Fail(true)
		r.Mention(r.ana, r.channel, "pause")
		r.WaitUntil("the delivery", func() bool { return r.inbox.Refused() > 0 })
		r.inbox.Fail(false)
		r.Mention(r.ana, r.channel, "resume")
		if got := r.inbox.Distinct(3); got[1].Text != "pause" || got[2].Text != "resume" {
			t.Errorf("got %+v", got)
		}
	})
}
