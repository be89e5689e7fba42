//go:build real

package main_test

import (
	"regexp"
	"strings"
	"testing"

	"zoe/internal/chattest"
	"zoe/internal/telegramtest"
	"zoe/internal/zoetest"
)

func TestRealSetupAtAKeyboard(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	s.Setenv("ZOE_REPO", "")
	s.putFile(s.Bin, "codex", "#!/bin/sh\necho 1.2.3\n")
	people := chattest.Drive(telegramtest.New(t))
	useEnv(s.Zoe, people.Env()[1:])

	tmux := func(args ...string) string {
		return s.StartProgram("tmux", append([]string{"-u"}, args...)...).Wait().Output()
	}
	var screen string
	// answer waits for a new question, and presses keys.
	answer := func(question string, keys ...string) {
		t.Helper()
		s.WaitFor(question, func() bool {
			screen = strings.TrimSpace(tmux("capture-pane", "-p", "-S", "-200"))
			return strings.Contains(screen, question)
		})
		t.Log("\n" + screen)
		if strings.Contains(screen, telegramtest.Token) {
			t.Error("the token is on the screen")
		}
		tmux(append([]string{"send-keys"}, keys...)...)
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `"$0" setup; echo; "$0" doctor; sleep 600`, zoetest.Binary(t))
	answer("Which agent goes first?", "Down", "Down", "Enter")
	answer("Path or git URL", "Enter")
	answer("Connect which platform?", "Down", "Down", "Enter")
	answer("Bot token", "1:mistyped", "Enter")
	answer("What now?", "Enter")
	answer("keeps the present", telegramtest.Token)
	answer("*****", "Enter")
	answer("Not now", "Enter")
	answer("this code:")
	ana := people.Person("ana")
	people.DM(ana, regexp.MustCompile(`this code:\s+(\w+)`).FindStringSubmatch(screen)[1])
	answer("Telegram (connected)", "Enter")
	answer("No faults.")
	if strings.Contains(screen, "┃") {
		t.Error("an answered question is still drawn")
	}
	s.wantText(s.dotenv(), "ZOE_AGENT=standin", "ZOE_REPO="+s.repo.Path, telegramtest.Token, "ZOE_USERS="+ana.Key())
}
