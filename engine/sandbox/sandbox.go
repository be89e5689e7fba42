// Package sandbox confines agents and checks with bubblewrap. It is an allowlist: a path or a
// variable that is not named here, by the operator or by the request does not exist inside.
package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"zoe/internal/config"
)

// Advice ends every message about a sandbox that cannot start.
const Advice = "or set ZOE_SANDBOX=off to run agents and checks unconfined"

// Sandbox turns requests into command lines. It is safe for concurrent use.
type Sandbox struct {
	cfg *config.Config
	// host is what every request gets. It is surveyed once, since it takes many system calls.
	host     func() *host
	settings func() map[string]string
}

// New returns the sandbox that cfg describes.
func New(cfg *config.Config) *Sandbox {
	return &Sandbox{
		cfg:      cfg,
		host:     sync.OnceValue(func() *host { return survey(cfg) }),
		settings: sync.OnceValue(func() map[string]string { return packageSettings(cfg.Env) }),
	}
}

// Request is one program to confine.
type Request struct {
	// Argv starts with the program's absolute path.
	Argv []string
	// Files are mounted read-only wherever they are, with their interpreters and installations.
	Files     []string
	Workspace Workspace
	// Private is mounted writable at PrivateInside. It need not exist yet.
	Private string
	// StartIn is the working directory, if that is not the workspace.
	StartIn string
}

// Workspace is where a program works.
type Workspace struct {
	Path     string
	ReadOnly bool
	// GitDir is the clone that Path is a worktree of. It is mounted read-only.
	GitDir string
	// Cache holds one repository's tool caches. It is writable, and left out when ReadOnly is set.
	Cache string
	// Scratch, if set, is a place under Cache that is deleted along with the workspace.
	Scratch string
	// Venv, if set, is a Python environment in Path to activate. It need not exist yet.
	Venv string
	// Source is the user's own checkout, if there is one. It stays hidden even when PATH leads into it.
	Source string
}

// PrivateInside is where a request's private directory appears. Codex refuses one under /tmp.
const PrivateInside = "/run/zoe"

// Command returns the command line that runs the request, which is its own when the sandbox is off.
func (s *Sandbox) Command(r Request) ([]string, error) {
	if s.cfg.Sandbox.Off {
		return r.Argv, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs Linux: run Zoe in a Linux container or virtual machine, " + Advice)
	}
	bwrap := LookPath(s.cfg.Env["PATH"], "bwrap")
	if bwrap == "" {
		return nil, errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH: install it (apt install bubblewrap), " + Advice)
	}
	w := r.Workspace
	if w.cached() {
		if err := os.MkdirAll(w.Cache, 0o700); err != nil {
			return nil, err
		}
	}
	// Root keeps its capabilities unless they are dropped, and could then remount anything writable.
	argv := []string{bwrap, "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"}
	argv = append(argv, s.mounts(r).arguments()...)
	if r.Private != "" {
		argv = append(argv, "--bind", r.Private, PrivateInside)
	}
	return slices.Concat(argv, []string{"--remount-ro", "/", "--chdir", cmp.Or(r.StartIn, w.Path), "--"}, r.Argv), nil
}

func (w Workspace) cached() bool { return w.Cache != "" && !w.ReadOnly }

func (s *Sandbox) mounts(r Request) *table {
	h, w := s.host(), r.Workspace
	t := h.table.clone()
	hidden := slices.Clone(h.hidden)
	if source := t.hide(w.Source); source != "" {
		hidden = append(hidden, source)
	}
	for _, path := range slices.Concat(h.systemSecrets, s.cfg.Files) {
		t.hide(path)
	}
	for _, tool := range h.tools {
		if !tool.exposes(hidden, h.home) {
			t.put(tool.path, shown)
		}
	}
	for _, file := range r.Files {
		for _, tool := range h.program(t, file) {
			t.put(tool.path, shown)
		}
	}
	t.add(w.GitDir, readOnly)
	if w.cached() {
		t.add(w.Cache, writable)
	}
	if w.ReadOnly {
		t.add(w.Path, readOnly)
		return t
	}
	workspace := t.add(w.Path, writable)
	// Never through a link: the workspace's content must not choose what is mounted.
	if info, err := os.Lstat(filepath.Join(workspace, ".git")); err == nil && info.Mode()&os.ModeSymlink == 0 {
		t.put(filepath.Join(workspace, ".git"), readOnly)
	}
	return t
}

// LookPath finds a program in the absolute entries of a PATH, or returns "".
func LookPath(path, name string) string {
	dirs := filepath.SplitList(path)
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		if file := filepath.Join(dir, name); filepath.IsAbs(dir) && isExecutable(file) {
			return file
		}
	}
	return ""
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// within reports whether path is dir or lies under it. Both are clean.
func within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}
