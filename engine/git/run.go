// Package git drives the git program on Zoe's own clones. It never changes a person's checkout.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// deadline bounds any one git command, a first fetch of a large repository included.
const deadline = 30 * time.Minute

// command is one run of git.
type command struct {
	dir   string
	env   []string
	args  []string
	stdin string
	// stdout, if set, takes the output in place of the returned string.
	stdout io.Writer
}

// Error is git exiting with a status other than 0.
type Error struct {
	Code   int
	Stderr string
	verb   string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.verb, e.Stderr) }

func (c command) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.env, cmp.Or(c.dir, "/"), &stdout, &stderr
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	if c.stdout != nil {
		cmd.Stdout = c.stdout
	}
	// With no terminal, ssh cannot wait at a prompt, and Ctrl-C reaches Zoe alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	endWithParent(cmd.SysProcAttr)
	// SIGTERM lets git remove its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", fmt.Errorf("git %s: %w", c.args[0], ctx.Err())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return stdout.String(), &Error{Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String()), verb: c.args[0]}
	}
	// A shared ssh connection may outlive git and keep its pipes open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("running git: %w", err)
	}
	return stdout.String(), nil
}

// saidNo reports whether git exited with 1, which is its answer to a question and not a fault.
func saidNo(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == 1
}

// complained reports whether git failed, and said this.
func complained(err error, text string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.Stderr, text)
}

// line trims the output of a command that prints one value.
func line(out string, err error) (string, error) { return strings.TrimSuffix(out, "\n"), err }

// fields splits output that was asked for with -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// settings passes configuration through the environment, which keeps tokens out of argv and files.
// The first few places may be taken by the person's own.
func settings(taken int, pairs ...string) []string {
	// By default git syncs neither loose objects nor refs, and a power cut can leave them empty.
	pairs = append(pairs, "core.fsync", "objects,reference", "core.fsyncMethod", "batch")
	pairs = append(pairs, "core.hooksPath", "/dev/null", "core.fsmonitor", "false", "gc.auto", "0", "maintenance.auto", "false")
	// The clone's own settings name another store, for agents.
	pairs = append(pairs, "lfs.storage", "lfs")
	env := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", taken+len(pairs)/2), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	for i := 0; i < len(pairs); i += 2 {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", taken+i/2, pairs[i]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", taken+i/2, pairs[i+1]))
	}
	return env
}
