package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"zoe/engine/planner"
	"zoe/store"
	"zoe/work"
)

func buildCommand(a *app) *cobra.Command {
	var flags buildFlags
	cmd := &cobra.Command{
		Use:   "build [FILE] [-- AGENT_ARGS]",
		Short: "Build a task file (default PRD.md) onto a branch; run it again to resume",
		Long: "Build a task file (default PRD.md) onto a branch. Running this approves the file's content.\n" +
			"Run it again to resume. Your checkout is never changed.\n\n" +
			"Exit status: 0 when every task landed and every check passes, 1 when it stopped short, 2 for bad input.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.finish(cmd, args); err != nil {
				return badInput(err)
			}
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			return a.build(cmd.Context(), &flags, a.newView(flags.json))
		},
	}
	flags.register(cmd)
	return cmd
}

// build proposes, starts or resumes, and follows one task file's build.
func (a *app) build(ctx context.Context, flags *buildFlags, v *view) error {
	outliveReader()
	target, err := a.locateBase(ctx, flags)
	if err != nil {
		return badInput(err)
	}
	choosing := a.lockFile(choiceLock)
	if _, err := choosing.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("locking the data directory: %w", err)
	}
	b, commands, err := a.chooseBuild(ctx, target, flags, v)
	if err := cmp.Or(err, choosing.Unlock()); err != nil {
		return err
	}
	return a.continueBuild(ctx, b, commands, v, flags.detach)
}

// chooseBuild stores a new build, or returns an earlier one with the commands that resume it.
func (a *app) chooseBuild(ctx context.Context, target *target, flags *buildFlags, v *view) (b work.Build, commands []work.Command, err error) {
	if err := a.locateBuild(ctx, target, flags); err != nil {
		return b, nil, badInput(err)
	}
	if a.redactor.Contains(target.prd) {
		return b, nil, badInputf("%s holds a secret from Zoe's settings, which would be committed and sent to the agents; take it out", target.path)
	}
	proposal, err := a.propose(ctx, target, flags)
	if err != nil {
		return b, nil, err
	}
	spec := proposal.Spec
	if unchecked(proposal) && !spec.Settings.NoVerify {
		return b, nil, badInputf("%s names no checks and none was found in the repository, so nothing could be verified.\n"+
			"Add a \"## Verification Commands\" list to it, or pass --no-verify", target.path)
	}
	if err := a.runner.CheckSandbox(ctx); err != nil && !a.store.Shared() {
		return b, nil, err
	}
	v.introduce(proposal, target.uncommitted)
	if target.id != "" {
		v.note("An earlier build of this file left its branch, and this one goes on from there.")
	}
	if target.behind {
		v.note("This build stays on %.7s, so later commits are left out. A new --branch starts over with them.", spec.Base)
	}
	if target.resumed == nil {
		b, err = a.createBuild(ctx, store.NewBuild{ID: target.id, Spec: spec}, v)
		return b, nil, err
	}
	b = *target.resumed
	v.note("Resuming build %s on %s.", b.ID, b.Branch)
	commands, err = a.resumption(ctx, b, spec)
	return b, commands, err
}

// propose works out the build of a target's task file, under the flags.
func (a *app) propose(ctx context.Context, t *target, flags *buildFlags) (work.Proposal, error) {
	proposal, err := a.planner().Propose(ctx, planner.Draft{
		Repo: t.repo, Base: t.base, Path: t.path, PRD: t.prd,
		Agent: flags.agent, Parallel: flags.parallel, PR: flags.pr, NoReview: flags.noReview,
	})
	if err != nil {
		return proposal, badInput(err)
	}
	spec := &proposal.Spec
	spec.Base, spec.BaseBranch, spec.Branch = t.base, t.baseBranch, t.branch
	flags.apply(&spec.Settings)
	return proposal, nil
}

// unchecked reports whether no command would verify any task.
func unchecked(p work.Proposal) bool {
	for _, t := range p.Tasks {
		if len(t.Checks) > 0 {
			return false
		}
	}
	return len(p.Spec.Checks) == 0
}

// createBuild stores a build that the person at the shell has approved.
func (a *app) createBuild(ctx context.Context, n store.NewBuild, v *view) (b work.Build, err error) {
	n.Origin = work.Origin{Requester: shellUser(), Approver: shellUser()}
	err = a.store.Write(ctx, func(tx *store.Tx) (err error) {
		b, err = tx.CreateBuild(ctx, n)
		return err
	})
	if err == nil {
		v.note("Build %s, on branch %s.", b.ID, b.Branch)
	}
	return b, err
}

// resumption returns the commands that get a stored build going again.
func (a *app) resumption(ctx context.Context, b work.Build, spec work.Spec) ([]work.Command, error) {
	stored, err := a.store.Spec(ctx, b.ID)
	switch {
	case err != nil:
		return nil, err
	case !sameSpec(stored, spec):
		return []work.Command{{Verb: work.Revise, Spec: &spec}}, nil
	}
	pending, err := a.store.Commands(ctx, b.ID)
	var commands []work.Command
	// A pause that nobody has answered yet would otherwise stop the build as soon as it resumed.
	if b.State == work.Paused || b.State == work.Cancelled || len(pending) > 0 && pending[len(pending)-1].Verb == work.Pause {
		commands = append(commands, work.Command{Verb: work.Resume})
	}
	if b.State == work.InReview || b.State == work.Ready {
		// The forge may have moved on since anyone looked, and what is asked there is a person's to answer.
		commands = append(commands, work.Command{Verb: work.Resume})
	} else if slices.ContainsFunc(b.Holds, func(h work.Hold) bool { return !needsMore(h) }) {
		commands = append(commands, work.Command{Verb: work.Retry})
	}
	return commands, err
}

// sameSpec compares specs as they are stored, where an empty list and none are one.
func sameSpec(a, b work.Spec) bool {
	return jsonText(a) == jsonText(b)
}

func (a *app) continueBuild(ctx context.Context, b work.Build, commands []work.Command, v *view, detach bool) error {
	f, err := a.follow(ctx, b.ID, v)
	if err != nil {
		return err
	}
	if len(commands) == 0 && b.State == work.Queued && b.Base == "" {
		// It is new, and a service may already have begun on it.
		f.seen = 0
	}
	if err := f.send(ctx, commands...); err != nil {
		return err
	}
	if detach {
		v.detached(b)
		return a.ensureWorker(b.ID)
	}
	return a.alongside(ctx, f.toRest)
}

func waitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "wait [ID]",
		Short: "Follow a build until it stops, and exit as `zoe build` would",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, _, err := a.pickBuild(cmd.Context(), args, 0)
			if err != nil {
				return err
			}
			f, err := a.follow(cmd.Context(), b.ID, a.newView(false))
			if err != nil {
				return err
			}
			f.onlooker = true
			return a.alongside(cmd.Context(), f.toRest)
		},
	}
}
