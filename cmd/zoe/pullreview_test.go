package main_test

import (
	"fmt"
	"strings"
	"testing"

	"zoe/internal/chattest"
	"zoe/internal/zoetest"
	"zoe/work"
)

func TestReviewOfAnyonesChanges(t *testing.T) {
	s, hub := pullShop(t, climber)
	s.Agent(zoetest.Agent{Name: "second"})
	head := hub.Commit("topic", "main", map[string]string{"T1.txt": "hello hello\n"})
	hub.Open("topic", "Greet", "Greets each visitor once.")
	prompt := func() string { return s.Prompt("review", s.Count("review")) }

	wantAll(t, s.Expect(1, "review", "1", "the", "wording").Stdout, "by second and standin", "`T1.txt:1`: It greets twice.")
	wantAll(t, prompt(), "Greets each visitor once.", "the wording", "+hello hello")
	hub.Merge(1)
	for _, args := range [][]string{{hub.URL + "/acme/shop/pull/1/files"}, {"--repo", hub.Remote(), "main~1..main"}, {"--repo", hub.Remote(), head[:8]}} {
		wantAll(t, s.Expect(0, append([]string{"review", "--agent", "second"}, args...)...).Stdout, "by second: no findings")
		wantAll(t, prompt(), "+hello hello")
	}
	s.repo.Commit("Mine", zoetest.Files{"mine.txt": "unpushed\n"})
	s.Expect(0, "review", "--agent", "second")
	wantAll(t, prompt(), "+unpushed")
	if reviews := hub.Pulls()[0].Reviews; len(reviews) > 0 {
		t.Errorf("posted %+v", reviews)
	}

	runs := s.Count("review")
	for target, want := range map[string]string{
		"7": "reading pull request 7", hub.URL + "/acme/other/pull/1": "not this repository", "nonsense": "no pull request, build, branch or commit",
	} {
		wantAll(t, s.Expect(2, "review", target).Stderr, want)
	}
	wantAll(t, s.Expect(1, "review", "HEAD..HEAD").Stderr, "no committed changes")
	if s.Count("review") != runs {
		t.Error("an agent ran with nothing to review")
	}
}

func TestReviewOfABuildInMidRun(t *testing.T) {
	s := newShop(t, `[ "$ZOE_TASK_ID" = T2 ] && await go; `+writesItsFile, numberedTasks(2)...)
	build := s.Start("build")
	s.WaitForRun("T2", 1)
	s.WaitFor("the first task to be stored", func() bool { return s.status().Landed == 1 })
	s.Agent(zoetest.Agent{Name: "newcomer"})
	id := s.status().ID
	wantAll(t, s.Expect(0, "review", id).Stdout, "by standin: no findings", "also wrote")
	wantAll(t, s.Prompt("review", 1), "+T1", "Not built yet: Write file 2")
	s.Release("go")
	if result := build.Wait(); result.Code != 0 {
		t.Fatal(result.Output())
	}
	wantAll(t, s.Expect(1, "review", id, "--agent", "newcomer").Stderr, "approved to be seen only by standin")
}

func TestReviewInChat(t *testing.T) {
	r, hub := pullRoom(t)
	hub.Commit("topic", "main", map[string]string{"T1.txt": "hello hello\n"})
	hub.Open("topic", "Greet", "")
	r.serve()
	root := r.Mention(r.bob, r.dev, "review PR #1 the wording")
	r.Await("1 blocking", chattest.InThread(root))
	r.Await("", chattest.InThread(root), func(m chattest.Message) bool {
		return len(m.Files) == 1 && strings.Contains(string(m.Files[0].Data), "It greets twice.")
	})
}

func TestAReviewThatIsCutShortLeavesNothingBehind(t *testing.T) {
	s, _ := pullShop(t, climber)
	s.Release("hold")
	build := s.Start("build", "--pr")
	s.WaitForRun("review", 1)
	s.Expect(0, "cancel", s.status().ID)
	build.Wait()
	s.wantTidy()
}

func TestReviewersAreCountedOnceHoweverTheyEnd(t *testing.T) {
	s, hub := pullShop(t, climber)
	alwaysGreen(hub)
	s.Configure("agents: {standin: {disabled: true}}")
	// Every answer costs $0.75. A reviewer's first is refused, and its second waits.
	s.claude(fmt.Sprintf(`if [ -z "$ZOE_REQUEST" ]; then %[2]s; %[3]s; exit; fi
		cd %[1]s; if mkdir asked 2>/dev/null; then %[3]s; exit; fi
		rmdir asked; echo claude waiting >>runs; until [ -e go ]; do sleep 0.02; done
		echo '{"type":"result","subtype":"success","result":"{\"findings\":[]}","total_cost_usd":0.75}'`, s.Shared, writesItsFile, claudeDone))
	wantSpent := func(runs int, usd float64) {
		t.Helper()
		if b := s.status(); b.Iterations != runs || b.Usage.USD != usd {
			t.Errorf("got %d runs for $%.2f, want %d for $%.2f", b.Iterations, b.Usage.USD, runs, usd)
		}
	}
	service := s.Start("serve")
	s.WaitFor("the service", func() bool { return strings.Contains(service.Stderr(), "Zoe is running") })
	s.Expect(0, "build", "--pr", "--detach", "--max-iterations", "5")
	s.WaitForRun("waiting", 1)
	s.wantText(s.Expect(0, "logs").Stdout, "review")
	s.Expect(0, "pause")
	wantSpent(2, 1.5)

	s.Expect(0, "resume")
	s.WaitForRun("waiting", 2)
	s.Expect(0, "change", "greet in French too")
	s.WaitForRun("waiting", 3)
	wantSpent(5, 3)

	// The last run that the budget allows outlives a restart.
	service.Kill()
	s.Start("serve")
	s.Release("go")
	s.waitForState(work.Ready)
	wantSpent(5, 4.5)
}
