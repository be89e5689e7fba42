package sandbox

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// installMarks are what, beside a bin or shims directory, shows its parent to be a toolchain that
// the programs there cannot run without: Go, Node, Python, their version managers, and a few more.
const installMarks = "pkg/tool lib/node_modules include/node tools/image pyvenv.cfg conda-meta lib/python3* pyenv.d " +
	"shims/../versions shims/../installs Cellar lib/rustlib lib/ruby lib/jrt-fs.jar codex-resources"

// maxLoosePrograms bounds the mounts made for one PATH entry that also holds other things.
const maxLoosePrograms = 64

// tool is a real path to show read-only.
type tool struct {
	path string
	// installed marks a whole toolchain or dependency directory, which holds nothing of a project's own.
	installed bool
}

// exposes reports whether showing the tool would show something in one of the hidden directories.
func (t tool) exposes(hidden []string, home string) bool {
	return slices.ContainsFunc(hidden, func(dir string) bool {
		return within(t.path, dir) && !within(home, dir) && (!t.installed || t.path == dir)
	})
}

// findTools collects what PATH and the toolchain variables lead to.
func (h *host) findTools(env map[string]string) {
	for _, entry := range filepath.SplitList(env["PATH"]) {
		h.addPathEntry(h.table.resolve(entry))
	}
	// These hold toolchains that PATH reaches only through a proxy program.
	paths := []string{env["GOROOT"], env["RUSTUP_HOME"]}
	for _, name := range []string{".rustup", ".local/lib", ".tool-versions"} {
		paths = append(paths, filepath.Join(env["HOME"], name))
	}
	for name := range strings.FieldsSeq(pathVariables) {
		paths = append(paths, filepath.SplitList(env[name])...)
	}
	for _, path := range paths {
		if resolved := h.table.resolve(path); resolved != "" && !h.tooWide(resolved) {
			// A certificate that a variable names is needed wherever it is kept.
			h.tools = append(h.tools, tool{resolved, true})
		}
	}
}

func (h *host) addPathEntry(dir string) {
	if dir == "" || dir == "/usr/bin" || dir == "/usr/sbin" || dir == "/bin" || dir == "/sbin" {
		return
	}
	entries, _ := os.ReadDir(dir)
	whole := !h.tooWide(dir) && (isBin(dir) || !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || e.Name()[0] == '.' }))
	if whole {
		h.tools = append(h.tools, h.installation(dir, dir))
	}
	loose := 0
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		// Some file systems mark every file executable, a .env too.
		if whole && entry.Type()&os.ModeSymlink == 0 || entry.Name()[0] == '.' || !isExecutable(file) {
			continue
		}
		if !whole {
			if loose++; loose > maxLoosePrograms {
				break
			}
		}
		h.tools = append(h.tools, h.program(h.table, file)...)
	}
}

// program returns what must be shown for a file to run: itself or its installation, and its interpreter's.
func (h *host) program(t *table, file string) []tool {
	var tools []tool
	for _, path := range []string{file, interpreter(file)} {
		if resolved := t.resolve(path); resolved != "" {
			tools = append(tools, h.installation(filepath.Dir(resolved), resolved))
		}
		// An interpreter in a virtual environment is a link out of it, and needs both ends.
		if dir := t.resolve(filepath.Dir(path)); dir != "" && h.installation(dir, "").installed {
			tools = append(tools, h.installation(dir, ""))
		}
	}
	return tools
}

// installation returns the toolchain that dir belongs to, or else just the path alone.
func (h *host) installation(dir, alone string) tool {
	if outside, _, found := strings.Cut(dir+"/", "/node_modules/"); found {
		return tool{outside + "/node_modules", true}
	}
	prefix := filepath.Dir(dir)
	// ~/.local is laid out like a prefix, but other programs keep their data and logins there.
	if !isBin(dir) || h.tooWide(prefix) || filepath.Base(prefix) == ".local" {
		return tool{alone, false}
	}
	if within(prefix, "/usr") {
		return tool{"/usr", true}
	}
	for mark := range strings.FieldsSeq(installMarks) {
		if matches, _ := filepath.Glob(prefix + "/" + mark); len(matches) > 0 {
			return tool{prefix, true}
		}
	}
	return tool{alone, false}
}

// tooWide reports whether dir holds HOME or is shared by all sorts of programs.
func (h *host) tooWide(dir string) bool {
	return within(h.home, dir) || slices.Contains([]string{"/tmp", "/var", "/var/tmp", "/run", "/opt", "/home", "/srv"}, dir)
}

func isBin(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims", ".bin"}, filepath.Base(dir))
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(file string) string {
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 256)).ReadString('\n')
	if rest, found := strings.CutPrefix(line, "#!"); found {
		for word := range strings.FieldsSeq(rest) {
			return word
		}
	}
	return ""
}
