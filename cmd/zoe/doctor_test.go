package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"zoe/internal/discordtest"
	"zoe/internal/githubtest"
	"zoe/internal/slacktest"
	"zoe/internal/telegramtest"
)

// diagnose returns one line for each finding: its status, subject, detail and fix.
func (s *shop) diagnose(code int) string {
	s.t.Helper()
	var report struct {
		OK     bool
		Checks []struct{ Subject, Status, Detail, Fix string }
	}
	if err := json.Unmarshal([]byte(s.Expect(code, "doctor", "--json").Stdout), &report); err != nil || report.OK != (code == 0) {
		s.t.Fatalf("%+v: %v", report, err)
	}
	var lines strings.Builder
	for _, c := range report.Checks {
		lines.WriteString(c.Status + " " + c.Subject + ": " + c.Detail + " -> " + c.Fix + "\n")
	}
	return lines.String()
}

// putFile replaces a file, or a link to a program, with an executable one.
func (s *shop) putFile(dir, name, text string) {
	s.t.Helper()
	path := filepath.Join(dir, name)
	_ = os.Remove(path) // never write through a link
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

func TestDoctorPassesASoundInstallation(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	s.putFile(s.Bin, "claude", "#!/bin/sh\necho '9.8.7 (stand-in)'\n")
	s.putFile(s.Bin, "codex", "#!/bin/sh\necho 1.2.3\n")
	s.Setenv("ANTHROPIC_API_KEY", "made-up-key")
	s.wantText(s.diagnose(0), "ok git", "ok Sandbox", "ok Agent standin", "ok Repository", "ok Disk", "ok Database", "advice Chat",
		"ok Agent claude: 9.8.7 (stand-in); bills the key in ANTHROPIC_API_KEY", "advice Agent codex: 1.2.3; no login found")
	s.wantText(s.Expect(0, "doctor").Stdout, "✓ git", "No faults.")
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil func(*shop)
		want  []string
	}{
		"misspelt setting": {func(s *shop) { s.putFile(s.ConfigDir, ".env", "\nZOE_USER=slack:U1\n") }, []string{`fault Settings: .*\.env:2: ZOE_USER: .*ZOE_USERS`}},
		"readable tokens":  {func(s *shop) { s.putFile(s.ConfigDir, ".env", "GITEA_TOKEN=made-up-token\n") }, []string{`fault Settings.* -> chmod 600`}},
		"old git": {func(s *shop) { s.putFile(s.Bin, "git", "#!/bin/sh\necho git version 2.37.9\n") },
			[]string{`fault git: 2.37.9 is too old -> install git 2.38`}},
		"no sandbox": {func(s *shop) {
			s.putFile(s.Bin, "bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
		}, []string{`fault Sandbox: .*uid map.* -> .*ZOE_SANDBOX=off`}},
		"no agent":         {func(s *shop) { s.Configure("agents: {standin: {disabled: true}}") }, []string{`fault Agents: .* -> install one`}},
		"missing agent":    {func(s *shop) { s.Setenv("ZOE_AGENT", "gemini") }, []string{`fault Agent gemini: .*not on PATH -> install it`}},
		"wrong repository": {func(s *shop) { s.Setenv("ZOE_REPO", s.Home) }, []string{`fault Repository home: .* -> correct the path`}},
		"missing base": {func(s *shop) {
			s.repo.Git("branch", "release")
			s.Setenv("ZOE_REPO", "")
			s.Configure(fmt.Sprintf("repos: [{name: a, source: %[1]q, base: release}, {name: b, source: %[1]q, base: relaese}]", s.repo.Path))
		}, []string{`ok Repository a: .*base release`, `fault Repository b: .*no branch relaese -> .*zoe.yaml`}},
		"login in the origin": {func(s *shop) {
			s.repo.Git("remote", "add", "origin", strings.Replace(githubtest.New(s.t, map[string]string{"README.md": "hello"}).Remote(), "//", "//ana:expired@", 1))
		}, []string{"fault Repository [^@\n]*`git ls-remote http://127[^@\n]*\n"}},
		"damaged database": {func(s *shop) {
			s.Setenv("ZOE_HOME", s.Shared)
			s.putFile(s.Shared, "zoe.db", strings.Repeat("not a database ", 100))
		}, []string{`fault Database: .* -> .*zoe backup`}},
		"data directory is a file": {func(s *shop) { s.Setenv("ZOE_HOME", filepath.Join(s.repo.Path, "PRD.md")) }, []string{`fault Disk: .* -> .*ZOE_HOME`}},
		"wrong forge token": {func(s *shop) {
			github := githubtest.New(s.t, map[string]string{"README.md": "hello"})
			useEnv(s.Zoe, []string{"ZOE_REPO=" + github.Remote(), "GITHUB_API_URL=" + github.Config().GitHubAPIURL, "GITHUB_TOKEN=mistyped-token"})
		}, []string{`fault Forge of .* -> .*GITHUB_TOKEN`}},
		"chat settings": {func(s *shop) {
			slack, discord, telegram := slacktest.New(s.t), discordtest.New(s.t), telegramtest.New(s.t)
			slack.Revoke("files:write")
			discord.Configure(func(d *discordtest.Settings) { d.NoIntent = true })
			telegram.Configure(func(t *telegramtest.Settings) { t.Privacy = true })
			useEnv(s.Zoe, append(append(slack.Env(), discord.Env()...), telegram.Env()...))
			s.Setenv("ZOE_USERS", "slack:U1,discord:2")
		}, []string{`fault Slack scopes: missing files:write`, `fault Discord intents`, `advice Telegram privacy mode`, `fault Users: nobody on telegram`}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "", "T1 Mend the till")
			c.spoil(s)
			report := s.diagnose(1)
			for _, want := range c.want {
				if !regexp.MustCompile(want).MatchString(report) {
					t.Errorf("no line matches %q:\n%s", want, report)
				}
			}
		})
	}
}
