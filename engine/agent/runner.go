package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zoe/engine/attempt"
	"zoe/engine/sandbox"
	"zoe/internal/config"
	"zoe/internal/redact"
)

// probeTimeout bounds the commands that only test the set-up.
const probeTimeout = 30 * time.Second

// Runner runs agents and commands. It is safe for concurrent use.
type Runner struct {
	cfg      *config.Config
	redactor *redact.Redactor
	sandbox  *sandbox.Sandbox
	launcher attempt.Launcher
}

// NewRunner returns a Runner, and adds the agents' keys and logins to r.
func NewRunner(cfg *config.Config, r *redact.Redactor) *Runner {
	runner := &Runner{cfg: cfg, redactor: r, sandbox: sandbox.New(cfg)}
	r.Add(cfg.Secrets()...)
	r.Add(runner.sandbox.Secrets()...)
	for _, name := range runner.names() {
		runner.profile(name).learnSecrets(r)
	}
	return runner
}

// label is stored with an attempt, so that any process can read its log.
type label struct {
	Agent string `json:"agent,omitempty"`
	// CLI is empty for plain text.
	CLI      string `json:"cli,omitempty"`
	Model    string `json:"model,omitempty"`
	WorkDir  string `json:"workDir,omitempty"`
	Confined bool   `json:"confined,omitempty"`
	// Login is a digest of the tokens that the agent started with.
	Login string `json:"login,omitempty"`
}

func labelOf(dir string) label {
	var l label
	_ = json.Unmarshal(attempt.Label(dir), &l) // Without a label the log reads as plain text.
	return l
}

// Run starts the job, or re-attaches if job.Dir holds it already, and waits for its end. Ending ctx
// only detaches; attempt.Stop kills. The error is for Zoe's own faults: the agent's are in Result.Failure.
func (r *Runner) Run(ctx context.Context, job Job) (Result, error) {
	if !attempt.Started(job.Dir) {
		if err := r.startAgent(ctx, job); err != nil {
			return Result{}, err
		}
	}
	t := newTranscript(labelOf(job.Dir))
	t.onActivity = job.OnActivity
	exit, err := t.follow(ctx, job.Dir)
	if err != nil {
		return Result{}, err
	}
	p := r.profile(t.label.Agent)
	p.learnSecrets(r.redactor)
	return Result{Text: t.finalText(), Usage: t.usage(r.cfg.Prices), Failure: t.failure(exit, p), Tail: t.tail.lines()}, nil
}

func (r *Runner) startAgent(ctx context.Context, job Job) error {
	p := r.profile(job.Agent)
	if err := p.usable(); err != nil {
		return err
	}
	p.learnSecrets(r.redactor)
	c, err := p.newCall(job, r.sandbox.Environ(job.Workspace))
	if err != nil {
		return fmt.Errorf("preparing %s: %w", p.name, err)
	}
	r.redactor.Add(c.secrets...)
	c.spec.Stall, c.spec.Timeout = cmp.Or(job.Stall, r.cfg.Limits.Stall), cmp.Or(job.Timeout, r.cfg.Limits.Task)
	// An agent is told to run the checks, so it must be given as long as they are.
	c.spec.CommandTime = r.cfg.Limits.Check
	request := sandbox.Request{Argv: c.argv, Files: c.files, Workspace: job.Workspace, Private: c.spec.Private.Dir, StartIn: c.startIn}
	return r.start(ctx, job.Dir, request, c.env, c.spec, label{Agent: p.name, CLI: p.cli.name, Model: c.model, Login: p.loginDigest()})
}

func (r *Runner) start(ctx context.Context, dir string, request sandbox.Request, env map[string]string, spec attempt.Spec, l label) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, err := os.Stat(request.Workspace.Path); err != nil {
		return fmt.Errorf("finding the workspace: %w", err)
	}
	if spec.Argv, err = r.sandbox.Command(request); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		spec.Env = append(spec.Env, name+"="+strings.ReplaceAll(env[name], "\x00", ""))
	}
	l.WorkDir, l.Confined = request.Workspace.Path, !r.cfg.Sandbox.Off
	if spec.Label, err = json.Marshal(l); err != nil {
		return err
	}
	spec.WorkDir, spec.Secrets = "/", r.redactor.Secrets()
	if !l.Confined {
		spec.WorkDir = cmp.Or(request.StartIn, request.Workspace.Path)
	}
	return r.launcher.Start(dir, spec)
}

// Shell runs a check or a set-up command, which gets no model credentials. It re-attaches as Run does.
func (r *Runner) Shell(ctx context.Context, c Command) (Exit, error) {
	return r.command(ctx, c, sandbox.Request{Argv: []string{"/bin/sh", "-c", c.Script}})
}

func (r *Runner) command(ctx context.Context, c Command, request sandbox.Request) (Exit, error) {
	if !attempt.Started(c.Dir) {
		request.Workspace = c.Workspace
		env := r.sandbox.Environ(c.Workspace)
		// Test runners that would wait in watch mode run once.
		env["CI"] = cmp.Or(env["CI"], "true")
		if err := r.start(ctx, c.Dir, request, env, attempt.Spec{Timeout: cmp.Or(c.Timeout, r.cfg.Limits.Check)}, label{}); err != nil {
			return Exit{}, err
		}
	}
	t := newTranscript(labelOf(c.Dir))
	exit, err := t.follow(ctx, c.Dir)
	if err != nil {
		return Exit{}, err
	}
	return Exit{
		Code: exit.Code, Tail: t.tail.lines(),
		TimedOut: exit.Reason == attempt.TimedOut, Stopped: exit.Reason == attempt.Stopped, Lost: exit.Reason == attempt.Lost,
	}, nil
}

// Steer gives text to the agent running in dir. It reports false if that agent cannot take it, and
// the caller then restarts the task with the text in its prompt.
func (r *Runner) Steer(dir, text string) (live bool, err error) {
	message := cliNamed(labelOf(dir).CLI).message
	if message == nil {
		return false, nil
	}
	return attempt.Send(dir, message(text))
}

// CheckSandbox says why the sandbox cannot start, and the fix. It returns nil when the sandbox is off.
func (r *Runner) CheckSandbox(ctx context.Context) error {
	if r.cfg.Sandbox.Off {
		return nil
	}
	exit, err := r.probe(ctx, sandbox.Request{Argv: []string{"/bin/sh", "-c", ":"}})
	if err == nil && exit.Code != 0 {
		return sandboxFault(cmp.Or(exit.Tail, fmt.Sprintf("bwrap exited with status %d", exit.Code)))
	}
	return err
}

// Version runs an agent's CLI as a job would, in the sandbox, and returns the version that it prints.
// A command agent is not run, since it may take any argument for a task, and has none.
func (r *Runner) Version(ctx context.Context, name string) (string, error) {
	p := r.profile(name)
	if err := p.usable(); err != nil || p.cli.name == "" {
		return "", err
	}
	exit, err := r.probe(ctx, sandbox.Request{Argv: []string{p.path(), "--version"}, Files: []string{p.path()}})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s --version exited with status %d (%s): reinstall it with %s", p.path(), exit.Code, lastLine(exit.Tail), p.cli.install)
	}
	return lastLine(exit.Tail), err
}

// probe runs a short command in an empty workspace and leaves nothing behind.
func (r *Runner) probe(ctx context.Context, request sandbox.Request) (Exit, error) {
	temp, err := os.MkdirTemp("", "zoe-probe-")
	if err != nil {
		return Exit{}, fmt.Errorf("trying the sandbox: %w", err)
	}
	defer os.RemoveAll(temp)
	dir := filepath.Join(temp, "attempt")
	defer attempt.Stop(dir) //nolint:errcheck // Only an ended ctx leaves it running, and its timeout ends it anyway.
	return r.command(ctx, Command{Dir: dir, Workspace: Workspace{Path: temp, ReadOnly: true}, Timeout: probeTimeout}, request)
}

func sandboxFault(output string) error {
	return fmt.Errorf("the sandbox cannot start (%s): allow user namespaces as docs/sandbox.md describes, %s", lastLine(output), sandbox.Advice)
}
