package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// part is one piece of what a check runs: a package script, a make target or a script file.
type part struct {
	file string
	// name is the piece in words, and empty for a whole file.
	name string
	text string
}

// definition follows checks through a tree's scripts to all the parts that they run.
type definition struct {
	fsys  fs.FS
	parts map[part]bool
}

func define(fsys fs.FS, checks []string) map[part]bool {
	d := definition{fsys, map[part]bool{}}
	for _, check := range checks {
		d.script(".", check)
	}
	return d.parts
}

// add reports whether the part is new, which ends scripts that call each other.
func (d definition) add(p part) bool {
	seen := d.parts[p]
	d.parts[p] = true
	return !seen
}

func (d definition) script(dir, script string) {
	calls, _ := splitScript(dir, script)
	for _, c := range calls {
		if dir, name, _ := c.packageScript(); name != "" {
			d.packageScript(dir, name)
		} else if dir, m, targets, ok := c.makeTargets(d.fsys); ok {
			for _, target := range targets {
				d.makeTarget(dir, m, target)
			}
		} else if at := slices.Index(c.words, "-c"); at > 0 && at+1 < len(c.words) && slices.Contains(shells, c.words[0]) {
			d.script(c.dir, c.words[at+1])
		} else if name, direct := c.scriptFile(); name != "" && (direct || isTooling(name)) {
			d.add(part{file: name})
		}
	}
}

// isTooling tells a script that checks the product from the product, which `node app.js` also runs.
func isTooling(name string) bool {
	base := strings.ToLower(path.Base(name))
	return isTest(name) || inDir(name, "scripts", "script", "tools", "ci", ".ci") ||
		slices.ContainsFunc([]string{"check", "verify", "lint", "test", "smoke"}, func(word string) bool { return strings.Contains(base, word) })
}

func (d definition) packageScript(dir, name string) {
	m, _ := readManifest(d.fsys, dir)
	for _, name := range []string{"pre" + name, name, "post" + name} {
		if text := m.Scripts[name]; text != "" && d.add(part{path.Join(dir, "package.json"), `the "` + name + `" script`, text}) {
			d.script(dir, text)
		}
	}
}

func (d definition) makeTarget(dir string, m makefile, target string) {
	r, name := m.rules[target], `the "`+target+`" target`
	if r == nil || !d.add(part{m.name, name, "runs " + strings.Join(r.recipe, "\n")}) {
		return
	}
	// These can make any recipe pass.
	d.add(part{m.name, "the shell or its flags", m.variables["SHELL"] + m.variables[".SHELLFLAGS"]})
	if m.rules[".IGNORE"] == nil {
		d.add(part{m.name, "how errors are treated", ""})
	}
	for _, need := range r.needs {
		if m.isStep(need) {
			d.add(part{m.name, name, "needs " + need})
			d.makeTarget(dir, m, need)
		}
	}
	for _, line := range r.recipe {
		line = strings.ReplaceAll(strings.TrimLeft(line, "@-+ "), "$(MAKE)", "make")
		// A variable counts where it is the program; elsewhere it tends to be a list of files.
		if program, rest, _ := strings.Cut(line, " "); strings.HasPrefix(program, "$") {
			variable := strings.Trim(program, "$(){}")
			d.add(part{m.name, "the variable " + variable, m.variables[variable]})
			line = strings.TrimSpace(m.variables[variable]) + " " + rest
		}
		d.script(dir, line)
	}
}

// guardChecks refuses a change to what an existing check runs. Adding to a manifest is no such change.
func (in *inspection) guardChecks() {
	if !slices.ContainsFunc(in.Changes, func(c Change) bool { return c.Status != 'A' || slices.Contains(makefileNames, path.Base(c.Path)) }) {
		return
	}
	checks := slices.Concat(in.Checks, in.Task.Checks)
	before := slices.SortedFunc(maps.Keys(define(earlier{in}, checks)), func(a, b part) int {
		return strings.Compare(a.file+a.name, b.file+b.name)
	})
	var after map[part]bool
	for _, p := range before {
		switch status := in.status[p.file]; {
		case p.name == "" && (status == 0 || status == 'A'):
		case p.name == "":
			in.Sensitive = append(in.Sensitive, p.file)
			if status != 'M' || in.isRewritten(p.file) {
				in.refuse(p.file, "redefines a check: it changes %s, which the check runs", p.file)
			}
		case status != 0 || in.status[path.Join(path.Dir(p.file), "GNUmakefile")] == 'A' || in.status[path.Join(path.Dir(p.file), "makefile")] == 'A':
			if after == nil {
				after = define(in.After, checks)
			}
			if !after[p] {
				in.refuse(p.file, "redefines a check: it changes %s in %s", p.name, p.file)
			}
		}
	}
}

// earlier is Before, read from After wherever the two are the same, which starts no git process.
type earlier struct{ *inspection }

func (e earlier) holder(name string) fs.FS {
	if e.status[name] == 0 {
		return e.After
	}
	return e.Before
}

func (e earlier) Open(name string) (fs.File, error)     { return e.holder(name).Open(name) }
func (e earlier) Stat(name string) (fs.FileInfo, error) { return fs.Stat(e.holder(name), name) }

// isRewritten is false for a script that only changed its mode, and for a file of tests that only
// grew or whose named cases the test guard looks after.
func (in *inspection) isRewritten(name string) bool {
	old, now := textOf(in.Before, name), textOf(in.After, name)
	if ext := path.Ext(name); !isTest(name) || ext == ".sh" || ext == ".bash" {
		return old != now
	}
	kept := pool{}
	kept.add(statements(now))
	return len(testCases(old)) == 0 && len(kept.take(statements(old))) > 0
}
