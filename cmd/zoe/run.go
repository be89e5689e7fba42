package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// runCommand is what `make run` starts: the most that the settings allow.
func runCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "run",
		Short:  "Start the service, else the terminal chat, else the tour",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			ctx := cmd.Context()
			if lack := a.lack(); lack != "" {
				fmt.Printf("%s, so this runs `zoe tour`. Afterwards, `%s setup` connects your own.\n\n", lack, os.Args[0])
				return a.tour(ctx, !term.IsTerminal(int(os.Stdin.Fd())))
			}
			if len(a.chatAdapters()) > 0 {
				return a.serve(ctx)
			}
			fmt.Printf("No chat token is set, so this runs `zoe chat`. `%s setup` connects Slack, Discord or Telegram.\n\n", os.Args[0])
			if err := a.open(ctx); err != nil {
				return err
			}
			return a.chat(cmd)
		},
	}
}

// lack names what a real build needs and does not have.
func (a *app) lack() string {
	switch noAgent, noRepo := len(a.runner.Installed()) == 0, len(a.cfg.Repos) == 0; {
	case noAgent && noRepo:
		return "No agent CLI is installed and no repository is set"
	case noAgent:
		return "No agent CLI is installed"
	case noRepo:
		return "No repository is set"
	}
	return ""
}
