package main_test

import (
	"testing"

	"zoe/internal/zoetest"
)

func TestABuildThatHasNotBegunFollowsItsBase(t *testing.T) {
	t.Parallel()
	for name, delivered := range map[string]bool{"with no branch yet": false, "with the task file on its branch": true} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "", "T1 Write one")
			s.repo.Commit("Break it", zoetest.Files{"broken": ""})
			s.repo.Write(zoetest.Files{"PRD.md": taskFile("T1 Write one", "T2 Write two")})
			s.wantText(s.Expect(1, "build").Stdout, "Before any task")
			if delivered {
				s.Expect(0, "pause")
				s.wantText(s.repo.Show(s.repo.Branch(), "PRD.md"), "Write two")
			}
			s.repo.Git("rm", "--quiet", "broken")
			s.repo.Git("commit", "--quiet", "--message", "Mend it")
			s.wantText(s.Expect(0, "build").Stdout, "Resuming", "moves to the new base")
			s.wantLanded("T1", "T2")
			s.repo.Git("merge-base", "--is-ancestor", "main", s.repo.Branch())
		})
	}
}

func TestABuildThatHasBegunSaysWhatItLeavesOut(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID$TRY = T21 ] && exit 1;`+writesItsFile, numberedTasks(2)...)
	base := s.repo.Git("rev-parse", "main")
	s.Expect(1, "build", "--max-retries", "0")
	s.repo.Commit("Break it", zoetest.Files{"broken": ""})
	s.wantText(s.Expect(0, "build").Stdout, "stays on "+base[:7])
	s.wantRuns("T1", 1)
}

func TestShellsThatStartTogetherShareOneBuild(t *testing.T) {
	s := newShop(t, "await go;"+writesItsFile, "T1 Write one")
	s.Expect(0, "status")
	first, second := s.Start("build"), s.Start("build")
	s.WaitForRun("T1", 1)
	s.Release("go")
	s.wantText(first.Wait().Stdout, "1 of 1")
	s.wantText(second.Wait().Stdout, "1 of 1")
	s.wantLanded("T1")
	s.wantRuns("T1", 1)
}

func TestAnEditedCheckOfALandedTaskIsTheOneThatCounts(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.Expect(0, "build")
	s.repo.Write(zoetest.Files{"PRD.md": taskFile("T1 Write one\n  Check: `test -e T1.text`")})
	s.wantText(s.Expect(1, "build").Stdout, "`test -e T1.text` exited with 1")
	s.repo.Write(zoetest.Files{"PRD.md": taskFile("T1 Write one\n  Check: `test -e T1.txt`")})
	s.Expect(0, "build")
	s.wantRuns("T1", 1)
}

func TestASkippedTaskStaysSkippedUntilItIsRetried(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID$TRY = T11 ] && exit 1;`+writesItsFile, numberedTasks(2)...)
	s.Expect(1, "build", "--max-retries", "0")
	s.Expect(0, "skip")
	s.Expect(1, "wait")
	s.repo.Write(zoetest.Files{"PRD.md": taskFile(numberedTasks(3)...)})
	s.wantText(s.Expect(1, "build").Stdout, "takes up a skipped task")
	s.wantLanded("T2", "T3")
	s.Expect(1, "retry", "T2")
	s.Expect(0, "retry", "T1")
	s.Expect(0, "wait")
	s.wantLanded("T1", "T2", "T3")
}
