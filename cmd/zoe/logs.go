package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"zoe/engine"
	"zoe/store"
	"zoe/work"
)

func logsCommand(a *app) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [ID] [TASK]",
		Short: "Print what a build's agents and checks did",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			b, task, err := a.pickTask(ctx, args)
			if err != nil {
				return err
			}
			if follow {
				return a.streamLogs(ctx, b.ID, task, true, resting)
			}
			runs, err := a.inspector().Runs(ctx, b.ID, task)
			out := bufio.NewWriter(os.Stdout)
			for i := 0; i < len(runs) && err == nil; i++ {
				if _, err = out.WriteString("== " + oneLine(runs[i].Heading()) + " ==\n"); err == nil {
					err = a.inspector().Log(ctx, out, runs[i], false)
				}
			}
			if err != nil {
				return err
			}
			return out.Flush()
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the build stops")
	return cmd
}

func diffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "diff [ID] [TASK]",
		Short: "Print what a build has landed, or one task's change",
		RunE: func(cmd *cobra.Command, args []string) error {
			b, task, err := a.pickTask(cmd.Context(), args)
			if err != nil {
				return err
			}
			patch, err := a.inspector().Diff(cmd.Context(), b.ID, task)
			if v := a.newView(false); v.live {
				v.note("%s", patch)
			} else {
				v.write(patch)
			}
			return err
		},
	}
}

func attachCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "attach [ID]",
		Short: "Watch a build's live log; each line that you type steers its agents",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			b, _, err := a.pickBuild(ctx, args, 0)
			if err != nil {
				return err
			}
			a.newView(false).note("Build %s: %s\nType a line to steer the agents. Ctrl-C leaves, and the build goes on.", b.ID, b.Title)
			go a.steerFrom(ctx, os.Stdin, b.ID)
			return a.streamLogs(ctx, b.ID, "", false, func(b work.Build) bool { return b.State.Ended() })
		},
	}
}

func (a *app) pickTask(ctx context.Context, args []string) (b work.Build, task string, err error) {
	if b, args, err = a.pickBuild(ctx, args, 1); err != nil || len(args) == 0 {
		return b, "", err
	}
	if !a.hasTask(ctx, b.ID, args[0]) {
		err = badInputf("%s is neither a build nor a task of build %s; `zoe status` lists them", args[0], b.ID)
	}
	return b, args[0], err
}

func (a *app) steerFrom(ctx context.Context, in io.Reader, build string) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if text := strings.TrimSpace(lines.Text()); text != "" {
			if err := a.command(ctx, build, work.Command{ID: store.NewID(), Verb: work.Steer, Text: text}); err != nil {
				a.log.WithError(err).Error("the note was not stored")
			}
		}
	}
}

// streamLogs prints events and runs as they happen, each line under its task's id, until the build
// is over. With past, it begins with the runs that have ended.
func (a *app) streamLogs(ctx context.Context, build, task string, past bool, over func(work.Build) bool) error {
	v := a.newView(false)
	v.live = false
	f, err := a.follow(ctx, build, v)
	if err != nil {
		return err
	}
	streaming, stop := context.WithCancel(ctx)
	var streams sync.WaitGroup
	defer streams.Wait()
	defer stop()
	// shown holds each run that was met; for another machine's, the tail that was last printed.
	// taken holds those that need no further look.
	shown, taken := map[string]string{}, map[string]bool{}
	err = a.until(ctx, store.Progress, func() (bool, error) {
		if _, err := f.catchUp(ctx); err != nil {
			return false, err
		}
		runs, err := a.inspector().Runs(ctx, build, task)
		for _, run := range runs {
			before, met := shown[run.ID]
			shown[run.ID] = run.Tail
			if taken[run.ID] || !met && !past && !run.Ended.IsZero() {
				taken[run.ID] = true
				continue
			}
			if !met {
				v.note("== %s ==", run.Heading())
			}
			switch taken[run.ID] = engine.Local(run); {
			case !taken[run.ID]:
				v.lines(run.Task, strings.NewReader(unseen(before, run.Tail)))
			case run.Ended.IsZero():
				streams.Go(func() { a.printRun(streaming, v, run) })
			default:
				a.printRun(streaming, v, run)
			}
		}
		past = true
		return over(f.latest), err
	})
	if ctx.Err() != nil {
		return nil
	}
	if err == nil && f.latest.State.Ended() {
		streams.Wait()
	}
	return err
}

func (a *app) printRun(ctx context.Context, v *view, run work.Attempt) {
	read, write := io.Pipe()
	go func() { _ = write.CloseWithError(a.inspector().Log(ctx, write, run, true)) }()
	v.lines(run.Task, read)
}

// lines prints text under a task's id, so that tasks running side by side can be told apart.
func (v *view) lines(task string, text io.Reader) {
	for reader := bufio.NewReader(text); ; {
		line, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		v.note("%s| %s", task, line)
	}
}

// unseen returns what a log's new tail adds to the one before.
func unseen(before, now string) string {
	if rest, ok := strings.CutPrefix(now, before); ok {
		return rest
	}
	const overlap = 500
	end := before[max(0, len(before)-overlap):]
	if i := strings.LastIndex(now, end); i >= 0 {
		return now[i+len(end):]
	}
	return now
}
