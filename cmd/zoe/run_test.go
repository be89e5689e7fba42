package main_test

import (
	"testing"

	"zoe/internal/telegramtest"
	"zoe/internal/zoetest"
)

func TestRunStartsTheMostThatTheSettingsAllow(t *testing.T) {
	t.Parallel()
	t.Run("the tour", func(t *testing.T) {
		t.Parallel()
		run := zoetest.New(t).Start("run")
		run.WaitForOutput("No agent CLI is installed and no repository is set, so this runs `zoe tour`")
		run.WaitForOutput("This tour adds")
	})
	t.Run("the terminal chat", func(t *testing.T) {
		s := newShop(t, "", "T1 Mend the till")
		s.wantText(s.Expect(0, "run").Stdout, "No chat token is set", "Tell Zoe what to build")
	})
	t.Run("the service", func(t *testing.T) {
		s := newShop(t, "", "T1 Mend the till")
		telegram := telegramtest.New(t)
		useEnv(s.Zoe, telegram.Env())
		s.Start("run")
		telegram.WaitConnected(0)
	})
}
