//go:build real

package main_test

import (
	"fmt"
	"path"
	"testing"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/giteatest"
)

func TestRealMentionToMergedOnGitea(t *testing.T) {
	t.Parallel()
	repo := giteatest.Start(t).NewRepo(t, map[string]string{
		"PRD.md": taskFile("T1 Greet"), "check.sh": shopCheck,
		".gitea/workflows/ci.yml": "name: ci\non: pull_request\njobs:\n  unit:\n    runs-on: linux\n    steps:\n      - run: make test\n",
	})
	r := newRooms(t, chat.Slack)[0]
	r.z.Agent(climber)
	r.z.Setenv("GITEA_URL", repo.URL)
	r.z.Setenv("GITEA_TOKEN", repo.Config().GiteaToken)
	r.z.Setenv("ZOE_REPO", "")
	r.z.Configure(fmt.Sprintf("limits: {ci_poll: 300ms}\nrepos: [{name: %s, source: %q, roles: {merge: [%q]}}]", path.Base(repo.Remote()), repo.Remote(), r.ana.Key()))
	r.serve()
	root := r.Mention(r.ana, r.dev, "build PRD.md")
	r.press(root, "Gate 2", "Approve and build")
	private := chattest.InChannel(r.Private(r.ana))

	repo.RunJob(false, "greet_test.go:9: no greeting")
	wantAll(t, r.Await("CI failed on PR 1", private).Text, "ci / unit", "greet_test.go:9: no greeting", "Repair 1 of 3")
	repo.RunJob(true, "ok") // of the repair
	repo.RunJob(true, "ok") // of the fix
	first := r.Await("PR 1 is ready", private)
	wantAll(t, first.Text, "CI green", "1 finding fixed")

	repo.ReviewLine(1, "bob", "One thing", "T1.txt", 1, "Greet in French too", false)
	repo.RunJob(true, "ok")
	ready := r.Await("PR 1 is ready", private, chattest.After(first), chattest.WithButton("Merge"))
	wantAll(t, r.z.Prompt("F1", 1), "At T1.txt:1: Greet in French too")
	before := repo.Head("main")
	r.Click(r.ana, ready, "Merge")
	r.Await("PR 1 was merged", private)
	r.wantRuns(map[string]int{"review": 3, "F1": 1, "F2": 0})
	if repo.Head("main") == before || repo.Head(statuses(t, r.z)[0].Branch) != "" {
		t.Error("main did not move, or the branch is still there")
	}
}
