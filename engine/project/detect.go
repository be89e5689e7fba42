package project

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// npmInstall follows a lock file if there is one, and writes none.
const npmInstall = "npm install --no-save"

// detect returns the usual set-up command and checks for the files at a repository's root.
func detect(fsys fs.FS) (setup string, checks []string) {
	var setups []string
	for _, ecosystem := range []func(fs.FS) (string, []string){detectGo, detectNode, detectRust, detectPython} {
		install, found := ecosystem(fsys)
		if install != "" {
			setups = append(setups, install)
		}
		checks = append(checks, found...)
	}
	// A Makefile is the repository's own account of how to test it.
	if _, ok := readMakefile(fsys, ".").rules["test"]; ok {
		checks = []string{"make test"}
	}
	return strings.Join(setups, " && "), checks
}

func detectGo(fsys fs.FS) (setup string, checks []string) {
	if !has(fsys, "go.mod") {
		return "", nil
	}
	return "", []string{"go vet ./...", "go test ./..."}
}

func detectRust(fsys fs.FS) (setup string, checks []string) {
	if !has(fsys, "Cargo.toml") {
		return "", nil
	}
	return "", []string{"cargo test"}
}

// manifest is the part of package.json that matters here.
type manifest struct {
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    json.RawMessage
	// broken is set when the file is there but is not valid.
	broken bool
}

func readManifest(fsys fs.FS, dir string) (m manifest, found bool) {
	text, found, _ := readText(fsys, path.Join(dir, "package.json"))
	m.broken = found && json.Unmarshal([]byte(text), &m) != nil
	// What `npm init` writes is not a test yet.
	if strings.Contains(m.Scripts["test"], "no test specified") {
		delete(m.Scripts, "test")
	}
	return m, found
}

func detectNode(fsys fs.FS) (setup string, checks []string) {
	m, found := readManifest(fsys, ".")
	if !found {
		return "", nil
	}
	tool := "npm"
	switch {
	case has(fsys, "pnpm-lock.yaml"):
		tool, setup = "pnpm", "pnpm install --frozen-lockfile"
	case has(fsys, "yarn.lock"):
		tool, setup = "yarn", "yarn install --frozen-lockfile"
	case has(fsys, "bun.lock", "bun.lockb"):
		tool, setup = "bun", "bun install --frozen-lockfile"
	case has(fsys, "package-lock.json", "npm-shrinkwrap.json"):
		setup = "npm ci"
	default:
		setup = npmInstall
	}
	if len(m.Dependencies)+len(m.DevDependencies)+len(m.Workspaces) == 0 {
		setup = ""
	}
	for _, script := range []string{"test", "typecheck", "lint", "build"} {
		switch {
		case m.Scripts[script] == "":
		case script == "test" && tool != "bun": // `bun test` ignores the script
			checks = append(checks, tool+" test")
		default:
			checks = append(checks, tool+" run "+script)
		}
	}
	return setup, checks
}

// findFile returns a matching file under dir, nearest first, or "" if there is none.
func findFile(fsys fs.FS, dir string, match func(name string) bool) string {
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		entries, _ := fs.ReadDir(fsys, queue[0]) // a directory that cannot be listed holds nothing
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			switch {
			case !entry.IsDir() && match(name):
				return name
			case entry.IsDir() && entry.Name()[0] != '.' && !slices.Contains(dependencyDirs, entry.Name()):
				queue = append(queue, name)
			}
		}
	}
	return ""
}
