package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"zoe/bot/terminal"
	"zoe/chat"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/store"
	"zoe/tour"
	"zoe/work"
)

const tourOpening = `This tour adds a rate limiter to a scratch repository. The interview, the two
gates, the runner, the checks and git are the real ones.

Only the agent is scripted: it is a shell script, run as an ordinary command
agent, so no model is called and none of your settings are used. It will get
one task wrong and claim success. Watch what Zoe does about that.
`

const tourClosing = `That was the whole path. The script called T3 done while its test failed. Zoe
ran the check itself, sent the failure back, and committed only the try that
passed. See for yourself:

    cd %s
    git log --stat main..%s
    git switch %[2]s && sh test.sh

For a repository of your own, with a real agent: zoe setup
`

func tourCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "tour",
		Short: "See the whole path on a scratch repository, with a scripted agent",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.tour(cmd.Context(), yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "take every recommendation and approve both gates")
	return cmd
}

// tour leaves nothing behind but the repository, and that only once it has a branch to look at.
func (a *app) tour(ctx context.Context, yes bool) (err error) {
	dir, err := os.MkdirTemp("", "zoe-tour-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return fmt.Errorf("making a directory for the tour: %w", err)
	}
	litter := []string{dir}
	defer func() {
		for _, path := range litter {
			err = errors.Join(err, git.RemoveAll(path))
		}
	}()
	if err := a.openTour(ctx, dir, yes); err != nil {
		return err
	}
	err = a.alongside(ctx, func(ctx context.Context) error { return a.chatThroughTour(ctx, yes) })
	build, stopErr := a.stopTour(context.WithoutCancel(ctx))
	switch err = errors.Join(err, stopErr); {
	case err != nil:
		return err
	case build.State == work.Finished:
		litter = slices.Concat([]string{a.cfg.Home}, a.cfg.Sandbox.ReadOnly)
		fmt.Printf(tourClosing, build.Repo, build.Branch)
	case yes:
		return errors.New("the tour stopped short; `zoe doctor` checks this machine")
	default:
		fmt.Println("You left before the build finished. `zoe tour --yes` plays it through by itself.")
	}
	return nil
}

// openTour points the app at the tour's own settings and data.
func (a *app) openTour(ctx context.Context, dir string, yes bool) error {
	cfg, err := tour.Create(ctx, dir, os.Getenv("PATH"))
	if err != nil {
		return err
	}
	fmt.Print(tourOpening, "\n")
	a.use(cfg)
	if err := a.runner.CheckSandbox(ctx); err != nil {
		fmt.Printf("The tour's own script will run unconfined. Zoe would not start a real agent:\n%v.\n\n", err)
		cfg.Sandbox.Off = true
		a.use(cfg)
	}
	if !yes {
		fmt.Print("Answer by typing one of the choices. Ctrl-D leaves.\n\n")
	}
	return a.open(ctx)
}

// chatThroughTour returns once the build has ended, the person has left or, with yes, Zoe needs
// more than a recommendation or an approval.
func (a *app) chatThroughTour(ctx context.Context, yes bool) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	over, finish := context.WithCancel(ctx)
	defer finish()
	var answer func(chat.Message) (chat.Button, bool)
	if yes {
		answer = func(m chat.Message) (chat.Button, bool) {
			button, ok := terminal.Primary(m)
			// Anything but a letter or an approval is Retry or its like, which could go on for ever.
			if ok && len(button.Typed) > 1 && button.Typed != "approve" {
				finish()
				return button, false
			}
			return button, ok
		}
	}
	screen, zoe := a.terminalBot(answer)
	fmt.Printf("you  %s\n\n", tour.Idea)
	if err := screen.Say(ctx, zoe, tour.Idea); err != nil {
		return err
	}
	followBuild := func(ctx context.Context) error {
		defer finish()
		return a.until(ctx, store.Progress, func() (bool, error) {
			build, err := a.tourBuild(ctx)
			return build.State.Ended(), err
		})
	}
	leaveWhenOver := func(ctx context.Context) (err error) {
		select {
		case <-over.Done():
			err = zoe.Settled(ctx)
		case <-screen.Done():
		}
		if err == nil {
			leave()
		}
		return err
	}
	return together(ctx, zoe.Run, followBuild, leaveWhenOver)
}

// tourBuild is the zero Build until Gate 2 is passed.
func (a *app) tourBuild(ctx context.Context) (work.Build, error) {
	builds, err := a.store.Builds(ctx, 1, 0)
	if len(builds) == 0 {
		return work.Build{}, err
	}
	return builds[0], err
}

// stopTour ends what would otherwise run on, waiting for a restart that never comes.
func (a *app) stopTour(ctx context.Context) (work.Build, error) {
	build, err := a.tourBuild(ctx)
	for _, owner := range []string{"", build.ID} {
		open, openErr := a.store.OpenAttempts(ctx, owner)
		err = errors.Join(err, openErr)
		for _, run := range open {
			err = errors.Join(err, attempt.Stop(run.Dir))
		}
	}
	return build, err
}
