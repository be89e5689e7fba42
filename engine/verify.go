package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/internal/prose"
	"zoe/store"
	"zoe/work"
)

// checkLock lets checks run side by side, or one alone. It spans builds, as ports do.
type checkLock struct {
	seats            *semaphore.Weighted
	running, entries atomic.Int64
}

const checkSeats = 1 << 20

// hold runs fn, and reports whether any other check ran during it.
func (l *checkLock) hold(ctx context.Context, alone bool, fn func() error) (crowded bool, err error) {
	seats := int64(1)
	if alone {
		seats = checkSeats
	}
	if err := l.seats.Acquire(ctx, seats); err != nil {
		return false, err
	}
	defer l.seats.Release(seats)
	entry := l.entries.Add(1)
	crowded = l.running.Add(1) > 1
	defer l.running.Add(-1)
	err = fn()
	return crowded || l.entries.Load() != entry, err
}

// failedCheck says why a tree may not land. With no command, nothing can excuse it.
type failedCheck struct{ command, reason, output string }

// verification is what the checks said of one tree.
type verification struct {
	passed []string
	failed []failedCheck
	dirt   git.Dirt
}

// against returns what keeps the tree from meeting the required checks, or nil.
func (v verification) against(required, churn []string) *failedCheck {
	for _, failed := range v.failed {
		if failed.command == "" || slices.Contains(required, failed.command) {
			return &failed
		}
	}
	for _, command := range required {
		if !slices.Contains(v.passed, command) {
			return &failedCheck{command, prose.Code(command) + " cannot run on this tree", ""}
		}
	}
	// A check that rewrites the code has passed on some other tree than the one that would land.
	if rewritten := slices.DeleteFunc(slices.Clone(v.dirt.Modified), func(path string) bool { return slices.Contains(churn, path) }); len(rewritten) > 0 {
		return &failedCheck{reason: "the checks rewrote tracked files; run them, and keep what they write", output: strings.Join(rewritten, "\n")}
	}
	return nil
}

// required lists the checks that a task's tree must pass.
func (r *run) required(t *task) []string {
	var commands []string
	for _, check := range r.checksFor(t) {
		if check.Excuse == "" {
			commands = append(commands, check.Command)
		}
	}
	return commands
}

// checksFor lists a task's own checks, which are the quickest to fail, and then the build's.
func (r *run) checksFor(tasks ...*task) []work.Check {
	if r.spec.Settings.NoVerify {
		return nil
	}
	var checks []work.Check
	seen := map[string]bool{}
	add := func(check work.Check) {
		if !seen[check.Command] {
			seen[check.Command], checks = true, append(checks, check)
		}
	}
	for _, t := range tasks {
		for _, command := range t.Checks {
			add(work.Check{Command: command})
		}
	}
	for _, check := range r.build.Checks {
		add(check)
	}
	return checks
}

// bind ends the excuses of checks that have passed.
func (r *run) bind(passed []string) {
	for i, check := range r.build.Checks {
		if slices.Contains(passed, check.Command) {
			r.build.Checks[i].Excuse = ""
		}
	}
}

// verify runs a candidate's checks. Suites collide on ports, so a failure in company is tried
// once more alone.
func (r *run) verify(ctx context.Context, t *task, s slot, c *candidate) (v verification, err error) {
	var checks []work.Check
	company := false
	r.locked(func() { checks, company = r.checksFor(t), len(r.graph.where((*task).active)) > 1 })
	run := func() (err error) {
		v, err = r.runChecks(ctx, t.ID, s, checks, true)
		return err
	}
	crowded, err := r.checks.hold(ctx, false, run)
	blocking := func(f failedCheck) bool {
		return !slices.Contains(checks, work.Check{Command: f.command, Excuse: work.Waived})
	}
	if err != nil || !crowded && !company || !slices.ContainsFunc(v.failed, blocking) {
		return v, err
	}
	// The fault may lie in a candidate ahead, which would void this one anyway.
	if err := c.ahead.wait(ctx); err != nil {
		return v, err
	}
	if err := s.Reset(ctx, c.commit, c.commit); err != nil {
		return v, err
	}
	_, err = r.checks.hold(ctx, true, run)
	return v, err
}

// runChecks runs the set-up and the checks on a slot's files. A deferred check is left out until it
// exists, and binds from then on. With failFast, the first binding failure ends the run.
func (r *run) runChecks(ctx context.Context, taskID string, s slot, checks []work.Check, failFast bool) (v verification, err error) {
	if len(checks) == 0 {
		v.dirt, err = s.Dirt(ctx)
		return v, err
	}
	if failure, _, err := r.setUp(ctx, taskID, s); err != nil || failure != nil {
		if failure != nil {
			v.failed = append(v.failed, *failure)
		}
		return v, err
	}
	for _, check := range checks {
		if check.Excuse == work.Deferred && !exists(s, check.Command) {
			continue
		}
		failure, err := r.shell(ctx, taskID, s, check.Command)
		if err != nil {
			return v, err
		}
		if failure == nil {
			v.passed = append(v.passed, check.Command)
			continue
		}
		if check.Excuse == work.Deferred && failFast {
			failure.command = ""
		}
		if v.failed = append(v.failed, *failure); failFast && check.Excuse != work.Waived {
			return v, nil
		}
	}
	if s.number != freshSlot {
		v.dirt, err = s.Dirt(ctx)
	}
	return v, err
}

// files reads a slot without following a link out of it.
func files[T any](s slot, read func(fs.FS) T) (value T) {
	if root, err := os.OpenRoot(s.Path); err == nil {
		defer root.Close() //nolint:errcheck // only a directory
		value = read(root.FS())
	}
	return value
}

func exists(s slot, command string) bool {
	return !files(s, func(fsys fs.FS) bool { return !project.Exists(fsys, command) })
}

// shell runs one command in the sandbox, and returns nil if it passed.
func (r *run) shell(ctx context.Context, taskID string, s slot, command string) (*failedCheck, error) {
	a := work.Attempt{ID: store.NewID(), Task: taskID, Command: command, Started: time.Now()}
	a.Dir = r.attemptDir(a.ID)
	r.locked(func() { r.record(a) })
	limit := r.Config.Limits.Check
	exit, err := r.Runner.Shell(ctx, agent.Command{Dir: a.Dir, Workspace: r.workspace(s), Script: command, Timeout: limit})
	outcome, reason := "failed", fmt.Sprintf("%s exited with %d", prose.Code(command), exit.Code)
	switch {
	case err != nil:
		// Nobody re-attaches to a check: running it again is as good.
		outcome, err = string(agent.Stopped), errors.Join(err, attempt.Stop(a.Dir))
	case exit.Lost || exit.Stopped:
		outcome, err = string(agent.Lost), fmt.Errorf("the check %s was killed", prose.Code(command))
	case exit.TimedOut:
		outcome, reason = string(agent.Timeout), fmt.Sprintf("%s did not end within %s", prose.Code(command), limit)
	case exit.Code == 0:
		outcome = "ok"
	}
	r.locked(func() { r.endAttempt(a, outcome, exit.Tail, work.Usage{}) })
	if err != nil || outcome == "ok" {
		return nil, err
	}
	return &failedCheck{command, reason, exit.Tail}, nil
}
