package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

// tourMachine has an empty HOME, and on its PATH only the named programs.
func tourMachine(t *testing.T, programs ...string) *zoetest.Zoe {
	t.Helper()
	z := zoetest.New(t)
	z.Bin = filepath.Join(z.Root, "bare")
	if err := os.Mkdir(z.Bin, 0o755); err != nil {
		t.Fatal(err)
	}
	z.Link(programs...)
	z.Setenv("PATH", z.Bin)
	z.Setenv("ZOE_HOME", "")
	z.Setenv("XDG_CONFIG_HOME", "")
	return z
}

// leftByTour lists what is in HOME and in the temporary directory, two levels deep.
func leftByTour(z *zoetest.Zoe) []string {
	inHome, _ := filepath.Glob(filepath.Join(z.Home, "*"))
	inTemp, _ := filepath.Glob(filepath.Join(z.Root, "tmp", "*", "*"))
	return append(inHome, inTemp...)
}

func tourRepo(t *testing.T, z *zoetest.Zoe) *zoetest.Repo {
	t.Helper()
	left := leftByTour(z)
	if len(left) != 1 || filepath.Base(left[0]) != "shop" {
		t.Fatalf("the tour left %q, want only its repository", left)
	}
	return zoetest.OpenRepo(t, left[0])
}

func TestTourBuildsARateLimiterWithOneRetryAndNoneOfTheUsersSettings(t *testing.T) {
	t.Parallel()
	z := tourMachine(t, "git", "sh", "bwrap")
	if err := os.WriteFile(filepath.Join(z.Bin, "claude"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	z.Setenv("ZOE_AGENT", "claude")
	z.Setenv("ZOE_DATABASE_URL", "not a URL")

	got := z.Expect(0, "tour", "--yes")
	wantAll(t, got.Stdout, "Only the agent is scripted", "Question 3 of 3", "Gate 1", "Gate 2", "FAIL request 100 of 100: got 429, want 200")
	if strings.Contains(got.Stdout, "claude") || strings.Contains(got.Stdout, "unconfined") || got.Stderr != "" {
		t.Errorf("the tour used the machine's agent, ran unconfined or logged a fault:\n%s", got.Output())
	}
	repo := tourRepo(t, z)
	branch := repo.Branch()
	if ticks := strings.Count(repo.Show(branch, "projects/rate-limiter/PRD.md"), "- [x]"); ticks != 4 {
		t.Errorf("%d tasks are ticked, want 4", ticks)
	}
	if log := repo.Git("log", "--patch", branch, "--", "server.sh"); strings.Contains(log, "-ge") || !strings.Contains(log, "-gt") {
		t.Errorf("the failed try was committed:\n%s", log)
	}
}

func TestTourFollowsTypedAnswersAndNeedsOnlyGitAndSh(t *testing.T) {
	t.Parallel()
	z := tourMachine(t, "git", "sh")
	p := z.Start("tour")
	for _, step := range [][2]string{
		{"unconfined", "B"}, {"Question 2", "A"}, {"Question 3", "B"}, {"Gate 1", "why per minute?"}, {"is a script", "use Redis"},
		{"the same again", "approve"}, {"Gate 2", "approve"},
	} {
		p.WaitForOutput(step[0])
		p.Type(step[1])
	}
	if code := p.Wait().Code; code != 0 {
		t.Fatalf("exit %d", code)
	}
	repo := tourRepo(t, z)
	repo.Git("switch", "--quiet", repo.Branch())
	z.Dir = repo.Path
	server := z.StartProgram("sh", "server.sh")
	server.Type(strings.Repeat("0 192.0.2.1 /health\n", 20) + "0 192.0.2.1 /health")
	server.CloseInput()
	if got := server.Wait().Stdout; got != strings.Repeat("200\n", 20)+"503\n" {
		t.Errorf("21 requests got:\n%s", got)
	}
}

func TestLeavingTheTourLeavesNothing(t *testing.T) {
	t.Parallel()
	z := tourMachine(t, "git", "sh", "bwrap")
	wantAll(t, z.Expect(0, "tour").Stdout, "Question 1", "zoe tour --yes")
	// An idle supervisor ends only once Zoe has.
	z.WaitFor("every process to end", func() bool { return len(z.Processes()) == 0 })
	if left := leftByTour(z); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestUnattendedTourStopsAtAFault(t *testing.T) {
	t.Parallel()
	wantAll(t, tourMachine(t).Expect(1, "tour", "--yes").Stderr, "needs git")
	wantAll(t, tourMachine(t, "git").Expect(1, "tour", "--yes").Stderr, "the tour stopped short")
}
