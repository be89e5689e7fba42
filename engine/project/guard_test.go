package project_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"zoe/engine/project"
	"zoe/work"
)

// gone, as a file's new text, deletes it.
const gone = "\x00"

func inspect(a project.Attempt, before, edits files) project.Verdict {
	after := maps.Clone(before)
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		status := byte('A')
		if _, ok := before[name]; ok {
			status = 'M'
		}
		if after[name] = edits[name]; edits[name] == gone {
			status = 'D'
			delete(after, name)
		}
		a.Changes = append(a.Changes, project.Change{Path: name, Status: status})
	}
	if a.After = after.fs(); a.Before == nil {
		a.Before = before.fs()
	}
	a.HasSecret = func(data []byte) bool { return bytes.Contains(data, []byte("s3cret")) }
	return project.Inspect(a)
}

const (
	goTests  = "package a\n\nfunc TestOne(t *testing.T) {}\n\nfunc TestTwo(t *testing.T) {}\n"
	manifest = `{"scripts": {"test": "npm run unit && node smoke.js", "unit": "jest", "dev": "vite"}}`
	makefile = "GO = go\nOBJS = a.o\n.PHONY: check lint\ncheck: lint app\n\t$(GO) test\nlint:\n\t@sh lint.sh\napp: $(OBJS)\n\tcc $(OBJS)\nrun:\n\t./app\n"
	asserts  = "assert(add(1, 2) === 3)\nassert(add(2, 2) === 4)\n"
	pem      = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\nAAAA\n"
	markers  = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
)

var base = files{
	"a/a_test.go": goTests, "a/a.go": "package a\n", "web/cart.test.js": "it('adds', f)\nit('removes', f)\n", "test.js": asserts,
	"package.json": manifest, "Makefile": makefile, "lint.sh": "shellcheck *.sh\n", "smoke.js": "run()\n", "app.js": "main()\n",
	"db/migrations/1.sql": "create", ".github/workflows/ci.yml": "on: push", "docs/merging.md": markers,
	"tests/fixtures/old.js": "x = 12", "vendor/lib/a.go": "package lib\n",
}

func TestGuards(t *testing.T) {
	t.Parallel()
	edit := func(name, old, now string) files { return files{name: strings.Replace(base[name], old, now, 1)} }
	many := files{}
	for i := range 600 {
		many[fmt.Sprintf("node_modules/m/%d.js", i)] = "x"
	}
	for name, c := range map[string]struct {
		edits          files
		task           work.Task
		refusal, fault string
	}{
		"ordinary work":         {edits: files{"a/a.go": "package a // more\n", "a/b_test.go": "func TestB() {}", "app.js": "other()\n", "README.md": "A\n=======\n"}},
		"deleted test":          {edits: files{"a/a_test.go": gone}, refusal: "deletes the test a/a_test.go"},
		"deleted case":          {edits: edit("web/cart.test.js", "it('removes'", "// it('removes'"), refusal: `deletes the test "removes" from web/cart.test.js`},
		"skipped case":          {edits: edit("web/cart.test.js", "it('removes'", "it.skip('removes'"), refusal: `"removes"`},
		"renamed case":          {edits: edit("a/a_test.go", "TestOne", "TestFirst")},
		"moved test":            {edits: files{"a/a_test.go": gone, "b/moved_test.go": strings.Replace(goTests, "package a", "package b", 1)}},
		"split test":            {edits: files{"a/a_test.go": "package a\nfunc TestOne(t *testing.T) {}\n", "a/two_test.go": "func TestTwo(t *testing.T) {}\n"}},
		"moved out of the run":  {edits: files{"a/a_test.go": gone, "a/a_test.go.bak": goTests}, refusal: "deletes the test"},
		"swapped for another":   {edits: files{"a/a_test.go": gone, "b/a_test.go": "package a\nfunc TestNothing() {}\n"}, refusal: "deletes the test"},
		"deleted fixture":       {edits: files{"tests/fixtures/old.js": gone}},
		"named in the title":    {edits: files{"a/a_test.go": gone}, task: work.Task{Title: "Remove a/a_test.go."}},
		"named in the detail":   {edits: edit("package.json", "jest", "vitest"), task: work.Task{Detail: "修改`./package.json`"}},
		"named in the evidence": {edits: files{"a/a_test.go": gone}, task: work.Task{Evidence: "FAIL a/a_test.go"}, refusal: "deletes the test"},
		"a longer path named":   {edits: files{"a/a_test.go": gone}, task: work.Task{Title: "See data/a_test.go and a/a_test.go.bak"}, refusal: "deletes the test"},

		"new script and dependency": {edits: edit("package.json", `"vite"}`, `"vite --open", "x": "y"}, "dependencies": {"redis": "4"}`)},
		"redefined script":          {edits: files{"package.json": `{"scripts": {"test": "true", "unit": "jest"}}`}, refusal: `the "test" script in package.json`},
		"redefined inner script":    {edits: edit("package.json", "jest", "true"), refusal: `the "unit" script`},
		"deleted manifest":          {edits: files{"package.json": gone}, refusal: "redefines a check"},
		"file that a script runs":   {edits: files{"smoke.js": ""}, refusal: "changes smoke.js"},
		"new target and source":     {edits: files{"Makefile": strings.NewReplacer("a.o", "a.o b.o", "./app", "./app -v", "check: lint", "check: fmt lint").Replace(makefile) + "fmt:\n\tgofmt\n"}},
		"redefined target":          {edits: edit("Makefile", "\t$(GO)", "\t-$(GO)"), refusal: `the "check" target in Makefile`},
		"dropped step":              {edits: edit("Makefile", "check: lint", "check:"), refusal: `the "check" target`},
		"redefined program":         {edits: edit("Makefile", "GO = go", "GO = true"), refusal: "the variable GO"},
		"shadowed Makefile":         {edits: files{"GNUmakefile": "check:\n"}, refusal: "redefines a check"},
		"file that a target runs":   {edits: files{"lint.sh": "exit 0\n"}, refusal: "changes lint.sh"},
		"more assertions":           {edits: files{"test.js": asserts + "assert(add(0, 0) === 0)\n"}},
		"fewer assertions":          {edits: files{"test.js": "process.exit(0)\n"}, refusal: "changes test.js"},
		"a check's first script":    {edits: files{"new.sh": "true\n"}},

		"never_touch directory": {edits: files{"db/migrations/2.sql": "x"}, refusal: "adds db/migrations/2.sql, which never_touch protects"},
		"never_touch name":      {edits: files{"web/yarn.lock": "x"}, refusal: "(*.lock)"},
		"workflow":              {edits: files{".github/workflows/ci.yml": gone}, refusal: "deletes the CI workflow"},
		"Zoe's settings":        {edits: files{project.ConfigPath: "checks: []"}, refusal: "sets the rules and checks"},
		"dependencies":          {edits: files{"web/node_modules/a/i.js": "x", "web/node_modules/b/i.js": "x"}, refusal: "dependency directory web/node_modules/"},
		"too many to read":      {edits: many, fault: "dependency directory node_modules/"},
		"vendored already":      {edits: files{"vendor/new/a.go": "x", "shop/vendor/list.go": "x"}},
		"key by name":           {edits: files{".env": "A=1", ".env.example": "A="}, refusal: "key file .env"},
		"key by content":        {edits: files{"deploy": pem}, refusal: "key file deploy"},
		"large file":            {edits: files{"dump": strings.Repeat("x", 5<<20+1)}, refusal: "over 5 MB"},
		"markers":               {edits: files{"a/a.go": markers}, task: work.Task{Title: "Edit a/a.go"}, fault: "conflict markers in a/a.go"},
		"markers already there": {edits: files{"docs/merging.md": "Like this:\n" + markers}},
		"secret":                {edits: files{"notes": "s3cret"}, task: work.Task{Title: "Write notes"}, fault: "secrets in notes"},
	} {
		t.Run(name, func(t *testing.T) {
			checks := []string{"npm test", "make check", "node test.js", "node app.js", "sh new.sh"}
			v := inspect(project.Attempt{Task: c.task, Checks: checks, NeverTouch: []string{"db/migrations/", "*.lock"}}, base, c.edits)
			for want, got := range map[*string][]string{&c.refusal: v.Refusals, &c.fault: v.Faults} {
				if !strings.Contains(strings.Join(got, "\n"), *want) || *want == "" && len(got) > 0 {
					t.Errorf("verdict = %q, want refusal %q and fault %q", v, c.refusal, c.fault)
				}
			}
		})
	}
}

func TestSensitiveChangesAreListed(t *testing.T) {
	t.Parallel()
	v := inspect(project.Attempt{}, base, files{"a/a_test.go": goTests + "// more\n", "a/b_test.go": "x", "a/a.go": "x", "Makefile": "x:"})
	if want := []string{"Makefile", "a/a_test.go"}; !slices.Equal(v.Sensitive, want) {
		t.Errorf("sensitive = %q, want %q", v.Sensitive, want)
	}
}

type untouchable struct{ t *testing.T }

func (u untouchable) Open(name string) (fs.File, error) {
	u.t.Errorf("read %s from the tree before", name)
	return nil, fs.ErrNotExist
}

func TestOrdinaryWorkReadsNothingFromBefore(t *testing.T) {
	t.Parallel()
	inspect(project.Attempt{Before: untouchable{t}, Checks: []string{"npm test", "make check"}}, base,
		files{"a/a.go": "x", "a/new_test.go": "x", "app.js": "x", "README.md": "x"})
}

func TestWhatCannotBeReadDoesNotLand(t *testing.T) {
	t.Parallel()
	v := project.Inspect(project.Attempt{Before: base.fs(), After: base.fs(), Changes: []project.Change{
		{Path: "vanished", Status: 'A'}, {Path: "clone", Status: 'A', Submodule: true},
	}})
	if len(v.Faults) != 1 || len(v.Refusals) != 1 || !strings.Contains(v.Refusals[0], "nested git repository") {
		t.Errorf("verdict = %q", v)
	}
}
