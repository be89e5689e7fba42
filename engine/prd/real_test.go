//go:build real

package prd_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zoe/engine/prd"
	"zoe/work"
)

// TestRealPublicTaskFiles reads files that other people wrote for other tools. The expected
// readings are model-labelled.
func TestRealPublicTaskFiles(t *testing.T) {
	dir := filepath.Join(os.Getenv("ZOE_TEST_REFS"), "task-files")
	for name, want := range map[string]struct {
		tasks, done int
		// has is a piece of the outline.
		has, verify, note, refusal string
	}{
		"frankbria-fix-plan.md":     {tasks: 19, has: "T6 Write tests for author endpoints <T5"},
		"incubar-wrapped.yaml":      {tasks: 75, done: 4, has: "(CodexBar) and lock it into a living spec document;"},
		"kiro-fenced.md":            {tasks: 42, has: "T1 All requirements have corresponding tasks;", note: "line 135: boxes inside a code fence"},
		"nostria-long.md":           {tasks: 96, has: "(confirmed: line 7)", note: `"npm run test:e2e" is not a check`},
		"openclaw-example.md":       {tasks: 1, has: "US-001 Protect Message Endpoint", verify: "npm test && npm run typecheck && npm run loadtest:ratelimit"},
		"openclaw-loop-template.md": {tasks: 4, has: "T2 [Task 2: description]", note: "is a placeholder"},
		"openclaw-spec-template.md": {refusal: "boxes inside a code fence"},
		"openharness-metadata.yaml": {tasks: 10, has: "2.2 Verify recording persistence <1.1; 3.1 Run prd:replay and verify identical renderer output <2.1,2.2"},
		"openspec-ordered-list.md":  {tasks: 9, done: 9, has: "x T1 Add repo-level"},
		"ralphex-plan.md":           {tasks: 5, done: 5, has: "x T5 Update documentation and CLAUDE.md <T4"},
		"ralphtui-stories.md":       {tasks: 8, has: "US-002 Detect rate limit from agent output <US-001"},
		"ralphy-notes-fenced.md":    {refusal: "boxes inside a code fence"},
		"skilldoc-bold.md":          {tasks: 32, has: "5.1 `bun test` passes <4.7"},
		"snarktank-prd.json":        {tasks: 4, has: "US-004 Filter tasks by priority <US-003"},
		"speckit-frontmatter.md":    {tasks: 26, done: 19, has: "T025 Run full regression test on existing recipes <T023,T024"},
		"tailserve.md":              {tasks: 14, done: 14, has: "x US-014 Status Dashboard", verify: "npm test|npm run typecheck|npm run build", note: "marked as manual"},
	} {
		t.Run(name, func(t *testing.T) {
			src, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatalf("%v; set ZOE_TEST_REFS to the folder that holds task-files", err)
			}
			f, err := prd.Parse(name, src)
			if err != nil || want.refusal != "" {
				if err == nil || want.refusal == "" || !strings.Contains(err.Error(), want.refusal) {
					t.Fatalf("Parse: %v, want refusal %q", err, want.refusal)
				}
				return
			}
			tasks := f.Tasks(false)
			open := slices.DeleteFunc(slices.Clone(tasks), func(task work.Task) bool { return task.State == work.TaskLanded })
			if len(tasks) != want.tasks || len(tasks)-len(open) != want.done || !strings.Contains(outline(tasks), want.has) {
				t.Errorf("%d tasks, %d open, want %+v:\n%s", len(tasks), len(open), want, outline(tasks))
			}
			if got := strings.Join(f.Verify, "|"); got != want.verify {
				t.Errorf("verify = %q, want %q", got, want.verify)
			}
			checkNote(t, f, want.note)
			checkTicking(t, name, f)
			unmarked := strings.NewReplacer("[x]", "[ ]", "true", "false")
			if ticked := f.Tick(all); unmarked.Replace(string(ticked)) != unmarked.Replace(string(src)) || bytes.Equal(ticked, src) != (len(open) == 0) {
				t.Error("ticking changed something other than the open tasks' marks")
			}
		})
	}
}
