package planner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"

	"zoe/engine/git"
	"zoe/prompts"
	"zoe/store"
	"zoe/work"
)

const (
	// A checkout that nobody uses is kept for the next step of its conversation.
	maxIdle, keepIdle = 4, time.Hour

	attachmentDir = "zoe-attachments"
	// maxInlined is the size of the largest text attachment that is put in the prompt itself.
	maxInlined = 16 << 10
)

// checkouts are the directories that agents read. Requests with the same commit and attachments
// share one. Each holds the files in tree/, the repository's address in source, and a file named
// ready once it is whole, whose time is that of its last use.
type checkouts struct {
	dir    string
	clones *git.Clones
	store  *store.Store

	filling singleflight.Group
	mu      sync.Mutex
	users   map[string]int
}

func newCheckouts(dir string, clones *git.Clones, st *store.Store) *checkouts {
	return &checkouts{dir: dir, clones: clones, store: st, users: map[string]int{}}
}

// acquire returns a checkout, which stays until release is called.
func (c *checkouts) acquire(ctx context.Context, b *base, uploads []work.Upload) (tree string, release func(), err error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s %q", b.clone.Source, b.commit, uploads))
	dir := filepath.Join(c.dir, fmt.Sprintf("%x", sum[:8]))
	c.use(dir, 1)
	release = func() { c.use(dir, -1) }
	// Others may be waiting for this checkout, so it is finished even if this request is withdrawn.
	_, err, _ = c.filling.Do(dir, func() (any, error) { return nil, c.fill(context.WithoutCancel(ctx), dir, b, uploads) })
	if err != nil {
		release()
		return "", nil, fmt.Errorf("checking out the repository: %w", err)
	}
	return filepath.Join(dir, "tree"), release, nil
}

func (c *checkouts) use(dir string, users int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users[dir] += users; c.users[dir] == 0 {
		delete(c.users, dir)
	}
	now := time.Now()
	_ = os.Chtimes(filepath.Join(dir, "ready"), now, now) // it may not be there yet
}

func (c *checkouts) fill(ctx context.Context, dir string, b *base, uploads []work.Upload) error {
	ready, tree := filepath.Join(dir, "ready"), filepath.Join(dir, "tree")
	if _, err := os.Stat(ready); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "source"), []byte(b.clone.Source), 0o600)); err != nil {
		return err
	}
	if _, err := b.clone.Checkout(ctx, tree, b.commit); err != nil {
		return err
	}
	if err := c.attach(ctx, tree, uploads); err != nil {
		return err
	}
	return os.WriteFile(ready, nil, 0o600)
}

func (c *checkouts) attach(ctx context.Context, tree string, uploads []work.Upload) error {
	if len(uploads) == 0 {
		return nil
	}
	// The repository could hold a link of that name, which must not be written through.
	dir := filepath.Join(tree, attachmentDir)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	// Gemini refuses to open a file that git ignores, and many repositories ignore logs and images.
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("!*\n"), 0o600); err != nil {
		return err
	}
	for i, upload := range uploads {
		data, err := c.store.Upload(ctx, upload.ID)
		if err != nil {
			return missingUpload(upload, err)
		}
		if err := os.WriteFile(filepath.Join(tree, attachmentPath(i, upload)), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// attachmentPath keeps the extension, by which the CLIs know an image.
func attachmentPath(i int, u work.Upload) string {
	extension := path.Ext(u.Name)
	name := slug(fmt.Sprint(i+1, " ", strings.TrimSuffix(u.Name, extension))) + "." + slug(extension)
	return path.Join(attachmentDir, strings.TrimSuffix(name, "."))
}

// attachments describes the uploads in a checkout.
func attachments(tree string, uploads []work.Upload) ([]prompts.Attachment, error) {
	all := make([]prompts.Attachment, len(uploads))
	for i, upload := range uploads {
		all[i].Path = attachmentPath(i, upload)
		data, err := os.ReadFile(filepath.Join(tree, all[i].Path))
		if err != nil {
			return nil, missingUpload(upload, err)
		}
		if len(data) <= maxInlined && utf8.Valid(data) && !slices.Contains(data, 0) {
			all[i].Text = string(data)
		}
	}
	return all, nil
}

// prune removes the checkouts that have been idle too long, or are too many.
func (c *checkouts) prune(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := slices.DeleteFunc(subdirectories(c.dir), func(dir string) bool { return c.users[dir] > 0 })
	used := map[string]time.Time{}
	for _, dir := range idle {
		used[dir] = modified(filepath.Join(dir, "ready"))
	}
	slices.SortFunc(idle, func(a, b string) int { return used[b].Compare(used[a]) })
	var errs []error
	for i, dir := range idle {
		if i >= maxIdle || time.Since(used[dir]) > keepIdle {
			errs = append(errs, c.remove(ctx, dir))
		}
	}
	return errors.Join(errs...)
}

func (c *checkouts) remove(ctx context.Context, dir string) error {
	if err := os.RemoveAll(filepath.Join(dir, "ready")); err != nil {
		return err
	}
	if source, _ := os.ReadFile(filepath.Join(dir, "source")); len(source) > 0 {
		clone, err := c.clones.Open(ctx, string(source))
		if err != nil {
			return err
		}
		worktree, err := clone.Worktree(filepath.Join(dir, "tree"))
		if err != nil {
			return err
		}
		if err := worktree.Remove(); err != nil {
			return err
		}
	}
	return os.RemoveAll(dir)
}
