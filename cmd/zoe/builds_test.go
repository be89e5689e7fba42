package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zoe/internal/zoetest"
	"zoe/work"
)

// writesItsFile is the shell of an agent that does its task.
const writesItsFile = `echo "$ZOE_TASK_ID" >"$ZOE_TASK_ID.txt"`

// taskFile is a PRD whose check fails while a file named "broken" exists.
func taskFile(tasks ...string) string {
	return "# Shop\n\n## Tasks\n- [ ] " + strings.Join(tasks, "\n- [ ] ") + "\n\n## Verification Commands\n- `sh check.sh`\n"
}

func numberedTasks(n int) []string {
	tasks := make([]string, n)
	for i := range tasks {
		tasks[i] = fmt.Sprintf("T%d Write file %[1]d", i+1)
	}
	return tasks
}

// shop is an installation with one stand-in agent and a repository that holds a PRD.
type shop struct {
	*zoetest.Zoe
	t    *testing.T
	repo *zoetest.Repo
}

const shopCheck = "if [ -e broken ]; then echo 'the till is broken'; exit 1; fi\n"

func newShop(t *testing.T, agent string, tasks ...string) *shop {
	t.Helper()
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{Build: agent})
	return &shop{z, t, z.Repo(zoetest.Files{"PRD.md": taskFile(tasks...), "check.sh": shopCheck})}
}

type buildStatus struct {
	work.Build
	Tasks []work.Task
}

// status returns the latest build, which is empty while there is none.
func (s *shop) status() buildStatus {
	s.t.Helper()
	builds := statuses(s.t, s.Zoe)
	if len(builds) == 0 {
		return buildStatus{}
	}
	return statuses(s.t, s.Zoe, builds[0].ID)[0]
}

func statuses(t *testing.T, z *zoetest.Zoe, args ...string) (builds []buildStatus) {
	t.Helper()
	if err := json.Unmarshal([]byte(z.Expect(0, append([]string{"status", "--json"}, args...)...).Stdout), &builds); err != nil {
		t.Fatal(err)
	}
	return builds
}

func (s *shop) waitForState(state work.State) {
	s.t.Helper()
	s.WaitFor("the build to be "+string(state), func() bool { return s.status().State == state })
}

// landedOn lists the tasks that have a commit on a branch, in order.
func landedOn(repo *zoetest.Repo, branch string) []string {
	return strings.Fields(repo.Git("log", "--reverse", "--first-parent", "--format=%(trailers:key=Zoe-Task,valueonly)", "main.."+branch))
}

// wantLanded checks that exactly these tasks have a commit, and that exactly they are ticked.
func (s *shop) wantLanded(want ...string) {
	s.t.Helper()
	var landed, ticked []string
	for _, branch := range s.repo.Branches() {
		landed = append(landed, landedOn(s.repo, branch)...)
		for line := range strings.Lines(s.repo.Show(branch, "PRD.md")) {
			if task, ok := strings.CutPrefix(line, "- [x] "); ok {
				ticked = append(ticked, strings.Fields(task)[0])
			}
		}
	}
	inFile := slices.DeleteFunc(slices.Clone(want), func(id string) bool { return id[0] != 'T' || strings.Contains(id, ".") })
	for _, list := range [][]string{landed, ticked, want, inFile} {
		slices.Sort(list)
	}
	if !slices.Equal(landed, want) || !slices.Equal(ticked, inFile) {
		s.t.Fatalf("landed %q and ticked %q, want %q", landed, ticked, want)
	}
}

func (s *shop) wantRuns(run string, want int) {
	s.t.Helper()
	if got := s.Count(run); got != want {
		s.t.Errorf("%s ran %d times, want %d", run, got, want)
	}
}

func (s *shop) wantText(text string, wants ...string) {
	s.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			s.t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

// memoryPath is where the only build keeps its lessons.
func (s *shop) memoryPath() string {
	s.t.Helper()
	return ".zoe/memory/" + s.repo.Git("log", "-1", "--format=%cs", "main") + "-" + strings.TrimPrefix(s.repo.Branch(), "zoe/") + ".md"
}

// savedWork is every line that the refs of unlanded work add.
func (s *shop) savedWork() string {
	s.t.Helper()
	clones, _ := filepath.Glob(filepath.Join(s.Data, "repos", "*.git"))
	return s.repo.Git("--git-dir="+clones[0], "log", "-p", "--no-walk", "--glob=refs/zoe/*/saved/*")
}

// wantTidy checks that no process and no worktree is left.
func (s *shop) wantTidy() {
	s.t.Helper()
	s.WaitFor("every process to end", func() bool { return len(s.Processes()) == 0 })
	slots, _ := filepath.Glob(filepath.Join(s.Data, "builds", "*", "slots", "*"))
	links, _ := filepath.Glob(filepath.Join(s.Data, "repos", "*", "worktrees", "*"))
	if len(slots)+len(links) > 0 {
		s.t.Errorf("worktrees are left: %q %q", slots, links)
	}
}

func (s *shop) waitForFile(name string) {
	s.t.Helper()
	s.WaitFor(name, func() bool {
		_, err := os.Stat(filepath.Join(s.Shared, name))
		return err == nil
	})
}
