package telegram_test

import (
	"slices"
	"strings"
	"testing"

	"zoe/bot/telegram"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/telegramtest"
)

func TestUpdateIsConfirmedOnlyOnceItIsStored(t *testing.T) {
	w := setup(t)
	card := w.send(w.dev, chat.Message{Text: "Gate 1", Buttons: []chat.Button{{ID: "g1", Label: "Approve"}}})
	w.Click(w.ana, card, "Approve")
	for range 150 {
		w.Mention(w.ana, w.dev, "status")
	}
	inbox := w.NewInbox()
	inbox.Fail(true)
	inbox.Start(w.adapter)
	w.WaitUntil("a second try", func() bool { return inbox.Refused() > 1 })
	if left, answered := w.server.Unconfirmed(), len(w.calls("answerCallbackQuery")); left != 151 || answered != 0 {
		t.Errorf("%d updates unconfirmed and %d clicks answered, with nothing stored", left, answered)
	}
	inbox.Fail(false)
	w.WaitUntil("the confirmation", func() bool { return w.server.Unconfirmed() == 0 && len(w.calls("answerCallbackQuery")) == 1 })
	if got := inbox.Await(151); len(got) != 151 || got[0].Button != "g1" {
		t.Errorf("%d events, the first %+v", len(got), got[0])
	}
}

func TestUpdateWithALowerIDIsNotDropped(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	_, early := w.Write(chattest.Post{From: w.ana, In: w.dev, Text: "low id"})
	w.Mention(w.ana, w.dev, "high id")
	inbox.Await(1)
	w.Deliver(early)
	if got := inbox.Await(2); got[1].Text != "low id" || got[1].Key == got[0].Key {
		t.Errorf("got %+v", got)
	}
}

func TestUnreadableUpdateDoesNotBlockTheQueue(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	w.Deliver(w.server.Update("message", `{"message_id":"x","text":[]}`))
	w.Deliver(w.server.Update("some_new_kind", `{}`))
	w.WaitUntil("the confirmation", func() bool { return w.server.Unconfirmed() == 0 })
	w.Mention(w.ana, w.dev, "status")
	if got := inbox.Await(1)[0].Text; got != "status" {
		t.Errorf("got %q", got)
	}
}

func TestPollingOutlastsOutagesAndACutConnection(t *testing.T) {
	w := setup(t)
	w.Inject(chattest.Fault{Method: "getMe", Status: 404})
	w.Inject(chattest.Fault{Method: "getUpdates", Status: 502})
	inbox := w.connect()
	w.DropSocket()
	w.WaitConnected(1)
	w.DM(w.ana, "status")
	if got := inbox.Await(1)[0]; got.Text != "status" || !got.Addressed || got.Place != w.Private(w.ana) {
		t.Errorf("got %+v", got)
	}
}

func TestRunStopsWithTheFixForWhatAPersonMustMend(t *testing.T) {
	w := setup(t, func(cfg *config.Telegram) { cfg.BotToken = "1:mistyped" })
	if err := w.adapter.Run(t.Context(), w.NewInbox()); err == nil || !strings.Contains(err.Error(), "@BotFather") {
		t.Errorf("with a wrong token: %v", err)
	}
	w.server.Configure(func(s *telegramtest.Settings) { s.Webhook = "https://example.com" })
	if err := telegram.New(w.server.Config(), w.log.Entry).Run(t.Context(), w.NewInbox()); err == nil || !strings.Contains(err.Error(), "deleteWebhook") {
		t.Errorf("with a webhook: %v", err)
	}
}

func TestSecondPollerIsExplained(t *testing.T) {
	w := setup(t)
	w.connect()
	w.NewInbox().Start(telegram.New(w.server.Config(), w.log.Entry))
	w.log.Await("another program is polling with this token")
}

func TestPrivacyModeIsExplainedAndCommandsStillArrive(t *testing.T) {
	w := setup(t)
	w.server.Configure(func(s *telegramtest.Settings) { s.Privacy = true })
	inbox := w.connect()
	w.log.Await("/setprivacy")
	w.Deliver(w.server.Update("my_chat_member", `{"chat":{"id":-5,"type":"group"},"new_chat_member":{"status":"member"}}`))
	w.log.Await("joined a group with privacy mode on")
	w.Mention(w.ana, w.dev, "never delivered")
	w.Say(chattest.Post{From: w.ana, In: w.dev, Text: "/spec@zoe_bot a limiter"})
	if got := inbox.Await(1)[0]; got.Text != "spec a limiter" || !got.Addressed {
		t.Errorf("got %+v", got)
	}
}

func TestMenuIsRegisteredEvenAfterAFailure(t *testing.T) {
	w := setup(t)
	w.Inject(chattest.Fault{Method: "setMyCommands", Status: 500})
	w.connect()
	want := strings.Fields("spec do build status start cancel pause resume retry skip done steer logs diff review user help")
	w.WaitUntil("the menu", func() bool { return slices.Equal(w.server.Menu(), want) })
}

func TestMigrationIsReportedFromItsAnnouncement(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	for half, name := range []string{"told in the old group", "told in the new one"} {
		old := w.Channel(name)
		to, announcements := w.server.Migrate(old)
		w.Deliver(chattest.Event{Frames: announcements.Frames[half : half+1]})
		w.WaitUntil("the move", func() bool { return inbox.Moves()[old.Channel] == to.Channel })
	}
}
