package git

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Deleting a large checkout takes seconds, so it is renamed away and deleted in the background.
func trashDir(home string) string { return filepath.Join(home, "trash") }

// discard takes directories, which need not exist, out of their places at once and in order.
func (c *Clones) discard(dirs ...string) error {
	if err := os.MkdirAll(trashDir(c.home), 0o700); err != nil {
		return err
	}
	for _, dir := range dirs {
		gone := filepath.Join(trashDir(c.home), rand.Text())
		if err := os.Rename(dir, gone); err == nil {
			c.deleting.Add(1)
			go func() {
				defer c.deleting.Add(-1)
				_ = RemoveAll(gone) // EmptyTrash reports what stays
			}()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Deleting waits a moment for discarded worktrees to be gone, and reports whether some are not.
func (c *Clones) Deleting(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); c.deleting.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return c.deleting.Load() > 0
}

// EmptyTrash deletes the discarded worktrees that a process left in a data directory.
func EmptyTrash(home string) error {
	entries, err := os.ReadDir(trashDir(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, RemoveAll(filepath.Join(trashDir(home), entry.Name())))
	}
	return err
}

// RemoveAll is os.RemoveAll for trees that tools have made read-only, as Go does its module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what this could not mend
		}
		return nil
	})
	return os.RemoveAll(dir)
}
