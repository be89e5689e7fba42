package engine

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

const maxChurn = 200

// prepare commits the approved task file and runs the checks once, so that a check which is
// already red is not blamed on a task.
func (r *run) prepare(ctx context.Context) error {
	s, err := r.slot(1)
	if err != nil {
		return err
	}
	warmed := r.warm(ctx)
	defer warmed() //nolint:errcheck // only reached unchecked beside another error
	tip, err := r.commitTaskFile(ctx, s)
	if err != nil {
		return err
	}
	var checks []work.Check
	for _, command := range r.spec.Checks {
		check := work.Check{Command: command}
		if !exists(s, command) {
			check.Excuse = work.Deferred
		}
		if !r.spec.Settings.NoVerify {
			checks = append(checks, check)
		}
	}
	v, err := r.survey(ctx, s, tip, checks)
	if warmErr := warmed(); err == nil {
		err = warmErr
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(v.failed, func(f failedCheck) bool { return f.command == "" }); i >= 0 {
		return r.update(ctx, func() {
			r.hold(work.NeedsYou, work.Hold{
				Cause: work.RedChecks, Verbs: []work.Verb{work.Retry, work.Cancel}, Tail: v.failed[i].output,
				Text: "The repository's set-up command fails before any task: " + v.failed[i].reason + ".\n" +
					"Mend this machine and retry, or cancel and commit another `setup` in " + project.ConfigPath + ".",
			})
		})
	}
	return r.update(ctx, func() {
		earlier := r.build.Checks
		r.build.Checks, r.build.Churn = checks, v.dirt.Modified[:min(len(v.dirt.Modified), maxChurn)]
		r.build.Revision = work.Digest(r.spec.PRD)
		if v.dirt.Clean() {
			r.clean[s.number] = tip
		}
		var red []failedCheck
		for _, f := range v.failed {
			if r.spec.Settings.AllowRed || slices.Contains(earlier, work.Check{Command: f.command, Excuse: work.Waived}) {
				r.waive([]string{f.command})
				r.say(prose.Code(f.command) + " already fails, and is waived until it first passes.")
			} else {
				red = append(red, f)
			}
		}
		if len(red) > 0 {
			r.holdRed(red, "Before any task, %s. Fix it first, or waive it until it first passes.")
		}
	})
}

// commitTaskFile puts the approved revision on the tip, and leaves the slot there.
func (r *run) commitTaskFile(ctx context.Context, s slot) (string, error) {
	var tip string
	r.locked(func() { tip = r.build.Tip })
	if err := r.reset(ctx, s, tip, tip); err != nil {
		return "", err
	}
	l := r.ledgerWith()
	if files(s, func(fsys fs.FS) bool {
		info, _ := fs.Lstat(fsys, r.spec.Path)
		committed, err := fs.ReadFile(fsys, r.spec.Path)
		return err == nil && info.Mode().IsRegular() && bytes.Equal(committed, l.taskFile)
	}) {
		return tip, nil
	}
	tree, err := r.restamp(ctx, s, l)
	if err != nil {
		return "", err
	}
	if changes, err := r.clone.Changes(ctx, tip, tree); err != nil || len(changes) == 0 {
		return tip, err
	}
	commit, err := r.clone.Commit(ctx, r.author, tree, r.message("Plan: "+r.spec.Title, nil), tip)
	if err != nil {
		return "", err
	}
	if err := r.clone.SwapRef(context.WithoutCancel(ctx), r.tipRef(), commit, tip); err != nil {
		return "", err
	}
	r.locked(func() { r.build.Tip = commit })
	return commit, s.SetHead(commit)
}

// warm checks out the other slots that the first tasks will need, and returns a wait for that.
func (r *run) warm(ctx context.Context) (wait func() error) {
	var group errgroup.Group
	slots := 0
	r.locked(func() {
		for range r.graph.ready {
			slots++
		}
	})
	for number := 2; number <= min(slots, r.spec.Settings.MaxParallel); number++ {
		group.Go(func() error { return r.checkOut(ctx, number) })
	}
	return group.Wait
}

// checkOut has a slot hold the tip, ahead of need.
func (r *run) checkOut(ctx context.Context, number int) error {
	var tip string
	r.locked(func() { tip = r.build.Tip })
	s, err := r.slot(number)
	if err == nil {
		err = r.reset(ctx, s, tip, tip)
	}
	if err == nil {
		r.locked(func() { r.clean[number] = tip })
	}
	return err
}

// checkOutAfresh makes the worktree for the last checks, in which nothing but git has run. It is
// begun while the tasks run, so that little is left to do once they have landed.
func (r *run) checkOutAfresh(ctx context.Context) error {
	untouched := false
	r.locked(func() { untouched = r.clean[freshSlot] != "" })
	if !untouched {
		if err := removeSlot(ctx, r.clone, r.id, r.slotPath(freshSlot), false); err != nil {
			return err
		}
	}
	return r.checkOut(ctx, freshSlot)
}

// survey runs every check to its end, and again alone if one failed beside another build's.
func (r *run) survey(ctx context.Context, s slot, commit string, checks []work.Check) (v verification, err error) {
	run := func() (err error) {
		v, err = r.runChecks(ctx, "", s, checks, false)
		return err
	}
	crowded, err := r.checks.hold(ctx, false, run)
	if err == nil && crowded && len(v.failed) > 0 {
		if err = s.Reset(ctx, commit, commit); err == nil {
			_, err = r.checks.hold(ctx, true, run)
		}
	}
	if err == nil && len(v.failed) > 0 {
		err = r.checkDisk()
	}
	return v, err
}

// everyCheck lists the build's checks and those of its landed tasks. A deferred check has had its
// time to appear, and only a person's waiver still counts.
func (r *run) everyCheck() []work.Check {
	checks := r.checksFor(r.graph.where((*task).committed)...)
	for i, check := range checks {
		checks[i].Excuse = ""
		if waived := (work.Check{Command: check.Command, Excuse: work.Waived}); slices.Contains(r.build.Checks, waived) {
			checks[i] = waived
		}
	}
	return checks
}

// verifyAfresh runs every check in a new checkout, where no leftover file can hide a fault.
func (r *run) verifyAfresh(ctx context.Context) error {
	var tip string
	var checks []work.Check
	r.locked(func() { tip, checks = r.build.Tip, r.everyCheck() })
	var v verification
	if len(checks) > 0 {
		var err error
		if v, err = r.surveyAfresh(ctx, tip, checks); err != nil {
			return err
		}
	}
	// The task slots go too, so that a repair also starts from nothing.
	r.locked(func() { clear(r.clean) })
	if err := removeSlots(ctx, r.clone, r.id, r.dir, false); err != nil {
		return err
	}
	if err := r.mirror(ctx, tip); ctx.Err() != nil {
		// Once the tip counts as verified, nothing would copy it.
		return ctx.Err()
	} else if err != nil {
		r.Log.WithError(err).Warn("copying the branch to the local repository")
	}
	return r.update(ctx, func() {
		r.bind(v.passed)
		red := slices.DeleteFunc(v.failed, func(f failedCheck) bool {
			return slices.Contains(checks, work.Check{Command: f.command, Excuse: work.Waived})
		})
		if len(red) == 0 {
			r.build.Verified = tip
			return
		}
		r.holdRed(red, "Every task has landed, but in a fresh checkout %s. Have it fixed, or waive it.")
	})
}

func (r *run) surveyAfresh(ctx context.Context, tip string, checks []work.Check) (verification, error) {
	if err := r.checkOutAfresh(ctx); err != nil {
		return verification{}, err
	}
	r.locked(func() { delete(r.clean, freshSlot) })
	s, err := r.slot(freshSlot)
	if err != nil {
		return verification{}, err
	}
	return r.survey(ctx, s, tip, checks)
}

// holdRed asks about failed checks. The format takes their reasons.
func (r *run) holdRed(red []failedCheck, format string) {
	hold := work.Hold{Cause: work.RedChecks, Verbs: []work.Verb{work.Fix, work.Waive, work.Retry, work.Cancel}, Tail: red[0].output}
	var reasons []string
	for _, f := range red {
		reasons = append(reasons, f.reason)
		if f.command != "" {
			hold.Checks = append(hold.Checks, f.command)
		}
	}
	hold.Text = fmt.Sprintf(format, clip.Head(strings.Join(reasons, ", and "), 1000))
	r.hold(work.NeedsYou, hold)
}

// waive excuses checks until they first pass.
func (r *run) waive(commands []string) {
	for _, command := range commands {
		waived := work.Check{Command: command, Excuse: work.Waived}
		if i := slices.IndexFunc(r.build.Checks, func(c work.Check) bool { return c.Command == command }); i >= 0 {
			r.build.Checks[i] = waived
		} else {
			r.build.Checks = append(r.build.Checks, waived)
		}
	}
}
