package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"zoe/internal/config"
	"zoe/internal/setup"
)

func setupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "setup",
		Short: "Connect a repository and Slack, Discord or Telegram, step by step",
		Long:  "Ask for a repository and chat tokens, check each, and write them to .env. Piped input gives one answer a line.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := config.EnvPath(a.envFile)
			if err != nil {
				return badInput(err)
			}
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				if err := config.Save(path, "ZOE_REPO", ""); err != nil {
					return err
				}
			}
			if err := a.load(); err != nil {
				return err
			}
			a.logFrom(logrus.ErrorLevel) // the form reports what an adapter would warn of
			command := "zoe"
			if a.envFile != "" {
				command = fmt.Sprintf("zoe --env-file %s", a.envFile)
			}
			return setup.Run(cmd.Context(), setup.Options{
				Doctor: a.doctor(), Redactor: a.redactor, EnvFile: path, Command: command, In: os.Stdin, Out: os.Stdout,
			})
		},
	}
}
