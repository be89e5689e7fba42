package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"zoe/engine/git"
	"zoe/engine/pull"
	"zoe/internal/await"
	"zoe/store"
	"zoe/work"
)

// cleanDaily runs Cleanup once a day, however often the process restarts.
func (e *Engine) cleanDaily(ctx context.Context) error {
	marker := filepath.Join(e.Config.Home, "cleaned")
	for wait := time.Minute; await.Sleep(ctx, wait) == nil; wait = time.Hour {
		if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
			continue
		}
		_, err := e.Cleanup(ctx, false)
		if err = errors.Join(err, os.WriteFile(marker, nil, 0o600)); err != nil && ctx.Err() == nil {
			e.Log.WithError(err).Warn("cleaning up")
		}
	}
	return nil
}

// Cleanup removes what ended builds have left on this machine, and says what that was. Changes
// in a worktree are saved to a ref first. It is safe beside a running engine.
func (e *Engine) Cleanup(ctx context.Context, dryRun bool) (removed []string, err error) {
	dirs, err := subdirs(buildsDir(e.Config.Home))
	clones := map[*git.Clone]bool{}
	for _, dir := range dirs {
		b, readErr := e.Store.Build(ctx, filepath.Base(dir))
		if errors.Is(readErr, store.ErrNotFound) || readErr == nil && !b.State.Ended() {
			continue
		}
		if readErr != nil {
			return removed, readErr
		}
		slots, listErr := subdirs(filepath.Join(dir, slotsDir))
		_, noWindow := os.Stat(windowSettings(dir))
		expired := time.Since(b.Updated) > e.Config.Limits.KeepLogs
		if len(slots) > 0 {
			removed = append(removed, fmt.Sprintf("build %s: %s", b.ID, work.Count(len(slots), "worktree")))
		}
		if noWindow == nil {
			removed = append(removed, fmt.Sprintf("build %s: tmux session", b.ID))
		}
		if expired {
			removed = append(removed, fmt.Sprintf("build %s: logs", b.ID))
		}
		deleted, branchErr := e.deleteLeftover(ctx, b, dryRun)
		if err = errors.Join(err, branchErr); deleted {
			removed = append(removed, fmt.Sprintf("build %s: merged branch %s", b.ID, b.Branch))
		}
		if dryRun {
			continue
		}
		killWindow(ctx, e.Config, b.ID, dir)
		clone, cleanErr := e.Clones.Open(ctx, b.Repo)
		if cleanErr = errors.Join(listErr, cleanErr); cleanErr == nil {
			clones[clone] = true
			cleanErr = removeSlots(ctx, clone, b.ID, dir, true)
		}
		if cleanErr == nil && expired {
			cleanErr = git.RemoveAll(dir)
		}
		err = errors.Join(err, cleanErr)
	}
	if !dryRun {
		err = errors.Join(err, git.EmptyTrash(e.Config.Home))
	}
	for clone := range clones {
		err = errors.Join(err, clone.Compact(ctx))
	}
	return removed, err
}

func (e *Engine) deleteLeftover(ctx context.Context, b work.Build, dryRun bool) (bool, error) {
	if b.Pull == nil || b.Pull.Leftover == "" {
		return false, nil
	}
	clone, err := e.Clones.Open(ctx, b.Repo)
	if err != nil {
		return false, err
	}
	return e.watcher.DeleteLeftover(ctx, pull.View{Build: b, Remote: clone.Upstream(ctx), Clone: clone}, dryRun)
}
