package main_test

import (
	"slices"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

func TestTasksStartFromTheLandedTipLongestPathFirst(t *testing.T) {
	s := newShop(t, `seen=$(ls T*.txt 2>/dev/null); echo $seen >$ZOE_TASK_ID.txt`,
		"T1 Short (size: S)", "T2 Leads to a long one (size: S)", "T3 Middling (size: M)", "T4 Long (after: T2; size: L)")
	s.Expect(0, "build", "--max-parallel", "1")
	if order := strings.Join(landedOn(s.repo, s.repo.Branch()), " "); order != "T2 T4 T3 T1" {
		t.Errorf("landed in the order %s", order)
	}
	s.wantText(s.repo.Show(s.repo.Branch(), "T4.txt"), "T2.txt")
}

func TestAFreeSlotIsRefilledAtOnce(t *testing.T) {
	s := newShop(t, `case $ZOE_TASK_ID in T1) await last;; T5) touch $SHARED/last;; esac; echo "LESSON: from $ZOE_TASK_ID";`+writesItsFile, numberedTasks(5)...)
	s.Expect(0, "build", "--parallel", "--max-parallel", "2")
	s.wantLanded("T1", "T2", "T3", "T4", "T5")
	if memory := s.repo.Show(s.repo.Branch(), s.memoryPath()); strings.Count(memory, "from T") != 5 || strings.Contains(memory, "<<<") {
		t.Errorf("the memory file is:\n%s", memory)
	}
}

// together makes the first tries of T1 and T2 overlap.
const together = `touch $SHARED/$ZOE_TASK_ID; await T1; await T2;`

func TestTasksThatFailOnlyTogetherAreCaughtBeforeLanding(t *testing.T) {
	s := newShop(t, together+writesItsFile, numberedTasks(2)...)
	s.repo.Commit("Check", zoetest.Files{"check.sh": "[ ! -e T1.txt ] || [ ! -e T2.txt ]\n"})
	s.Expect(1, "build", "--parallel", "--max-retries", "0")
	if landed := landedOn(s.repo, s.repo.Branch()); len(landed) != 1 {
		t.Errorf("landed %q, want one of the two", landed)
	}
}

func TestAConflictIsRedoneFromTheNewTip(t *testing.T) {
	s := newShop(t, together+`echo "line of $ZOE_TASK_ID" >>list.txt`, numberedTasks(2)...)
	s.wantText(s.Expect(0, "build", "--parallel", "--max-retries", "0").Stdout, "conflicts with landed work in list.txt")
	order := landedOn(s.repo, s.repo.Branch())
	if list := s.repo.Show(s.repo.Branch(), "list.txt"); list != "line of "+order[0]+"\nline of "+order[1]+"\n" {
		t.Errorf("the file is %q", list)
	}
	s.wantText(s.Prompt(order[1], 2), "+line of "+order[1])
}

func TestChecksOverlapAndAFailureAheadDoesNotSinkThoseBehind(t *testing.T) {
	s := newShop(t, `if [ $ZOE_TASK_ID = T1 ]; then touch broken; else await checking; fi;`+writesItsFile, numberedTasks(2)...)
	// T1's check ends only once T2's, on top of it, has begun.
	s.repo.Commit("Check", zoetest.Files{"check.sh": "cd=" + s.Shared + `
		if [ -e T1.txt ]; then touch $cd/checking; [ -e T2.txt ] && touch $cd/both; until [ -e $cd/both ]; do sleep 0.02; done; fi
		` + shopCheck})
	s.Expect(1, "build", "--parallel", "--max-retries", "0")
	s.wantLanded("T2")
	s.wantRuns("T2", 1)
	if slices.Contains(s.repo.Paths(s.repo.Branch()), "T1.txt") {
		t.Error("the failed task's file landed")
	}
}

func TestACheckThatCollidesIsTriedAlone(t *testing.T) {
	s := newShop(t, together+writesItsFile, numberedTasks(2)...)
	// The directory stands for a port. Its first holder keeps it until another has found it taken.
	s.repo.Commit("Check", zoetest.Files{"check.sh": "cd=" + s.Shared + `
		[ -e T1.txt ] || [ -e T2.txt ] || exit 0
		mkdir $cd/port || { touch $cd/collided; exit 1; }
		until [ -e $cd/collided ]; do sleep 0.02; done; rmdir $cd/port`})
	s.Expect(0, "build", "--parallel", "--max-retries", "0")
	s.wantLanded("T1", "T2")
}

func TestAFailedTaskHoldsUpOnlyItsDependants(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID != T1 ] && `+writesItsFile, "T1 Fails", "T2 Needs it (after: T1)", "T3 Does not", "T4 Nor this (after: T3)")
	s.Expect(1, "build", "--max-retries", "0")
	s.wantLanded("T3", "T4")
	s.wantRuns("T2", 0)
}

func TestTheCapOnAgentsHoldsAcrossBuilds(t *testing.T) {
	s := newShop(t, `mkdir $SHARED/seat || exit 1; sleep 0.05; rmdir $SHARED/seat;`+writesItsFile, numberedTasks(3)...)
	s.Configure("limits: {max_agents: 1}")
	first := s.Start("build", "--parallel", "--max-retries", "0", "--branch", "one")
	s.WaitForRun("T1", 1)
	s.Expect(0, "build", "--parallel", "--max-retries", "0", "--branch", "two")
	if code := first.Wait().Code; code != 0 {
		t.Errorf("the first build exited with %d", code)
	}
}
