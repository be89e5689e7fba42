package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"zoe/engine/git"
)

// serving reports whether a service holds this data directory.
func (a *app) serving() bool {
	lock := a.lockFile(serviceLock)
	defer lock.Close()
	free, err := lock.TryRLock() // an error means that there is no data directory yet
	return !free && err == nil
}

// ensureWorker leaves a process behind to see a build through, unless a service will.
func (a *app) ensureWorker(id string) error {
	if a.store.Shared() || a.serving() {
		return nil
	}
	return detach("--env-file="+a.envFile, "wait", id)
}

// detach starts zoe again, to outlive this process and its terminal.
func detach(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting a process in the background: %w", err)
	}
	return cmd.Process.Release()
}

// emptyTrash names the command that finishes deleting worktrees, so that an exit need not wait.
const emptyTrash = "empty-trash"

func emptyTrashCommand() *cobra.Command {
	return &cobra.Command{
		Use: emptyTrash + " DATA_DIRECTORY", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return git.EmptyTrash(args[0]) },
	}
}
