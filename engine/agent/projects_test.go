//go:build real

package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRealProjectsBuildWithNoConfiguration(t *testing.T) {
	t.Parallel()
	for tool, project := range map[string]struct {
		files  map[string]string
		script string
	}{
		"go": {map[string]string{
			"go.mod":  "module example\n",
			"main.go": "package main\n\nfunc main() { println(\"works\") }\n",
		}, "go build -o /tmp/example . && /tmp/example"},
		"npm": {map[string]string{
			"package.json": `{"scripts":{"test":"node test.js"}}`,
			"test.js":      `require("dns").lookup("localhost", (err) => console.log(err || "works"))`,
		}, "npm install --offline --no-audit --silent && npm test --silent"},
		"python3": {map[string]string{
			"main.py": "import sqlite3, ssl\nprint('works')\n",
		}, "python3 -m venv --without-pip .venv && .venv/bin/python main.py"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			// Only this toolchain's directory joins the made PATH, with the utilities that its scripts call.
			program, err := exec.LookPath(tool)
			s.must(err)
			s.cfg.Env["PATH"] = filepath.Dir(program) + ":" + s.cfg.Env["PATH"] + ":/usr/bin"
			s.cfg.Env["PYENV_ROOT"] = os.Getenv("PYENV_ROOT")
			for name, content := range project.files {
				s.write(filepath.Join(s.workspace.Path, name), content)
			}
			if got := s.check(project.script); got != "works" {
				t.Errorf("output = %q", got)
			}
		})
	}
}
