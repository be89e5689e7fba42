package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const sha1Size = 20

// Auth returns the credentials for git over HTTP to a remote, or none.
type Auth func(ctx context.Context, remote string) (user, token string)

// Clones is the set of Zoe's own clones, one for each repository.
type Clones struct {
	home string
	auth Auth
	// personal is the person's environment, for their credentials; plain ignores their settings,
	// so that a tree is the same on every machine.
	personal, plain []string
	// ownSettings counts the git settings in the person's environment.
	ownSettings int
	// pointersOnly says that the person wants no content from Git LFS.
	pointersOnly bool

	// deleting counts the discarded directories that are still being deleted.
	deleting atomic.Int64

	mu   sync.Mutex
	open map[string]*Clone
}

// NewClones keeps clones under the data directory. auth may be nil.
func NewClones(home string, env map[string]string, auth Auth) *Clones {
	c := &Clones{home: home, auth: auth, open: map[string]*Clone{}}
	// Zoe may be run from a git hook, whose variables point at another repository.
	foreign := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
	for name, value := range env {
		if !slices.Contains(foreign, name) {
			c.personal = append(c.personal, name+"="+value)
		}
	}
	c.ownSettings, _ = strconv.Atoi(env["GIT_CONFIG_COUNT"])          // none if unset
	c.pointersOnly, _ = strconv.ParseBool(env["GIT_LFS_SKIP_SMUDGE"]) // false if unset
	// A checkout downloads nothing, whatever an agent has written in .lfsconfig.
	c.plain = append(settings(0, "core.looseCompression", "1", "core.quotePath", "false", "lfs.url", "file:///dev/null", "lfs.skipDownloadErrors", "true"),
		"PATH="+env["PATH"], "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_LFS_SKIP_SMUDGE="+strconv.FormatBool(c.pointersOnly))
	return c
}

// Clone is a bare repository that holds only what Zoe has fetched or made.
type Clone struct {
	// Source is the repository's absolute path or URL.
	Source string
	// Dir is the git directory, and Cache is where tools may keep things between runs.
	Dir, Cache string

	clones *Clones
	// hashSize is the length in bytes of an object's name.
	hashSize int
	// fetching keeps two fetches from racing for one ref, and two writers for the settings.
	fetching sync.Mutex
}

// Open returns the clone of a repository, creating an empty one the first time.
func (c *Clones) Open(ctx context.Context, source string) (*Clone, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if clone := c.open[source]; clone != nil {
		return clone, nil
	}
	name := digest(source)
	clone := &Clone{
		Source: source, clones: c,
		Dir: filepath.Join(c.home, "repos", name+".git"), Cache: filepath.Join(c.home, "caches", name),
	}
	if err := os.MkdirAll(clone.Cache, 0o700); err != nil {
		return nil, fmt.Errorf("creating the cache: %w", err)
	}
	err := createDir(clone.Dir, func(tmp string) error {
		format := "sha1"
		if IsLocal(source) {
			// A path that is no repository is reported by the first fetch.
			own, _ := line(c.inspect(ctx, source, "rev-parse", "--show-object-format"))
			format = cmp.Or(own, format)
		}
		_, err := command{env: c.plain, args: []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + format, tmp}}.run(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("creating Zoe's clone: %w", err)
	}
	config, err := os.ReadFile(filepath.Join(clone.Dir, "config"))
	if err != nil {
		return nil, fmt.Errorf("opening Zoe's clone: %w", err)
	}
	if clone.hashSize = sha1Size; strings.Contains(string(config), "objectformat = sha256") {
		clone.hashSize = sha256.Size
	}
	c.open[source] = clone
	return clone, nil
}

// createDir makes dir appear whole or not at all, unless it is there already.
func createDir(dir string, fill func(tmp string) error) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	// Git would take a half-made directory among its worktrees for a broken one.
	tmp, err := os.MkdirTemp(filepath.Dir(filepath.Dir(dir)), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp) //nolint:errcheck // gone after the rename
	if err := fill(tmp); err != nil {
		return err
	}
	if err := os.Rename(tmp, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func (c *Clone) command(args ...string) command {
	return command{env: slices.Concat(c.clones.plain, []string{"GIT_DIR=" + c.Dir}), args: args}
}

func (c *Clone) git(ctx context.Context, args ...string) (string, error) {
	return c.command(args...).run(ctx)
}

// configure sets names to values in the clone's own settings, which git in the sandbox reads too.
func (c *Clone) configure(ctx context.Context, pairs ...string) error {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	err := c.Unlock("config.lock")
	for i := 0; i < len(pairs) && err == nil; i += 2 {
		_, err = c.git(ctx, "config", "--", pairs[i], pairs[i+1])
	}
	return err
}

// settingsIn reads a file of a commit that is in git's configuration format, and need not exist.
func (c *Clone) settingsIn(ctx context.Context, commit, file string) (map[string]string, error) {
	out, err := c.git(ctx, "config", "-z", "--no-includes", "--blob", commit+":"+file, "--get-regexp", ".")
	if saidNo(err) {
		err = nil
	}
	values := map[string]string{}
	for _, row := range fields(out) {
		key, value, _ := strings.Cut(row, "\n")
		values[key] = value
	}
	return values, err
}

// ErrNoRef says that a branch, ref or commit does not exist.
var ErrNoRef = errors.New("no such branch or commit")

// Resolve returns the commit that a ref or abbreviation names in the clone, or ErrNoRef.
func (c *Clone) Resolve(ctx context.Context, ref string) (string, error) {
	return resolved(line(c.git(ctx, resolveArgs(ref)...)))
}

func resolveArgs(ref string) []string {
	return []string{"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"}
}

func resolved(commit string, err error) (string, error) {
	if saidNo(err) {
		return "", ErrNoRef
	}
	return commit, err
}

// SetRef points a ref at a commit.
func (c *Clone) SetRef(ctx context.Context, ref, commit string) error {
	_, err := c.git(ctx, "update-ref", ref, commit)
	return err
}

// SwapRef moves a ref only if it still points at old.
func (c *Clone) SwapRef(ctx context.Context, ref, commit, old string) error {
	_, err := c.git(ctx, "update-ref", ref, commit, old)
	return err
}

// Unlock removes the lock files that a killed git left on the refs under a prefix, which no
// running process may be using.
func (c *Clone) Unlock(prefix string) error {
	err := filepath.WalkDir(filepath.Join(c.Dir, prefix), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Compact packs the clone's objects once there are many loose ones.
func (c *Clone) Compact(ctx context.Context) error {
	_, err := c.git(ctx, "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
	return err
}
