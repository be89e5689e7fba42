package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"zoe/engine/forge"
	"zoe/engine/git"
)

// Change is something that a person asked to have reviewed, pinned to commits.
type Change struct {
	// Name is for a person, as in "PR 41".
	Name       string
	Base, Head string
	Intent     string
}

// Finder finds changes in one repository.
type Finder struct {
	Clones *git.Clones
	Clone  *git.Clone
	Forges *forge.Forges
	// BaseBranch is what a branch is compared with. Empty means the default branch.
	BaseBranch string
}

var (
	// A longer number is more likely the start of a commit.
	pullTarget = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:#?|(https?://.+)/pulls?/)(\d{1,6})(?:[/?#].*)?$`)
	})
	commitID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{7,64}$`) })
)

// Find reads a target: a pull request's number or URL, a range A..B, a commit, or a branch.
func (f Finder) Find(ctx context.Context, target string) (Change, error) {
	if m := pullTarget().FindStringSubmatch(target); len(m) > 2 && (m[1] != "" || strings.HasSuffix(target, m[2])) {
		number, _ := strconv.Atoi(m[2])
		return f.pull(ctx, m[1], number)
	}
	from, to, isRange := strings.Cut(strings.Replace(target, "...", "..", 1), "..")
	if !isRange {
		from, to = target+"^", target
	}
	head, err := f.commit(ctx, cmp.Or(to, "HEAD"))
	if err != nil {
		return Change{}, err
	}
	var base string
	if isRange || commitID().MatchString(target) {
		base, err = f.commit(ctx, cmp.Or(from, "HEAD"))
	} else {
		_, base, err = f.Clone.FetchBase(ctx, f.BaseBranch)
	}
	return Change{Name: cmp.Or(target, "HEAD"), Base: base, Head: head}, err
}

// pull finds a pull request. page is its repository's address, if the person gave one.
func (f Finder) pull(ctx context.Context, page string, number int) (Change, error) {
	remote := f.Clone.Upstream(ctx)
	host, err := f.Forges.For(ctx, remote)
	switch {
	case err != nil:
		return Change{}, err
	case host == nil:
		return Change{}, errors.New("this repository is on no forge that Zoe knows, so it has no pull requests; name a commit range, such as main..topic")
	case page != "" && !forge.SameRepository(page, remote):
		return Change{}, fmt.Errorf("that pull request is in %s, which is not this repository; ask where that one is set up", page)
	}
	p, err := host.Pull(ctx, number)
	if err != nil {
		return Change{}, err
	}
	change := Change{Name: fmt.Sprint("PR ", number), Intent: p.Title + "\n\n" + p.Body}
	// This ref also holds a pull request from a fork.
	if change.Head, err = f.Clone.Fetch(ctx, remote, fmt.Sprintf("refs/pull/%d/head", number)); err != nil {
		return Change{}, err
	}
	if change.Base, err = f.Clone.Fetch(ctx, remote, "refs/heads/"+p.Base); p.Merged {
		change.Base = p.Start
	}
	return change, err
}

// commit brings a revision into Zoe's clone.
func (f Finder) commit(ctx context.Context, revision string) (commit string, err error) {
	if git.IsLocal(f.Clone.Source) {
		commit, err = f.localCommit(ctx, revision)
	} else {
		commit, err = f.remoteCommit(ctx, revision)
	}
	if errors.Is(err, git.ErrNoRef) {
		return "", fmt.Errorf("%q is no pull request, build, branch or commit of this repository; try a number, a build's id, or a range such as main..topic", revision)
	}
	return commit, err
}

func (f Finder) localCommit(ctx context.Context, revision string) (string, error) {
	checkout, err := f.Clones.Checkout(ctx, f.Clone.Source)
	if err != nil {
		return "", err
	}
	commit, err := checkout.Resolve(ctx, revision)
	if err != nil {
		return "", err
	}
	return commit, f.Clone.Ensure(ctx, commit)
}

func (f Finder) remoteCommit(ctx context.Context, revision string) (commit string, err error) {
	name, steps := revision, ""
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		name, steps = revision[:i], revision[i:]
	}
	switch {
	case !f.Clones.ValidBranch(ctx, name):
		return "", git.ErrNoRef
	case commitID().MatchString(name) && len(name) < 40:
		// A server takes no abbreviation, so it is looked for in the base's history.
		commit = name
		_, _, err = f.Clone.FetchBase(ctx, f.BaseBranch)
	default:
		commit, err = f.Clone.Fetch(ctx, f.Clone.Source, strings.TrimPrefix(name, "origin/"))
	}
	if err != nil {
		return "", err
	}
	return f.Clone.Resolve(ctx, commit+steps)
}
