package slack_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/bot/slack"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/slacktest"
)

type rig struct {
	*chattest.Chat
	server  *slacktest.Server
	adapter *slack.Adapter
	inbox   *chattest.Inbox
	ana     chat.Person
	dev     chat.Place
}

func setup(t *testing.T) rig {
	t.Parallel()
	s := slacktest.New(t)
	return rig{chattest.Drive(s), s, slack.New(s.Config(), chattest.Quiet()), s.NewInbox(), s.Person("ana"), s.Channel("dev")}
}

func (r rig) waitAcknowledged() {
	r.WaitUntil("acknowledgements", func() bool { return r.server.Unacknowledged() == 0 })
}

func TestAnEventIsAcknowledgedOnlyOnceStored(t *testing.T) {
	r := setup(t)
	r.inbox.Run(r.adapter)
	r.inbox.Fail(true)
	r.DM(r.ana, "first")
	r.WaitUntil("the delivery", func() bool { return r.inbox.Refused() > 0 })
	if n := r.server.Unacknowledged(); n != 1 {
		t.Errorf("%d events are unacknowledged, want the one that was not stored", n)
	}
	r.inbox.Fail(false)
	r.DM(r.ana, "second")
	if got := r.inbox.Distinct(2)[0].Text; got != "first" {
		t.Errorf("got %q first", got)
	}
	r.waitAcknowledged()
}

func TestWhatNoPersonWroteIsAcknowledgedAndDropped(t *testing.T) {
	r := setup(t)
	r.inbox.Run(r.adapter)
	for _, event := range []map[string]any{
		{"type": "something_new"},
		{"type": "channel_created", "channel": map[string]any{"id": "C2"}},
		{"type": "message", "channel": "C1", "ts": "1.1", "user": "U1", "bot_id": "B1", "text": "<@UZOE> hello"},
		{"type": "message", "channel": "C1", "ts": "1.2", "user": "U1", "subtype": "channel_join"},
		{"type": "message", "channel": "C1", "ts": "1.3", "subtype": "message_changed", "message": map[string]any{"user": "U1", "text": "approve"}},
	} {
		r.Deliver(slacktest.Callback(event))
	}
	r.waitAcknowledged()
	if n := len(r.inbox.Await(0)); n != 0 {
		t.Errorf("%d reached the inbox", n)
	}
}

func TestTextArrivesAsTyped(t *testing.T) {
	r := setup(t)
	r.inbox.Run(r.adapter)
	n := 0
	for wire, want := range map[string]string{
		"<@UZOE|zoe>: build docs/<http://PRD.md|PRD.md>":          "build docs/PRD.md",
		"see <https://x.test/?a=1&amp;b=2> <@UZOE>":               "see https://x.test/?a=1&b=2",
		"<https://x.test|this> <mailto:git@x.test|git@x.test>":    "this (https://x.test) git@x.test",
		"<@U1> <#C1|dev> <!here> <!subteam^S1|@ops> &amp;lt;&gt;": "@U1 #dev @here @ops &lt;>",
	} {
		n++
		r.Deliver(slacktest.Callback(map[string]any{
			"type": "message", "subtype": "thread_broadcast", "channel": "C1", "ts": strings.Repeat("1", n), "user": "U1", "text": wire,
		}))
		if got := r.inbox.Distinct(n)[n-1]; got.Text != want || got.Addressed != strings.Contains(wire, "UZOE") {
			t.Errorf("%q: got %+v, want %q", wire, got, want)
		}
	}
}

func TestCatchUpFollowsThreadsBegunWhileAway(t *testing.T) {
	r := setup(t)
	r.inbox.SetCursors(chat.Cursor{Place: r.dev, MessageID: r.Mention(r.ana, r.dev, "seen").ID})
	root := r.Say(chattest.Post{From: r.ana, In: r.dev, Text: "the login is slow"})
	r.Say(chattest.Post{From: r.ana, Under: &root, Mention: true, Text: "fix it"})
	r.Inject(chattest.Fault{Method: "conversations.replies", Wait: time.Second})
	r.inbox.Run(r.adapter)
	got := r.inbox.Distinct(2)
	if got[0].Place != r.dev || got[1].Text != "fix it" || got[1].Place.Thread != root.ID || !got[1].Addressed {
		t.Errorf("got %+v", got)
	}
}

func TestCatchUpFindsAFirstMessageInAnotherChannel(t *testing.T) {
	r := setup(t)
	r.Mention(r.ana, r.Channel("ops"), "from before")
	r.inbox.SetCursors(chat.Cursor{Place: r.dev, MessageID: r.Mention(r.ana, r.dev, "seen").ID})
	r.Mention(r.ana, r.Channel("ops"), "in a channel")
	r.DM(r.ana, "in private")
	r.Inject(chattest.Fault{Method: "users.conversations", Status: http.StatusBadGateway})
	r.inbox.Run(r.adapter)
	if got := r.inbox.Distinct(2); got[0].Text != "in a channel" || got[1].Text != "in private" || !got[1].Addressed {
		t.Errorf("got %+v", got)
	}
}

func TestOneChannelsCatchUpDelaysNoOther(t *testing.T) {
	r := setup(t)
	r.inbox.SetCursors(chat.Cursor{Place: r.dev, MessageID: r.Mention(r.ana, r.dev, "seen").ID})
	r.Inject(chattest.Fault{Method: "conversations.history", Wait: time.Minute})
	r.inbox.Run(r.adapter)
	r.Mention(r.ana, r.dev, "behind the gap")
	r.Mention(r.ana, r.Channel("ops"), "elsewhere")
	if got := r.inbox.Distinct(1)[0].Text; got != "elsewhere" {
		t.Errorf("got %q", got)
	}
}

func TestAFormThatCannotOpenBecomesAClick(t *testing.T) {
	r := setup(t)
	r.inbox.Run(r.adapter)
	m := chat.Message{Text: "Gate 1", Buttons: []chat.Button{{ID: "change", Label: "Request changes", Form: "What?"}}}
	if _, err := r.adapter.Send(t.Context(), chat.Outgoing{To: r.dev, Message: m}); err != nil {
		t.Fatal(err)
	}
	r.Inject(chattest.Fault{Method: "views.open", Status: http.StatusBadGateway})
	r.Fill(r.ana, r.Await("Gate 1"), "Request changes", "never typed")
	if got := r.inbox.Distinct(1)[0]; got.Button != "change" || got.Text != "" {
		t.Errorf("got %+v", got)
	}
}

func TestTheTokenGoesOnlyToSlack(t *testing.T) {
	r := setup(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer other.Close()
	if _, err := r.adapter.Download(t.Context(), chat.Attachment{Name: "a.md", Ref: other.URL}); !errors.Is(err, chat.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestASignInPageIsNotTakenForTheFile(t *testing.T) {
	r := setup(t)
	r.server.Revoke("files:read")
	r.inbox.Run(r.adapter)
	r.DM(r.ana, "build", chat.File{Name: "PRD.md", Data: []byte("- [ ] a")})
	_, err := r.adapter.Download(t.Context(), r.inbox.Distinct(1)[0].Files[0])
	if !errors.Is(err, chat.ErrRefused) || !strings.Contains(err.Error(), "files:read") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongTokenNamesItsSetting(t *testing.T) {
	r := setup(t)
	for _, c := range []struct{ bot, app, want string }{
		{"xoxb-wrong", slacktest.AppToken, "SLACK_BOT_TOKEN"},
		{slacktest.AppToken, slacktest.AppToken, "SLACK_BOT_TOKEN"},
		{slacktest.BotToken, "xapp-wrong", "SLACK_APP_TOKEN"},
		{slacktest.BotToken, slacktest.BotToken, "SLACK_APP_TOKEN"},
		{slacktest.BotToken, "", "SLACK_APP_TOKEN"},
	} {
		a := slack.New(config.Slack{BotToken: c.bot, AppToken: c.app, APIURL: r.server.Config().APIURL}, chattest.Quiet())
		if err := a.Run(t.Context(), r.inbox); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), c.bot) {
			t.Errorf("%+v: Run returned %v", c, err)
		}
		if fixes := problems(a.Check(t.Context())); len(fixes) != 1 || !strings.Contains(fixes[0].Fix, c.want) {
			t.Errorf("%+v: Check found %+v", c, fixes)
		}
	}
}

func TestAnOutageAtStartIsWaitedOut(t *testing.T) {
	r := setup(t)
	r.Inject(chattest.Fault{Method: "auth.test", Status: http.StatusServiceUnavailable})
	r.Inject(chattest.Fault{Method: "apps.connections.open", Status: http.StatusServiceUnavailable})
	r.inbox.Run(r.adapter)
	r.DM(r.ana, "hello")
	if got := r.inbox.Distinct(1)[0].Text; got != "hello" {
		t.Errorf("got %q", got)
	}
}

func problems(findings []chat.Finding) []chat.Finding {
	return slices.DeleteFunc(findings, func(f chat.Finding) bool { return f.Fix == "" })
}

func TestCheckNamesMissingScopes(t *testing.T) {
	r := setup(t)
	if got := problems(r.adapter.Check(t.Context())); len(got) != 0 {
		t.Errorf("with every scope: %+v", got)
	}
	r.server.Revoke("users:read")
	if got := problems(r.adapter.Check(t.Context())); len(got) != 1 || !got[0].Advice {
		t.Errorf("without users:read: %+v", got)
	}
	r.server.Revoke("im:write")
	if got := problems(r.adapter.Check(t.Context())); len(got) != 1 || got[0].Advice || got[0].Detail != "missing im:write, users:read" {
		t.Errorf("without im:write: %+v", got)
	}
}

func TestTheManifestIsInItsLinkAndInTheManual(t *testing.T) {
	t.Parallel()
	link, err := url.Parse(slack.ManifestURL())
	if err != nil || !json.Valid([]byte(link.Query().Get("manifest_json"))) {
		t.Errorf("the link holds no manifest: %v", err)
	}
	manifest, err := os.ReadFile("manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	if manual, err := os.ReadFile("../../docs/slack.md"); err != nil || !strings.Contains(string(manual), string(manifest)) {
		t.Errorf("docs/slack.md lacks the current manifest: %v", err)
	}
}
