package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"zoe/bot"
	"zoe/store"
)

func userCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:       "user list | add | role | remove",
		Short:     "Say who may use Zoe in chat; a running service follows at once",
		Long:      "Say who may use Zoe in chat. A running service follows at once.\n\n" + bot.UserUsage,
		Example:   "  zoe user add slack:U123\n  zoe user role discord:456 merge api\n  zoe user remove telegram:789",
		ValidArgs: []string{"list", "add", "role", "remove"},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := a.open(ctx); err != nil {
				return err
			}
			var report string
			err := a.store.Write(ctx, func(tx *store.Tx) (err error) {
				report, err = bot.ManageUsers(ctx, tx, a.cfg, bot.Admin{Key: shellUser(), Everywhere: true}, args)
				return err
			})
			if _, mistyped := errors.AsType[bot.UserError](err); mistyped {
				return badInput(err)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), report)
			}
			return err
		},
	}
}
