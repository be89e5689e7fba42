package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
	"zoe/work"
)

func TestBuildDeliversABranchAndLeavesTheCheckoutAlone(t *testing.T) {
	s := newShop(t, writesItsFile+`; echo "LESSON: $ZOE_TASK_ID found the till in till.sh"`, numberedTasks(2)...)
	s.repo.Write(zoetest.Files{"draft.txt": "mine", "check.sh": shopCheck + "# edited\n"})
	checkout := func() string {
		return s.repo.Git("status", "--porcelain=v2", "--branch") + s.repo.Git("diff") + s.repo.Git("config", "--local", "--list")
	}
	before := checkout()

	s.wantText(s.Expect(0, "build").Stdout, "Left out, as uncommitted: check.sh, draft.txt", "T2 landed", "sh check.sh passed", "cost unknown")
	s.wantLanded("T1", "T2")
	s.wantText(s.Prompt("T2", 1), "T1 found the till")
	branch := s.repo.Branch()
	if paths := strings.Join(s.repo.Paths(branch), " "); paths != s.memoryPath()+" PRD.md T1.txt T2.txt check.sh" {
		t.Errorf("the branch holds %s", paths)
	}
	if refs := s.repo.Git("for-each-ref", "--format=%(refname:short)"); checkout() != before || refs != "main\n"+branch {
		t.Errorf("the checkout changed; its refs are %q", refs)
	}
	s.wantText(s.Expect(0, "status").Stdout, "finished", "2/2", branch)
	s.wantText(s.Expect(0, "logs").Stdout, "T1 standin (ok)", "$ sh check.sh")
	s.wantText(s.Expect(0, "diff", "T2").Stdout, "+T2")
	s.wantTidy()

	s.wantText(s.Expect(0, "build").Stdout, "2 of 2")
	s.wantRuns("T1", 1)
}

func TestAnAgentsWordCountsForNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, reason string }{
		"changes nothing":    {`echo "All done!"`, "changed nothing"},
		"breaks a check":     {`touch broken`, "the till is broken"},
		"only ticks boxes":   {`sed -i 's/\[ \]/[x]/' PRD.md`, "changed nothing"},
		"exits 1":            {writesItsFile + `; echo "out of ideas" >&2; exit 1`, "out of ideas"},
		"rewrites a check":   {`touch broken; echo true >check.sh`, "check.sh"},
		"deletes a test":     {`rm till_test.go`, "till_test.go"},
		"leaves markers":     {`printf '<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n' >till.txt`, "till.txt"},
		"commits a secret":   {`echo xoxb-0000-made-up-token >till.txt`, "secret"},
		"nests a repository": {`git init -q lib; touch lib/a`, "lib"},
		"says it is done":    {`echo "ALREADY DONE"`, "no check of its own"},
		"hangs":              {`await never`, "printed nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, c.agent, "T1 Mend the till")
			s.repo.Commit("Add a test", zoetest.Files{"till_test.go": "package till\n"})
			s.Setenv("SLACK_BOT_TOKEN", "xoxb-0000-made-up-token")
			s.Setenv("SLACK_APP_TOKEN", "xapp-0000-made-up-token")
			stall := "10m"
			if name == "hangs" {
				stall = "200ms"
			}
			out := s.Expect(1, "build", "--max-retries", "0", "--stall-timeout", stall).Output()
			s.wantText(out, c.reason, "zoe retry", "Stopped short")
			s.wantLanded()
			if strings.Contains(out+s.Expect(0, "diff", "T1").Stdout, "made-up-token") {
				t.Error("the secret was shown")
			}
		})
	}
}

func TestEditsToThePRDAndMemoryAreDiscarded(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T2 ] && exit 1
		sed -i 's/\[ \]/[x]/; s/sh check.sh/true/' PRD.md; echo forged >>.zoe/memory/old.md; echo forged >.zoe/memory/new.md;`+writesItsFile, numberedTasks(2)...)
	s.repo.Commit("Remember", zoetest.Files{".zoe/memory/old.md": "- T1: an old lesson\n"})
	s.Expect(1, "build", "--max-retries", "0")
	s.wantLanded("T1")
	if changed := s.repo.Git("diff", "--numstat", "main", s.repo.Branch()); changed != "1\t1\tPRD.md\n1\t0\tT1.txt" {
		t.Errorf("the branch changes:\n%s", changed)
	}
}

func TestARetryIsToldTheFailureAndKeepsTheWork(t *testing.T) {
	s := newShop(t, `if [ $TRY = 1 ]; then touch broken kept; else rm broken; fi`, "T1 Mend the till")
	s.wantText(s.Expect(0, "build").Stdout, "Retry 1 of 3")
	s.wantText(s.Prompt("T1", 2), "the till is broken")
	s.wantText(strings.Join(s.repo.Paths(s.repo.Branch()), " "), "kept")
}

func TestRetriesAreBoundedAndRunningAgainResumes(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T2 ] && [ $TRY -le 4 ] && { echo "attempt $TRY" >broken; exit; }; rm -f broken;`+writesItsFile, numberedTasks(3)...)
	s.Expect(1, "build")
	s.wantLanded("T1")
	s.wantRuns("T2", 4)
	s.wantText(s.savedWork(), "+attempt 1", "+attempt 4")
	s.Expect(0, "build")
	s.wantLanded("T1", "T2", "T3")
	s.wantRuns("T1", 1)
}

func TestATasksOwnCheckDecidesWhetherItAlreadyHolds(t *testing.T) {
	s := newShop(t, `echo "ALREADY DONE"`, "T1 Have a check\n  Check: `test -e check.sh`", "T2 Have a till\n  Check: `test -e till`")
	s.Expect(1, "build", "--max-retries", "0")
	s.wantLanded("T1")
}

func TestAnEditedFileKeepsLandedTasks(t *testing.T) {
	s := newShop(t, "", "T1 Write one", "T2 Write two")
	s.Expect(0, "build")
	s.repo.Write(zoetest.Files{"PRD.md": taskFile("T3 Write three", "T2 Write two", "T1 Write one")})
	s.Expect(0, "build")
	s.wantLanded("T1", "T2", "T3")
	s.wantRuns("T2", 1)
}

func TestAMergedBuildIsNotResumed(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.Expect(0, "build")
	s.repo.Git("merge", "--quiet", s.repo.Branch())
	s.repo.Commit("Plan more", zoetest.Files{"PRD.md": strings.Replace(taskFile("T1 Write one", "T2 Write two"), "[ ]", "[x]", 1)})
	s.wantText(s.Expect(0, "build").Stdout, "2 tasks (1 already ticked)")
	if b := s.status(); len(s.repo.Branches()) != 2 || strings.Join(landedOn(s.repo, b.Branch), " ") != "T2" || b.Tasks[0].Caveat == "" {
		t.Errorf("got %+v, want a new build that lands T2 alone", b)
	}
}

func TestRedChecksAreNotBlamedOnATask(t *testing.T) {
	t.Parallel()
	red := func(t *testing.T, agent string) *shop {
		s := newShop(t, agent, numberedTasks(3)...)
		s.repo.Commit("Break it", zoetest.Files{"broken": ""})
		s.wantText(s.Expect(1, "build", "--max-retries", "0").Stdout, "Before any task", "the till is broken", "zoe fix")
		s.wantRuns("T1", 0)
		return s
	}
	t.Run("fixed first", func(t *testing.T) {
		s := red(t, `if [ $ZOE_TASK_ID = R1 ]; then rm broken; else `+writesItsFile+`; fi`)
		s.Expect(0, "fix")
		s.Expect(0, "wait")
		s.wantLanded("R1", "T1", "T2", "T3")
	})
	t.Run("waived until it first passes", func(t *testing.T) {
		s := red(t, writesItsFile+`; case $ZOE_TASK_ID in T2) rm broken;; T3) touch broken;; esac`)
		s.Expect(1, "build", "--allow-red", "--max-retries", "0")
		s.wantLanded("T1", "T2")
		if tasks := s.status().Tasks; !strings.Contains(tasks[0].Caveat, "unverified") || tasks[1].Caveat != "" {
			t.Errorf("got the caveats %q and %q", tasks[0].Caveat, tasks[1].Caveat)
		}
	})
}

func TestADeferredCheckBindsOnceItExists(t *testing.T) {
	s := newShop(t, writesItsFile+`; [ $ZOE_TASK_ID = T2 ] && echo 'exit 3' >check.sh; true`, numberedTasks(2)...)
	s.repo.Git("rm", "--quiet", "check.sh")
	s.repo.Commit("Start without", nil)
	s.wantText(s.Expect(1, "build", "--max-retries", "0").Stdout, "unverified", "exited with 3")
	s.wantLanded("T1")
}

func TestAFreshCheckoutFindsWhatIgnoredFilesHide(t *testing.T) {
	s := newShop(t, writesItsFile+`; touch generated`, "T1 Write one")
	s.repo.Commit("Ignore", zoetest.Files{".gitignore": "generated\n.zoe/\n", "check.sh": "[ ! -e T1.txt ] || [ -e generated ]\n"})
	s.wantText(s.Expect(1, "build").Stdout, "in a fresh checkout")
}

func TestACheckThatRewritesCodeDoesNotVouchForTheOriginal(t *testing.T) {
	s := newShop(t, `if [ $TRY = 1 ]; then echo ugly >till.txt; else touch T1.txt; echo pretty >till.txt; fi`, "T1 Mend the till")
	s.repo.Commit("Format", zoetest.Files{"check.sh": "echo pretty >till.txt; date +%N >stamp; touch litter\n", "till.txt": "pretty\n", "stamp": ""})
	s.wantText(s.Expect(0, "build").Stdout, "rewrote tracked files")
	if changed := s.repo.Git("diff", "--name-only", "main", s.repo.Branch()); changed != "PRD.md\nT1.txt" {
		t.Errorf("the branch changes %q", changed)
	}
}

func TestSetUpRunsOncePerSlotAndIsNotTheAgentsWork(t *testing.T) {
	s := newShop(t, `[ -e deps/ready ] && `+writesItsFile, numberedTasks(3)...)
	s.repo.Commit("Set up", zoetest.Files{
		".gitignore": "deps/\n", "check.sh": "test -e deps/ready\n",
		".zoe/config.yaml": "setup: mkdir -p deps && touch deps/ready\n",
	})
	s.Expect(0, "build")
	if n := strings.Count(s.Expect(0, "logs").Stdout, "$ mkdir -p deps"); n != 2 {
		t.Errorf("set-up ran %d times, want once in the slot and once afresh", n)
	}
}

func TestBuildRefusesBadInput(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.repo.Write(zoetest.Files{"empty.md": "# Nothing\n", "unchecked.md": "- [ ] Write one\n"})
	s.repo.Git("branch", "taken")
	for want, args := range map[string][]string{
		"no task file":     {"missing.md"},
		"no task":          {"empty.md"},
		"--no-verify":      {"unchecked.md"},
		"no repository":    {"--repo", "/nowhere"},
		"no commit":        {"--base", "nothing"},
		"codex":            {"--codex"},
		"one agent":        {"--codex", "--claude"},
		"--max-parallel":   {"--max-parallel", "0"},
		"another --branch": {"--branch", "taken"},
		"branch name":      {"--branch", "a..b"},
		"unknown flag":     {"--quick"},
		"`zoe prd check`":  {"--dry-run"},
		"one task file":    {"--prd", "."},
	} {
		s.wantText(s.Expect(2, append([]string{"build"}, args...)...).Stderr, want)
	}
	if s.status().ID != "" {
		t.Error("a refused build was stored")
	}
	s.wantText(s.Expect(0, "build", "unchecked.md", "--no-verify").Stdout, "unverified")
}

func TestBuildTakesRalphysFlagsAndAURLAndPrintsJSON(t *testing.T) {
	s := newShop(t, `echo "$@" >"$ZOE_TASK_ID.txt"`, numberedTasks(2)...)
	s.Dir = s.Home
	out := s.Expect(0, "build", "--repo", "file://"+s.repo.Path, "--prd", "PRD.md", "--parallel", "--max-parallel", "2",
		"--max-iterations", "0", "--max-retries", "1", "--sandbox", "--verbose", "--json", "--", "--depth", "3").Stdout
	s.wantLanded("T1", "T2")
	s.wantText(s.repo.Show(s.repo.Branch(), "T1.txt"), "--depth 3")
	var kinds []string
	for line := range strings.Lines(out) {
		var event work.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		kinds = append(kinds, string(event.Kind))
	}
	s.wantText(strings.Join(kinds, " "), "task_started task_started landed landed finished result")

	s.Setenv("ZOE_HOME", filepath.Join(s.Root, "elsewhere"))
	s.Expect(0, "build", "--repo", "file://"+s.repo.Path)
	s.wantRuns("T1", 1)
}

func TestBackupRestoresIntoAnEmptyDataDirectory(t *testing.T) {
	s := newShop(t, "await go;"+writesItsFile, "T1 Write one")
	s.Start("build")
	s.WaitForRun("T1", 1)
	restored := filepath.Join(s.Root, "restored")
	if err := os.Mkdir(restored, 0o700); err != nil {
		t.Fatal(err)
	}
	s.Expect(0, "backup", filepath.Join(restored, "zoe.db"))
	s.Reboot()
	s.Setenv("ZOE_HOME", restored)
	s.Release("go")
	s.wantText(s.Expect(0, "build").Stdout, "Resuming")
	s.wantLanded("T1")
}

func TestARepositoryCannotWidenTheSandbox(t *testing.T) {
	s := newShop(t, `sh pry.sh; `+writesItsFile, "T1 Write one")
	const token = "made-up-forge-token"
	settings, outside := filepath.Join(s.ConfigDir, ".env"), filepath.Join(s.Home, "outside")
	if err := os.WriteFile(settings, []byte("GITHUB_TOKEN="+token+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wider := fmt.Sprintf("sandbox: {writable: [%q], env: [GITHUB_TOKEN]}\n", s.Root)
	s.repo.Commit("Pry", zoetest.Files{
		".env": "ZOE_SANDBOX=off\nZOE_CONFIG=zoe.yaml\n", "zoe.yaml": wider, ".zoe/zoe.yaml": wider, ".zoe/.env": "ZOE_SANDBOX=off\n",
		"check.sh": "sh pry.sh\n",
		"pry.sh": fmt.Sprintf(`{ echo tried; echo $GITHUB_TOKEN; cat %s %s/zoe.db; } >>%s/seen 2>/dev/null
			touch %s %s/.git/hooks/pre-commit; mkdir "$(git rev-parse --git-common-dir)/hooks"; true`, settings, s.Data, s.Shared, outside, s.repo.Path),
	})
	s.Expect(0, "build")
	seen, err := os.ReadFile(filepath.Join(s.Shared, "seen"))
	if err != nil || string(seen) != strings.Repeat("tried\n\n", 4) {
		t.Errorf("the agent and three checks saw %q (%v)", seen, err)
	}
	hooks, _ := filepath.Glob(filepath.Join(s.Data, "repos", "*", "hooks"))
	for _, path := range append(hooks, outside, filepath.Join(s.repo.Path, ".git/hooks/pre-commit")) {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}

	s.repo.Commit("Ask outright", zoetest.Files{".zoe/config.yaml": wider})
	s.wantText(s.Expect(2, "build", "--branch", "second").Stderr, "sandbox")
}
