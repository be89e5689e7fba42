package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Exists reports whether a check could run in this tree. It is false only when that is certain,
// since a check that does not exist is not run: any doubt leaves the check to pass or fail.
func Exists(fsys fs.FS, command string) bool {
	calls, plain := splitScript(".", command)
	if !plain {
		return true
	}
	// Once a command has run, it may have made the files that later ones need.
	untouched := true
	for _, c := range calls {
		if fs.ValidPath(c.dir) && !c.exists(fsys, untouched) {
			return false
		}
		untouched = untouched && c.words[0] == "cd"
	}
	return true
}

func (c call) exists(fsys fs.FS, untouched bool) bool {
	if untouched && c.installsManifest() {
		return hasAbove(fsys, c.dir, "package.json")
	}
	if dir, name, certain := c.packageScript(); name != "" {
		m, found := readManifest(fsys, dir)
		if !found {
			return !untouched || dir != "." && !certain
		}
		return m.broken || !certain || m.Scripts[name] != ""
	}
	if dir, m, targets, ok := c.makeTargets(fsys); ok {
		if m.name == "" {
			return !untouched
		}
		return m.open || !slices.ContainsFunc(targets, func(t string) bool {
			return m.rules[t] == nil && !strings.ContainsAny(t, "./") && !has(fsys, path.Join(dir, t))
		})
	}
	return !untouched || c.hasInputs(fsys)
}

func (c call) hasInputs(fsys fs.FS) bool {
	if name, _ := c.scriptFile(); name != "" {
		isScript := slices.Contains(scriptExts, path.Ext(name)) || inDir(name, "scripts", "script")
		return !isScript || isGenerated(name) || has(fsys, name)
	}
	dir, operands := c.operands("-C")
	switch c.words[0] {
	case "cd":
		dir = join(c.dir, c.words[len(c.words)-1])
		return !fs.ValidPath(dir) || isGenerated(dir+"/") || has(fsys, dir)
	case "go", "golangci-lint":
		if len(operands) == 0 || !slices.Contains([]string{"test", "vet", "build", "run"}, operands[0]) || !fs.ValidPath(dir) {
			return true
		}
		return hasAbove(fsys, dir, "go.mod", "go.work") && c.hasSources(fsys, dir, operands, func(name string) bool { return path.Ext(name) == ".go" })
	case "cargo":
		return c.hasFlag("--manifest-path", "--version") || hasAbove(fsys, c.dir, "Cargo.toml")
	case "npx":
		return hasAbove(fsys, c.dir, "package.json") || len(operands) == 0 || !slices.Contains([]string{"tsc", "eslint", "jest", "vitest", "mocha"}, operands[0])
	case "pytest":
		return c.hasFlag("--doctest", "--pyargs") || c.hasSources(fsys, c.dir, operands, isPythonTest)
	case "unittest":
		return len(operands) > 0 && operands[0] != "discover" || findFile(fsys, c.dir, isPythonTest) != ""
	}
	return true
}

// hasSources reports whether the tree has any file for a tool to work on, and the first path that
// the tool is pointed at.
func (c call) hasSources(fsys fs.FS, dir string, operands []string, match func(string) bool) bool {
	for _, operand := range operands {
		// After an option, a path may be where output goes.
		if at := slices.Index(c.words, operand); at < 1 || len(c.words[at-1]) > 1 && c.words[at-1][0] == '-' && !slices.Contains([]string{"-v", "-q", "-x", "-race"}, c.words[at-1]) {
			continue
		}
		target, _, _ := strings.Cut(strings.TrimSuffix(operand, "..."), "::")
		if name := join(dir, target); fs.ValidPath(name) && (strings.HasPrefix(operand, "./") || path.Ext(name) == ".py") && !has(fsys, name) {
			return false
		}
	}
	return findFile(fsys, dir, match) != ""
}

func hasAbove(fsys fs.FS, dir string, names ...string) bool {
	for ; ; dir = path.Dir(dir) {
		if slices.ContainsFunc(names, func(name string) bool { return has(fsys, path.Join(dir, name)) }) {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// isGenerated reports whether a path is one that set-up or a build makes, and no commit holds.
func isGenerated(name string) bool {
	return inDir(name, dependencyDirs...) || inDir(name, "dist", "build", "out", "target", "lib", ".next")
}

// inDir reports whether any directory above name has one of the given names.
func inDir(name string, dirs ...string) bool { return enclosing(name, dirs) != "" }

// enclosing returns the outermost directory above name that has one of the given names.
func enclosing(name string, dirs []string) string {
	parts := strings.Split(name, "/")
	at := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool { return slices.Contains(dirs, part) })
	return strings.Join(parts[:at+1], "/")
}
