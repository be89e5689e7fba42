package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// LFS moves the content of a repository's large files, which git's own fetch and push leave out.
type LFS struct {
	clone *Clone
	// base is the commit whose .lfsconfig counts, since an agent can write that of later ones.
	base     string
	settings map[string]string
}

// LFS returns nil unless base keeps files in Git LFS and that program is installed. From then on,
// the clone's checkouts hold such files' content, and its snapshots their pointers.
func (c *Clone) LFS(ctx context.Context, base string) (*LFS, error) {
	_, err := c.git(ctx, "grep", "--quiet", "--fixed-strings", "filter=lfs", base, "--", ":(glob)**/.gitattributes")
	if err == nil {
		_, err = c.git(ctx, "lfs", "version")
	}
	if saidNo(err) {
		return nil, nil //nolint:nilnil // most repositories have no use for it
	} else if err != nil {
		return nil, err
	}
	settings, err := c.settingsIn(ctx, base, ".lfsconfig")
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(settings, func(key, _ string) bool {
		return !slices.Contains([]string{"lfs.url", "lfs.pushurl", "lfs.fetchinclude", "lfs.fetchexclude"}, key)
	})
	// Even `git status` writes to the store, and in the sandbox Zoe's is read-only.
	return &LFS{c, base, settings}, c.configure(ctx,
		"lfs.storage", filepath.Join(c.Cache, "lfs"), "filter.lfs.process", "git-lfs filter-process", "filter.lfs.required", "true")
}

// Fetch brings the content that a commit points to: from the person's checkout where it has it.
func (l *LFS) Fetch(ctx context.Context, commit string) (err error) {
	if l.clone.clones.pointersOnly {
		return nil
	}
	for _, remote := range slices.Compact([]string{l.clone.Source, l.clone.Upstream(ctx)}) {
		if _, err = l.command(ctx, remote, "fetch", commit).run(ctx); err == nil {
			return nil
		}
	}
	return fmt.Errorf("fetching large files (GIT_LFS_SKIP_SMUDGE=1 builds without them): %w", err)
}

// Push uploads the content that the commits after from point to; after the base, if from is empty.
func (l *LFS) Push(ctx context.Context, remote, branch, commit, from string) error {
	cmd := l.command(ctx, remote, "pre-push")
	cmd.stdin = fmt.Sprintf("refs/heads/%s %s refs/heads/%[1]s %[3]s\n", branch, commit, cmp.Or(from, l.base))
	if _, err := cmd.run(ctx); err != nil {
		return fmt.Errorf("pushing large files to %s: %w", WithoutLogin(remote), err)
	}
	return nil
}

// loginHelper answers from the environment. A header would also go to the storage addresses that
// the server hands out, which have their own.
const loginHelper = `!f() { echo "username=$ZOE_GIT_USER"; echo "password=$ZOE_GIT_TOKEN"; }; f`

func (l *LFS) command(ctx context.Context, remote, verb string, args ...string) command {
	// Merged history may point to content that Zoe never needed, and that the remote has.
	config := []string{"lfs.allowIncompletePush", "true", "lfs.locksVerify", "false"}
	for key, value := range l.settings {
		if !IsLocal(remote) || !strings.HasSuffix(key, "url") {
			config = append(config, key, value)
		}
	}
	user, token := l.clone.login(ctx, remote)
	if site, err := url.Parse(remote); err == nil && token != "" {
		// The empty value drops the person's own helpers, which would store the token.
		helper := "credential." + site.Scheme + "://" + site.Host + ".helper"
		config = append(config, helper, "", helper, loginHelper)
	}
	if IsLocal(remote) {
		remote = "file://" + remote
	}
	cmd := l.clone.asPerson(append(config, "remote.zoe.url", remote), append([]string{"lfs", verb, "zoe"}, args...)...)
	cmd.env = append(cmd.env, "ZOE_GIT_USER="+user, "ZOE_GIT_TOKEN="+token)
	return cmd
}

// Filters returns the filter that .gitattributes names for each of the paths that has one.
func (w *Worktree) Filters(ctx context.Context, paths []string) (map[string]string, error) {
	if !slices.ContainsFunc(paths, w.hasAttributes) {
		return nil, nil //nolint:nilnil // an empty map
	}
	cmd := w.command("check-attr", "-z", "--stdin", "filter")
	cmd.stdin = strings.Join(paths, "\x00")
	out, err := cmd.run(ctx)
	filters := map[string]string{}
	for row := range slices.Chunk(strings.Split(out, "\x00"), 3) { // path, attribute, value
		if len(row) == 3 && row[2] != "unspecified" && row[2] != "unset" {
			filters[row[0]] = row[2]
		}
	}
	return filters, err
}

// hasAttributes spares most tasks a run of git.
func (w *Worktree) hasAttributes(name string) bool {
	dir := path.Dir(name)
	return present(filepath.Join(w.Path, dir, ".gitattributes")) || dir != "." && w.hasAttributes(dir)
}
