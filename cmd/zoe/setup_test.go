package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"zoe/internal/chattest"
	"zoe/internal/discordtest"
	"zoe/internal/githubtest"
	"zoe/internal/slacktest"
	"zoe/internal/telegramtest"
	"zoe/internal/zoetest"
)

// useEnv sets variables given as NAME=value.
func useEnv(z *zoetest.Zoe, pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		z.Setenv(name, value)
	}
}

// typeAll answers set-up's questions, all at once, as a pipe does.
func (s *shop) typeAll(answers ...string) zoetest.Result {
	p := s.Start("setup")
	p.Type(strings.Join(answers, "\n"))
	p.CloseInput()
	return p.Wait()
}

func (s *shop) dotenv() string {
	s.t.Helper()
	path := filepath.Join(s.ConfigDir, ".env")
	text, err := os.ReadFile(path)
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		s.t.Fatalf("%s is unreadable or not private: %v", path, err)
	}
	return string(text)
}

func TestSetupReachesAFirstBuild(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server func(*testing.T) chattest.Server
		link   string
	}{
		"Slack":    {func(t *testing.T) chattest.Server { return slacktest.New(t) }, "https://api.slack.com/apps?new_app=1&manifest_json="},
		"Discord":  {func(t *testing.T) chattest.Server { return discordtest.New(t) }, "https://discord.com/oauth2/authorize?client_id="},
		"Telegram": {func(t *testing.T) chattest.Server { return telegramtest.New(t) }, "https://t.me/BotFather"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "", "T1 Mend the till")
			people := chattest.Drive(c.server(t))
			env := people.Env()
			tokens, address := env[:len(env)-1], env[len(env)-1:]
			useEnv(s.Zoe, address)
			s.Setenv("ZOE_REPO", "")

			setup := s.Start("setup")
			setup.Type("") // the checkout that we are in
			setup.Type(name)
			setup.Type(strings.TrimSpace(strings.Repeat("1:mistyped\n", len(tokens))))
			setup.Type("enter the token again")
			for _, pair := range tokens {
				_, token, _ := strings.Cut(pair, "=")
				setup.Type(token)
			}
			setup.Type("send the bot")
			var code []string
			s.WaitFor("the code", func() bool {
				code = regexp.MustCompile(`this code: (\w+)\n`).FindStringSubmatch(setup.Stdout())
				return code != nil
			})
			ana, general := people.Person("ana"), people.Channel("general")
			people.Mention(people.Person("bo"), general, "hello")
			people.Mention(ana, general, strings.ToLower(code[1]))
			people.Await("Now I know you")
			setup.Type("done")
			if result := setup.Wait(); result.Code != 0 || strings.Contains(result.Output(), tokens[0][strings.Index(tokens[0], "=")+1:]) {
				t.Fatalf("set-up failed, or printed a token:\n%s", result.Output())
			}
			s.wantText(setup.Stdout(), c.link, "✗ "+name)
			want := slices.Concat([]string{"ZOE_REPO=" + s.repo.Path}, tokens, []string{"ZOE_USERS=" + ana.Key()})
			if got := strings.Fields(s.dotenv()); !slices.Equal(got, want) {
				t.Fatalf(".env holds %q, want %q", got, want)
			}
			s.Expect(0, "doctor")

			connections, _ := people.Connections()
			s.Start("serve")
			people.WaitConnected(connections)
			people.Mention(ana, general, "build PRD.md")
			people.Click(ana, people.Await("Gate 2", chattest.WithButton("Approve and build")), "Approve and build")
			s.waitForState("finished")
			s.wantLanded("T1")
			s.wantRuns("interview", 0) // the code was not taken for an idea
		})
	}
}

func TestSetupKeepsOtherLinesAndSavesNothingUnchecked(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	s.Setenv("ZOE_REPO", "")
	useEnv(s.Zoe, telegramtest.New(t).Env()[1:])
	const mine = "# my notes\nANTHROPIC_API_KEY='made$up'\nZOE_USERS=slack:U1\n"
	if err := os.WriteFile(filepath.Join(s.ConfigDir, ".env"), []byte(mine), 0o644); err != nil {
		t.Fatal(err)
	}

	stopped := s.typeAll("no/such/place", "try again", s.repo.Path, "9", "telegram", "two words", "1:mistyped", "skip")
	s.wantText(stopped.Output(), "✗ Repository place", "Type a number from 1 to 4", "copy it again", "the answers so far are saved")
	if got, want := s.dotenv(), mine+"ZOE_REPO="+s.repo.Path+"\n"; got != want || stopped.Code != 1 {
		t.Fatalf("exit %d with .env\n%s\nwant 1 with\n%s", stopped.Code, got, want)
	}

	again := s.typeAll("", "telegram", telegramtest.Token, "type my", "@ana", "type my", "789", "")
	s.wantText(again.Stdout, "use the id", "zoe serve")
	s.wantText(s.dotenv(), "# my notes\nANTHROPIC_API_KEY='made$up'\nZOE_USERS=slack:U1,telegram:789\n", telegramtest.Token)
}

func TestSetupAsksForTheForgesToken(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	github := githubtest.New(t, map[string]string{"README.md": "hello"})
	s.Setenv("ZOE_REPO", "")
	s.Setenv("GITHUB_API_URL", github.Config().GitHubAPIURL)
	result := s.typeAll(github.Remote(), "mistyped-token", "try again", github.Remote(), githubtest.Token, "none")
	s.wantText(result.Stdout, "there is no token", "the token may push", "zoe chat")
	s.wantText(s.dotenv(), "ZOE_REPO="+github.Remote(), "GITHUB_TOKEN="+githubtest.Token)
}
