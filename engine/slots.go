package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/engine/pull"
	"zoe/engine/review"
	"zoe/work"
)

// A build's directory holds these.
const (
	slotsDir    = "slots"
	attemptsDir = "attempts"
	pullDir     = "pull"
)

// freshSlot is the worktree for the last run of the checks. No agent works there.
const freshSlot = 0

// minFreeBytes is the room below which a failure is blamed on the disk.
const minFreeBytes = 16 << 20

// slot is a worktree that outlives its tasks, so that dependencies and build outputs stay warm.
type slot struct {
	*git.Worktree
	number int
}

func (r *run) slotPath(number int) string {
	return filepath.Join(r.dir, slotsDir, strconv.Itoa(number))
}

func (r *run) slot(number int) (slot, error) {
	w, err := r.clone.Worktree(r.slotPath(number))
	return slot{w, number}, err
}

func (r *run) workspace(s slot) agent.Workspace {
	w := agent.Workspace{Path: s.Path, Source: r.spec.Repo, GitDir: r.clone.Dir, Cache: r.clone.Cache, Scratch: s.Scratch()}
	if strings.Contains(r.spec.Setup, project.VenvDir) {
		w.Venv = filepath.Join(s.Path, project.VenvDir)
	}
	return w
}

// reset makes a slot hold a tree, and costs nothing if it is known to.
func (r *run) reset(ctx context.Context, s slot, head, tree string) error {
	var known string
	r.locked(func() {
		known = r.clean[s.number]
		delete(r.clean, s.number)
	})
	switch known {
	case tree:
		return s.SetHead(head)
	case "":
		return s.Reset(ctx, head, tree)
	}
	return s.Switch(ctx, head, tree)
}

func (r *run) attemptDir(id string) string { return filepath.Join(r.dir, attemptsDir, id) }

// subdirs lists the directories in dir, which need not exist.
func subdirs(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// clearSlots removes the build's worktrees. With salvage, any changes in them go to a ref first;
// without, the caller knows that they have.
func (r *run) clearSlots(ctx context.Context, salvage bool) error {
	clear(r.clean)
	return removeSlots(ctx, r.clone, r.id, r.dir, salvage)
}

// removeSlots also ends any review that was cut short, whose readers would otherwise run on unheard.
func removeSlots(ctx context.Context, clone *git.Clone, id, dir string, salvage bool) error {
	reviews := filepath.Join(dir, pullDir)
	if err := errors.Join(stopAttempts(reviews, nil), review.Discard(clone, pull.ReviewTree(reviews))); err != nil {
		return fmt.Errorf("ending a review: %w", err)
	}
	paths, err := subdirs(filepath.Join(dir, slotsDir))
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := removeSlot(ctx, clone, id, path, salvage); err != nil {
			return err
		}
	}
	return nil
}

func removeSlot(ctx context.Context, clone *git.Clone, id, path string, salvage bool) error {
	if salvage {
		w, err := clone.Worktree(path)
		if err == nil {
			err = salvageWorktree(ctx, clone, id, "slot"+filepath.Base(path), w)
		}
		if err != nil {
			return fmt.Errorf("saving a worktree's changes: %w", err)
		}
	}
	if err := errors.Join(os.RemoveAll(setupMarker(path)), clone.RemoveWorktree(path)); err != nil {
		return fmt.Errorf("removing a worktree: %w", err)
	}
	return nil
}

// salvageWorktree saves a worktree's files to a ref, unless one has them already.
func salvageWorktree(ctx context.Context, clone *git.Clone, id, name string, w *git.Worktree) error {
	head, err := w.Head(ctx)
	if errors.Is(err, git.ErrNoRef) {
		return nil
	}
	if err != nil {
		return err
	}
	tree, _, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := clone.Changes(ctx, head, tree)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		// HEAD itself is unlanded work while its checks run.
		if kept, err := clone.Reachable(ctx, head); err != nil || kept {
			return err
		}
		return saveWork(ctx, clone, id, name, head)
	}
	commit, err := clone.Commit(ctx, clone.Identity(ctx), tree, "Save unfinished work\n", head)
	if err != nil {
		return err
	}
	return saveWork(ctx, clone, id, name, commit)
}

// stopAttempts ends every process under a directory of attempts, except in the spared ones.
func stopAttempts(dir string, spare map[string]bool) error {
	dirs, err := subdirs(dir)
	for _, dir := range dirs {
		if spare[dir] {
			continue
		}
		if attempt.Started(dir) {
			err = errors.Join(err, attempt.Stop(dir))
		} else {
			err = errors.Join(err, stopAttempts(dir, nil))
		}
	}
	return err
}

// stopStrays ends what no task will re-attach to, such as a check that a crash cut short.
func (r *run) stopStrays() error {
	spare := map[string]bool{}
	for _, t := range r.graph.tasks {
		if t.State == work.TaskRunning && t.Tries.Attempt != "" {
			spare[r.attemptDir(t.Tries.Attempt)] = true
		}
	}
	for id, a := range r.open {
		if !spare[r.attemptDir(id)] {
			r.endAttempt(a, string(agent.Stopped), a.Tail, work.Usage{Unknown: a.Agent != ""})
		}
	}
	return stopAttempts(filepath.Join(r.dir, attemptsDir), spare)
}

// vacate leaves a build that another worker has taken: nothing runs on, and nothing is lost.
func (r *run) vacate(ctx context.Context) error {
	if _, err := os.Stat(r.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	r.closeWindow(ctx)
	if err := errors.Join(stopAttempts(filepath.Join(r.dir, attemptsDir), nil), stopAttempts(r.pullDir(), nil)); err != nil {
		return err
	}
	b, err := r.Store.Build(ctx, r.id)
	if err == nil {
		r.clone, err = r.Clones.Open(ctx, b.Repo)
	}
	if err != nil {
		return err
	}
	return r.clearSlots(ctx, true)
}

// checkDisk keeps a full disk from being taken for a task's failure.
func (r *run) checkDisk() error {
	var stat unix.Statfs_t
	if err := unix.Statfs(r.Config.Home, &stat); err != nil {
		return fmt.Errorf("reading %s: %w", r.Config.Home, err)
	}
	if stat.Bavail*uint64(stat.Bsize) < minFreeBytes {
		return fmt.Errorf("the disk that holds %s is full", r.Config.Home)
	}
	return nil
}
