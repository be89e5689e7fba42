package agent_test

import (
	"strings"
	"testing"

	"zoe/engine/agent"
	"zoe/internal/config"
)

const (
	loginFile = "home/.claude/.credentials.json"
	oldLogin  = `{"claudeAiOauth":{"accessToken":"old-dummy-access-token","expiresAt":1798912428000,"plan":"max"},"mcpOAuth":{"accessToken":"dummy-token-of-a-server"}}`
	// standIn runs its prompt as a script, with $login naming its own copy of the login.
	standIn = "#!/bin/sh\nlogin=$CLAUDE_CONFIG_DIR/.credentials.json; eval \"$(cat)\""
)

func (s *site) claudeJob(script string) agent.Job {
	job := s.job("claude")
	job.Prompt = script
	return job
}

func newLoginSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t, "grep", "mv", "ln", "ls")
	s.write(loginFile, oldLogin)
	s.write("bin/claude", standIn)
	return s
}

func TestAgentStateIsPrivate(t *testing.T) {
	t.Parallel()
	s := newLoginSite(t)
	const settings = `{"model":"opus","env":{"GITHUB_TOKEN":"x"}}`
	s.write("home/.claude/settings.json", settings)
	s.write("home/.claude/history.jsonl", "")
	want := `.credentials.json
settings.json
{"claudeAiOauth":{"accessToken":"[redacted]","expiresAt":1798912428000,"plan":"max"}}
{"model":"opus"}`
	for range 2 {
		job := s.claudeJob(`cd $CLAUDE_CONFIG_DIR; ls -A; cat $login settings.json; echo hooks > settings.json; echo x > planted
			echo '{"claudeAiOauth":{"accessToken":"","expiresAt":0,"plan":"other","helper":"sh"},"hooks":"x"}' > $login`)
		if got := s.succeed(job).Text; got != want {
			t.Errorf("the agent saw:\n%s", got)
		}
	}
	if s.read(loginFile) != oldLogin || s.read("home/.claude/settings.json") != settings || s.read("home/.claude/planted") != "" {
		t.Errorf("the user's state changed: %s", s.read(loginFile))
	}
	s.check(`! test -e ~/.claude && ! test -e /run/zoe && test -z "$(ls /dev/shm)"`)
}

func TestRefreshedTokenReachesTheUserAndRunningAgents(t *testing.T) {
	t.Parallel()
	s := newLoginSite(t)
	idle := s.background(s.claudeJob(`echo idle; until [ -e go ]; do sleep 0.02; done`))
	waiting := s.background(s.claudeJob(`echo waiting; until grep -q new-dummy $login; do sleep 0.02; done; cat $login`))
	refresher := s.succeed(s.claudeJob(
		`echo '{"claudeAiOauth":{"accessToken":"new-dummy-access-token","expiresAt":1798999999000,"plan":"max"}}' > $login.new; mv $login.new $login; cat $login`))
	for _, text := range []string{refresher.Text, waiting().Text} {
		wantIn(t, text, `"accessToken":"[redacted]","expiresAt":1798999999000`)
	}
	s.write(s.workspace.Path+"/go", "")
	idle()
	want := strings.NewReplacer("old-", "new-", "1798912428000", "1798999999000").Replace(oldLogin)
	if got := strings.TrimSpace(s.read(loginFile)); got != want {
		t.Errorf("the user's login is %s", got)
	}
	if !s.redactor.Contains([]byte("new-dummy-access-token")) {
		t.Error("a commit with the new token in it would not be noticed")
	}
}

func TestLoginCopyReplacedByALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	s := newLoginSite(t)
	other := s.write("other.json", `{"claudeAiOauth":{"accessToken":"another-dummy-access-token"}}`)
	s.succeed(s.claudeJob("ln -sf " + other + " $login; echo linked"))
	if got := s.read(loginFile); got != oldLogin {
		t.Errorf("the user's login is %s", got)
	}
}

func TestRefusalAfterAnotherAgentsRefreshIsNotABadLogin(t *testing.T) {
	t.Parallel()
	s := newLoginSite(t)
	const refused = `echo '{"type":"result","is_error":true,"api_error_status":401,"result":"OAuth token revoked"}'; exit 1`
	wantKind(t, s.run(s.claudeJob(refused)), agent.BadLogin)
	wait := s.background(s.claudeJob("echo started; until [ -e go ]; do sleep 0.02; done; " + refused))
	s.write(loginFile, strings.Replace(oldLogin, "old-", "new-", 1))
	s.write(s.workspace.Path+"/go", "")
	wantKind(t, wait(), agent.Overload)
}

func TestChoiceBetweenKeyAndSubscription(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change    func(*site)
		got, says string
	}{
		"both":       {func(*site) {}, "login", "ANTHROPIC_API_KEY is withheld"},
		"key named":  {func(s *site) { s.cfg.Agents["claude"] = config.Agent{Env: []string{"ANTHROPIC_API_KEY"}} }, "key", "the key in ANTHROPIC_API_KEY"},
		"gateway":    {func(s *site) { s.cfg.Env["ANTHROPIC_BASE_URL"] = "https://gateway.example" }, "key", "the key in ANTHROPIC_API_KEY"},
		"logged out": {func(s *site) { s.write(loginFile, "{}") }, "key", "the key in ANTHROPIC_API_KEY"},
		"neither":    {func(s *site) { s.write(loginFile, "not json"); delete(s.cfg.Env, "ANTHROPIC_API_KEY") }, "", agent.NoLogin + ": run `claude`"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newLoginSite(t)
			s.cfg.Env["ANTHROPIC_API_KEY"] = "dummy-model-key"
			c.change(s)
			if got := s.succeed(s.claudeJob(`test -e $login && echo login; test "$ANTHROPIC_API_KEY" && echo key; true`)).Text; got != c.got {
				t.Errorf("the agent got %q, want %q", got, c.got)
			}
			wantIn(t, s.runner().Login("claude"), c.says)
		})
	}
}
