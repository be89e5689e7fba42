package prd_test

import (
	"slices"
	"strings"
	"testing"
)

func TestBoxes(t *testing.T) {
	t.Parallel()
	checkReadings(t, "PRD.md", []reading{
		{name: "markers", parallel: true, src: "- [ ] a\n* [X] b\n+ [x] c\n1. [ ] d\n2) [ ] e\n- [] f\n-[ ] g\n", want: "T1 a; x T2 b; x T3 c; T4 d; T5 e; T6 f; T7 g"},
		{name: "links and types", src: "- [ ] a\n- [x](url)\n- []byte\n- [a] b\n", want: "T1 a"},
		{name: "steps", src: "- [ ] a\n  - [x] one\n    - [ ] two\n- [ ] b\n\t- [ ] three\n", want: "T1 a; T2 b <T1"},
		{name: "steps of a numbered box", src: "1. [ ] a\n  - [ ] one\n2. [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "open steps of a ticked task", src: "- [x] a\n  - [ ] one\n", want: "x T1 a", note: "line 1: this task is ticked"},
		{name: "under a plain bullet", src: "- Phase\n  - [ ] a\n    - [ ] one\n  - [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "all indented", src: "# A\n\n    - [ ] a\n        - [ ] one\n    - [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "indented after a sentence", src: "To do:\n\t- [ ] a\n\t- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "one section indented", src: "## A\n- [ ] a\n## B\n\t- [ ] b\n\t- [ ] c\n", want: "T1 a; T2 b <T1; T3 c <T2"},
		{name: "indented example", src: "Like this:\n\n    - [ ] x\n    - [ ] y\n\n## Tasks\n- [ ] a\n", want: "T1 a", note: "line 3: boxes in an indented code block"},
		{name: "fences", src: "´´´´md\n´´´\n- [ ] x\n´´´\n´´´´\n- [ ] a\n  ~~~\n  - [ ] y\n  ~~~\n- [ ] b\n", want: "T1 a; T2 b <T1", note: "line 3: boxes inside a code fence"},
		{name: "comments", src: "- [ ] a <!-- id -->\n<!--\n- [ ] x\n\n-->\n- [ ] b\n\nText <!-- old:\n- [ ] y\n-->\n", want: "T1 a; T2 b <T1", note: "line 3: boxes inside an HTML comment"},
		{name: "details", src: "<details>\n- [ ] a\n</details>\n", want: "T1 a"},
		{name: "quoted", src: "- [ ] a\n\n> - [ ] x\n", want: "T1 a", note: "line 3: boxes in a quotation"},
		{name: "other marks", src: "- [-] x\n  - [ ] y\n- [ ] a\n", want: "T1 a", note: "line 1: a box with this mark"},
		{name: "empty box", src: "- [ ]\n- [ ] a\n", want: "T1 a", note: "line 1: this box has no text"},
		{name: "a rule below", src: "- [ ] a\n---\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "repeated titles", src: "- [ ] a\n- [x] a\n- [ ] a\n", want: "T1 a; x T2 a <T1; T3 a <T1,T2"},
		{name: "any script", src: "- [ ] T1：添加登录（size：S）\n- [ ] T2 הוסף דף (after: T1)\n", want: "T1 添加登录; T2 הוסף דף <T1"},
	})
}

func TestChecklistsThatAreNotWork(t *testing.T) {
	t.Parallel()
	const tasks = "## Tasks\n- [ ] a\n"
	checkReadings(t, "PRD.md", []reading{
		{name: "out of scope", src: "- [ ] a\n## 5. 🚫 Out of Scope (v1)\n- [ ] x\n### Apps\n- [ ] T9 y\n## More\n- [ ] b\n", want: "T1 a; T2 b <T1", note: "line 3: boxes under this heading are not tasks"},
		{name: "a story for later", src: tasks + "## Future work\n### US-009: Apps\n- [ ] x\n", want: "T1 a", note: "line 5: boxes under this heading"},
		{name: "open questions", src: tasks + "## Open Questions\n- [ ] Redis?\n", want: "T1 a", note: "line 4: boxes under this heading"},
		{name: "criteria beside tasks", src: "## Goals\n- [ ] x\n" + tasks + "## Definition of Done\n- [ ] y\n", want: "T1 a", note: "line 2: these criteria"},
		{name: "criteria beside stories", src: "### US-001: One\n- [ ] p\n## Success metrics\n- [ ] x\n", want: "US-001 One", note: "line 4: these criteria"},
		{name: "criteria with ids", src: tasks + "## Acceptance criteria\n- [ ] T2 b\n", want: "T1 a; T2 b <T1"},
		{name: "criteria as the work", src: "# Tasks\n## Acceptance Criteria\n- [ ] a\n## Docs\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "a feature's criteria", src: tasks + "### Cart\n#### Acceptance Criteria\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "a feature of that name", src: tasks + "## Goals page\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "struck out", src: "- [ ] ~~x~~ (dropped)\n- [x] ~~a~~\n- [ ] ~~Redis~~ SQLite\n", want: "x T1 ~~a~~; T2 ~~Redis~~ SQLite <T1", note: "line 1: this line is struck out"},
	})
	if f := parse(t, "PRD.md", tasks+"## Acceptance criteria\n- [ ] It is fast\n"); !strings.Contains(f.Context, "It is fast") {
		t.Errorf("context = %q, want the criteria", f.Context)
	}
}

func TestIDsAndFields(t *testing.T) {
	t.Parallel()
	checkReadings(t, "PRD.md", []reading{
		{name: "words that look like ids", parallel: true, src: "- [ ] S3 upload\n- [ ] UTF-8 names\n- [ ] 404 page\n", want: "T1 S3 upload; T2 UTF-8 names; T3 404 page"},
		{name: "a numbered file", src: "- [ ] **1.1** a\n- [ ] 2. b\n", want: "1.1 a; 2 b <1.1"},
		{name: "named ids", src: "- [ ] A1 a\n- [ ] B1 b (after: a1)\n- [ ] c\n", want: "A1 a; B1 b <A1; T3 c"},
		{name: "taken position", src: "- [ ] a\n- [ ] T1 b\n", want: "T1-2 a; T1 b <T1-2"},
		{name: "repeated id", src: "- [ ] T1 a\n- [ ] T1 b\n", want: "T1 a; T1-2 b <T1", note: "line 2: line 1 already has the id T1"},
		{name: "loose fields", src: "- [ ] T1 a\n- [ ] T2 b (Size: l) (After: T1 T3)\n- [ ] T3 c [size: s, after: T1]\n", want: "T1 a; T2 b <T1,T3; T3 c <T1"},
		{name: "decorated", src: "- [ ] 🔧 T3 a\n- [ ] ´T4´ b *(after: T3)*\n- [ ] ⚙️ **T5:** c __(after: T4)__\n", want: "T3 🔧 a; T4 b <T3; T5 ⚙️ c <T4"},
		{name: "wrapped title", src: "- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 long\n  title (after: T1)\n", want: "T1 a; T2 b; T3 long title <T1"},
		{name: "other brackets", src: "- [ ] a (see: docs) ´f(after: x)´\n", want: "T1 a (see: docs) ´f(after: x)´"},
		{name: "not a size", src: "- [ ] Cap uploads (size: 10 MB)\n", want: "T1 Cap uploads (size: 10 MB)", note: `line 1: "10 MB" is not a size`},
		{name: "misspelt field", src: "- [ ] T1 a\n- [ ] T2 b (afer: T1)\n", want: "T1 a; T2 b (afer: T1) <T1", note: `line 2: "afer: T1" stays in the title`},
	})
}

func TestOrder(t *testing.T) {
	t.Parallel()
	lane := func(name string) string { return "---\nparallel_group: " + name + "\n---\n" }
	checkReadings(t, "PRD.md", []reading{
		{name: "file order", src: "- [ ] a\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "parallel", parallel: true, src: "- [ ] a\n- [ ] b\n", want: "T1 a; T2 b"},
		{name: "file order holds round ticked tasks", src: "- [ ] a\n- [x] b\n- [x] c\n- [ ] d\n", want: "T1 a; x T2 b <T1; x T3 c <T2; T4 d <T1,T3"},
		{name: "as written", parallel: true, src: "- [ ] T1 a (after: T3)\n- [ ] T2 b\n- [ ] T3 c\n", want: "T1 a <T3; T2 b; T3 c"},
		{name: "after none", src: "- [ ] a (after: none)\n- [ ] b\n", want: "T1 a; T2 b"},
		{name: "prose survives parallel", parallel: true, src: "- [ ] T1 a\n- [ ] T2 b (depends on T1)\n", want: "T1 a; T2 b (depends on T1) <T1"},
		{name: "prose in a written graph", src: "- [ ] T1 a (after: -)\n- [ ] T2 b (after T1)\n", want: "T1 a; T2 b (after T1)", note: "line 2: \"after T1\" is prose"},
		{
			name: "lanes", src: "- [ ] base\n" + lane("api") + "- [ ] a\n- [ ] b\n\n" + lane("ui") + "- [ ] c\n" + lane("api") + "- [ ] d\n" + lane("") + "- [ ] end\n",
			want: "T1 base; T2 a <T1; T3 b <T2; T4 c <T1; T5 d <T3; T6 end <T5,T4",
		},
		{name: "a lane at the top", parallel: true, src: lane("a") + "- [ ] a\n- [ ] b\n" + lane("b") + "- [ ] c\n", want: "T1 a; T2 b <T1; T3 c"},
		{
			name: "spec-kit", src: "## Phase 1\n- [ ] T001 a\n- [ ] T002 [P] b\n- [ ] T003 [P] [US1] c\n## Phase 2\n- [ ] T004 [P] d\n- [ ] T005 e\n",
			want: "T001 a; T002 b <T001; T003 [US1] c <T001; T004 d <T002,T003; T005 e <T004",
		},
	})
}

func TestStories(t *testing.T) {
	t.Parallel()
	checkReadings(t, "PRD.md", []reading{
		{name: "stories", src: "# A\n### US-001: One\n- [x] p\n- [x] q\n---\n### US-002: Two\n#### Criteria\n- [x] p\n- [ ] q\n", want: "x US-001 One; US-002 Two <US-001"},
		{name: "tasks", src: "### Task 1: One\n- [ ] p\n### **Task 2 - Two**\n- [ ] p\n### Task 3: Three (after: Task 1)\n- [ ] p\n", want: "T1 One; T2 Two; T3 Three <T1"},
		{name: "boxes on one line", src: "### US-001: One\n**Criteria:** - [ ] p - [ ] q\n", want: "US-001 One"},
		{name: "a heading over tasks with ids", src: "### US-001: One\n- [ ] T1 a\n- [ ] T2 b\n", want: "T1 a; T2 b <T1"},
		{name: "a ticket as the title", src: "# SHOP-12: Cart\n- [ ] a\n- [ ] b\n", want: "T1 a; T2 b <T1"},
		{name: "stories as background", src: "### US-001: One\nText.\n## Tasks\n- [ ] a\n", want: "T1 a"},
		{name: "a story without boxes", src: "### US-001: One\n- [ ] p\n### US-002: Two\nText.\n", want: "US-001 One", note: "line 3: this heading has no boxes"},
		{name: "boxes beside stories", src: "### US-001: One\n- [ ] p\n## Launch\n- [ ] a\n", want: "US-001 One; T2 a <US-001", note: "line 4: boxes outside a story"},
	})
}

func TestDetail(t *testing.T) {
	t.Parallel()
	tasks := parse(t, "PRD.md", "## Authors\n- [ ] Write tests\n  - [ ] list\n\n    ´´´go\n    x := 1\n    ´´´\n\nProse.\n## Books\n- [ ] Write tests\n").Tasks(false)
	if got, want := tasks[0].Detail, ticks("- [ ] list\n\n  ´´´go\n  x := 1\n  ´´´\n\nListed under: Authors"); got != want {
		t.Errorf("detail = %q, want %q", got, want)
	}
}

func TestVerificationCommands(t *testing.T) {
	t.Parallel()
	const head = "## Verification Commands\n"
	for _, c := range []struct{ src, want, note string }{
		{src: head + "- ´a´\n- Lint: ´b´\n* **Types:** ´c´ (slow)\n1. Run ´d´, then ´e´\n- ´f´ prints ´ok´\n", want: "a|b|c|d|e|f"},
		{src: "## 13. VALIDATION COMMANDS: ´a && b´.\n", want: "a && b"},
		{src: head + "- Tests: npm test\n- go vet ./...\n", want: "npm test|go vet ./..."},
		{src: head + "- [ ] ´a´ passes\n", want: "a"},
		{src: head + "These match ´config.yaml´.\n\n| What | How |\n|---|---|\n| Tests | ´a´ |\n", want: "a"},
		{src: head + "´´´sh\n# all\na   # quick\nb \\\n  --long &&\n  c\n´´´\n", want: "a|b --long && c"},
		{src: head + "´´´console\n$ a\nok\n$ b\n´´´\n", want: "a|b"},
		{src: head + "´´´\ncd web\nnpm test\n´´´\n", want: "set -e\ncd web\nnpm test"},
		{src: head + "\n    a\n    b\n", want: "a|b"},
		{src: "**Verification commands:**\n- ´a´\n\n**Notes**\n- ´b´\n", want: "a"},
		{src: head + "- ´[ -f x ]´\n### Web\n- ´b´\n## Notes\n- ´c´\n", want: "[ -f x ]|b"},
		{src: "##\u00a0Verification\u00a0Commands\n-\u00a0´a´\n", want: "a"},
		{src: "## ✅ Verification\n- ´a´\n", want: "a"},
		{src: head + "| ´a \\| b´ | prints ´ok´ |\n| 2 | Types | ´c´ |\n| ´api´ | ´npm test´ |\n", want: "a | b|c|npm test"},
		{src: head + "- npm test must pass\n- ./find 'it passes'\n", want: "npm test|./find 'it passes'"},
		{src: head + "Do **not** wait. Never run ´npm publish´.\n- ´a´\n", want: "a", note: `line 2: "npm publish" will not run`},
		{src: head + "- Do **not** run: ´npm run deploy´\n- ´a´\n", want: "a", note: "line 2: "},
		{src: head + "- ´a´\n  - Expected output: ´ok´\n- **Note:** ´DB_URL´ must be set\n", want: "a", note: "line 3: "},
		{src: head + "- ´npm test´ must pass, as must ´npm run build´\n", want: "npm test", note: `line 2: "npm run build" will not run`},
		{src: "## Prüfbefehle\n- ´npm test´\n", note: "line 2: \"`npm test`\" is not a check"},
		{src: "## Email verification\n- ´a´\n## Validation\n- ´b´\n"},
		{src: head + "´´´\na\n# Manual check:\nb\n´´´\n", want: "a", note: "line 4: the rest of this block is marked as manual"},
		{src: head + "- Manual: ´open x´\n- ´a´\n", want: "a", note: "line 2: manual steps"},
		{src: head + "- Tests: ´[e.g. npm test]´\n", note: `line 2: "[e.g. npm test]" is a placeholder`},
		{src: head + "- ´a´\n- See that ´x.ts´ compiles\n", want: "a", note: "line 3: \"See that `x.ts` compiles\" will not run"},
	} {
		t.Run(c.src, func(t *testing.T) {
			f := parse(t, "PRD.md", c.src+"\n## Tasks\n- [ ] one\n")
			if got := strings.Join(f.Verify, "|"); got != c.want || len(f.Tasks(false)) != 1 {
				t.Errorf("verify = %q, want %q; tasks: %s", got, c.want, outline(f.Tasks(false)))
			}
			checkNote(t, f, c.note)
		})
	}
}

func TestTaskChecks(t *testing.T) {
	t.Parallel()
	f := parse(t, "PRD.md", "- [ ] a\n  - **Check:** ´x´ and ´y´ pass\n  Check: ´grep old src´ finds nothing\n"+
		"### Task 2: b\n- [ ] p\n#### Validation commands\n- ´z´\n")
	tasks := f.Tasks(false)
	if !slices.Equal(tasks[0].Checks, []string{"x", "y"}) || !slices.Equal(tasks[1].Checks, []string{"z"}) || f.Verify != nil {
		t.Errorf("checks = %q and %q, verify = %q", tasks[0].Checks, tasks[1].Checks, f.Verify)
	}
	checkNote(t, f, "line 3: this check is read as prose")
}
