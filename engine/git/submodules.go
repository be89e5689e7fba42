package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A submodule's commits are kept in the clone of the repository that uses it, and its checkout is
// one more worktree of that clone. So the sandbox needs no further mount, and Zoe's git never reads
// settings that an agent could write.

// FetchSubmodules brings the commits that a commit's submodules are at, and theirs in turn. It goes
// on past one that cannot be had, which checkouts then leave empty. The commit chooses what is
// fetched with the person's credentials, so it must not be a stranger's or an agent's unlanded work.
func (c *Clone) FetchSubmodules(ctx context.Context, commit string) error {
	return c.fetchSubmodules(ctx, commit, "", func() string { return c.Upstream(ctx) })
}

// fetchSubmodules serves the repository at dir, whose address is needed for relative ones.
func (c *Clone) fetchSubmodules(ctx context.Context, commit, dir string, address func() string) error {
	modules, err := c.settingsIn(ctx, commit, ".gitmodules")
	for _, key := range slices.Sorted(maps.Keys(modules)) {
		module, isPath := strings.CutSuffix(key, ".path")
		if !isPath || !strings.HasPrefix(key, "submodule.") || !filepath.IsLocal(modules[key]) || modules[module+".update"] == "none" {
			continue
		}
		entry, listErr := c.git(ctx, "--literal-pathspecs", "ls-tree", commit, "--", modules[key])
		columns := strings.Fields(entry) // mode, type, object, path
		if err = errors.Join(err, listErr); len(columns) < 3 || columns[0] != submoduleMode {
			continue
		}
		at, url := path.Join(dir, modules[key]), modules[module+".url"]
		if strings.HasPrefix(url, ".") {
			url = relativeTo(address(), url)
		}
		if fetchErr := c.fetchSubmodule(ctx, at, url, columns[2]); fetchErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", at, fetchErr))
			continue
		}
		// Once it is registered, a build script's `git submodule update --init` has nothing to write.
		err = errors.Join(err, c.configure(ctx, module+".url", WithoutLogin(url), module+".active", "true"),
			c.fetchSubmodules(ctx, columns[2], at, func() string { return url }))
	}
	return err
}

func (c *Clone) fetchSubmodule(ctx context.Context, dir, url, commit string) error {
	if kept, err := c.Reachable(ctx, commit); kept && err == nil {
		return nil
	}
	// The person's own copy needs no network, and may have commits that they have not pushed.
	if IsLocal(c.Source) {
		if _, err := c.fetch(ctx, filepath.Join(c.Source, dir), commit, nil, "--no-tags"); err == nil {
			return nil
		}
	}
	// As for git's own submodule commands, the address may then name no local path or program.
	_, err := c.fetch(ctx, url, commit, []string{"GIT_PROTOCOL_FROM_USER=0"}, "--no-tags")
	return err
}

// relativeTo resolves an address that starts with ./ or ../ against a URL, host:path or path.
func relativeTo(base, relative string) string {
	base, separator := strings.TrimSuffix(base, "/"), "/"
	for {
		if rest, ok := strings.CutPrefix(relative, "./"); ok {
			relative = rest
		} else if rest, ok := strings.CutPrefix(relative, "../"); ok && strings.ContainsAny(base, "/:") {
			last := strings.LastIndexAny(base, "/:")
			base, separator, relative = base[:last], base[last:last+1], rest
		} else {
			return base + separator + relative
		}
	}
}

func (w *Worktree) modulesDir() string { return filepath.Join(w.gitDir, "modules") }

// hasSubmodules reports whether any has ever been checked out here.
func (w *Worktree) hasSubmodules() bool { return present(w.modulesDir()) }

func (w *Worktree) submodule(link gitlink) *Worktree {
	return &Worktree{Path: filepath.Join(w.Path, link.path), clone: w.clone, gitDir: filepath.Join(w.modulesDir(), digest(link.path))}
}

func present(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// obstacle returns the first step of a path that is not a directory, or "". An agent may have put
// a link there, which would lead Zoe out of the worktree.
func (w *Worktree) obstacle(name string) string {
	at := w.Path
	for step := range strings.SplitSeq(name, "/") {
		at = filepath.Join(at, step)
		if info, err := os.Lstat(at); err != nil || !info.IsDir() {
			return at
		}
	}
	return ""
}

// resetSubmodules puts each submodule whose commit the clone has at that commit.
func (w *Worktree) resetSubmodules(ctx context.Context) error {
	if !present(filepath.Join(w.Path, ".gitmodules")) {
		return nil
	}
	links, err := w.gitlinks()
	if err != nil {
		return err
	}
	for _, link := range links {
		if err := w.resetSubmodule(ctx, link); err != nil {
			return fmt.Errorf("checking out the submodule %s: %w", link.path, err)
		}
	}
	return nil
}

func (w *Worktree) resetSubmodule(ctx context.Context, link gitlink) error {
	if obstacle := w.obstacle(link.path); obstacle != "" {
		if err := os.RemoveAll(obstacle); err != nil {
			return err
		}
	}
	sub := w.submodule(link)
	switch _, err := w.clone.Resolve(ctx, link.commit); {
	case errors.Is(err, ErrNoRef) && present(sub.gitDir):
		// Another commit's files must not pass for this one's.
		return w.clone.clones.discard(sub.Path, sub.gitDir)
	case errors.Is(err, ErrNoRef):
		return nil
	case err != nil:
		return err
	}
	if err := sub.open(); err != nil {
		return err
	}
	return sub.Reset(ctx, link.commit, link.commit)
}

// ChangedSubmodules lists the checked-out submodules whose files are no longer their commit's.
func (w *Worktree) ChangedSubmodules(ctx context.Context) (paths []string, err error) {
	if !w.hasSubmodules() {
		return nil, nil
	}
	links, err := w.gitlinks()
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		sub := w.submodule(link)
		if !present(sub.gitDir) {
			continue
		}
		changed := w.obstacle(link.path) != ""
		if !changed {
			head, headErr := sub.Head(ctx)
			dirt, err := sub.Dirt(ctx)
			if err := errors.Join(headErr, err); err != nil {
				return nil, err
			}
			changed = head != link.commit || !dirt.Clean()
		}
		if changed {
			paths = append(paths, link.path)
		}
	}
	return paths, nil
}
