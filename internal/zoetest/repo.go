package zoetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths to their text.
type Files map[string]string

// Repo is a scratch repository, checked out on main.
type Repo struct {
	Path string
	t    testing.TB
}

// Repo makes a repository with one commit. The first one made becomes Dir and ZOE_REPO.
func (z *Zoe) Repo(files Files) *Repo {
	z.t.Helper()
	parent, err := os.MkdirTemp(z.Root, "repo-")
	must(z.t, err)
	r := NewRepo(z.t, filepath.Join(parent, "shop"), files)
	if z.Dir == z.Home {
		z.Dir = r.Path
		z.Setenv("ZOE_REPO", r.Path)
	}
	return r
}

// NewRepo makes a repository with one commit at path, for a test that needs no installation.
func NewRepo(t testing.TB, path string, files Files) *Repo {
	t.Helper()
	must(t, os.MkdirAll(path, 0o755))
	r := OpenRepo(t, path)
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("Start", files)
	return r
}

// OpenRepo returns a repository that exists already.
func OpenRepo(t testing.TB, path string) *Repo { return &Repo{Path: path, t: t} }

// Git runs git, which must succeed, and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSuffix(r.git(args...), "\n")
}

func (r *Repo) git(args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(context.Background(), "git", args...)
	cmd.Dir, cmd.Stderr = r.Path, &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Write changes the checkout without committing.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for path, text := range files {
		writeFile(r.t, filepath.Join(r.Path, path), text)
	}
}

// Commit writes files, commits everything in the checkout, and returns the commit.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Show returns a file's exact text at a ref.
func (r *Repo) Show(ref, path string) string {
	r.t.Helper()
	return r.git("cat-file", "blob", ref+":"+path)
}

// Paths lists the files at a ref.
func (r *Repo) Paths(ref string) []string {
	r.t.Helper()
	return split(r.git("ls-tree", "-r", "-z", "--name-only", ref), "\x00")
}

// Subjects lists the subjects of the commits that ref has and main lacks, oldest first.
func (r *Repo) Subjects(ref string) []string {
	r.t.Helper()
	return split(r.git("log", "--reverse", "--first-parent", "--format=%s", "main.."+ref), "\n")
}

// Branches lists the branches under zoe/.
func (r *Repo) Branches() []string {
	r.t.Helper()
	return split(r.git("for-each-ref", "--format=%(refname:short)", "refs/heads/zoe/"), "\n")
}

// Branch returns the only branch under zoe/.
func (r *Repo) Branch() string {
	r.t.Helper()
	branches := r.Branches()
	if len(branches) != 1 {
		r.t.Fatalf("got the branches %q, want one", branches)
	}
	return branches[0]
}

func split(text, terminator string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, terminator), terminator)
}
