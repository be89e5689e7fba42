package project_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"zoe/engine/prd"
	"zoe/engine/project"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func load(t *testing.T, f files) *project.Project {
	t.Helper()
	p, err := project.Load(f.fs())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func same(t *testing.T, want, got *project.Project) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(project.Project{}), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

const ralphyConfig = `project: {name: shop, language: TypeScript, framework: Unknown, description: ""}
commands: {test: npm test, lint: "", build: npm run build}
rules:
boundaries:
  never_touch: ["*.lock"]
capabilities: {browser: auto}
`

func TestLoad(t *testing.T) {
	t.Parallel()
	same(t, &project.Project{
		Rules: []string{"Use one style: tabs"}, NeverTouch: []string{"db/**"}, Setup: "a && b", Checks: []string{"true"}, Source: project.ConfigPath,
		AgentsMD: "Be brief.", Lessons: []string{"one", "two: really", "by hand"}, Prompts: map[string]string{"task": "Do {{.Task.Title}}"},
	}, load(t, files{
		project.ConfigPath:                    "\ufeffsetup: [a, b]\r\nchecks: true\r\nrules:\r\n  - Use one style: tabs\r\n  -\r\nnever_touch: db/**\r\n",
		".ralphy/config.yaml":                 ralphyConfig,
		"AGENTS.md":                           "Be brief.\n",
		".zoe/prompts/task.md":                "Do {{.Task.Title}}",
		project.MemoryPath("2026-12-31", "z"): project.MemoryLine("T1", "one\n") + project.MemoryLine("T2", " ") + project.MemoryLine("T3", "two:\nreally"),
		project.MemoryPath("2027-01-01", "a"): "# Notes\n\nby hand\n",
	}))
}

func TestRalphyFiles(t *testing.T) {
	t.Parallel()
	p := load(t, files{".ralphy/config.yaml": ralphyConfig, project.ProgressPath: `# Ralphy Progress Log

Never call the live API.
- [✗] 2026-03-08 14:02 - T1 Add login
- [✗] 2026-03-08 14:03 - Add cart
- Seeds live in db/seed.ts
- [✓] 2026-03-08 14:09 - Add cart
`})
	same(t, &project.Project{
		Rules: []string{"About this project: TypeScript"}, NeverTouch: []string{"*.lock"}, Checks: []string{"npm test", "npm run build"},
		Source: ".ralphy/config.yaml", Guidance: "Never call the live API.", Lessons: []string{"Seeds live in db/seed.ts"},
	}, p)
	f, err := prd.Parse("PRD.md", []byte("- [x] T1 Add login\n- [x] Add cart\n## Verification Commands\n- `make`\n"))
	if err != nil {
		t.Fatal(err)
	}
	if notes := p.Notes(f.Tasks(false)); len(notes) != 1 || !strings.Contains(notes[0], "T1 is ticked") || !strings.Contains(notes[0], "line 4") {
		t.Errorf("notes = %q", notes)
	}
	if got := p.ChecksFor(f); !slices.Equal(got, []string{"make"}) {
		t.Errorf("the file's own checks should win, got %q", got)
	}
}

func TestConfigRefusals(t *testing.T) {
	t.Parallel()
	for src, want := range map[string]string{
		"rules: []\nnever-touch: [a]\n":  `.zoe/config.yaml: line 2: unknown key "never-touch"`,
		"mounts: [/etc]\n":               `unknown key "mounts"`,
		"never_touch:\n  - *.lock\n":     "quotes around text",
		"never_touch: ['[a']\n":          "broken pattern",
		"checks:\n  test: npm test\n":    "line 2: expected text or a list",
		"checks:\n  - test: npm test\n":  "line 2: expected text or a list",
		"checks:\n  - [ -f x ]\n":        "line 2: expected text or a list",
		"checks:\n  - ! grep TODO x\n":   `line 2: YAML drops a leading "!"`,
		"checks: [a]\nchecks: [b]\n":     "already defined",
		"rules: [a]\n---\nchecks: [b]\n": "line 2: a second YAML document",
	} {
		if _, err := project.Load(files{project.ConfigPath: src}.fs()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", src, err, want)
		}
	}
}

func TestDetectedChecks(t *testing.T) {
	t.Parallel()
	const node = `{"scripts": {"test": "jest", "lint": "eslint .", "dev": "vite"}, "devDependencies": {"jest": "1"}}`
	for _, c := range []struct {
		files         files
		setup, checks string
	}{
		{files{"README.md": ""}, "", ""},
		{files{"go.mod": ""}, "", "go vet ./...|go test ./..."},
		{files{"go.mod": "", project.ConfigPath: "checks: []"}, "", ""},
		{files{"go.mod": "", "Makefile": "all test: deps\n\tgo test\n"}, "", "make test"},
		{files{"Cargo.toml": "", "Makefile": "test := x\n"}, "", "cargo test"},
		{files{"package.json": node, "package-lock.json": "", project.ConfigPath: "checks:\n"}, "npm ci", "npm test|npm run lint"},
		{files{"package.json": node, "pnpm-lock.yaml": "", project.ConfigPath: `setup: ""`}, "", "pnpm test|pnpm run lint"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", ""},
		{files{"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "", "uv run python -m pytest"},
		{
			files{"pyproject.toml": "[build-system]", "requirements-dev.txt": "ruff"},
			"python3 -m venv --system-site-packages .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install -q -r requirements-dev.txt -e '.[test,tests,dev]' pytest",
			"python3 -m pytest",
		},
		{files{"Cargo.toml": "", "requirements.txt": "mkdocs"}, "", "cargo test"},
		{files{"pyproject.toml": "", "tests/test_a.py": "import unittest"}, "", "python3 -m unittest discover -s tests"},
	} {
		if p := load(t, c.files); p.Setup != c.setup || strings.Join(p.Checks, "|") != c.checks {
			t.Errorf("%v: set-up %q and checks %q, want %q and %q", c.files, p.Setup, p.Checks, c.setup, c.checks)
		}
	}
}

func TestNewNodeProjectGetsItsDependencies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		check, config string
		installs      bool
	}{{"npm test", "", true}, {"npm test", `setup: ""`, false}, {"go test ./...", "", false}} {
		f, err := prd.Parse("PRD.md", []byte("- [ ] Start\n## Verification Commands\n- `"+c.check+"`\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got := load(t, files{project.ConfigPath: c.config}).SetupFor(f); strings.Contains(got, "npm install") != c.installs {
			t.Errorf("%+v: set-up is %q", c, got)
		}
	}
}

func TestExists(t *testing.T) {
	t.Parallel()
	full := files{
		"package.json": `{"scripts": {"test": "x", "build": "y"}}`, "web/package.json": `{"scripts": {"lint": "z"}}`,
		"Makefile": "test:\n\tx\n", "go.mod": "", "pkg/a.go": "", "check.sh": "", "tests/test_a.py": "", "Cargo.toml": "",
	}.fs()
	for command, want := range map[string][2]bool{ // in an empty tree, and in the full one
		"npm test -- limiter":           {false, true},
		"CI=1 npm run lint":             {false, false},
		"cd web && npm run lint":        {false, true},
		"npm --prefix web run lint":     {false, true},
		"npm test && npm run load":      {false, false},
		"npm run build && node dist/x":  {false, true},
		"make -j 4 test":                {false, true},
		"make lint":                     {false, false},
		"go test -race ./...":           {false, true},
		"go test ./limiter/...":         {false, false},
		"go build -o ./bin/x ./pkg":     {false, true},
		"npm ci":                        {false, true},
		"cargo test":                    {false, true},
		"python3 -m pytest -q":          {false, true},
		"pytest tests/test_b.py::test":  {false, false},
		"sh check.sh":                   {false, true},
		"./scripts/verify":              {false, false},
		"test -f missing":               {true, true},
		"no-such-program":               {true, true},
		"npm test || true":              {true, true},
		"sh /opt/check.sh":              {true, true},
		"./bin/app --version":           {true, true},
		"cmake . && make check-all":     {true, false},
		"generate && sh generated.sh":   {true, true},
		"node node_modules/jest/cli.js": {true, true},
	} {
		if got := [2]bool{project.Exists(files{}.fs(), command), project.Exists(full, command)}; got != want {
			t.Errorf("Exists(%q) = %v, want %v", command, got, want)
		}
	}
}

func TestDigestIsBoundedAndRelevant(t *testing.T) {
	t.Parallel()
	var lessons []string
	for i := range 2000 {
		lessons = append(lessons, fmt.Sprintf("Module %d needs its own fixture", i))
	}
	lessons[1700] = "Redis must be flushed between tests"
	lessons = append(lessons, lessons[1999])
	got := project.Digest(lessons, "Add a Redis fixture", 120)
	if want := []string{lessons[1700], lessons[1999], lessons[1998]}; !slices.Equal(got, want) {
		t.Errorf("digest = %q, want %q", got, want)
	}
}

func TestWrittenConfigReadsBack(t *testing.T) {
	t.Parallel()
	want := &project.Project{
		Setup: "npm ci", Checks: []string{"true", "a: b # c", "! grep x y", "set -e\nb"}, Source: project.ConfigPath,
		Rules: []string{strings.Repeat("long rule ", 30) + "end"}, NeverTouch: []string{"*.lock"},
	}
	same(t, want, load(t, files{project.ConfigPath: string(want.Config())}))
	same(t, &project.Project{}, load(t, files{project.ConfigPath: string(new(project.Project).Config())}))
}

func TestAddRuleKeepsTheRest(t *testing.T) {
	t.Parallel()
	for src, want := range map[string]string{
		"":                         "rules:\n  - 'new: rule'\n",
		"# top\nchecks: [a] # why": "# top\nchecks: [a] # why\nrules:\n  - 'new: rule'\n",
		"rules:\r\n- a # why\r\n\r\n# b\r\nsetup: x\r\n": "rules:\r\n- a # why\r\n- 'new: rule'\r\n\r\n# b\r\nsetup: x\r\n",
		"rules: # why\n  # - example\n":                  "rules: # why\n  - 'new: rule'\n  # - example\n",
		"# top\nrules: [a] # why\nsetup: x\n":            "# top\nrules: # why\n  - a\n  - 'new: rule'\nsetup: x\n",
		"rules: a\n":                                     "rules:\n  - a\n  - 'new: rule'\n",
		"rules: ['new: rule']\n":                         "rules: ['new: rule']\n",
	} {
		if got, err := project.AddRule([]byte(src), "new:\nrule"); err != nil || string(got) != want {
			t.Errorf("AddRule(%q) = %q, %v; want %q", src, got, err, want)
		}
	}
}

func FuzzRepositoryFiles(f *testing.F) {
	f.Add("rules: [a]\nchecks:\n  - make test\n", "cd a && make -C b -f c test")
	f.Add("test: a ; $(X) b\nX ?= sh c.sh\n\t@npm test\n", "make; go test ./a -v | pytest 'x.py'")
	f.Fuzz(func(t *testing.T, text, command string) {
		before := files{"Makefile": text, "package.json": text, project.ProgressPath: text, "a_test.go": text}
		project.Exists(before.fs(), command)
		inspect(project.Attempt{Checks: []string{command}, NeverTouch: []string{command}}, before, files{"Makefile": command, "a_test.go": command})
		if out, err := project.AddRule([]byte(text), "one more"); err == nil {
			before[project.ConfigPath] = string(out)
			if p, err := project.Load(before.fs()); err == nil && !slices.Contains(p.Rules, "one more") {
				t.Errorf("the rule is missing from %q", out)
			}
		}
	})
}
