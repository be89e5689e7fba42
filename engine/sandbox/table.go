package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is how a path appears inside. When a path is given two, the later one in this list holds.
type access int

const (
	absent access = iota
	// shown is read-only, unless an enclosing mount already shows the path.
	shown
	// hiddenDir and hiddenFile cover a path that an enclosing mount would show.
	hiddenDir
	hiddenFile
	// scratch is an empty directory that vanishes with the sandbox.
	scratch
	readOnly
	writable
)

func (a access) visible() bool { return a == shown || a == readOnly || a == writable }

// maxLinks is the kernel's own limit for one path.
const maxLinks = 40

// table is the file system of one sandbox. Mounts are made at real paths only, and the links that
// led to them are made again, so a path means the same inside as outside.
type table struct {
	mounts map[string]access
	links  map[string]string
}

func newTable() *table { return &table{map[string]access{}, map[string]string{}} }

func (t *table) clone() *table { return &table{maps.Clone(t.mounts), maps.Clone(t.links)} }

// add mounts path if it exists, and returns its real path or "".
func (t *table) add(path string, a access) string {
	resolved := t.resolve(path)
	t.put(resolved, a)
	return resolved
}

func (t *table) put(resolved string, a access) {
	if resolved != "" {
		t.mounts[resolved] = max(t.mounts[resolved], a)
	}
}

// hide covers path if it exists, and returns its real path or "".
func (t *table) hide(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	resolved := newTable().resolve(path)
	if info.IsDir() {
		t.put(resolved, hiddenDir)
	} else {
		t.put(resolved, hiddenFile)
	}
	return resolved
}

// resolve is filepath.EvalSymlinks that also notes each link. It returns "" for a missing or relative path.
func (t *table) resolve(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	resolved, rest := "/", strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return ""
		}
		if info.Mode()&os.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if followed++; err != nil || followed > maxLinks {
			return ""
		}
		t.links[next] = target
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}

// arguments returns bwrap's options, parents first and without the mounts that would change nothing.
func (t *table) arguments() []string {
	var args []string
	made := map[string]access{}
	enclosing := func(path string) access {
		for path != "/" {
			if path = filepath.Dir(path); made[path] != absent {
				return made[path]
			}
		}
		return absent
	}
	for _, path := range slices.Sorted(maps.Keys(t.mounts)) {
		a, showing := t.mounts[path], enclosing(path).visible()
		switch {
		case a == shown && !showing:
			args = append(args, "--ro-bind-try", path, path)
		case a == scratch, a == hiddenDir && showing:
			args = append(args, "--tmpfs", path)
		case a == hiddenFile && showing:
			args = append(args, "--ro-bind", os.DevNull, path)
		case a == readOnly:
			args = append(args, "--ro-bind", path, path)
		case a == writable:
			args = append(args, "--bind", path, path)
		default:
			continue
		}
		made[path] = a
	}
	for _, path := range slices.Sorted(maps.Keys(t.links)) {
		if !enclosing(path).visible() && !within(path, "/proc") && !within(path, "/dev") {
			args = append(args, "--symlink", t.links[path], path)
		}
	}
	return args
}
