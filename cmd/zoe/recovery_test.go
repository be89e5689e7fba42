package main_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"zoe/internal/zoetest"
	"zoe/work"
)

// TestKill9AtRandomMoments kills `zoe build` 15 times; ZOE_TEST_KILLS asks for more.
func TestKill9AtRandomMoments(t *testing.T) {
	t.Parallel()
	kills := 15
	if n, err := strconv.Atoi(os.Getenv("ZOE_TEST_KILLS")); err == nil {
		kills = n
	}
	for _, slots := range []int{1, 3} {
		t.Run(fmt.Sprintf("%d slots", slots), func(t *testing.T) {
			const tasks = 20
			// Each task waits its turn, so that the kills are spread over the whole build.
			s := newShop(t, `await $ZOE_TASK_ID; echo "$ZOE_TASK_ID" >>"$ZOE_TASK_ID.txt"; echo "LESSON: from $ZOE_TASK_ID"`, numberedTasks(tasks)...)
			args := []string{"build", "--parallel", "--max-parallel", strconv.Itoa(slots), "--max-retries", "0"}
			random := rand.New(rand.NewPCG(uint64(slots), 9))
			for kill := range kills {
				for n := range tasks * (kill + 1) / kills {
					s.Release(fmt.Sprintf("T%d", n+1))
				}
				build := s.Start(args...)
				if kill%5 != 0 {
					build.WaitForOutput("Check:")
				}
				time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				build.Kill()
			}
			s.Expect(0, args...)

			var want []string
			for n := range tasks {
				id := fmt.Sprintf("T%d", n+1)
				want = append(want, id)
				s.wantRuns(id, 1)
			}
			s.wantLanded(want...)
			s.wantEachTickHasItsWork(s.repo.Branch())
			s.wantTidy()
		})
	}
}

// wantEachTickHasItsWork checks that every commit adds one tick, one lesson and that task's one line.
func (s *shop) wantEachTickHasItsWork(branch string) {
	s.t.Helper()
	log := s.repo.Git("log", "--format=%x00%(trailers:key=Zoe-Task,valueonly)", "--numstat", "main.."+branch)
	for _, commit := range strings.Split(log, "\x00")[1:] {
		got := strings.Join(strings.Fields(commit), " ")
		id, _, _ := strings.Cut(got, " ")
		if want := fmt.Sprintf("%s 1 0 %s 1 1 PRD.md 1 0 %[1]s.txt", id, s.memoryPath()); got != want {
			s.t.Errorf("got the commit %q, want %q", got, want)
		}
	}
}

func TestARunningAgentIsReattached(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newShop(t, halfway, "T1 Write one")
			build := s.Start("build")
			s.waitForFile("halfway")
			build.Signal(signal)
			build.Wait()
			s.Start("serve")
			s.Release("go")
			s.waitForState(work.Finished)
			s.wantLanded("T1")
			s.wantRuns("T1", 1)
		})
	}
}

func TestARebootCostsNoRetryAndNoWork(t *testing.T) {
	s := newShop(t, halfway, "T1 Write one")
	s.Start("build", "--max-retries", "0")
	s.waitForFile("halfway")
	s.Reboot()
	s.Start("serve")
	s.waitForState(work.Finished)
	s.wantText(s.repo.Show(s.repo.Branch(), "half.txt"), "half of T1")
}

func TestCtrlCStopsAgentsAndTheBranchAloneResumes(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T3 ] || TRY=2;`+halfway, numberedTasks(3)...)
	build := s.Start("build")
	s.waitForFile("halfway")
	build.Signal(os.Interrupt)
	if result := build.Wait(); result.Code != 1 || !strings.Contains(result.Stdout, "resumes") {
		t.Errorf("got %+v", result)
	}
	s.WaitFor("the agent to stop", func() bool { return len(s.Processes()) == 0 })
	s.wantLanded("T1", "T2")
	if err := os.RemoveAll(s.Data); err != nil {
		t.Fatal(err)
	}
	s.repo.Commit("Move on", zoetest.Files{"other.txt": ""})
	s.Expect(0, "build")
	s.wantLanded("T1", "T2", "T3")
	s.wantRuns("T2", 1)
}

func TestAWaitingBuildTakesOverTheLock(t *testing.T) {
	s := newShop(t, "await go;"+writesItsFile, "T1 Write one")
	first := s.Start("build")
	s.WaitForRun("T1", 1)
	second := s.Start("build")
	second.WaitForOutput("Resuming")
	first.Kill()
	s.Release("go")
	if code := second.Wait().Code; code != 0 {
		t.Errorf("exited with %d", code)
	}
	s.wantRuns("T1", 1)
}

func TestAnUndeliverableBranchIsToldAndNothingIsLost(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T2 ] && await go;`+writesItsFile, numberedTasks(2)...)
	build := s.Start("build")
	s.WaitFor("a first delivery", func() bool { return len(s.repo.Branches()) == 1 })
	s.repo.Git("config", "receive.denyCurrentBranch", "updateInstead")
	s.repo.Git("switch", "--quiet", s.repo.Branch())
	s.Release("go")
	s.wantText(build.Wait().Stdout, "is checked out", "switch to another branch")
	if _, err := os.Stat(filepath.Join(s.repo.Path, "T2.txt")); err == nil {
		t.Error("the checkout was changed")
	}
	s.repo.Git("switch", "--quiet", "main")
	s.Expect(0, "build")
	s.wantLanded("T1", "T2")
	s.wantRuns("T2", 1)
}

func TestNothingOutlivesATask(t *testing.T) {
	s := newShop(t, `(trap '' HUP TERM; sleep 1000) & `+writesItsFile, "T1 Start a server")
	s.repo.Commit("Check", zoetest.Files{"check.sh": "sleep 1000 &\n"})
	s.Expect(0, "build")
	s.wantTidy()
}

func TestAFullDiskCostsNoRetryAndTheBuildResumes(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID.$TRY = T2.1 ] && await full; echo "working hard"; seq 9999 >$ZOE_TASK_ID.txt`, numberedTasks(3)...)
	// Zoe runs with a small file system of its own as the data directory, which this script fills and frees.
	script := `cd $SHARED; $ZOE build --repo $ZOE_REPO --max-retries 0 &
		until [ -e prompts/T2.1 ]; do sleep 0.02; done; cat /dev/zero >$ZOE_HOME/filler; touch full
		until [ -e free ]; do sleep 0.02; done; rm $ZOE_HOME/filler
		wait $! || $ZOE build --repo $ZOE_REPO --max-retries 0`
	s.Setenv("SHARED", s.Shared)
	s.Setenv("ZOE", zoetest.Binary(t))
	run := s.StartProgram(filepath.Join(s.Bin, "bwrap"), "--dev-bind", "/", "/", "--size", "50000000", "--tmpfs", s.Data, "sh", "-c", script)
	s.WaitFor("the fault to be told", func() bool { return strings.Contains(run.Stdout()+run.Stderr(), "cannot go on") })
	s.Release("free")
	if result := run.Wait(); result.Code != 0 || strings.Contains(result.Stdout, "no retry left") {
		t.Errorf("got %+v", result)
	}
	s.wantLanded("T1", "T2", "T3")
	if lines := strings.Count(s.repo.Show(s.repo.Branch(), "T2.txt"), "\n"); lines != 9999 {
		t.Errorf("T2 landed with %d lines", lines)
	}
}

func TestGitEndsWithAKilledZoe(t *testing.T) {
	s := newShop(t, writesItsFile, "T1 Greet")
	git := filepath.Join(s.Bin, "git")
	program, err := os.Readlink(git)
	// This git hangs in its first checkout, as one of a large repository would seem to.
	script := fmt.Sprintf("#!/bin/sh\n[ $1 = read-tree ] && touch %q && exec sleep 600\nexec %q \"$@\"\n", filepath.Join(s.Shared, "hanging"), program)
	if err = errors.Join(err, os.Remove(git), os.WriteFile(git, []byte(script), 0o755)); err != nil {
		t.Fatal(err)
	}
	build := s.Start("build")
	s.waitForFile("hanging")
	build.Kill()
	s.WaitFor("git to end", func() bool { return len(s.Processes()) == 0 })
}
