package prd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/prd"
	"zoe/work"
)

// parse reads a file in which ´ stands for a backtick.
func parse(t *testing.T, name, src string) *prd.File {
	t.Helper()
	f, err := prd.Parse(name, []byte(ticks(src)))
	if err != nil {
		t.Fatalf("Parse: %v", err)
	}
	return f
}

func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

// outline words tasks as "T1 Title; x T2 Done title <T1".
func outline(tasks []work.Task) string {
	var parts []string
	for _, task := range tasks {
		part := task.ID + " " + task.Title
		if task.State == work.TaskLanded {
			part = "x " + part
		}
		if len(task.After) > 0 {
			part += " <" + strings.Join(task.After, ",")
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func all(string) bool { return true }

type reading struct {
	name, src, want string
	parallel        bool
	// note is part of a note that must be there. Without it there must be none.
	note string
}

func checkReadings(t *testing.T, file string, cases []reading) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := parse(t, file, c.src)
			if got := outline(f.Tasks(c.parallel)); got != ticks(c.want) {
				t.Errorf("tasks:\n got %s\nwant %s", got, c.want)
			}
			checkNote(t, f, c.note)
			checkTicking(t, file, f)
		})
	}
}

func checkNote(t *testing.T, f *prd.File, want string) {
	t.Helper()
	if notes := strings.Join(f.Notes, "\n"); !strings.Contains(notes, want) || want == "" && notes != "" {
		t.Errorf("notes = %q, want %q", notes, want)
	}
}

// checkTicking holds that a fully ticked file has the same tasks, all done.
func checkTicking(t *testing.T, name string, f *prd.File) {
	t.Helper()
	src := f.Tick(all)
	ticked, err := prd.Parse(name, src)
	if err != nil {
		t.Fatalf("the ticked file is refused: %v\n%q", err, src)
	}
	if !slices.EqualFunc(f.Tasks(false), ticked.Tasks(false), func(a, b work.Task) bool {
		return a.Key == b.Key && a.ID == b.ID && b.State == work.TaskLanded
	}) {
		t.Fatalf("after ticking: %s\nbefore: %s\n%q", outline(ticked.Tasks(false)), outline(f.Tasks(false)), src)
	}
}

const ownForm = `# Rate limiter

## Overview
Limit each address. <!-- draft -->

## Tasks
- [ ] T1 Add the Redis helper (size: S)
- [x] T2 Add the settings page (size: M; agent: Claude)
- [ ] T3 Wire the middleware (after: T1, T2; size: L)
  Mount it before the routes.
  Check: ´npm test -- limiter´

## Verification Commands
- ´npm test´
`

func TestOwnForm(t *testing.T) {
	t.Parallel()
	f := parse(t, "PRD.md", ownForm)
	got := f.Tasks(false)
	for i := range got {
		got[i].Key = ""
	}
	want := []work.Task{
		{ID: "T1", Kind: work.FromPRD, Title: "Add the Redis helper", Weight: 1, State: work.TaskPending},
		{ID: "T2", Kind: work.FromPRD, Title: "Add the settings page", Weight: 3, Prefer: "claude", State: work.TaskLanded},
		{
			ID: "T3", Kind: work.FromPRD, Title: "Wire the middleware", Weight: 6, After: []string{"T1", "T2"}, State: work.TaskPending,
			Detail: "Mount it before the routes.\nCheck: `npm test -- limiter`", Checks: []string{"npm test -- limiter"},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if f.Title != "Rate limiter" || !slices.Equal(f.Verify, []string{"npm test"}) {
		t.Errorf("title %q, verify %q", f.Title, f.Verify)
	}
	if !strings.Contains(f.Context, "Limit each address.") || strings.Contains(f.Context, "Redis") || strings.Contains(f.Context, "Mount") {
		t.Errorf("the context should be the document without its tasks:\n%s", f.Context)
	}
}

func TestSavingChangesNothing(t *testing.T) {
	t.Parallel()
	want := parse(t, "PRD.md", ownForm)
	for name, src := range map[string]string{
		"CRLF":            strings.ReplaceAll(ownForm, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(ownForm, "\n", "\r"),
		"byte-order mark": "\ufeff" + ownForm,
		"front matter":    "---\ntitle: x\ntags:\n  - [ ]\n---\n" + ownForm,
		"tabs":            strings.ReplaceAll(ownForm, "\n  ", "\n\t"),
		"no-break spaces": strings.NewReplacer("- [ ] ", "-\u00a0[\u00a0]\u00a0", "\n  ", "\n\u00a0\u00a0").Replace(ownForm),
		"no final break":  strings.TrimSpace(ownForm),
		"a margin":        "    " + strings.ReplaceAll(ownForm, "\n", "\n    "),
	} {
		got := parse(t, "PRD.md", src)
		if diff := cmp.Diff(want.Tasks(false), got.Tasks(false)) + cmp.Diff(want.Verify, got.Verify); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	nested := func(levels int) string {
		var b strings.Builder
		for i := range levels {
			fmt.Fprintf(&b, "%s- [ ] step %d\n", strings.Repeat("  ", i), i)
		}
		return b.String()
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	parse(t, "a.md", nested(prd.MaxDepth))
	parse(t, "a.md", strings.Repeat("- [ ] same\n", prd.MaxTasks))
	for _, c := range [][3]string{
		{"a.md", strings.Repeat("x", prd.MaxBytes+1), "over the limit of 2 MB"},
		{"a.md", strings.Repeat("- [ ] a\n", prd.MaxTasks+1), "line 5001: this task is past the limit of 5000 tasks"},
		{"a.md", nested(prd.MaxDepth + 1), "line 33: this is nested past the limit of 32"},
		{"a.md", strings.Repeat("> ", 100_000), "line 1: this is nested past"},
		{"a.json", strings.Repeat("[", 100_000), "nested past"},
		{"a.yaml", "tasks: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "line 1: this is nested past"},
		{"a.yaml", bomb, "aliases expand"},
		{"a.yaml", "tasks: &a [*a]", "nested past"},
		{"a.md", "# A\n- [ ] caf\xe9\n", "line 2: this is not UTF-8"},
		{"a.md", "-\x00 \x00[\x00", "line 1: this is not UTF-8"},
		{"a.md", "- [ ] T1 a\n- [ ] T2 b (after: T9)\n", `a.md: line 2: T2 comes after "T9", but no task has that id`},
		{"a.md", "- [ ] a\n- [ ] T2 b (after: T1)\n", `line 2: T2 comes after "T1"`},
		{"a.md", "- [ ] T1 a (after: T2)\n- [ ] T2 b (after: T1)\n", "line 1: these tasks form a cycle: T1 after T2 after T1"},
		{"a.md", "- [ ] T1 a (after: T1)\n", "cycle: T1 after T1"},
		{"a.md", "- [ ] T1 a\n- [ ] T1 b\n- [ ] T2 c (after: T1)\n", "lines 1 and 2 both have that id"},
		{"a.md", "<<<<<<< HEAD\n- [ ] a\n=======\n- [x] a\n>>>>>>> b\n", "line 1: this is a merge conflict marker"},
		{"a.md", "\n", "no task found: the file is empty"},
		{"a.md", "# A\n```\n- [ ] a\n", "no task found: line 3: boxes inside a code fence"},
		{"a.md", "<!--\n- [ ] a\n-->\n", "no task found: line 2: boxes inside an HTML comment"},
		{"a.md", "# A\n- one\n- two\n", "the list at line 2 has no boxes"},
		{"a.md", "[ ] one\n", "line 1: a box is a task only at the start of a list item"},
		{"a.md", "### US-001: One\nText.\n", "line 1: this heading has no boxes"},
		{"a.txt", "tasks:\n  - title: a\n", "give the file the extension .yaml"},
		{"a.yaml", "# nothing\n", "no task found: the file is empty"},
		{"a.yaml", "tasks: []\n", "no task found: line 1"},
		{"a.yaml", "todo:\n  - title: a\n", `no top-level "tasks"`},
		{"a.yaml", "tasks:\n  - just text\n", "line 2: a task needs fields"},
		{"a.yaml", "tasks:\n  - completed: false\n", `line 2: this task has no "title"`},
		{"a.yaml", "tasks:\n  - title: a\n    title: b\n", `line 3: "title" repeats the key on line 2`},
		{"a.yaml", "tasks:\n  - title: a\n    completed: maybe\n", `line 3: completed is "maybe"`},
		{"a.yaml", "tasks:\n  - title: a: b\n", "line 2: mapping values"},
		{"a.yaml", "tasks:\n  - title: a\n---\ntasks:\n  - title: b\n", "line 3: a second YAML document"},
		{"a.yaml", "tasks:\n  - title: a\n    completed: &no false\n  - title: b\n    completed: *no\n", "cannot be ticked in place"},
		{"a.json", "{\"tasks\": [\n{\"title\": \"a\"},\n]}", "line 3: invalid character"},
	} {
		if _, err := prd.Parse(c[0], []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.60q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestLongTextIsBounded(t *testing.T) {
	t.Parallel()
	title := strings.Repeat("长", 5000)
	f := parse(t, "a.md", strings.Repeat("Background.\n", 5000)+"\n- [ ] "+title+"\n"+strings.Repeat("- [-] odd\n- [ ]\n", 50))
	task := f.Tasks(false)[0]
	if len(task.Title) > 2000 || task.Detail != title {
		t.Errorf("title has %d bytes and detail %d; want a short title and the full text as detail", len(task.Title), len(task.Detail))
	}
	if len(f.Context) > 25<<10 || len(f.Notes) != 41 {
		t.Errorf("context has %d bytes, and there are %d notes", len(f.Context), len(f.Notes))
	}
}

func TestWideGroupsStayLinear(t *testing.T) {
	t.Parallel()
	var src strings.Builder
	src.WriteString("tasks:\n")
	for i := range 1000 {
		fmt.Fprintf(&src, "- {title: task %d, parallel_group: %d}\n", i, 1+i/500)
	}
	tasks := parse(t, "a.yaml", src.String()).Tasks(false)
	if got := len(tasks[500].After); got != 500 {
		t.Errorf("the first task of group 2 waits for %d tasks, want 500", got)
	}
	for _, task := range tasks[501:] {
		if !slices.Equal(task.After, []string{"T501"}) {
			t.Fatalf("%s waits for %d tasks, want T501 alone", task.ID, len(task.After))
		}
	}
}
