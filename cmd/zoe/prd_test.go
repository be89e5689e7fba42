package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

func TestPRDCheck(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Repo(zoetest.Files{
		"PRD.md":        "# Shop\n- [x] T1 Add <cart>\n- [ ] T2 Add tax (size: L)\n- [-] Later\n",
		"docs/next.yml": "tasks:\n- title: a\n- title: b\n",
		"docs/cycle.md": "- [ ] T1 a (after: T1)\n",
		"Makefile":      "test:\n\ttrue\n",
	})
	want := `{"tasks":[{"id":"T1","title":"a","done":false,"after":[]},{"id":"T2","title":"b","done":false,"after":["T1"]}],"verify":["make test"],"notes":[]}` + "\n"
	if got := z.Expect(0, "prd", "check", "docs/next.yml", "--json").Stdout; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if got := z.Expect(0, "prd", "check", "docs/next.yml", "--json", "--parallel").Stdout; got != strings.Replace(want, `["T1"]`, "[]", 1) {
		t.Errorf("with --parallel: %s", got)
	}
	shown := z.Expect(0, "prd", "check").Stdout
	for _, want := range []string{"1 to do, 1 done", "[x] T1  Add <cart>", "[ ] T2  Add tax  (after: T1; size: L)", "make test", "line 4: "} {
		if !strings.Contains(shown, want) {
			t.Errorf("no %q in:\n%s", want, shown)
		}
	}
	for file, want := range map[string]string{"docs/cycle.md": "docs/cycle.md: line 1: ", "none.md": "zoe init", "docs": "directory"} {
		if got := z.Expect(2, "prd", "check", file, "--json"); got.Stdout != "" || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: no %q in %q", file, want, got.Output())
		}
	}
	z.Expect(2, "prd", "chek")
}

func TestInitAndRuleAdd(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	repo := z.Repo(zoetest.Files{"go.mod": "module a\n", "AGENTS.md": "Mine.\n", "sub/a.go": "", ".ralphy/config.yaml": "rules: [From ralphy]\n"})
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(repo.Path, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	z.Dir = filepath.Join(repo.Path, "sub")
	z.Expect(0, "init")
	before := read(".zoe/config.yaml")
	if !strings.Contains(before, "  - go test ./...\n") || read("AGENTS.md") != "Mine.\n" {
		t.Errorf("config:\n%s\nAGENTS.md:\n%s", before, read("AGENTS.md"))
	}
	// The template's examples must never be built.
	if got := z.Expect(2, "prd", "check").Stderr; !strings.Contains(got, "no task found") {
		t.Errorf("the template: %s", got)
	}
	z.Expect(0, "rule", "add", "Never", "panic")
	z.Expect(0, "rule", "add", "Never panic")
	z.Expect(0, "init")
	z.Expect(2, "rule", "add", " ")
	if got, want := read(".zoe/config.yaml"), strings.Replace(before, "  - From ralphy\n", "  - From ralphy\n  - Never panic\n", 1); got != want || got == before {
		t.Errorf("config:\n%s\nwant:\n%s", got, want)
	}
}
