package discord_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/bot/discord"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/discordtest"
)

const invalidSession = `{"op":9,"d":false}`

func TestRunStopsWithTheFixForWhatAPersonMustMend(t *testing.T) {
	w := setup(t, func(cfg *config.Discord) { cfg.BotToken = "mistyped" })
	if err := w.adapter.Run(t.Context(), w.NewInbox()); err == nil || !strings.Contains(err.Error(), "Reset Token") || strings.Contains(err.Error(), "mistyped") {
		t.Errorf("with a wrong token: %v", err)
	}
	w.restart()
	w.server.Configure(func(s *discordtest.Settings) { s.NoIntent = true })
	if err := w.adapter.Run(t.Context(), w.NewInbox()); err == nil || !strings.Contains(err.Error(), "Message Content Intent") {
		t.Errorf("without the intent: %v", err)
	}
	if n := w.server.Logins(); n != 1 {
		t.Errorf("%d logins, want 1", n)
	}
}

func TestWatchdogAbandonsAStuckLogin(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{"silence": "", "reconnect": `{"op":7}`, "heartbeat answer": `{"op":11}`, "invalid session": invalidSession} {
		t.Run(name, func(t *testing.T) {
			w := setup(t)
			w.adapter.SetWatchdog(300 * time.Millisecond)
			w.server.Configure(func(s *discordtest.Settings) { s.LoginReplies = []string{reply} })
			inbox := w.connect()
			w.Mention(w.ana, w.dev, "status")
			if got := inbox.Await(1)[0].Text; got != "status" || w.server.Logins() < 2 {
				t.Errorf("got %q after %d logins", got, w.server.Logins())
			}
		})
	}
}

func TestEndedSessionIsReplacedByASupervisedOne(t *testing.T) {
	t.Parallel()
	for name, frame := range map[string]string{"reconnect": `{"op":7}`, "invalid session": invalidSession} {
		t.Run(name, func(t *testing.T) {
			w := setup(t)
			inbox := w.connect()
			w.write(chattest.Post{In: w.dev, Mention: true, Text: "missed"})
			w.Deliver(chattest.Event{Frames: [][]byte{[]byte(frame)}})
			w.WaitConnected(1)
			if got := inbox.Await(1)[0].Text; got != "missed" {
				t.Errorf("caught up on %q", got)
			}
			budgetReads := slices.DeleteFunc(w.Requests(), func(r chattest.Request) bool { return r.Method != "GET /gateway/bot" })
			if w.server.Logins() != 2 || len(budgetReads) != 2 {
				t.Errorf("%d logins and %d looks at the budget, want 2 of each", w.server.Logins(), len(budgetReads))
			}
		})
	}
}

func TestOutageAtStartIsOutlasted(t *testing.T) {
	w := setup(t)
	w.Inject(chattest.Fault{Method: "GET /gateway/bot", Status: 503})
	w.Inject(chattest.Fault{Method: "GET /gateway", Status: 502})
	w.connect()
	if n := w.server.Logins(); n != 1 {
		t.Errorf("%d logins, want 1", n)
	}
}

func TestLoginBudgetHoldsAcrossRestarts(t *testing.T) {
	w := setup(t)
	w.server.Configure(func(s *discordtest.Settings) { s.LoginsUsed = 97 })
	for range 3 {
		w.restart()
		inbox := w.NewInbox()
		stop := inbox.Start(w.adapter)
		w.WaitUntil("the adapter to connect", inbox.Up)
		stop()
	}
	w.restart()
	stop := w.NewInbox().Start(w.adapter)
	w.log.Await("only 900 of 1000 logins are left")
	stop()
	if n := w.server.Logins(); n != 100 {
		t.Errorf("%d logins, want the last start to have waited", n)
	}
}

func TestADayOfCrashesLeavesLoginsToSpare(t *testing.T) {
	t.Parallel()
	left, remaining, longest := 24*time.Hour, 1000, time.Duration(0)
	for left > 0 {
		wait := discord.LoginWait(discordgo.SessionInformation{Total: 1000, Remaining: remaining, ResetAfter: int(left.Milliseconds())})
		left, remaining, longest = left-wait-time.Millisecond, remaining-1, max(longest, wait)
	}
	if remaining < 40 || longest < 90*time.Second || longest > 3*time.Minute {
		t.Errorf("%d logins left, and waits of up to %s", remaining, longest)
	}
}
