package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "zoe",
		Short: "Zoe turns an idea into a verified branch and a reviewed pull request",
		Long: "Zoe turns an idea into a verified branch and a reviewed pull request.\n\n" +
			"New here? `zoe tour` shows the whole path on a scratch repository, and `zoe setup` connects your own.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.envFile, "env-file", "", "settings `file` (default $XDG_CONFIG_HOME/zoe/.env)")
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "say more about what is happening")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Getting started:", tourCommand(a), setupCommand(a), doctorCommand(a), initCommand())
	group("Building:", chatCommand(a), buildCommand(a), doCommand(a), reviewCommand(a), prdCommand(), ruleCommand())
	group("Watching a build:", statusCommand(a), waitCommand(a), logsCommand(a), diffCommand(a), attachCommand(a), dashboardCommand(a))
	group("Steering a build:", controlCommands(a)...)
	group("Running the service:", serveCommand(a), userCommand(a), notifyCommand(a), cleanupCommand(a), backupCommand(a), workerCommand(a), migrateCommand(a))
	root.AddCommand(versionCommand(), runCommand(a), emptyTrashCommand())
	markFailures(root)
	return root
}

// exitError carries an exit status. An error without one came from cobra, and is bad usage.
type exitError struct {
	code int
	// err is nil when the command has already said why.
	err error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// errReported exits with 1 and prints nothing more.
var errReported = &exitError{code: 1}

// badInput makes an error exit with 2. Any other error from a command exits with 1.
func badInput(err error) error { return &exitError{code: 2, err: err} }

func badInputf(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// markFailures tells the errors that commands return from those that cobra does.
func markFailures(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if _, marked := errors.AsType[*exitError](err); err == nil || marked {
				return err
			}
			return &exitError{code: 1, err: err}
		}
	}
	for _, child := range cmd.Commands() {
		markFailures(child)
	}
}
