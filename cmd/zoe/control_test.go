package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
	"zoe/work"
)

// halfway leaves some work, and waits on its first try.
const halfway = `[ $TRY = 1 ] && { echo "half of $ZOE_TASK_ID" >half.txt; touch $SHARED/halfway; await go; };` + writesItsFile

func TestPauseStopsAgentsAndResumeKeepsTheirWork(t *testing.T) {
	s := newShop(t, halfway, "T1 Write one")
	build := s.Start("build", "--max-retries", "0", "--max-iterations", "1")
	s.waitForFile("halfway")
	s.wantText(s.Expect(0, "pause").Stdout, "Paused")
	if code := build.Wait().Code; code != 1 {
		t.Errorf("the paused build exited with %d", code)
	}
	s.WaitFor("the agent to stop", func() bool { return len(s.Processes()) == 0 })
	s.Expect(1, "pause")
	s.Expect(0, "resume")
	s.Expect(0, "wait")
	s.wantText(s.repo.Show(s.repo.Branch(), "half.txt"), "half of T1")
}

func TestCancelSavesUnlandedWork(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T1 ] && TRY=2;`+halfway, numberedTasks(2)...)
	s.Expect(0, "build", "--detach")
	s.waitForFile("halfway")
	s.Expect(0, "cancel")
	s.wantLanded("T1")
	s.wantText(s.savedWork(), "+half of T2")
	s.wantTidy()
	s.wantText(s.Expect(1, "skip").Stdout, "cancelled")
}

func TestSteeringReachesTheRunningAndLaterAgents(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T2 ] && TRY=2;`+halfway, numberedTasks(2)...)
	build := s.Start("build", "--max-retries", "0")
	s.waitForFile("halfway")
	s.wantText(s.Expect(0, "steer", "use", "the", "blue", "till").Stdout, "T1 restarts with it")
	build.Wait()
	s.wantLanded("T1", "T2")
	s.wantText(s.Prompt("T1", 2), "use the blue till")
	s.wantText(s.Prompt("T2", 1), "use the blue till")
}

func TestAQuestionReachesAPersonAndTheAnswerTheAgent(t *testing.T) {
	s := newShop(t, `case $TRY in 1) printf 'QUESTION: Which till?\nOPTION: Blue\nOPTION: Red\n';; 2) echo "Is that really so?";; *) `+writesItsFile+`;; esac`, "T1 Mend the till")
	s.wantText(s.Expect(1, "build").Stdout, "Which till?", "- Blue", "zoe answer")
	s.wantLanded()
	s.Expect(0, "answer", "the red one")
	s.wantText(s.Expect(1, "wait").Stdout, "Is that really so?")
	s.Expect(0, "answer", "T1", "yes")
	s.Expect(0, "wait")
	s.wantText(s.Prompt("T1", 3), "Which till?", "B. Red", "the red one")
}

func TestASkippedTaskStaysUntickedAndFailsTheExitStatus(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID != T1 ] && `+writesItsFile, numberedTasks(2)...)
	s.Expect(1, "build", "--max-retries", "0")
	s.Expect(0, "skip")
	s.wantText(s.Expect(1, "wait").Stdout, "Skipped: T1")
	s.wantLanded("T2")
}

func (s *shop) commitOnBranch(files zoetest.Files) {
	s.t.Helper()
	s.repo.Git("switch", "--quiet", s.repo.Branch())
	s.repo.Commit("By hand", files)
	s.repo.Git("switch", "--quiet", "main")
}

func TestDoneAdoptsAndVerifiesAPersonsCommits(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID != T2 ] && `+writesItsFile, numberedTasks(3)...)
	s.Expect(1, "build", "--max-retries", "0")
	s.commitOnBranch(zoetest.Files{"broken": "", "T2.txt": "by hand"})
	s.Expect(0, "done", "T2")
	s.wantText(s.Expect(1, "wait").Stdout, "not ticked", "the till is broken")

	s.repo.Git("switch", "--quiet", s.repo.Branch())
	s.repo.Git("rm", "--quiet", "broken")
	s.commitOnBranch(nil)
	s.Expect(0, "done")
	s.Expect(0, "wait")
	s.wantLanded("T1", "T2", "T3")
	s.wantText(s.repo.Git("log", "--format=%s", s.repo.Branch()), "By hand")
	s.wantText(s.Expect(0, "status", s.status().ID).Stdout, "ticked by a person")
}

func TestOthersCommitsOnTheBranchAreMergedNeverOverwritten(t *testing.T) {
	s := newShop(t, `case $ZOE_TASK_ID in T2) await go; echo agent >list.txt;; M1) printf 'agent\nperson\n' >list.txt;; *) `+writesItsFile+`;; esac`, numberedTasks(2)...)
	build := s.Start("build")
	s.WaitFor("a first delivery", func() bool { return len(s.repo.Branches()) == 1 })
	s.commitOnBranch(zoetest.Files{"list.txt": "person\n"})
	s.Release("go")
	if code := build.Wait().Code; code != 0 {
		t.Fatalf("exited with %d", code)
	}
	s.wantLanded("T1", "T2", "M1")
	s.wantText(s.repo.Git("log", "--format=%s", s.repo.Branch()), "By hand")
	s.wantText(s.Prompt("M1", 1), "list.txt")
}

func TestAPersonMayAllowWhatAGuardRefused(t *testing.T) {
	s := newShop(t, `mkdir -p .github/workflows; echo "on: push" >.github/workflows/ci.yml`, "T1 Tidy up")
	s.wantText(s.Expect(1, "build", "--max-retries", "1").Stdout, "zoe allow")
	s.wantText(s.Prompt("T1", 2), ".github/workflows/ci.yml")
	s.Expect(0, "allow")
	s.wantText(s.Expect(0, "wait").Stdout+s.Expect(0, "status", s.status().ID).Stdout, "overruled a guard")
	s.wantLanded("T1")
	s.wantRuns("T1", 2)
}

func TestAFailingTaskGoesToAnotherAgentAndIsThenSplit(t *testing.T) {
	const partsOnly = `[ $ZOE_TASK_ID != T1 ] && ` + writesItsFile
	s := newShop(t, partsOnly, "T1 Do everything (agent: standin)")
	s.Agent(zoetest.Agent{Name: "other", Build: partsOnly})
	s.wantText(s.Expect(1, "build").Stdout, "standin: named by the task", "other: standin kept failing", "zoe split")
	if runs := strings.Join(s.Runs(), ", "); runs != "standin T1, standin T1, other T1, other T1" {
		t.Errorf("ran %s", runs)
	}
	s.Expect(0, "split")
	s.Expect(0, "wait")
	s.wantLanded("T1.1", "T1.2", "T1")
}

func TestBudgetsSurviveRestartsUntilRaised(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string]string{"build": "{build: {iterations: 2}}", "day": "{day: {iterations: 2}}"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "", numberedTasks(3)...)
			s.Configure("limits: " + limits)
			s.wantText(s.Expect(1, "build").Stdout, "2 agent runs", "zoe raise")
			if out := s.Expect(1, "build").Stdout; strings.Contains(out, "Nothing has failed") || strings.Contains(out, "resumes it") {
				t.Errorf("only a raise helps, yet it says:\n%s", out)
			}
			s.wantLanded("T1", "T2")
			s.Expect(0, "raise")
			s.Expect(0, "wait")
			s.wantLanded("T1", "T2", "T3")
		})
	}
}

func TestAChangeReopensAFinishedBuild(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.Expect(0, "build")
	s.Expect(0, "change", "make it blue")
	s.Expect(0, "wait")
	s.wantLanded("T1", "F1")
}

func TestTmuxShowsTheBuildAndTypedLinesSteer(t *testing.T) {
	s := newShop(t, `echo "looking at the till";`+halfway, "T1 Write one")
	s.Link("tmux")
	tmux := func(args ...string) zoetest.Result {
		return s.StartProgram(filepath.Join(s.Bin, "tmux"), args...).Wait()
	}
	s.Setenv("GITHUB_TOKEN", "made-up-token")
	build := s.Start("build")
	s.waitForFile("halfway")
	session := "=zoe-" + s.status().ID + ":"
	s.WaitFor("the log in tmux", func() bool {
		return strings.Contains(tmux("capture-pane", "-p", "-t", session).Stdout, "T1| looking at the till")
	})
	if strings.Contains(tmux("show-environment", "-g").Stdout, "made-up-token") {
		t.Error("the tmux server has Zoe's token")
	}
	tmux("send-keys", "-t", session, "use the blue till", "Enter")
	build.Wait()
	s.wantText(s.Prompt("T1", 2), "use the blue till")
	s.wantTidy()
}

func TestCleanupSparesLiveBuildsAndSavesWork(t *testing.T) {
	s := newShop(t, halfway, "T1 Write one")
	s.Configure("limits: {keep_logs: 1ms}")
	build := s.Start("build")
	s.waitForFile("halfway")
	s.wantText(s.Expect(0, "cleanup").Stdout, "Nothing to remove")
	dir := filepath.Join(s.Data, "builds", s.status().ID)
	// A copy of the live worktree stands for one that a crash left behind.
	copyTree := func(from, to string) { s.StartProgram(filepath.Join(s.Bin, "cp"), "-a", from, to).Wait() }
	links, _ := filepath.Glob(filepath.Join(s.Data, "repos", "*", "worktrees"))
	copyTree(filepath.Join(dir, "slots", "1"), filepath.Join(s.Root, "slot"))
	copyTree(links[0], filepath.Join(s.Root, "worktrees"))
	s.Release("go")
	build.Wait()
	s.waitForState(work.Finished)
	copyTree(filepath.Join(s.Root, "slot"), filepath.Join(dir, "slots", "1"))
	copyTree(filepath.Join(s.Root, "worktrees"), filepath.Dir(links[0]))

	s.wantText(s.Expect(0, "cleanup", "--dry-run").Stdout, "Would remove", "1 worktree", "logs")
	s.wantText(s.Expect(0, "cleanup").Stdout, "Removed", "1 worktree", "logs")
	s.wantText(s.savedWork(), "+half of T1")
	if _, err := os.Stat(dir); err == nil {
		t.Error("the build's directory is still there")
	}
	s.wantText(s.Expect(0, "logs").Stdout, "T1 standin")
}
