package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"zoe/bot/webhook"
	"zoe/chat"
	"zoe/store"
	"zoe/work"
)

const notifyTimeout = 30 * time.Second

func notifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "notify KIND ID [PR] [URL] [TEXT]",
		Short: "Send a notice about a build by hand",
		Long: "Send a notice about a build to its requester and to the webhooks.\n\n" +
			"KIND is crashed, ci_failed, pr_ready, merged, needs_you or finished.\n" +
			"It changes nothing in the build, and carries no buttons.",
		Example: "  zoe notify ci_failed k3m7x2ab 41 https://ci.example.com/runs/7 'job unit is red'",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			notice, err := parseNotice(args)
			if err != nil {
				return err
			}
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			outcome, err := a.notify(cmd.Context(), notice)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), outcome)
			}
			return err
		},
	}
}

func parseNotice(args []string) (work.Event, error) {
	e := work.Event{Kind: work.EventKind(strings.ReplaceAll(args[0], "-", "_")), Build: args[1]}
	pull, rest := "the pull request", args[2:]
	if len(rest) > 0 {
		if number, err := strconv.ParseUint(strings.TrimPrefix(rest[0], "#"), 10, 32); err == nil {
			pull, rest = fmt.Sprintf("PR %d", number), rest[1:]
		}
	}
	if len(rest) > 0 && (strings.HasPrefix(rest[0], "https://") || strings.HasPrefix(rest[0], "http://")) {
		e.URL, rest = rest[0], rest[1:]
	}
	headline, known := map[work.EventKind]string{
		work.Crashed: "The build crashed.", work.NeedsYou: "The build needs you.", work.BuildFinished: "The build has finished.",
		work.CIFailed: "CI failed on " + pull + ".", work.PRReady: "Ready to merge: " + pull + ".", work.PRMerged: "Merged: " + pull + ".",
	}[e.Kind]
	if !known {
		return e, badInputf("%q is not a kind of notice: use crashed, ci_failed, pr_ready, merged, needs_you or finished", args[0])
	}
	e.Text = strings.Join(slices.Concat([]string{headline}, rest, []string{"(Sent by hand.)"}), " ")
	return e, nil
}

// notify stores a notice in a build's history, and sends it unless another process will.
func (a *app) notify(ctx context.Context, notice work.Event) (string, error) {
	build, err := a.store.Build(ctx, notice.Build)
	if errors.Is(err, store.ErrNotFound) {
		return "", badInputf("there is no build %q: `zoe status` lists them", notice.Build)
	} else if err != nil {
		return "", err
	}
	platform := build.Origin.Platform
	if platform == "" && len(webhook.New(a.cfg).Places()) == 0 {
		return "", badInputf("build %s was started from a shell, so its notices need SLACK_WEBHOOK_URL, DISCORD_WEBHOOK_URL or TELEGRAM_CHAT_ID", build.ID)
	}
	notice.Text, notice.URL = a.redacted(notice.Text), a.redacted(notice.URL)
	if err := a.store.Write(ctx, func(tx *store.Tx) error { return tx.AddNotice(ctx, notice) }); err != nil {
		return "", err
	}
	adapters := slices.DeleteFunc(a.chatAdapters(), func(c chat.Adapter) bool { return string(c.Platform()) != platform })
	if platform != "" && len(adapters) == 0 {
		return "Queued: it goes out once Zoe is running on " + platform + ".", nil
	}
	// Whoever holds the lock is the one sender, so that nothing is sent twice.
	lock := a.lockFile(serviceLock)
	if platform == "" {
		lock = a.lockFile(workLock)
	}
	defer lock.Unlock() //nolint:errcheck // the lock goes with the process anyway
	if free, err := lock.TryLock(); !free || a.store.Shared() {
		return "Queued for the running service.", err
	}
	return "Sent.", a.flush(ctx, adapters)
}

func (a *app) flush(ctx context.Context, adapters []chat.Adapter) error {
	started := time.Now().Truncate(time.Millisecond)
	sending, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	if err := a.newBot(adapters...).Flush(sending); err != nil {
		return fmt.Errorf("the notice is stored, and goes out when Zoe next runs; sending it now: %w", err)
	}
	dead, err := a.store.DeadLetters(ctx, 1)
	if err == nil && len(dead) > 0 && !dead[0].At.Before(started) {
		return fmt.Errorf("sending to %s: %s", dead[0].Lane, dead[0].Cause)
	}
	return err
}
