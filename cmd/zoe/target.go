package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"zoe/engine"
	"zoe/engine/git"
	"zoe/engine/prd"
	"zoe/store"
	"zoe/work"
)

// target is what a `zoe build` command line refers to.
type target struct {
	repo, path               string
	prd                      []byte
	base, baseBranch, branch string
	uncommitted              []string
	// checkout is nil for a URL.
	checkout *git.Checkout
	// resumed is the stored build to go on with. Without one, id may name the build that a branch shows.
	resumed *work.Build
	id      string
	// unbegun is set if the resumed build holds no work, and so can follow a base that has moved.
	// behind is set if it stays on an earlier one.
	unbegun, behind bool
}

// locateBase finds the repository, and the commit to build on.
func (a *app) locateBase(ctx context.Context, flags *buildFlags) (*target, error) {
	if flags.branch != "" && !a.clones.ValidBranch(ctx, flags.branch) {
		return nil, fmt.Errorf("git does not accept %q as a branch name", flags.branch)
	}
	t := &target{branch: flags.branch}
	locate := a.locateLocal
	if _, err := os.Stat(flags.repo); err != nil && strings.Contains(flags.repo, ":") {
		locate = a.locateRemote
	} else if err != nil {
		return nil, fmt.Errorf("there is no repository at %s; give --repo a path or a URL", flags.repo)
	}
	return t, locate(ctx, t, flags)
}

// locateBuild finds the task file, and any build of it to resume.
func (a *app) locateBuild(ctx context.Context, t *target, flags *buildFlags) error {
	locateFile := a.locateLocalFile
	if t.checkout == nil {
		locateFile = a.locateRemoteFile
	}
	if err := locateFile(ctx, t, flags); err != nil || t.resumed == nil {
		return err
	}
	stored, err := a.store.Spec(ctx, t.resumed.ID)
	if err != nil {
		return err
	}
	t.branch = stored.Branch
	moved := t.base != stored.Base && t.baseBranch != t.resumed.Branch
	if moved && t.unbegun {
		return nil
	}
	if flags.base != "" && t.base != stored.Base && t.baseBranch != stored.BaseBranch {
		return fmt.Errorf("build %s of this file stands on another base; leave out --base to resume it, or give a new --branch to start over", t.resumed.ID)
	}
	t.base, t.baseBranch, t.behind = stored.Base, stored.BaseBranch, moved
	return nil
}

func (a *app) locateLocal(ctx context.Context, t *target, flags *buildFlags) error {
	checkout, err := a.clones.Checkout(ctx, flags.repo)
	if err != nil {
		return fmt.Errorf("%w\nRun this in a repository, or give --repo", err)
	}
	t.repo, t.checkout = checkout.Root, checkout
	revision := cmp.Or(flags.base, "HEAD")
	if t.base, err = checkout.Resolve(ctx, revision); errors.Is(err, git.ErrNoRef) {
		return fmt.Errorf("%s has no commit %q to build on; make a first commit, or give another --base", t.repo, revision)
	} else if err != nil {
		return err
	}
	// Git cannot have both a branch and branches under its name.
	for parent := path.Dir(t.branches()); parent != "."; parent = path.Dir(parent) {
		if _, err := checkout.Resolve(ctx, "refs/heads/"+parent); err == nil {
			return fmt.Errorf("the branch %s is in the way of %s; rename it, or give another --branch", parent, t.branches())
		}
	}
	t.baseBranch = checkout.Branch(ctx, revision)
	if flags.base == "" {
		t.uncommitted, err = checkout.Uncommitted(ctx)
	}
	return err
}

func (a *app) locateLocalFile(ctx context.Context, t *target, flags *buildFlags) error {
	name := cmp.Or(flags.file, "PRD.md")
	file := name
	if _, err := os.Stat(name); !filepath.IsAbs(name) && (err != nil || flags.file == "") {
		file = filepath.Join(flags.repo, name)
	}
	if err := a.readTaskFile(ctx, t, file, name); err != nil {
		return err
	}
	t.uncommitted = slices.DeleteFunc(t.uncommitted, func(changed string) bool { return changed == t.path })

	return a.findEarlier(ctx, t, t.checkout)
}

// branches are those that an earlier build may have left.
func (t *target) branches() string { return cmp.Or(t.branch, "zoe/*") }

// findTrail resumes from a branch whose build the store does not know, as when the data directory is gone.
func (a *app) findTrail(ctx context.Context, t *target, checkout *git.Checkout) error {
	trail, ok, err := engine.FindTrail(ctx, checkout, t.branches(), t.base, t.path)
	if err != nil {
		return err
	}
	if _, err := a.store.Build(ctx, trail.ID); ok && errors.Is(err, store.ErrNotFound) {
		t.id, t.base, t.behind = trail.ID, trail.Base, t.base != trail.Base
		return nil
	}
	if t.branch == "" {
		return nil
	}
	if _, err := checkout.Resolve(ctx, "refs/heads/"+t.branch); err == nil {
		return fmt.Errorf("the branch %s exists and holds no unmerged build of %s; choose another --branch", t.branch, t.path)
	}
	return nil
}

func refuseLogin(repo string) error {
	if u, err := url.Parse(repo); err == nil && strings.HasPrefix(u.Scheme, "http") && u.User != nil {
		return errors.New("--repo holds a login, which would be stored and shown; leave it out, and set GITHUB_TOKEN or GITEA_TOKEN, or use git's credential helper")
	}
	return nil
}

func (a *app) locateRemote(ctx context.Context, t *target, flags *buildFlags) error {
	if err := refuseLogin(flags.repo); err != nil {
		return err
	}
	t.repo = flags.repo
	clone, err := a.clones.Open(ctx, t.repo)
	if err != nil {
		return err
	}
	t.baseBranch, t.base, err = clone.FetchBase(ctx, flags.base)
	if errors.Is(err, git.ErrNoRef) && flags.base != "" {
		t.baseBranch = ""
		t.base, err = clone.Fetch(ctx, t.repo, flags.base)
	}
	return err
}

func (a *app) locateRemoteFile(ctx context.Context, t *target, flags *buildFlags) error {
	clone, err := a.clones.Open(ctx, t.repo)
	if err != nil {
		return err
	}
	name := cmp.Or(flags.file, "PRD.md")
	if err := a.readTaskFile(ctx, t, name, name); err != nil {
		return err
	}
	branches, err := clone.Branches(ctx, t.branches())
	if err != nil {
		return err
	}
	return a.findEarlier(ctx, t, branches)
}

// findEarlier looks for the latest build of the same file. One that has ended is over once its
// branch has been deleted, or merged into what is built on now.
func (a *app) findEarlier(ctx context.Context, t *target, checkout *git.Checkout) error {
	builds, err := a.store.ShellBuilds(ctx, t.repo, t.path)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(builds, func(b work.Build) bool { return t.branch == "" || b.Branch == t.branch }); i >= 0 {
		b := builds[i]
		over := b.State == work.Merged || b.State == work.Closed
		head, missing := checkout.Resolve(ctx, "refs/heads/"+b.Branch)
		if b.State.Ended() && !over {
			over = missing != nil || b.Tip != b.Base && checkout.Contains(ctx, t.base, b.Tip) || a.movedOn(ctx, t, b)
		}
		if !over {
			t.resumed, t.unbegun = &b, (missing != nil || head == b.Pushed) && a.unbegun(ctx, b)
			return nil
		}
	}
	return a.findTrail(ctx, t, checkout)
}

// unbegun reports whether a build has stopped before any agent or person worked on it, as at a red check.
func (a *app) unbegun(ctx context.Context, b work.Build) bool {
	tasks, err := a.store.Tasks(ctx, b.ID)
	return err == nil && !underWay(b.State) && b.Iterations == 0 && b.Pull == nil &&
		!slices.ContainsFunc(tasks, func(t work.Task) bool { return t.Commit != "" })
}

// movedOn notices a squash or a rebase, which leaves none of a build's commits in the base: the base
// is another, and the file no longer asks for any task that the build landed.
func (a *app) movedOn(ctx context.Context, t *target, b work.Build) bool {
	file, err := prd.Parse(t.path, t.prd)
	if err != nil || t.base == b.Base {
		return false
	}
	built, _ := a.store.Tasks(ctx, b.ID) // a fault shows when the build is resumed
	landed := map[string]bool{}
	for _, task := range built {
		if task.Commit != "" {
			landed[task.Key] = true
		}
	}
	return len(landed) > 0 && !slices.ContainsFunc(file.Tasks(false), func(task work.Task) bool {
		return landed[task.Key] && task.State != work.TaskLanded
	})
}
