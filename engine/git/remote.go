package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// ErrMoved says that a remote branch is not where Zoe last saw it.
var ErrMoved = errors.New("the branch has moved")

// IsLocal reports whether a repository is a path on this machine, rather than a URL.
func IsLocal(source string) bool { return filepath.IsAbs(source) }

// WithoutLogin leaves out the login that a checkout's origin may hold.
func WithoutLogin(remote string) string {
	scheme, rest, _ := strings.Cut(remote, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.HasPrefix(scheme, "http") {
		return scheme + "://" + rest[at+1:]
	}
	return remote
}

// login returns the forge's credentials for a remote, or none.
func (c *Clone) login(ctx context.Context, remote string) (user, token string) {
	if c.clones.auth == nil || !strings.HasPrefix(remote, "http") {
		return "", ""
	}
	return c.clones.auth(ctx, remote)
}

// asPerson is a command with the person's settings and credentials, and these settings besides.
func (c *Clone) asPerson(config []string, args ...string) command {
	return command{env: slices.Concat(c.clones.personal, settings(c.clones.ownSettings, config...), []string{"GIT_DIR=" + c.Dir}), args: args}
}

// remote is a command that talks to another repository.
func (c *Clone) remote(ctx context.Context, remote string, args ...string) command {
	config := []string{"fetch.unpackLimit", "100", "push.gpgSign", "false", "push.followTags", "false"}
	if user, token := c.login(ctx, remote); token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(user + ":" + token))
		config = append(config, "http."+remote+".extraHeader", "Authorization: Basic "+basic)
	}
	return c.asPerson(config, args...)
}

// Upstream returns the repository that pull requests go to and that bases are fetched from: a
// checkout's origin where it has one, and otherwise the source itself.
func (c *Clone) Upstream(ctx context.Context) string {
	if !IsLocal(c.Source) {
		return c.Source
	}
	origin, err := line(c.clones.inspect(ctx, c.Source, "config", "--get", "remote.origin.url"))
	switch {
	case err != nil:
		return c.Source
	case strings.HasPrefix(origin, "."):
		return filepath.Join(c.Source, origin)
	}
	return origin
}

// Fetch brings a full ref name, or a commit, from a remote and returns the commit, or ErrNoRef.
// The tags in its history come with it, for builds that take their version from `git describe`.
func (c *Clone) Fetch(ctx context.Context, remote, ref string) (string, error) {
	commit, err := c.fetch(ctx, remote, ref, nil)
	if IsLocal(remote) && complained(err, "promisor remote") {
		// A partial clone lacks old files, which its origin has.
		if err := c.fetchAll(ctx, c.Upstream(ctx), "refs/heads/*", "refs/fetched/upstream/*"); err != nil {
			return "", err
		}
		commit, err = c.fetch(ctx, remote, ref, nil)
	}
	if complained(err, "refs/tags/") {
		return c.fetch(ctx, remote, ref, nil, "--no-tags")
	}
	return commit, err
}

func (c *Clone) fetch(ctx context.Context, remote, ref string, env []string, options ...string) (string, error) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	dir := "refs/fetched/" + digest(remote+" "+ref)
	if err := c.Unlock(dir); err != nil {
		return "", err
	}
	cmd := c.remote(ctx, remote, fetchArgs(remote, ref, dir+"/head", options...)...)
	cmd.env = append(cmd.env, env...)
	_, err := cmd.run(ctx)
	if complained(err, "couldn't find remote ref") {
		return "", fmt.Errorf("%s: %w", ref, ErrNoRef)
	}
	if err != nil {
		return "", fmt.Errorf("fetching from %s: %w", WithoutLogin(remote), err)
	}
	return c.Resolve(ctx, dir+"/head")
}

// fetchAll copies the refs that match a pattern.
func (c *Clone) fetchAll(ctx context.Context, remote, from, to string) error {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	if _, err := c.remote(ctx, remote, fetchArgs(remote, from, to, "--prune", "--no-tags")...).run(ctx); err != nil {
		return fmt.Errorf("fetching from %s: %w", WithoutLogin(remote), err)
	}
	return nil
}

// Branches copies the source's branches that begin with a name, or with what precedes its *, and
// returns the clone as a checkout to read them from.
func (c *Clone) Branches(ctx context.Context, name string) (*Checkout, error) {
	refs := "refs/heads/" + strings.TrimSuffix(name, "*") + "*"
	if err := c.fetchAll(ctx, c.Source, refs, refs); err != nil {
		return nil, err
	}
	return &Checkout{Root: c.Dir, Bare: true, clones: c.clones}, nil
}

func fetchArgs(remote, from, to string, options ...string) []string {
	args := []string{"fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"}
	return slices.Concat(args, options, []string{"--", remote, "+" + from + ":" + to})
}

// Ensure fetches a commit from the source unless the clone has it.
func (c *Clone) Ensure(ctx context.Context, commit string) error {
	_, err := c.Resolve(ctx, commit)
	if errors.Is(err, ErrNoRef) {
		_, err = c.Fetch(ctx, c.Source, commit)
	}
	return err
}

// FetchLanded brings a commit that another machine landed from wherever it was delivered: the source,
// its upstream or, once the branch is deleted, the pull request of that number (0 for none).
func (c *Clone) FetchLanded(ctx context.Context, commit, branch string, pull int) error {
	upstream := c.Upstream(ctx)
	places := [][2]string{{c.Source, "refs/heads/" + branch}, {upstream, "refs/heads/" + branch}}
	if pull != 0 {
		places = append(places, [2]string{upstream, fmt.Sprintf("refs/pull/%d/head", pull)})
	}
	var failed error
	for _, place := range slices.Compact(places) {
		if _, err := c.Fetch(ctx, place[0], place[1]); err != nil && !errors.Is(err, ErrNoRef) {
			failed = err
		}
		if _, err := c.Resolve(ctx, commit); err == nil {
			return nil
		}
	}
	return cmp.Or(failed, fmt.Errorf("commit %.7s is not on %s; only the worker that built it has it", commit, branch))
}

// HasBranch asks a remote, and fetches nothing.
func (c *Clone) HasBranch(ctx context.Context, remote, branch string) (bool, error) {
	out, err := c.remote(ctx, remote, "ls-remote", "--", remote, "refs/heads/"+branch).run(ctx)
	return out != "", err
}

// FetchBase freshly fetches a branch from upstream; the default branch when branch is empty.
func (c *Clone) FetchBase(ctx context.Context, branch string) (name, commit string, err error) {
	remote := c.Upstream(ctx)
	if branch == "" {
		if branch, err = c.DefaultBranch(ctx, remote); err != nil {
			return "", "", err
		}
	}
	commit, err = c.Fetch(ctx, remote, "refs/heads/"+branch)
	return branch, commit, err
}

// DefaultBranch returns the branch that a remote's HEAD names. A checkout's HEAD only says what its
// owner is working on, so there main or master comes first.
func (c *Clone) DefaultBranch(ctx context.Context, remote string) (string, error) {
	out, err := c.remote(ctx, remote, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/main", "refs/heads/master").run(ctx)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", WithoutLogin(remote), err)
	}
	var head, usual []string
	for row := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSpace(row), "\t")
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			head = append(head, branch)
		} else if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			usual = append(usual, branch)
		}
	}
	candidates := slices.Concat(head, usual)
	if IsLocal(remote) {
		if bare, _ := line(c.clones.inspect(ctx, remote, "rev-parse", "--is-bare-repository")); bare == "false" {
			candidates = slices.Concat(usual, head)
		}
	}
	if len(candidates) == 0 {
		return "", fmt.Errorf("%s has no default branch: make a first commit there", WithoutLogin(remote))
	}
	return candidates[0], nil
}

// Push sets a remote branch to commit only if it is at expect (empty: absent), or returns ErrMoved.
func (c *Clone) Push(ctx context.Context, remote, branch, commit, expect string) error {
	ref := "refs/heads/" + branch
	args := []string{"push", "--porcelain", "--no-verify", "--recurse-submodules=no", "--force-with-lease=" + ref + ":" + expect}
	if IsLocal(remote) {
		// Whatever its own settings say, a checkout's files stay as they are and its hooks do not run.
		args = append(args, "--receive-pack=git -c core.hooksPath=/dev/null -c receive.denyCurrentBranch=refuse -c receive.autoGC=false receive-pack")
	}
	out, err := c.remote(ctx, remote, append(args, "--", remote, commit+":"+ref)...).run(ctx)
	switch {
	case err == nil:
		return nil
	case strings.Contains(out, "(stale info)"):
		return ErrMoved
	case strings.Contains(out, "currently checked out"):
		return fmt.Errorf("%s is checked out in %s, and Zoe never changes a checkout: switch to another branch there", branch, remote)
	}
	if _, why, refused := strings.Cut(out, "rejected] "); refused {
		why, _, _ = strings.Cut(why, "\n")
		return fmt.Errorf("%s refused %s %s: %w", WithoutLogin(remote), branch, why, err)
	}
	return fmt.Errorf("pushing %s to %s: %w", branch, WithoutLogin(remote), err)
}
