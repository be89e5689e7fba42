package discord_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/discordtest"
)

func TestMentionsOfTheBotAndOfItsRole(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	ids := strings.NewReplacer("BOT", discordtest.BotID, "ROLE", discordtest.RoleID)
	for i, c := range []struct {
		typed, text string
		addressed   bool
	}{
		{"<@BOT> spec x", "spec x", true},
		{"<@!BOT>: spec x", "spec x", true},
		{"<@&ROLE> spec x", "spec x", true},
		{"hey <@BOT> status", "hey status", true},
		{"<@BOT> user add <@!42> now", "user add @42 now", true},
		{"<@&42> lunch?", "<@&42> lunch?", false},
		{"type `<@BOT> help`", "type `<@BOT> help`", false},
	} {
		w.Say(chattest.Post{From: w.ana, In: w.dev, Text: ids.Replace(c.typed)})
		if in := inbox.Await(i + 1)[i]; in.Text != ids.Replace(c.text) || in.Addressed != c.addressed {
			t.Errorf("%q arrived as %q, addressed %t", c.typed, in.Text, in.Addressed)
		}
	}
}

func TestUnknownComponentsDoNotHideAReplyAndOnlyPeopleAreHeard(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	for _, fields := range []string{
		`"type":0,"author":{"id":"5","bot":true}`,
		`"type":0,"author":{"id":"5"},"webhook_id":"5"`,
		`"type":18,"author":{"id":"5"}`,
		`"type":0,"author":7`,
		`"type":19,"author":{"id":"5","username":"bo","global_name":"Bo"},"message_reference":{"message_id":"8"},
		 "referenced_message":{"author":{"id":"` + discordtest.BotID + `"},"components":[{"type":17,"components":[{"type":10}]}]}`,
	} {
		data := json.RawMessage(`{"id":"9","channel_id":"` + w.dev.Channel + `","content":"yes",` + fields + `}`)
		w.Deliver(chattest.Event{Frames: [][]byte{discordtest.Dispatch("MESSAGE_CREATE", data)}})
	}
	want := chat.Incoming{Key: "9", Place: w.dev, MessageID: "9", ReplyTo: "8", Addressed: true, Text: "yes", From: chat.Person{Platform: chat.Discord, ID: "5", Name: "Bo"}}
	if diff := cmp.Diff(want, inbox.Await(1)[0]); diff != "" {
		t.Error(diff)
	}
}

func TestMessagesKeepTheirOrderThroughAFailingStore(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	inbox.Fail(true)
	w.DM(w.ana, "one")
	w.Mention(w.ana, w.dev, "two")
	w.WaitUntil("a failed store", func() bool { return inbox.Refused() > 0 })
	inbox.Fail(false)
	got := inbox.Await(2)
	if !slices.Equal(texts(got), []string{"one", "two"}) || got[0].Place != w.Private(w.ana) || !got[0].Addressed {
		t.Errorf("got %+v", got)
	}
}

func TestCatchUpPagesThroughHistoryBeforeAnyLiveMessage(t *testing.T) {
	w := setup(t)
	root := w.write(chattest.Post{In: w.dev, Mention: true, Text: "spec"})
	var want []string
	var thread chat.Place
	for i := range 250 {
		want = append(want, strconv.Itoa(i))
		thread = w.write(chattest.Post{Under: &root, Text: want[i]}).Place
	}
	w.Inject(chattest.Fault{Method: "GET /channels/" + root.ID + "/messages", Status: 500})
	deleted := chat.Cursor{Place: chat.Place{Channel: "404"}, MessageID: "1"}
	inbox := w.connect(deleted, chat.Cursor{Place: w.dev, MessageID: root.ID}, chat.Cursor{Place: thread})
	w.DM(w.ana, "live")
	got := inbox.Await(251)
	if diff := cmp.Diff(append(want, "live"), texts(got)); diff != "" || got[0].Place != thread {
		t.Error(got[0].Place, diff)
	}
}

func TestCatchUpFindsAFirstMentionInAnotherChannel(t *testing.T) {
	w := setup(t)
	ops, design := w.Channel("ops"), w.Channel("design")
	w.write(chattest.Post{In: ops, Mention: true, Text: "from before"})
	last := w.write(chattest.Post{In: w.dev, Mention: true, Text: "handled"})
	w.write(chattest.Post{In: ops, Text: "<@&" + discordtest.RoleID + "> first"})
	w.write(chattest.Post{In: ops, Text: "chatter"})
	w.write(chattest.Post{In: design, Mention: true, Text: "second"})
	w.write(chattest.Post{In: ops, Mention: true, Text: "third"})
	w.write(chattest.Post{In: w.dev, Text: "fourth"})
	got := texts(w.connect(chat.Cursor{Place: w.dev, MessageID: last.ID}).Await(4))
	if want := []string{"first", "second", "third", "fourth"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCatchUpPutsARequestBeforeTheThreadBegunUnderIt(t *testing.T) {
	w := setup(t)
	last := w.write(chattest.Post{In: w.dev, Text: "handled"})
	root := w.write(chattest.Post{In: w.dev, Mention: true, Text: "spec x"})
	w.write(chattest.Post{Under: &root, Text: "cancel"})
	w.write(chattest.Post{In: w.dev, Mention: true, Text: "status"})
	got := texts(w.connect(chat.Cursor{Place: w.dev, MessageID: last.ID}).Await(3))
	if want := []string{"spec x", "cancel", "status"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFirstStartLeavesOldMentionsAlone(t *testing.T) {
	w := setup(t)
	w.write(chattest.Post{In: w.dev, Mention: true, Text: "old"})
	inbox := w.connect()
	w.Mention(w.ana, w.dev, "new")
	if got := inbox.Await(1)[0].Text; got != "new" {
		t.Errorf("got %q first", got)
	}
}

func TestClickIsAnsweredWhileCatchUpIsStuck(t *testing.T) {
	w := setup(t)
	card := w.post(w.dev, "Gate 1", chat.Button{ID: "g1", Label: "Approve"})
	w.Inject(chattest.Fault{Method: "GET /channels/" + w.dev.Channel + "/messages", Status: 503, Times: -1})
	inbox := w.connect(chat.Cursor{Place: w.dev, MessageID: card.ID})
	w.Click(w.ana, card, "Approve")
	w.awaitAnswers(discordtest.AnswerSilent)
	if in := inbox.Await(1)[0]; in.Button != "g1" || in.From != w.ana || in.MessageID != card.ID {
		t.Errorf("got %+v", in)
	}
}

func (w *world) awaitAnswers(want ...int) {
	w.t.Helper()
	w.WaitUntil(fmt.Sprint("the answers ", want), func() bool { return slices.Equal(w.server.Answers(), want) })
}

func TestFormOpensAfterARestartAndOnlyItsSubmissionIsDelivered(t *testing.T) {
	w := setup(t)
	at, id := w.request(), strings.Repeat("x", 48)
	card := w.post(at, "Gate 1", chat.Button{ID: id, Label: "Request changes", Form: strings.Repeat("What should change? 😀 ", 9)})
	w.restart()
	inbox := w.connect()
	w.Fill(w.ana, card, "Request changes", "Use a sliding window")
	w.awaitAnswers(discordtest.AnswerForm, discordtest.AnswerSilent)
	if got := inbox.Await(1); len(got) != 1 || got[0].Button != id || got[0].Text != "Use a sliding window" || got[0].Place != at {
		t.Errorf("got %+v", got)
	}
}

func TestClickThatWasNotStoredSaysSo(t *testing.T) {
	w := setup(t)
	card := w.post(w.Private(w.ana), "Gate 1", chat.Button{ID: "g1", Label: "Approve"})
	inbox := w.connect()
	inbox.Fail(true)
	w.Click(w.ana, card, "Approve")
	w.awaitAnswers(discordtest.AnswerMessage)
}

func TestClickCountsWhenItsAnswerIsRateLimited(t *testing.T) {
	w := setup(t)
	card := w.post(w.Private(w.ana), "Gate 1", chat.Button{ID: "g1", Label: "Approve"})
	inbox := w.connect()
	w.Mention(w.ana, w.dev, "connected")
	inbox.Await(1)
	w.Inject(chattest.Fault{Wait: time.Second})
	w.Click(w.ana, card, "Approve")
	w.log.Await("answering a click")
	if in := inbox.Await(2)[1]; in.Button != "g1" || in.From != w.ana || !in.Place.Direct {
		t.Errorf("got %+v", in)
	}
}

func TestHistoryIsPagedAndStartsWithTheRoot(t *testing.T) {
	w := setup(t)
	root := w.write(chattest.Post{In: w.dev, Text: "root"})
	want := []string{"root"}
	for i := range 200 {
		want = append(want, w.write(chattest.Post{Under: &root, Text: strconv.Itoa(i)}).Text)
	}
	asked := w.write(chattest.Post{Under: &root, Mention: true, Text: "spec this"})
	w.post(asked.Place, "later")
	got, err := w.adapter.History(t.Context(), asked.Place, asked.ID)
	if diff := cmp.Diff(want, texts(got)); diff != "" || err != nil {
		t.Error(err, diff)
	}
	w.Delete(root.ID)
	if got, err := w.adapter.History(t.Context(), asked.Place, asked.ID); len(got) != 200 || err != nil {
		t.Errorf("without the root: %d messages, %v", len(got), err)
	}
}

func TestDownloadAsksForAFreshAddressAndKeepsToTheLimit(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	m := w.DM(w.ana, "", chat.File{Name: "PRD.md", Data: []byte("- [ ] x")}, chat.File{Name: "big", Data: make([]byte, chat.MaxFileSize+1)})
	files := inbox.Await(1)[0].Files
	if data, err := w.adapter.Download(t.Context(), files[0]); string(data) != "- [ ] x" || err != nil || strings.Contains(files[0].Ref, "signature") {
		t.Errorf("Download(%+v) = %q, %v", files[0], data, err)
	}
	understated := files[1]
	understated.Size = 1
	for _, file := range []chat.Attachment{files[1], understated, {Ref: "nonsense"}} {
		if _, err := w.adapter.Download(t.Context(), file); !errors.Is(err, chat.ErrRefused) {
			t.Errorf("Download(%+v): %v, want a refusal", file, err)
		}
	}
	w.Delete(m.ID)
	if _, err := w.adapter.Download(t.Context(), files[0]); !errors.Is(err, chat.ErrRefused) {
		t.Errorf("from a deleted message: %v, want a refusal", err)
	}
}
