package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"zoe/store"
	"zoe/work"
)

// control is a command that gives a build one instruction.
type control struct {
	verb        work.Verb
	short       string
	task, words bool
}

var controls = []control{
	{verb: work.Start, short: "Start a build that was approved for later"},
	{verb: work.Pause, short: "Stop a build's agents, keeping their work"},
	{verb: work.Resume, short: "Go on with a paused or cancelled build"},
	{verb: work.Cancel, short: "End a build; what has landed stays on its branch"},
	{verb: work.Retry, short: "Try again what has failed", task: true},
	{verb: work.Skip, short: "Leave a task unticked and go on", task: true},
	{verb: work.Done, short: "Say that you finished a task; your commits on the branch are adopted and verified", task: true},
	{verb: work.Steer, short: "Tell the running and later agents something", task: true, words: true},
	{verb: work.Answer, short: "Answer an agent's question", task: true, words: true},
	{verb: work.Allow, short: "Let a change land that a guard refused, if its checks pass", task: true},
	{verb: work.Split, short: "Have a failing task broken into smaller ones", task: true},
	{verb: work.Raise, short: "Raise the budget that a build has reached, and continue"},
	{verb: work.Fix, short: "Have an agent mend the failing checks first"},
	{verb: work.Waive, short: "Excuse the failing checks until they first pass"},
	{verb: work.Change, short: "Add a follow-up task to a build", words: true},
}

func controlCommands(a *app) []*cobra.Command {
	commands := make([]*cobra.Command, len(controls))
	for i, c := range controls {
		use := string(c.verb) + " [ID]"
		if c.task {
			use += " [TASK]"
		}
		if c.words {
			use += " TEXT"
		}
		commands[i] = &cobra.Command{
			Use: use, Short: c.short,
			RunE: func(cmd *cobra.Command, args []string) error { return a.control(cmd.Context(), c, args) },
		}
	}
	return commands
}

func (a *app) control(ctx context.Context, c control, args []string) error {
	most := 0
	if c.words {
		most = len(args)
	} else if c.task {
		most = 1
	}
	b, args, err := a.pickBuild(ctx, args, most)
	if err != nil {
		return err
	}
	command := work.Command{Verb: c.verb}
	if c.task && len(args) > 0 && (!c.words || len(args) > 1 && a.hasTask(ctx, b.ID, args[0])) {
		command.Task, args = args[0], args[1:]
	}
	if command.Text = strings.Join(args, " "); c.words && command.Text == "" {
		return badInputf("give the text too, as in: zoe %s %s TEXT", c.verb, b.ID)
	}
	f, err := a.follow(ctx, b.ID, a.newView(false))
	if err != nil {
		return err
	}
	if err := f.send(ctx, command); err != nil {
		return err
	}
	a.only = b.ID
	err = a.alongside(ctx, f.toAnswers)
	switch {
	case err != nil:
		return err
	case f.refused:
		return errReported
	case resting(f.latest):
		return nil
	}
	f.view.note("Follow it with `zoe wait %s`.", b.ID)
	return a.ensureWorker(b.ID)
}

func (a *app) hasTask(ctx context.Context, build, id string) bool {
	tasks, _ := a.store.Tasks(ctx, build) // a fault shows when the command is stored
	return slices.ContainsFunc(tasks, func(t work.Task) bool { return strings.EqualFold(t.ID, id) })
}

// pickBuild takes a build's id off the arguments, of which at most `most` may remain. With no id
// there must be one likely build.
func (a *app) pickBuild(ctx context.Context, args []string, most int) (work.Build, []string, error) {
	if err := a.open(ctx); err != nil {
		return work.Build{}, nil, err
	}
	if len(args) > 0 {
		b, err := a.store.Build(ctx, strings.TrimPrefix(strings.ToLower(args[0]), "zoe/"))
		switch {
		case err == nil && len(args)-1 > most:
			return b, nil, badInputf("too many arguments: %s", strings.Join(args[1+most:], " "))
		case !errors.Is(err, store.ErrNotFound):
			return b, args[1:], err
		case len(args) > most:
			return b, nil, badInputf("there is no build %s; `zoe status` lists them", args[0])
		}
	}
	builds, err := a.likelyBuilds(ctx)
	if err != nil {
		return work.Build{}, nil, err
	}
	switch len(builds) {
	case 0:
		return work.Build{}, nil, badInputf("there are no builds yet; start one with `zoe build`")
	case 1:
		return builds[0], args, nil
	}
	var list strings.Builder
	for _, b := range builds[:min(len(builds), listed)] {
		fmt.Fprintf(&list, "\n  %s  %s", b.ID, b.State)
	}
	return work.Build{}, nil, badInputf("several builds are open; name one:%s", list.String())
}

// likelyBuilds returns the open builds, or else the latest: of this repository if it has any, else of all.
func (a *app) likelyBuilds(ctx context.Context) ([]work.Build, error) {
	const lookBack = 100
	open, err := a.store.OpenBuilds(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := a.store.Builds(ctx, lookBack, 0)
	if checkout, err := a.clones.Checkout(ctx, "."); err == nil {
		here := func(builds []work.Build) []work.Build {
			return slices.DeleteFunc(slices.Clone(builds), func(b work.Build) bool { return b.Repo != checkout.Root })
		}
		if len(here(open))+len(here(latest)) > 0 {
			open, latest = here(open), here(latest)
		}
	}
	if len(open) > 0 {
		return open, err
	}
	return latest[:min(len(latest), 1)], err
}
