package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Checkout is a person's own repository, which Zoe only reads.
type Checkout struct {
	// Root is the top of the working tree, or the directory of a bare repository.
	Root string
	Bare bool

	clones *Clones
}

func (c *Clones) inspect(ctx context.Context, dir string, args ...string) (string, error) {
	// Without optional locks, even `git status` leaves the index alone.
	env := slices.Concat(c.personal, settings(c.ownSettings), []string{"GIT_OPTIONAL_LOCKS=0"})
	return command{env: env, dir: dir, args: args}.run(ctx)
}

// Checkout finds the repository that holds a directory.
func (c *Clones) Checkout(ctx context.Context, dir string) (*Checkout, error) {
	out, err := c.inspect(ctx, dir, "rev-parse", "--is-bare-repository", "--absolute-git-dir", "--show-toplevel")
	rows := strings.Split(out, "\n")
	switch {
	case rows[0] == "true":
		return &Checkout{Root: rows[1], Bare: true, clones: c}, nil
	case err != nil:
		return nil, fmt.Errorf("%s is not a usable git repository: %w", dir, err)
	}
	return &Checkout{Root: rows[2], clones: c}, nil
}

// Resolve returns the commit that a revision names there, or ErrNoRef.
func (k *Checkout) Resolve(ctx context.Context, revision string) (string, error) {
	return resolved(line(k.clones.inspect(ctx, k.Root, resolveArgs(revision)...)))
}

// Branch returns the name of the branch that a revision names, local or on origin; else "".
func (k *Checkout) Branch(ctx context.Context, revision string) string {
	ref, _ := line(k.clones.inspect(ctx, k.Root, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision))
	for _, prefix := range []string{"refs/heads/", "refs/remotes/origin/"} {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			return name
		}
	}
	return ""
}

// Uncommitted lists the paths that differ from HEAD, untracked ones included.
func (k *Checkout) Uncommitted(ctx context.Context) ([]string, error) {
	if k.Bare {
		return nil, nil
	}
	out, err := k.clones.inspect(ctx, k.Root, "status", "--porcelain", "-z", "--no-renames")
	paths := fields(out)
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, err
}

// ValidBranch reports whether git accepts a name for a branch.
func (c *Clones) ValidBranch(ctx context.Context, name string) bool {
	_, err := command{env: c.plain, args: []string{"check-ref-format", "refs/heads/" + name}}.run(ctx)
	return err == nil && !strings.HasPrefix(name, "-")
}

// Contains reports whether commit is known there, and is tip or one of its ancestors.
func (k *Checkout) Contains(ctx context.Context, tip, commit string) bool {
	_, err := k.clones.inspect(ctx, k.Root, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}
