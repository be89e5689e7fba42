package telegram_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/telegramtest"
)

func TestMentionsAndCommands(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	dm := w.Private(w.ana)
	w.Say(chattest.Post{From: w.ana, In: w.dev, Text: "/spec@other_bot never delivered"})
	for i, c := range []struct {
		in          chat.Place
		typed, text string
		addressed   bool
	}{
		{w.dev, "@zoe_bot spec x", "spec x", true},
		{w.dev, "@Zoe_Bot, status", "status", true},
		{w.dev, "😀😀 限流 @zoe_bot 批准", "😀😀 限流 批准", true},
		{w.dev, "@zoe_bot /status", "status", true},
		{w.dev, "@zoe_bot_fan hello", "@zoe_bot_fan hello", false},
		{w.dev, "/spec@ZOE_BOT add /health", "spec add /health", true},
		{w.dev, "/status", "status", true},
		{w.dev, "/start", "start", true},
		{w.dev, "/weather", "/weather", false},
		{w.dev, "try /status", "try /status", false},
		{dm, "/start", "help", true},
		{dm, "/start b7", "start b7", true},
		{dm, "/approve", "approve", true},
		{dm, "/etc/hosts is wrong", "/etc/hosts is wrong", true},
	} {
		w.Say(chattest.Post{From: w.ana, In: c.in, Text: c.typed})
		if in := inbox.Await(i + 1)[i]; in.Text != c.text || in.Addressed != c.addressed {
			t.Errorf("%q arrived as %q, addressed %t", c.typed, in.Text, in.Addressed)
		}
	}
}

func TestShapesOfAnUpdate(t *testing.T) {
	w := setup(t)
	w.server.Configure(func(s *telegramtest.Settings) { s.ClicksExpired = true })
	inbox := w.connect()
	const (
		inGroup = `"message_id":9,"date":60,"chat":{"id":-5,"type":"supergroup"}`
		byBo    = `"from":{"id":7,"first_name":"Bo","last_name":"Li"}`
	)
	bo, group, at := chat.Person{Platform: chat.Telegram, ID: "7", Name: "Bo Li"}, chat.Place{Platform: chat.Telegram, Channel: "-5"}, time.Unix(60, 0)
	for _, unheard := range []string{`"from":{"id":8,"is_bot":true},"text":"hi"`, byBo + `,"sticker":{}`} {
		w.Deliver(w.server.Update("message", `{`+inGroup+`,`+unheard+`}`))
	}
	for i, c := range []struct {
		name, field, value string
		want               chat.Incoming
	}{
		{
			"anonymous admin", "message",
			`{` + inGroup + `,"from":{"id":1087968824,"is_bot":true},"sender_chat":{"id":-5,"title":"dev"},"text":"approve"}`,
			chat.Incoming{Place: group, MessageID: "9", From: chat.Person{Platform: chat.Telegram, ID: "-5", Name: "dev"}, Anonymous: true, Text: "approve", At: at},
		},
		{
			"photo", "message",
			`{` + inGroup + `,` + byBo + `,"photo":[{"file_id":"s","file_size":1},{"file_id":"l","file_size":9}]}`,
			chat.Incoming{Place: group, MessageID: "9", From: bo, Files: []chat.Attachment{{Name: "photo-9.jpg", Size: 9, Ref: "l"}}, At: at},
		},
		{
			"code, a link and a person", "message",
			`{` + inGroup + `,` + byBo + `,"text":"run make docs Cy\nx := 1","entities":[{"type":"bold","offset":0,"length":8},
			 {"type":"code","offset":4,"length":4},{"type":"text_link","offset":9,"length":4,"url":"https://example.com"},
			 {"type":"text_mention","offset":14,"length":2,"user":{"id":3}},{"type":"pre","offset":17,"length":6,"language":"go"},
			 {"type":"code","offset":23,"length":99}]}`,
			chat.Incoming{Place: group, MessageID: "9", From: bo, Text: "run `make` docs (https://example.com) @3\n```go\nx := 1\n```", At: at},
		},
		{
			"click on a stub", "callback_query",
			`{"id":"1",` + byBo + `,"data":"g1","message":{"message_id":9,"date":0,"chat":{"id":-5,"type":"group"}}}`,
			chat.Incoming{Place: group, MessageID: "9", From: bo, Addressed: true, Button: "g1"},
		},
		{
			"click without a message", "callback_query", `{"id":"2",` + byBo + `,"data":"g1"}`,
			chat.Incoming{Place: w.Private(bo), From: bo, Addressed: true, Button: "g1"},
		},
	} {
		w.Deliver(w.server.Update(c.field, c.value))
		if diff := cmp.Diff(c.want, inbox.Await(i + 1)[i], cmpopts.IgnoreFields(chat.Incoming{}, "Key")); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}

func TestReplyChainsAndTopics(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	for i, place := range []chat.Place{w.dev, w.server.Topic(w.dev)} {
		root := w.Mention(w.ana, place, "spec x")
		chain := place
		chain.Thread = root.ID
		question := w.send(chain, chat.Message{Text: "Question 1"})
		w.Reply(w.ana, question, "B")
		got := inbox.Await(2*i + 2)[2*i:]
		if question.Place != chain || got[0].Place != place || got[0].ReplyTo != "" {
			t.Errorf("%+v was answered in %v", got[0], question.Place)
		}
		if answer := got[1]; answer.Place != place || answer.ReplyTo != question.ID || !answer.Addressed {
			t.Errorf("the answer arrived as %+v", answer)
		}
	}
}

func TestAlbumReachesOneConversationAndDownloads(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	w.Mention(w.ana, w.dev, "spec this", chat.File{Name: "a.md", Data: []byte("# A")}, chat.File{Name: "big", Data: make([]byte, chat.MaxFileSize+1)})
	got := inbox.Await(2)
	if got[0].Text != "spec this" || !got[1].Addressed || got[1].ReplyTo != got[0].MessageID {
		t.Errorf("got %+v", got)
	}
	if data, err := w.adapter.Download(t.Context(), got[0].Files[0]); string(data) != "# A" || err != nil {
		t.Errorf("Download = %q, %v", data, err)
	}
	big := got[1].Files[0]
	for _, file := range []chat.Attachment{big, {Ref: big.Ref}, {Ref: "unknown"}} {
		if _, err := w.adapter.Download(t.Context(), file); !errors.Is(err, chat.ErrRefused) {
			t.Errorf("Download(%+v): %v, want a refusal", file, err)
		}
	}
}
