package main_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

func TestChatGoesFromAnIdeaToABranchAcrossAKill(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{})
	repo := z.Repo(zoetest.Files{"README.md": "shop\n"})

	chat := z.Start("chat")
	chat.Type("greet visitors")
	chat.Type("b")
	chat.Type("recommended")
	chat.WaitForOutput("Gate 1")
	if second := z.Expect(1, "chat"); !strings.Contains(second.Stderr, "another `zoe chat`") {
		t.Errorf("a second chat said:\n%s", second.Output())
	}
	chat.Kill()

	chat = z.Start("chat")
	chat.WaitForOutput("Picking up where we left off")
	chat.Type("approve")
	chat.WaitForOutput("test ! -e broken")
	chat.WaitForOutput("Shall I build this?")
	if len(repo.Branches()) > 0 || z.Count("T1") > 0 {
		t.Errorf("work started before Gate 2: %q", z.Runs())
	}
	chat.Type("approve")
	chat.Type("diff")
	chat.CloseInput()
	result := chat.Wait()
	if result.Code != 0 || !strings.Contains(result.Stdout, "2/2") || len(repo.Subjects(repo.Branch())) < 2 {
		t.Errorf("exit %d, with:\n%s", result.Code, result.Output())
	}
	if prompt := z.Prompt("plan", 1); !strings.Contains(prompt, "Members") {
		t.Errorf("the plan's prompt lacks the typed answer:\n%s", prompt)
	}
}

func TestChatWithoutARepositoryNamesTheSetting(t *testing.T) {
	t.Parallel()
	chat := zoetest.New(t).Start("chat")
	chat.Type("greet visitors")
	chat.WaitForOutput("ZOE_REPO")
	chat.CloseInput()
	if result := chat.Wait(); result.Code != 0 {
		t.Errorf("exit %d, with:\n%s", result.Code, result.Output())
	}
}

func TestUserCommand(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Expect(0, "user", "add", "slack:U1")
	z.Expect(0, "user", "role", "slack:U1", "merge")
	z.Expect(2, "user", "add", "U2")
	if got := z.Expect(0, "user", "list").Stdout; !strings.Contains(got, "approve, merge, request") || strings.Contains(got, "U2") {
		t.Errorf("user list:\n%s", got)
	}
}

func TestNotifySendsByHand(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{})
	z.Repo(zoetest.Files{"PRD.md": "- [ ] Greet\n"})
	z.Expect(0, "build", "--no-verify")
	var builds []struct{ ID string }
	if err := json.Unmarshal([]byte(z.Expect(0, "status", "--json").Stdout), &builds); err != nil {
		t.Fatal(err)
	}
	notice := []string{"notify", "ci_failed", builds[0].ID, "41", "https://ci.example/7", "unit is red"}
	z.Expect(2, notice...)

	posted := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer hook.Close()
	z.Setenv("SLACK_WEBHOOK_URL", hook.URL)
	z.Expect(2, "notify", "exploded", builds[0].ID)
	z.Expect(2, "notify", "merged", "nothing")
	z.Expect(0, notice...)
	var last string
	for len(posted) > 0 {
		last = <-posted
	}
	if !strings.Contains(last, "CI failed on PR 41. unit is red") || !strings.Contains(last, "https://ci.example/7") {
		t.Errorf("the webhook got %q", last)
	}
}
