package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"zoe/bot"
	"zoe/bot/terminal"
	"zoe/chat"
	"zoe/internal/config"
)

// chatLock keeps two terminals from answering one another's conversations.
const chatLock = "chat.lock"

func chatCommand(a *app) *cobra.Command {
	var source string
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to Zoe in the terminal",
		Long: "Talk to Zoe in the terminal, as you would in Slack, Discord or Telegram.\n\n" +
			"Conversations and builds are stored, so the next `zoe chat` picks up where this one ends.\n" +
			"Piped lines are read one at a time, each when Zoe has finished answering the last.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			if err := a.chooseChatRepo(source); err != nil {
				return err
			}
			return a.chat(cmd)
		},
	}
	cmd.Flags().StringVar(&source, "repo", "", "work in this `path or URL` (default: those configured, else the current directory)")
	return cmd
}

func (a *app) chooseChatRepo(source string) error {
	if _, err := os.Stat(".git"); err == nil && source == "" && len(a.cfg.Repos) == 0 {
		source = "."
	}
	if source == "" {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	repo, err := config.ResolveRepo(source, dir, a.cfg.Env["HOME"])
	if err != nil {
		return badInput(err)
	}
	for _, known := range a.cfg.Repos {
		if known.Source == repo.Source || strings.EqualFold(known.Name, source) {
			repo = known
		}
	}
	a.cfg.Repos = []config.Repo{repo}
	return nil
}

// terminalBot returns a bot that talks on the standard streams. answer, if set, replaces the input.
func (a *app) terminalBot(answer func(chat.Message) (chat.Button, bool)) (screen *terminal.Adapter, b *bot.Bot) {
	screen = terminal.New(os.Stdin, os.Stdout, terminal.Options{
		Name: strings.TrimPrefix(shellUser(), "shell:"), Dir: filepath.Join(a.cfg.Home, "chat"),
		Settled: func(ctx context.Context) error { return b.Settled(ctx) }, Answer: answer,
	})
	b = a.newBot(screen)
	return screen, b
}

func (a *app) chat(cmd *cobra.Command) error {
	lock := a.lockFile(chatLock)
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(err, errors.New("another `zoe chat` is using "+a.cfg.Home+": end that one, or set another ZOE_HOME"))
	}
	defer lock.Unlock() //nolint:errcheck // the lock goes with the process anyway

	// A log line on the terminal would tear the line being typed.
	log, err := os.OpenFile(filepath.Join(a.cfg.Home, "chat.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	a.log.Logger.SetOutput(log)

	screen, b := a.terminalBot(nil)
	fmt.Fprint(cmd.OutOrStdout(), "Tell Zoe what to build, or type help. Ctrl-D leaves, and nothing is lost.\n\n")
	if err := b.Recap(cmd.Context(), screen.Person()); err != nil {
		return err
	}
	err = a.alongside(cmd.Context(), func(ctx context.Context) error {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		go func() {
			select {
			case <-screen.Done():
				leave()
			case <-ctx.Done():
			}
		}()
		return b.Run(ctx)
	})
	if err != nil {
		return err
	}
	busy, err := a.store.Busy(context.WithoutCancel(cmd.Context()), string(screen.Platform()))
	if busy {
		fmt.Fprintln(cmd.OutOrStdout(), "Work is still under way. It goes on whenever `zoe chat` or `zoe serve` is running.")
	}
	return err
}
