package git_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zoe/engine/git"
	"zoe/internal/zoetest"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T, home, source string) *git.Clone {
	t.Helper()
	return must(git.NewClones(home, map[string]string{"PATH": os.Getenv("PATH")}, nil).Open(t.Context(), source))(t)
}

// checkOut returns a clone of the repository, and a worktree at its main branch.
func checkOut(t *testing.T, home string, repo *zoetest.Repo) (*git.Clone, *git.Worktree, string) {
	t.Helper()
	clone := open(t, home, repo.Path)
	base := must(clone.Fetch(t.Context(), repo.Path, "refs/heads/main"))(t)
	return clone, must(clone.Checkout(t.Context(), filepath.Join(home, "slot"), base))(t), base
}

// changed takes a snapshot, and lists the paths in which it differs from a commit.
func changed(t *testing.T, clone *git.Clone, w *git.Worktree, from string) (paths []string) {
	t.Helper()
	tree, unreadable, err := w.Snapshot(t.Context())
	if err != nil || unreadable != "" {
		t.Fatal(unreadable, err)
	}
	for _, change := range must(clone.Changes(t.Context(), from, tree))(t) {
		paths = append(paths, change.Path)
	}
	return paths
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestASnapshotRunsNoFilterOfARepositoryInsideTheWorktree(t *testing.T) {
	t.Parallel()
	clone, w, base := checkOut(t, t.TempDir(), zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"a": "a\n"}))
	inner := zoetest.NewRepo(t, filepath.Join(w.Path, "inner"), zoetest.Files{".gitattributes": "* filter=mark\n", "b": "b\n"})
	marker := filepath.Join(t.TempDir(), "ran")
	inner.Git("config", "filter.mark.clean", "touch "+marker+"; cat")
	inner.Write(zoetest.Files{"b": "c\n"})
	// The first snapshot makes it a submodule, and git looks inside those.
	for range 2 {
		if paths := changed(t, clone, w, base); !slices.Equal(paths, []string{"inner"}) {
			t.Errorf("changed %q", paths)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the inner repository's filter ran")
	}
}

func TestASnapshotKeepsSubmodulesEvenInIgnoredDirectories(t *testing.T) {
	t.Parallel()
	repo := zoetest.NewRepo(t, t.TempDir(), zoetest.Files{".gitignore": "vendor/\n"})
	for _, path := range []string{"lib[1]", "vendor/lib", "*"} {
		repo.Git("update-index", "--add", "--cacheinfo", "160000,"+repo.Git("rev-parse", "HEAD")+","+path)
	}
	repo.Git("commit", "--quiet", "--message=Add submodules")
	clone, w, base := checkOut(t, t.TempDir(), repo)
	shell(t, w.Path, "echo new >lib1; rmdir 'lib[1]'")
	if paths := changed(t, clone, w, base); !slices.Equal(paths, []string{"lib1"}) {
		t.Errorf("changed %q", paths)
	}
}

func TestAWorktreeIsTheSameUnderAnotherNameForTheDataDirectory(t *testing.T) {
	t.Parallel()
	home, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	repo := zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"kept.log": "tracked\n"})
	repo.Commit("Ignore logs", zoetest.Files{".gitignore": "*.log\n"})
	_, _, base := checkOut(t, home, repo)
	if err := os.Symlink(home, link); err != nil {
		t.Fatal(err)
	}
	clone := open(t, link, repo.Path)
	if paths := changed(t, clone, must(clone.Worktree(filepath.Join(link, "slot")))(t), base); len(paths) > 0 {
		t.Errorf("changed %q", paths)
	}
}

func TestErrorsLeaveOutARemotesLogin(t *testing.T) {
	t.Parallel()
	clone, _, base := checkOut(t, t.TempDir(), zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"a": "a\n"}))
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	remote := strings.Replace(server.URL, "//", "//ana:hunter2@", 1) + "/shop.git"
	_, fetchErr := clone.Fetch(t.Context(), remote, "refs/heads/main")
	_, listErr := clone.DefaultBranch(t.Context(), remote)
	for _, err := range []error{fetchErr, listErr, clone.Push(t.Context(), remote, "b", base, "")} {
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "/shop.git") {
			t.Errorf("got %v", err)
		}
	}
}

func TestARefusedPushSaysWhy(t *testing.T) {
	t.Parallel()
	repo := zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"a": "a\n"})
	repo.Git("config", "receive.hideRefs", "refs/heads/closed")
	clone, _, base := checkOut(t, t.TempDir(), repo)
	if err := clone.Push(t.Context(), repo.Path, "closed", base, ""); err == nil || !strings.Contains(err.Error(), "hidden ref") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatGitDiesOfCostsASnapshotOnlyThatFile(t *testing.T) {
	t.Parallel()
	files := zoetest.Files{".gitattributes": "*.ps1 text working-tree-encoding=UTF-16\n", "old": "old\n"}
	clone, w, base := checkOut(t, t.TempDir(), zoetest.NewRepo(t, t.TempDir(), files))
	shell(t, w.Path, "echo utf8 >a.ps1; echo new >new; rm old")
	tree, unreadable, err := w.Snapshot(t.Context())
	if err != nil || !strings.Contains(unreadable, "a.ps1") {
		t.Fatal(unreadable, err)
	}
	if changes := must(clone.Changes(t.Context(), base, tree))(t); len(changes) != 2 {
		t.Errorf("kept %+v, want the other two changes", changes)
	}
}

func TestATagInTheWayDoesNotStopAFetch(t *testing.T) {
	t.Parallel()
	repo := zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"a": "a\n"})
	repo.Git("tag", "release")
	clone, _, _ := checkOut(t, t.TempDir(), repo)
	want := repo.Commit("More", nil)
	repo.Git("tag", "--delete", "release")
	repo.Git("tag", "release/2")
	if got := must(clone.Fetch(t.Context(), repo.Path, "refs/heads/main"))(t); got != want {
		t.Errorf("fetched %s, want %s", got, want)
	}
}
