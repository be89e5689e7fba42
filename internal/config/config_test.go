package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"zoe/work"
)

// settle makes a home of its own with these settings files, and returns their folder.
func settle(t *testing.T, dotenv, yaml string) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range append(Variables(), "XDG_CONFIG_HOME", "XDG_STATE_HOME") {
		t.Setenv(name, "") // restores it afterwards
		must(t, os.Unsetenv(name))
	}
	t.Setenv("HOME", home)
	dir := filepath.Join(home, ".config", "zoe")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(dotenv), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "zoe.yaml"), []byte(yaml), 0o600))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T) *Config {
	t.Helper()
	c, err := Load("")
	must(t, err)
	return c
}

const (
	sampleEnv = "# tokens\nexport SLACK_BOT_TOKEN = xoxb-$HOME${x}#1 # the bot's\nGITEA_TOKEN=\"a$B\"\nGITHUB_TOKEN= # none yet\n" +
		"ZOE_USERS=slack:U1, discord:2\nZOE_REPO=~/code/shop.git/\nZOE_HOME=data\nZOE_HTTP_ADDR=off\nZOE_SANDBOX=OFF\n"
	sampleYAML = `
repos:
  - source: git@example.com:shop/api.git
    channels: [slack:C1]
    roles: {merge: [slack:U1]}
users: [slack:U1, telegram:3]
agents:
  mine: &mine {command: [./agent.sh, --yes], env: [GITHUB_APP_KEY]}
  other: {<<: *mine, vendor: Someone}
routing: {ui: mine}
limits:
  max_retries: 0
  keep_logs: 30d
  day: {time: 8h}
sandbox:
`
)

func TestLoadReadsBothFilesHoweverTheyWereSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"BOM":   func(s string) string { return "\uFEFF" + s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := settle(t, save(sampleEnv), save(sampleYAML))
			got := load(t)

			want := Default(filepath.Join(dir, "data"))
			want.Dir, want.Env, want.Files = dir, got.Env, []string{dir + "/.env", dir + "/zoe.yaml"}
			want.Slack.BotToken, want.Forges.GiteaToken = "xoxb-$HOME${x}#1", "a$B"
			want.Users = []string{"slack:U1", "telegram:3", "discord:2"}
			want.Repos = []Repo{
				{Name: "api", Source: "git@example.com:shop/api.git", Channels: []string{"slack:C1"}, Roles: map[string][]string{"merge": {"slack:U1"}}},
				{Name: "shop", Source: os.Getenv("HOME") + "/code/shop.git"},
			}
			command, env := []string{dir + "/agent.sh", "--yes"}, []string{"GITHUB_APP_KEY"}
			want.Agents = map[string]Agent{"mine": {Command: command, Env: env}, "other": {Command: command, Env: env, Vendor: "Someone"}}
			want.Routing.UI, want.HTTP.Addr, want.Sandbox.Off = "mine", "", true
			want.Limits.MaxRetries, want.Limits.KeepLogs, want.Limits.Day = 0, 720*time.Hour, work.Budget{USD: 200, Time: 8 * time.Hour}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEnvironmentWinsAndTheCurrentDirectoryIsIgnored(t *testing.T) {
	settle(t, "ZOE_AGENT=claude\nGITEA_TOKEN=from-the-file\n", "agent: gemini")
	t.Chdir(t.TempDir())
	must(t, os.WriteFile(".env", []byte("ZOE_SANDBOX=off\n"), 0o600))
	must(t, os.WriteFile("zoe.yaml", []byte("users: [slack:U1]\n"), 0o600))
	t.Setenv("ZOE_AGENT", "codex")
	t.Setenv("GITEA_TOKEN", "")
	if c := load(t); c.Agent != "codex" || c.Forges.GiteaToken != "" || c.Sandbox.Off || c.Users != nil || c.Home != os.Getenv("HOME")+"/.local/state/zoe" {
		c.Env = nil
		t.Errorf("%+v", c)
	}
	if _, err := Load("missing.env"); err == nil || !strings.Contains(err.Error(), "missing.env does not exist") {
		t.Errorf("a missing --env-file: %v", err)
	}
}

func TestMistakesNameTheirFileAndLine(t *testing.T) {
	for _, c := range []struct{ dotenv, yaml, want string }{
		{dotenv: "\nSLACK_BOT_TOKN=hush", want: ".env:2: SLACK_BOT_TOKN: not a setting; use one of SLACK_BOT_TOKEN"},
		{dotenv: "\n\nhush", want: ".env:3: write NAME=value"},
		{dotenv: "GITEA_TOKEN='hush", want: ".env:1: write NAME=value"},
		{dotenv: "GITEA_TOKEN=“hush”", want: ".env:1: GITEA_TOKEN: the value holds"},
		{dotenv: "ZOE_USERS=slack:U1,U2", want: `.env:1: ZOE_USERS: "U2" is not platform:id`},
		{dotenv: "ZOE_SANDBOX=false", want: ".env:1: ZOE_SANDBOX"},
		{dotenv: "ZOE_AGENT=cloud", want: ".env:1: ZOE_AGENT: no agent is named"},
		{dotenv: "ZOE_HTTP_ADDR=8420", want: ".env:1: ZOE_HTTP_ADDR"},
		{dotenv: "ZOE_HTTP_ADDR=:8420\nZOE_HTTP_TOKEN=off", want: ".env:2: ZOE_HTTP_TOKEN: off would show"},
		{dotenv: "ZOE_DATABASE_URL=mysql://ana:hush@db", want: ".env:1: ZOE_DATABASE_URL: write a URL that starts with postgres://"},
		{dotenv: "ZOE_CONFIG=gone.yaml", want: ".env:1: ZOE_CONFIG"},
		{yaml: "\nrepo: x", want: "zoe.yaml:2: repo: unknown key; use one of repos, users"},
		{yaml: "limits:\n  build:\n    dollars: 3", want: "zoe.yaml:3: limits.build.dollars: unknown key; use one of usd, time, iterations"},
		{yaml: "limits:\n  stall: 10", want: "zoe.yaml:2: limits.stall: write a duration"},
		{yaml: "limits:\n  max_parallel: 2.5", want: "zoe.yaml:2: limits.max_parallel: write a whole number"},
		{yaml: "limits:\n  max_parallel: 0", want: "zoe.yaml:2: limits.max_parallel: must be more than 0"},
		{yaml: "limits:\n  day: {usd: .nan}", want: "zoe.yaml:2: limits.day.usd: write a plain number"},
		{yaml: "users: slack:U1", want: "zoe.yaml:1: users: write a list"},
		{yaml: "users:\n  -\n  - telegram:@ana", want: "zoe.yaml:3: users[0]"},
		{yaml: "repos:\n  - source: /a/api\n  - source: /b/api", want: "zoe.yaml:3: repos[1]: two repositories"},
		{yaml: "repos:\n  - name: api", want: "zoe.yaml:2: repos[0]: give the repository's source"},
		{yaml: "repos:\n  - source: /a\n    roles:\n      owner: []", want: "zoe.yaml:4: repos[0].roles.owner: unknown role"},
		{yaml: "agents:\n  aider: {model: x}", want: "zoe.yaml:2: agents.aider: give it a command"},
		{yaml: "agents:\n  a: &a {<<: *a}", want: "zoe.yaml:2: << takes"},
		{yaml: "sandbox:\n  env: [GITHUB_TOKEN]", want: "zoe.yaml:2: sandbox.env[0]: GITHUB_TOKEN is Zoe's own"},
		{yaml: "sandbox:\n  read_only: ['~']", want: "zoe.yaml:2: sandbox.read_only[0]"},
		{yaml: "agent: codex\nagent: claude", want: "line 2"},
		{yaml: "agent: codex\n---\nusers: []", want: "zoe.yaml:2: a second document"},
		{yaml: "limits:\n\tstall: 1m", want: "line 2: found character that cannot start any token; indent with spaces"},
	} {
		settle(t, c.dotenv, c.yaml)
		if _, err := Load(""); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gave %v, want %q and no secret", c.dotenv+c.yaml, err, c.want)
		}
	}
}

func TestAPathMayStartWithTheHomeVariable(t *testing.T) {
	settle(t, "ZOE_HOME=$HOME/data\nZOE_REPO=${HOME}/shop\n", "")
	if c, home := load(t), os.Getenv("HOME"); c.Home != home+"/data" || c.Repos[0].Source != home+"/shop" {
		t.Errorf("the data is in %s, and the repository in %s", c.Home, c.Repos[0].Source)
	}
}

func TestAMisnamedFileIsNotPassedOver(t *testing.T) {
	dir := settle(t, "", "agents: {gemini: {disabled: true}}")
	must(t, os.Rename(dir+"/zoe.yaml", dir+"/zoe.yml"))
	if _, err := Load(""); err == nil || !strings.Contains(err.Error(), "rename it to zoe.yaml") {
		t.Errorf("got %v", err)
	}
}

func TestSecrets(t *testing.T) {
	settle(t, "TELEGRAM_BOT_TOKEN=1:abc\nZOE_DATABASE_URL=postgres://zoe:postgres@db/zoe\nZOE_REPO=https://ana:a-long-password@example.com/api\n", "")
	want := []string{"1:abc", "zoe:postgres@db", "ana:a-long-password@example.com", "a-long-password"}
	if got := load(t).Secrets(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSaveChangesOneVariableThroughALink(t *testing.T) {
	dir := settle(t, "# notes\nexport ZOE_REPO=/old\nA=1\nZOE_REPO=/older\nB=2", "")
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir+"/.env", link))
	must(t, Save(link, "ZOE_REPO", "/my code #2"))
	must(t, Save(link, "GITEA_TOKEN", "it's$x"))
	got, err := os.ReadFile(dir + "/.env")
	if want := "# notes\nZOE_REPO='/my code #2'\nA=1\nB=2\nGITEA_TOKEN=\"it's$x\"\n"; string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if err := Save(link, "ZOE_REPO", "/a\nZOE_SANDBOX=off"); err == nil {
		t.Error("a value of two lines was saved")
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(sampleYAML)
	f.Add("A=\"$b\\\" # c")
	f.Add("repos: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if err := Default("").decodeYAML("/zoe.yaml", text); err != nil && !strings.HasPrefix(err.Error(), "/zoe.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if line, _, _ := strings.Cut(text, "\n"); line != "" {
			if name, _, err := parseLine(line); err == nil && name != "" && !isVariableName(name) {
				t.Errorf("%q became the name %q", line, name)
			}
		}
	})
}
