package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Worktree is a directory of files linked to a clone. An agent can write there, so no command
// trusts the .git file that it finds.
type Worktree struct {
	Path string

	clone  *Clone
	gitDir string
}

// Worktree links a directory to the clone, or reopens it with its files as they are. One process
// at a time may use it.
func (c *Clone) Worktree(path string) (*Worktree, error) {
	w := c.worktree(path)
	err := w.open()
	return w, err
}

// open makes the layout of `git worktree add` (gitrepository-layout) in one step. That command
// fails when another runs at once, and a crash leaves it half done.
func (w *Worktree) open() error {
	link := filepath.Join(w.Path, ".git")
	err := createDir(w.gitDir, func(tmp string) error {
		common, err := filepath.Rel(w.gitDir, w.clone.Dir)
		return errors.Join(err,
			os.WriteFile(filepath.Join(tmp, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
			os.WriteFile(filepath.Join(tmp, "commondir"), []byte(common+"\n"), 0o600),
			os.WriteFile(filepath.Join(tmp, "gitdir"), []byte(link+"\n"), 0o600))
	})
	err = errors.Join(err, os.MkdirAll(w.Path, 0o700), os.RemoveAll(filepath.Join(w.gitDir, "index.lock")))
	if info, missing := os.Lstat(link); err == nil && (missing != nil || info.Size() == 0) {
		err = os.WriteFile(link, []byte("gitdir: "+w.gitDir+"\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("creating a worktree: %w", err)
	}
	return nil
}

func (c *Clone) worktree(path string) *Worktree {
	// The data directory may be moved, or reached through a link, while a worktree holds work.
	name := digest(strings.TrimPrefix(path, c.clones.home))
	return &Worktree{Path: path, clone: c, gitDir: filepath.Join(c.Dir, "worktrees", name)}
}

// Checkout is Worktree followed by Reset.
func (c *Clone) Checkout(ctx context.Context, path, commit string) (*Worktree, error) {
	w, err := c.Worktree(path)
	if err != nil {
		return nil, err
	}
	err = w.Reset(ctx, commit, commit)
	return w, err
}

func (w *Worktree) command(args ...string) command {
	env := slices.Concat(w.clone.clones.plain, []string{"GIT_DIR=" + w.gitDir, "GIT_WORK_TREE=" + w.Path})
	return command{env: env, dir: w.Path, args: args}
}

func (w *Worktree) git(ctx context.Context, args ...string) (string, error) {
	return w.command(args...).run(ctx)
}

// Reset makes the files those of tree, and HEAD the commit head. Ignored files stay.
func (w *Worktree) Reset(ctx context.Context, head, tree string) error {
	return w.readTree(ctx, head, tree, true)
}

// Switch is Reset for a worktree that is known to have no untracked files.
func (w *Worktree) Switch(ctx context.Context, head, tree string) error {
	// A submodule that the tree no longer has is left behind as untracked.
	return w.readTree(ctx, head, tree, w.hasSubmodules())
}

func (w *Worktree) readTree(ctx context.Context, head, tree string, clean bool) error {
	if err := w.SetHead(head); err != nil {
		return err
	}
	if _, err := w.git(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	if clean {
		if _, err := w.git(ctx, "clean", "-ffdq"); err != nil {
			return err
		}
	}
	return w.resetSubmodules(ctx)
}

// SetHead detaches HEAD at a commit, and leaves the files alone.
func (w *Worktree) SetHead(commit string) error {
	next := filepath.Join(w.gitDir, "HEAD.next")
	if err := os.WriteFile(next, []byte(commit+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(next, filepath.Join(w.gitDir, "HEAD"))
}

// Snapshot returns the tree of every file that is not ignored. Git would run a command inside each
// submodule, under settings that an agent may have written there, so those are left out.
// unreadable is git's complaint about any path that it could not take.
func (w *Worktree) Snapshot(ctx context.Context) (tree, unreadable string, err error) {
	links, err := w.gitlinks()
	if err != nil {
		return "", "", err
	}
	var submodules []string
	for _, link := range links {
		submodules = append(submodules, link.path)
	}
	_, err = w.git(ctx, append([]string{"add", "--all", "--ignore-errors", "--", "."}, excluding(submodules)...)...)
	if saidNo(err) {
		unreadable = err.Error()
	} else if complained(err, "encod") {
		unreadable, err = err.Error(), w.addEach(ctx, submodules)
		if err != nil {
			return "", "", err
		}
	} else if err != nil {
		return "", "", err
	}
	tree, err = line(w.git(ctx, "write-tree"))
	return tree, unreadable, err
}

// addEach stages what it can, one file at a time. A file that is not in its working-tree-encoding
// ends `git add` with nothing staged, whatever --ignore-errors says.
func (w *Worktree) addEach(ctx context.Context, submodules []string) error {
	out, err := w.git(ctx, append([]string{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", "."}, excluding(submodules)...)...)
	for _, path := range fields(out) {
		_, _ = w.git(ctx, "update-index", "--add", "--remove", "--replace", "--", path) // the caller has the first complaint
	}
	return err
}

// Head returns the commit that the worktree is on, or ErrNoRef.
func (w *Worktree) Head(ctx context.Context) (string, error) {
	return resolved(line(w.git(ctx, resolveArgs("HEAD")...)))
}

// Amend returns the tree of the last Reset or Snapshot, with these paths as they are now, ignored or not.
func (w *Worktree) Amend(ctx context.Context, paths ...string) (string, error) {
	if _, err := w.git(ctx, append([]string{"update-index", "--add", "--remove", "--replace", "--"}, paths...)...); err != nil {
		return "", err
	}
	return line(w.git(ctx, "write-tree"))
}

// Restore puts paths back as they are in a tree, removing those that it lacks.
func (w *Worktree) Restore(ctx context.Context, tree string, paths []string) error {
	_, err := w.git(ctx, append([]string{"--literal-pathspecs", "restore", "--source=" + tree, "--staged", "--worktree", "--"}, paths...)...)
	return err
}

// Dirt is what has changed in a worktree since its last Reset or Snapshot.
type Dirt struct {
	Modified  []string
	Untracked bool
}

// Clean reports whether nothing has.
func (d Dirt) Clean() bool { return len(d.Modified) == 0 && !d.Untracked }

// Dirt looks at every file that is not ignored. A submodule with any change counts as modified.
func (w *Worktree) Dirt(ctx context.Context) (dirt Dirt, err error) {
	if dirt.Modified, err = w.ChangedSubmodules(ctx); err != nil {
		return dirt, err
	}
	out, err := w.git(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
	for _, entry := range fields(out) {
		if strings.HasPrefix(entry, "??") {
			dirt.Untracked = true
		} else if entry[1] != ' ' {
			dirt.Modified = append(dirt.Modified, entry[len("XY "):])
		}
	}
	return dirt, err
}

// Scratch names a directory in the clone's cache that is deleted along with the worktree.
func (w *Worktree) Scratch() string {
	return filepath.Join(w.clone.Cache, "scratch-"+filepath.Base(w.gitDir))
}

// Remove deletes the worktree with everything in it.
func (w *Worktree) Remove() error { return w.clone.RemoveWorktree(w.Path) }

// RemoveWorktree deletes a worktree, if there is one, with everything in it. The link goes first:
// whatever a crash then leaves has no HEAD, and so does not pass for changed work.
func (c *Clone) RemoveWorktree(path string) error {
	w := c.worktree(path)
	return c.clones.discard(w.gitDir, w.Scratch(), path)
}
