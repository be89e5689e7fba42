package main_test

import (
	"strings"
	"syscall"
	"testing"

	"zoe/internal/zoetest"
	"zoe/work"
)

func TestABuildOutlivesItsReader(t *testing.T) {
	s := newShop(t, "await go;"+writesItsFile, "T1 Write one")
	s.Setenv("ZOE", zoetest.Binary(t))
	s.Setenv("SHARED", s.Shared)
	pipeline := s.StartProgram("/bin/sh", "-c", `($ZOE build; echo "exit $?" >&2) | (read -r line; exec <&-; : >$SHARED/closed)`)
	s.waitForFile("closed")
	s.Release("go")
	s.wantText(pipeline.Wait().Stderr, "exit 0")
	s.wantLanded("T1")
}

func TestStatusSaysWhenNothingIsWorkingOnABuild(t *testing.T) {
	s := newShop(t, "await go;"+writesItsFile, "T1 Write one")
	build := s.Start("build")
	s.WaitForRun("T1", 1)
	const idle = "No Zoe process is working"
	if out := s.Expect(0, "status").Stdout; strings.Contains(out, idle) {
		t.Error(out)
	}
	build.Signal(syscall.SIGHUP)
	s.wantText(build.Wait().Stdout, "Left build")
	s.wantText(s.Expect(0, "status").Stdout, idle, "zoe wait")
	s.Release("go")
	s.Expect(0, "wait")
	s.wantRuns("T1", 1)
}

func TestARevisionKeepsWhatPeopleHaveSaid(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID.$TRY = T1.1 ] && await never;`+writesItsFile, "T1 Write one")
	build := s.Start("build")
	s.WaitForRun("T1", 1)
	s.Expect(0, "pause")
	build.Wait()
	s.Expect(0, "steer", "T1", "use the blue till")
	s.Expect(0, "change", "paint the door")
	s.Expect(0, "build", "--max-cost", "50")
	s.wantText(s.Prompt("T1", 2), "use the blue till")
	s.wantLanded("T1", "F1")
}

func TestASplitTaskIsNotTickedWhenAPartWasSkipped(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T1.1 ] && `+writesItsFile, "T1 Do everything")
	s.Expect(1, "build", "--max-retries", "0")
	s.Expect(0, "split")
	s.Expect(1, "wait")
	s.Expect(0, "skip", "T1.2")
	s.wantText(s.Expect(1, "wait").Stdout, "T1.2 was skipped", "zoe done")
	s.wantLanded("T1.1")
}

func TestACommandWithNoIDStaysInItsRepository(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.Expect(0, "build")
	other := s.Repo(zoetest.Files{"PRD.md": taskFile("T1 Write one"), "check.sh": shopCheck, "broken": ""})
	s.Expect(1, "build", "--repo", other.Path)
	s.wantText(s.Expect(1, "cancel").Stdout, "is finished")
	if state := s.status().State; state != work.Blocked {
		t.Errorf("the other repository's build is %s", state)
	}
}
