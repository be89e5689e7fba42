package zoetest

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"zoe/internal/config"
)

// Patience bounds every wait. It is long because it only matters to a test that fails.
const Patience = 90 * time.Second

// basics are all that PATH holds at first.
const basics = "git sh bwrap [ basename cat chmod cp cut date dd dirname echo env false grep head id ln ls " +
	"mkdir mkfifo mktemp mv printf readlink rm rmdir sed seq sleep sort tail tee test touch tr true uname wc"

// Zoe is one installation. Change it only from the test's own goroutine.
type Zoe struct {
	// Root holds everything else. Data is ZOE_HOME, and Bin the only directory on PATH.
	Root, Home, Data, ConfigDir, Bin string
	// Shared is writable from inside the sandbox, under the same path.
	Shared string
	// Dir is where commands run: the first repository made, or else Home.
	Dir string

	t        testing.TB
	env      map[string]string
	settings map[string]any
	started  []*Process
}

// New makes an installation with the sandbox on, the dashboard off, and no agent or repository.
// When the test ends, so does everything that it started; a failed test also gets their logs.
func New(t testing.TB) *Zoe {
	t.Helper()
	// t.TempDir is named after the test, which can be too long for a socket's path.
	root, err := os.MkdirTemp("", "zoe-test-")
	must(t, err)
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	in := func(path string) string { return filepath.Join(root, path) }
	z := &Zoe{
		Root: root, Home: in("home"), Data: in("data"), ConfigDir: in("config/zoe"), Bin: in("path"),
		Shared: in("shared"), Dir: in("home"), t: t, settings: map[string]any{},
	}
	t.Cleanup(z.close)
	for _, dir := range []string{z.Home, z.ConfigDir, z.Bin, in("shared/prompts"), in("tmp")} {
		must(t, os.MkdirAll(dir, 0o755))
	}
	z.env = map[string]string{
		"HOME": z.Home, "PATH": z.Bin, "TMPDIR": in("tmp"), "TMUX_TMPDIR": in("tmp"), "LANG": "C.UTF-8",
		"XDG_CONFIG_HOME": in("config"), "ZOE_HOME": z.Data, "ZOE_HTTP_ADDR": "off", "GIT_CONFIG_NOSYSTEM": "1",
	}
	z.Link(strings.Fields(basics)...)
	z.merge(map[string]any{"sandbox": map[string]any{"writable": []any{z.Shared}}})
	return z
}

// Setenv sets a variable for later commands. An empty value removes it.
func (z *Zoe) Setenv(name, value string) {
	z.env[name] = value
	if value == "" {
		delete(z.env, name)
	}
}

// Env is the whole environment that commands get.
func (z *Zoe) Env() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(z.env)) {
		env = append(env, name+"="+z.env[name])
	}
	return env
}

// Link puts further programs on PATH, each given by name or by path.
func (z *Zoe) Link(programs ...string) {
	z.t.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		must(z.t, err)
		must(z.t, os.Symlink(path, filepath.Join(z.Bin, filepath.Base(program))))
	}
}

// Configure adds to zoe.yaml: mappings are merged, lists extended and other values replaced.
func (z *Zoe) Configure(text string) {
	z.t.Helper()
	var more map[string]any
	must(z.t, yaml.Unmarshal([]byte(text), &more))
	z.merge(more)
}

func (z *Zoe) merge(more map[string]any) {
	z.t.Helper()
	merged(z.settings, more)
	text, err := yaml.Marshal(z.settings)
	must(z.t, err)
	writeFile(z.t, filepath.Join(z.ConfigDir, "zoe.yaml"), string(text))
}

func merged(old, more any) any {
	switch more := more.(type) {
	case map[string]any:
		if old, ok := old.(map[string]any); ok {
			for key, value := range more {
				old[key] = merged(old[key], value)
			}
			return old
		}
	case []any:
		if old, ok := old.([]any); ok {
			return append(old, more...)
		}
	}
	return more
}

// WaitFor fails the test unless done becomes true. What is worded to follow "waiting for".
func (z *Zoe) WaitFor(what string, done func() bool) {
	z.t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			z.t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

func (z *Zoe) close() {
	z.Reboot()
	if z.t.Failed() {
		z.dumpLogs()
	}
	// The git of a killed Zoe is told to end, and may write a moment longer.
	z.WaitFor("the installation to be removed", func() bool { return os.RemoveAll(z.Root) == nil })
}

func (z *Zoe) dumpLogs() {
	const tailBytes, maxFiles = 4000, 8
	tail := func(text string) string { return text[max(0, len(text)-tailBytes):] }
	for _, p := range z.started[max(0, len(z.started)-maxFiles):] {
		z.t.Logf("%s\n--- stdout\n%s\n--- stderr\n%s", p, tail(p.Stdout()), tail(p.Stderr()))
	}
	z.t.Logf("agent runs: %q", z.Runs())
	shown := 0
	_ = filepath.WalkDir(z.Data, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !strings.HasSuffix(d.Name(), "log") || shown == maxFiles {
			return nil //nolint:nilerr // what cannot be read must not hide the other logs
		}
		if text, _ := os.ReadFile(path); len(text) > 0 {
			shown++
			z.t.Logf("--- %s\n%s", path, tail(string(text)))
		}
		return nil
	})
}

// read returns a file's text, which is empty if it does not exist yet.
func (z *Zoe) read(path string) string {
	z.t.Helper()
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(z.t, err)
	}
	return string(text)
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// Config is this installation's variables, agents and sandbox, for a test that runs a part of Zoe
// in its own process. Every other setting has its default.
func (z *Zoe) Config() *config.Config {
	z.t.Helper()
	var file struct {
		Agents  map[string]config.Agent
		Sandbox config.Sandbox
	}
	must(z.t, yaml.Unmarshal([]byte(z.read(filepath.Join(z.ConfigDir, "zoe.yaml"))), &file))
	cfg := config.Default(z.Data)
	cfg.Dir, cfg.Env, cfg.Sandbox = z.ConfigDir, maps.Clone(z.env), file.Sandbox
	maps.Copy(cfg.Agents, file.Agents)
	return cfg
}
