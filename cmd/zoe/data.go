package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"zoe/store"
)

func cleanupCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the worktrees, tmux sessions and old logs of ended builds; never unsaved work",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			removed, err := a.engine().Cleanup(cmd.Context(), dryRun)
			verb := "Removed"
			if dryRun {
				verb = "Would remove"
			}
			for _, item := range removed {
				fmt.Println(verb, item)
			}
			if len(removed) == 0 && err == nil {
				fmt.Println("Nothing to remove.")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Write a consistent copy of the database to a SQLite file, even while Zoe runs",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := append(args, "zoe-"+time.Now().Format("20060102-150405")+".db")[0]
			if _, err := os.Lstat(file); err == nil {
				return badInputf("%s exists; name a new file", file)
			}
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			if err := a.store.Backup(cmd.Context(), file); err != nil {
				return err
			}
			fmt.Printf("Wrote %s. To restore it, stop Zoe and copy it into an empty data directory as %s.\n", file, store.FileName)
			return nil
		},
	}
}

func migrateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Copy this SQLite installation, whole, into the empty PostgreSQL database at ZOE_DATABASE_URL",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if err := a.load(); err != nil {
				return err
			}
			if a.cfg.DatabaseURL == "" {
				return badInputf("set ZOE_DATABASE_URL to the PostgreSQL database to copy into")
			}
			if _, err := os.Stat(filepath.Join(a.cfg.Home, store.FileName)); err != nil {
				return badInputf("there is no SQLite installation in %s to copy", a.cfg.Home)
			}
			for _, name := range []string{serviceLock, workLock} {
				lock := a.lockFile(name)
				if free, err := lock.TryLock(); !free {
					return errors.Join(err, errors.New("another Zoe is using this data directory; stop it first"))
				}
				defer lock.Unlock() //nolint:errcheck,gocritic // both are held to the end, and go with the process anyway
			}
			source, err := store.Open(ctx, a.cfg.Home, "")
			if err != nil {
				return err
			}
			defer source.Close() //nolint:errcheck // only read
			if err := a.open(ctx); err != nil {
				return err
			}
			rows, err := a.store.CopyFrom(ctx, source)
			if err == nil {
				fmt.Printf("Copied %d rows. %s is unchanged, and unused while ZOE_DATABASE_URL is set.\n", rows, filepath.Join(a.cfg.Home, store.FileName))
			}
			return err
		},
	}
}
