package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/internal/config"
	"zoe/internal/redact"
)

// site is a machine as Zoe finds it: a HOME, a made PATH, a data directory and a linked worktree.
type site struct {
	testing.TB
	root      string
	cfg       *config.Config
	redactor  *redact.Redactor
	workspace agent.Workspace
	runs      int
}

func newSite(t testing.TB, tools ...string) *site {
	t.Helper()
	root := t.TempDir()
	s := &site{TB: t, root: root, cfg: config.Default(root + "/home/.local/state/zoe"), redactor: redact.New()}
	s.cfg.Dir = s.path("home/.config/zoe")
	s.cfg.Env = map[string]string{"HOME": s.path("home"), "PATH": s.path("bin")}
	for _, tool := range append(tools, "bwrap", "sh", "git", "cat", "sleep") {
		path, err := exec.LookPath(tool)
		s.must(err)
		s.link(path, "bin/"+tool)
	}
	data := s.cfg.Home
	s.workspace = agent.Workspace{Path: data + "/work", GitDir: data + "/clone.git", Cache: data + "/cache", Source: s.path("checkout")}
	s.write("checkout/README.md", "the readme says plum\n")
	s.sh(`git init -q checkout && git -C checkout add . && git -C checkout -c user.name=t -c user.email=t@example.com commit -qm first &&
		git clone -q --bare checkout "$1" && git -C "$1" worktree add -q --detach "$2"`, s.workspace.GitDir, s.workspace.Path)
	t.Cleanup(func() { s.must(attempt.Stop(data + "/attempts")) })
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

// write makes a file, which can be run if it starts with #!, and returns its path.
func (s *site) write(name, content string) string {
	s.Helper()
	mode := os.FileMode(0o644)
	if len(content) > 1 && content[:2] == "#!" {
		mode = 0o755
	}
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	// Another test's fork must not inherit a script that is open for writing: it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.must(os.WriteFile(s.path(name), []byte(content), mode))
	return s.path(name)
}

// read returns "" for a missing file.
func (s *site) read(name string) string {
	data, _ := os.ReadFile(s.path(name))
	return string(data)
}

func (s *site) link(target, name string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.Symlink(target, s.path(name)))
}

func (s *site) sh(script string, args ...string) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = s.root, []string{"PATH=" + s.path("bin"), "HOME=" + s.path("home")}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (s *site) runner() *agent.Runner { return agent.NewRunner(s.cfg, s.redactor) }

func (s *site) newDir() string {
	s.runs++
	return filepath.Join(s.cfg.Home, "attempts", strconv.Itoa(s.runs))
}

// script configures a command agent called "script".
func (s *site) script(body string) {
	s.cfg.Agents["script"] = config.Agent{Command: []string{"sh", s.write("scripts/agent.sh", body)}}
}

func (s *site) job(name string) agent.Job {
	return agent.Job{Dir: s.newDir(), Workspace: s.workspace, Agent: name, Prompt: "Do the \"task\".\n"}
}

func (s *site) run(job agent.Job) agent.Result {
	s.Helper()
	result, err := s.runner().Run(s.Context(), job)
	s.must(err)
	return result
}

// succeed runs a job that must not fail.
func (s *site) succeed(job agent.Job) agent.Result {
	s.Helper()
	result := s.run(job)
	if result.Failure != nil {
		s.Fatalf("%v\n%s", result.Failure, result.Tail)
	}
	return result
}

// start runs a job in the background. The function waits for its end.
func (s *site) start(job agent.Job) (wait func() agent.Result) {
	done, runner := make(chan struct{}), s.runner()
	var result agent.Result
	var err error
	go func() {
		defer close(done)
		result, err = runner.Run(s.Context(), job)
		if job.OnActivity != nil {
			job.OnActivity("ended")
		}
	}()
	return func() agent.Result {
		<-done
		s.must(err)
		return result
	}
}

// background is start, but returns only when the agent has printed something.
func (s *site) background(job agent.Job) (wait func() agent.Result) {
	active := make(chan struct{})
	signal := sync.OnceFunc(func() { close(active) })
	job.OnActivity = func(string) { signal() }
	wait = s.start(job)
	<-active
	return wait
}

func (s *site) shell(script string) agent.Exit {
	s.Helper()
	exit, err := s.runner().Shell(s.Context(), agent.Command{Dir: s.newDir(), Workspace: s.workspace, Script: script})
	s.must(err)
	return exit
}

// check runs a command that must pass, and returns its output.
func (s *site) check(script string) string {
	s.Helper()
	exit := s.shell(script)
	if exit.Code != 0 {
		s.Fatalf("%s: exit %d\n%s", script, exit.Code, exit.Tail)
	}
	return exit.Tail
}

func wantKind(t testing.TB, result agent.Result, kind agent.FailureKind) {
	t.Helper()
	if result.Failure == nil || result.Failure.Kind != kind {
		t.Fatalf("failure = %#v, want %s\n%s", result.Failure, kind, result.Tail)
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
