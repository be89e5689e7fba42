package main_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/githubtest"
	"zoe/internal/zoetest"
	"zoe/work"
)

// climber needs one repair to pass hosted CI, and then one fix to pass its own review.
var climber = zoetest.Agent{
	Build: `case $ZOE_TASK_TITLE in
Repair*) grep -q 'greet_test.go:9' "$PROMPT" && echo yes >repaired ;;
Fix*) grep -q 'It greets twice' "$PROMPT" && echo yes >fixed ;;
*) echo "$ZOE_TASK_TITLE" >"$ZOE_TASK_ID.txt" ;;
esac`,
	Answers: map[string]string{"review": `[ -e "$SHARED/hold" ] && await go; if [ -e fixed ]; then echo '{"findings":[]}'; else ` +
		zoetest.Say(`{"findings":[{"severity":"blocking","file":"T1.txt","line":1,"reason":"It greets twice."}]}`) + "; fi"},
}

// onGitHub gives an installation a repository on the loopback GitHub, whose CI wants a file named "repaired".
func onGitHub(t *testing.T, z *zoetest.Zoe) *githubtest.Server {
	hub := githubtest.New(t, map[string]string{"PRD.md": taskFile("T1 Greet"), "check.sh": shopCheck})
	hub.Report(hub.Head("main"), githubtest.Job{Name: "unit", Result: "success"})
	hub.Set(func(s *githubtest.Settings) {
		s.CI = func(commit string) []githubtest.Job {
			if hub.Show(commit, "repaired") == "" {
				return []githubtest.Job{{Name: "unit", Result: "failure", Log: "--- FAIL: TestGreet\n    greet_test.go:9: no greeting"}}
			}
			return []githubtest.Job{{Name: "unit", Result: "success"}}
		}
	})
	z.Setenv("GITHUB_TOKEN", githubtest.Token)
	z.Setenv("GITHUB_API_URL", hub.Config().GitHubAPIURL)
	z.Setenv("ZOE_REPO", "")
	z.Configure("limits: {ci_poll: 100ms}")
	return hub
}

func alwaysGreen(hub *githubtest.Server) {
	hub.Set(func(s *githubtest.Settings) {
		s.CI = func(string) []githubtest.Job { return []githubtest.Job{{Name: "unit", Result: "success"}} }
	})
}

// pullRoom is a Slack room on that repository, where ana may merge and bob may not.
func pullRoom(t *testing.T) (*room, *githubtest.Server) {
	t.Parallel()
	r := newRooms(t, chat.Slack)[0]
	hub := onGitHub(t, r.z)
	r.z.Agent(climber)
	r.z.Configure(fmt.Sprintf("repos: [{name: shop, source: %q, roles: {merge: [%q]}}]", hub.Remote(), r.ana.Key()))
	return r, hub
}

func TestMentionToMerged(t *testing.T) {
	r, hub := pullRoom(t)
	r.serve()
	root, gate := r.toGate1()
	r.Click(r.ana, gate, "Approve")
	r.press(root, "Gate 2", "Approve and build")

	private := chattest.InChannel(r.Private(r.ana))
	wantAll(t, r.Await("CI failed on PR 1", private).Text, `job "unit"`, "greet_test.go:9: no greeting", "Repair 1 of 3", "/actions/runs/")
	stale := r.Await("PR 1 is ready", private, chattest.WithButton("Merge"))
	wantAll(t, stale.Text, "CI green", "reviewed by standin", "1 finding fixed")
	r.WaitUntil("REVIEW.md", func() bool {
		return slices.ContainsFunc(r.Posted(chattest.InThread(root)), func(m chattest.Message) bool {
			return len(m.Files) == 1 && m.Files[0].Name == "REVIEW.md"
		})
	})
	pr := hub.Pulls()[0]
	wantAll(t, pr.Body, "Greet visitors.", "Approved by `"+r.ana.Key(), "passed `test ! -e broken`")

	// A push voids the button, whether or not Zoe has noticed it yet.
	hub.Commit(pr.Branch, "", map[string]string{"theirs.txt": "by hand"})
	r.Click(r.ana, stale, "Merge")
	ready := r.Await("PR 1 is ready", private, chattest.WithButton("Merge"), chattest.After(stale), func(m chattest.Message) bool {
		return strings.Contains(m.Text, hub.Head(pr.Branch)[:10])
	})
	r.Click(r.bob, r.prompt(root, hub.Head(pr.Branch)[:10], "Merge"), "Merge")
	hub.Set(func(s *githubtest.Settings) { s.NeedApproval = true })
	r.Click(r.ana, ready, "Merge")
	refusal := r.Await("never bypasses", chattest.InThread(root))
	if hub.Pulls()[0].Closed {
		t.Fatal("merged by a stale button, without the role, or past branch protection")
	}

	hub.Review(1, githubtest.Review{Author: "bob", State: "APPROVED"})
	r.Click(r.ana, r.Await("PR 1 is ready", chattest.WithButton("Merge"), chattest.After(refusal)), "Merge")
	r.Await("PR 1 was merged", private)
	for _, path := range []string{"T1.txt", "T2.txt", "repaired", "fixed", "theirs.txt"} {
		if hub.Show("main", path) == "" {
			t.Errorf("main lacks %s", path)
		}
	}
	if hub.Head(pr.Branch) != "" {
		t.Error("the branch is still there")
	}
}

func TestKillAtEachStepOfAPullRequest(t *testing.T) {
	r, hub := pullRoom(t)
	// Zoe is killed once the forge has acted on each of these calls, and before it hears so.
	steps := []string{
		"POST /pulls", "GET /actions/jobs/{id}/logs", "POST /pulls/{number}/reviews", "POST /pulls/{number}/reviews",
		"PUT /pulls/{number}/merge", "DELETE /git/refs/heads/{branch...}",
	}
	var next atomic.Int32
	reached, killed := make(chan struct{}, 1), make(chan struct{})
	hub.Set(func(s *githubtest.Settings) {
		s.After = func(call githubtest.Call) bool {
			if i := int(next.Load()); i == len(steps) || steps[i] != call.Route {
				return true
			}
			next.Add(1)
			reached <- struct{}{}
			select {
			case <-killed:
			case <-t.Context().Done():
			}
			return false
		}
	})
	killAtStep := func() {
		t.Helper()
		r.z.WaitFor("the next step", func() bool { return len(reached) > 0 })
		<-reached
		r.kill()
		killed <- struct{}{}
		r.serve()
	}
	r.z.Release("hold")
	r.serve()
	root := r.Mention(r.ana, r.dev, "build PRD.md")
	r.press(root, "Gate 2", "Approve and build")
	private := chattest.InChannel(r.Private(r.ana))

	killAtStep() // opening
	killAtStep() // reading the log
	r.Await("CI failed", private)
	r.restart()
	r.z.WaitForRun("review", 1)
	r.restart()
	r.z.Release("go")
	killAtStep() // posting the blocking review
	killAtStep() // posting the clean one
	ready := r.Await("is ready", private)
	r.restart()
	r.Click(r.ana, ready, "Merge")
	killAtStep() // merging
	killAtStep() // cleaning up
	r.Await("was merged", private)
	r.Await("was merged", chattest.InThread(root))

	for _, notice := range []string{"CI failed", "is ready", "was merged"} {
		if n := len(r.Posted(private, chattest.Containing(notice))); n != 1 {
			t.Errorf("%q was sent %d times:\n%s", notice, n, chattest.Transcript(r.Messages()))
		}
	}
	r.wantOnce(root, "PR 1 is open", "1 blocking)", "no findings", "was merged")
	r.wantRuns(map[string]int{"T1": 1, "review": 2})
	if pulls := hub.Pulls(); len(pulls) != 1 || len(pulls[0].Reviews) != 2 || pulls[0].Reviews[0].Commit == pulls[0].Reviews[1].Commit {
		t.Errorf("want one pull request, with one review of each of two commits; got %+v", pulls)
	}
}

// pullShop is a checkout whose origin is that repository.
func pullShop(t *testing.T, agent zoetest.Agent) (*shop, *githubtest.Server) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(agent)
	s := &shop{z, t, z.Repo(nil)}
	hub := onGitHub(t, z)
	s.repo.Git("pull", "--quiet", "--rebase", hub.Dir, "main")
	s.repo.Git("reset", "--quiet", "--hard", "FETCH_HEAD")
	s.repo.Git("remote", "add", "origin", hub.Remote())
	return s, hub
}

func TestBuildWithPREndsWhenItIsReady(t *testing.T) {
	s, hub := pullShop(t, climber)
	hub.Report(hub.Commit("main", "", map[string]string{"news": "on the base"}), githubtest.Job{Name: "unit", Result: "success"})
	out := s.Expect(0, "build", "--pr").Output()
	wantAll(t, out, "PR 1 is ready", hub.URL+"/acme/shop/pull/1")
	build, pr := s.status(), hub.Pulls()[0]
	if build.State != work.Ready || build.Pull.Ready != pr.Head || hub.Show(pr.Head, "fixed") == "" || hub.Show(pr.Head, "news") != "on the base" {
		t.Errorf("%+v\n%+v", build, pr)
	}
	// Run again, it does not rest on what it knew: a comment has come since.
	hub.Remark(1, githubtest.Login, "/zoe greet in French too")
	wantAll(t, s.Expect(0, "build", "--pr").Output(), "ana asked for changes", "F1 landed", "PR 1 is ready")
	wantAll(t, s.Prompt("F1", 1), "greet in French too")
	if len(hub.Pulls()) != 1 {
		t.Error("running it again opened another pull request")
	}
	for _, text := range []string{out, s.Prompt("T1", 1), s.Prompt("review", 1), s.repo.Git("config", "--list"), s.repo.Git("grep", "-h", "", s.repo.Branch())} {
		if strings.Contains(text, githubtest.Token) {
			t.Errorf("the token is in:\n%s", text)
		}
	}
}

func TestSprawlingRepairIsHeld(t *testing.T) {
	s, hub := pullShop(t, zoetest.Agent{Build: `case $ZOE_TASK_TITLE in Repair*) i=0; while [ $((i += 1)) -le 400 ]; do echo $i; done >repaired ;; *) ` + writesItsFile + ` ;; esac`})
	wantAll(t, s.Expect(1, "build", "--pr", "--no-review").Output(), "is held")
	if hub.Show(hub.Pulls()[0].Head, "repaired") != "" {
		t.Error("the repair was pushed")
	}

	// A merge by hand is noticed though the build is held, and the held work is not lost.
	hub.Merge(1)
	s.Start("serve")
	s.waitForState(work.Merged)
	wantAll(t, s.savedWork(), "+400")
}

func TestReviewersAreHeldToTheBudget(t *testing.T) {
	s, _ := pullShop(t, climber)
	wantAll(t, s.Expect(1, "build", "--pr", "--max-iterations", "2").Output(), "R1 landed", "budget of 2 agent runs")
	s.wantRuns("review", 0)
	s.Expect(0, "raise", s.status().ID)
	s.Expect(1, "wait")
	s.wantRuns("review", 1) // the review and its fix used the next two
}

func TestInfrastructureFaultWakesAPersonAndNoAgent(t *testing.T) {
	s, hub := pullShop(t, climber)
	hub.Set(func(s *githubtest.Settings) {
		s.CI = func(string) []githubtest.Job {
			return []githubtest.Job{{Name: "unit", Result: "failure", Annotation: "The job was not started because recent account payments have failed."}}
		}
	})
	wantAll(t, s.Expect(1, "build", "--pr", "--no-review").Output(), "fault of CI itself (billing)")
	hub.Report(hub.Pulls()[0].Head, githubtest.Job{Name: "unit", Result: "success"})
	wantAll(t, s.Expect(0, "build", "--pr", "--no-review").Output(), "not reviewed")
	if runs := s.Runs(); len(runs) != 1 {
		t.Errorf("runs: %q", runs)
	}
}

func TestWithNoForgeTheBranchIsTheResult(t *testing.T) {
	s := newShop(t, writesItsFile, "T1 Greet")
	wantAll(t, s.Expect(1, "build", "--pr").Output(), "the branch is the result", s.repo.Branch())
}

func TestAMergeOutlivesAShutdownAndAnOutage(t *testing.T) {
	r, hub := pullRoom(t)
	r.serve()
	root := r.Mention(r.ana, r.dev, "build PRD.md")
	r.press(root, "Gate 2", "Approve and build")
	ready := r.prompt(root, "is ready", "Merge")

	// The forge merges, and Zoe is stopped before it hears so.
	var merged atomic.Bool
	hub.Set(func(s *githubtest.Settings) {
		s.After = func(call githubtest.Call) bool {
			if call.Method == http.MethodPut {
				merged.Store(true)
				<-t.Context().Done()
			}
			return true
		}
	})
	r.Click(r.ana, ready, "Merge")
	r.z.WaitFor("the merge", merged.Load)
	r.service.Signal(syscall.SIGTERM)
	r.service.Wait()
	hub.Set(func(s *githubtest.Settings) { s.Outage = 1 })
	r.restart()
	wantAll(t, r.Await("not confirmed", chattest.InThread(root)).Text, "502")
	r.Await("was merged", chattest.InThread(root))
}

func TestCleanupDeletesABranchThatAnOutageLeft(t *testing.T) {
	s, hub := pullShop(t, climber)
	alwaysGreen(hub)
	s.Expect(0, "build", "--pr", "--no-review")
	hub.Merge(1)
	hub.Set(func(s *githubtest.Settings) {
		s.After = func(call githubtest.Call) bool {
			if call.Route == "GET /pulls/{number}" {
				hub.Set(func(s *githubtest.Settings) { s.Outage, s.After = 1, nil })
			}
			return true
		}
	})
	s.Start("serve")
	s.waitForState(work.Merged)
	branch := s.status().Branch
	s.wantText(s.Expect(0, "cleanup", "--dry-run").Stdout, "merged branch "+branch)
	if hub.Head(branch) == "" {
		t.Fatal("the branch went before the clean-up")
	}
	s.Expect(0, "cleanup")
	if hub.Head(branch) != "" {
		t.Error("the branch is still there")
	}
	s.wantText(s.Expect(0, "cleanup").Stdout, "Nothing to remove")
}

func TestAMissingTokenDoesNotEndAnOpenPullRequest(t *testing.T) {
	s, hub := pullShop(t, climber)
	alwaysGreen(hub)
	s.Expect(0, "build", "--pr", "--no-review")
	s.Setenv("GITHUB_TOKEN", "")
	service := s.Start("serve")
	s.waitForState(work.Blocked)
	s.wantText(s.status().Note, "set GITHUB_TOKEN")
	service.Kill()
	s.Setenv("GITHUB_TOKEN", githubtest.Token)
	s.Start("serve")
	s.Expect(0, "retry")
	s.waitForState(work.Ready)
}
