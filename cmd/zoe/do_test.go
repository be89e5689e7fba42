package main_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestDoBuildsOnlyAfterItsConfirmation(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{})
	repo := z.Repo(nil)
	repo.Write(zoetest.Files{"draft.txt": "mine"})

	refused := z.Expect(1, "do", "fix", "the", "typo")
	wantAll(t, refused.Output(), "T1 Make the fix", "Check: test ! -e broken", "Stand-in (standin)", "draft.txt", "nothing was built")
	wantAll(t, z.Prompt("scope", 1), "fix the typo")
	doubtful := z.Start("do", "fix the typo")
	doubtful.Type("yes, but not like that")
	if code := doubtful.Wait().Code; code != 1 || z.Count("T1") > 0 || len(repo.Branches()) > 0 {
		t.Fatalf("without a yes: exit %d, runs %q", code, z.Runs())
	}

	confirmed := z.Start("do", "fix the typo", "--branch", "zoe/typo")
	confirmed.Type("Y")
	if code := confirmed.Wait().Code; code != 0 {
		t.Fatalf("exit %d", code)
	}
	wantAll(t, repo.Show("zoe/typo", "projects/small-fix/PRD.md"), "- [x] T1 Make the fix")
	if paths := repo.Paths("zoe/typo"); !slices.Contains(paths, "T1.txt") || repo.Git("status", "--porcelain") != "?? draft.txt" {
		t.Errorf("the branch has %q, or the checkout changed", paths)
	}
	wantAll(t, z.Expect(2, "do", "again", "--branch", "zoe/typo").Stderr, "zoe/typo exists")
}

func TestDoNeedsNoVerifyToBuildUncheckedUnasked(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{Answers: map[string]string{"scope": zoetest.Say(strings.Replace(zoetest.ScopeAnswer, `"test ! -e broken"`, "", 1))}})
	z.Repo(nil)
	wantAll(t, z.Expect(2, "do", "--yes", "fix it").Stderr, "--no-verify")
	wantAll(t, z.Expect(1, "do", "fix it").Stdout, "unverified")
	wantAll(t, z.Expect(0, "do", "--yes", "--no-verify", "--json", "fix it").Stdout, "unverified", `"ok":true`)
}

func TestDoRefusesBadInputBeforeAnyAgentRuns(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	wantAll(t, z.Expect(2, "do", " ").Stderr, "say what to do")
	wantAll(t, z.Expect(2, "do", "fix it").Stderr, "--repo")
	z.Repo(nil)
	wantAll(t, z.Expect(2, "do", "fix it").Stderr, "no coding agent is installed")
	z.Agent(zoetest.Agent{})
	wantAll(t, z.Expect(2, "do", "fix it", "--codex").Stderr, `"codex" is not installed`)
	if runs := z.Runs(); len(runs) > 0 {
		t.Errorf("ran %q", runs)
	}
}

func TestCtrlCOnDoStopsItsAgentAndSaysHowToResume(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{
		Build:   "await never",
		Answers: map[string]string{"scope": `[ "$TRY" = 2 ] || await never; ` + zoetest.Say(zoetest.ScopeAnswer)},
	})
	z.Repo(nil)
	for _, step := range []struct{ run, want string }{{"scope", "interrupted"}, {"T1", "`zoe resume "}} {
		p := z.Start("do", "--yes", "fix it")
		z.WaitForRun(step.run, 1)
		p.Signal(os.Interrupt)
		wantAll(t, p.Wait().Output(), step.want)
		z.WaitFor("the agent to end", func() bool { return len(z.Processes()) == 0 })
	}
}
