package engine

import (
	"os"
	"path/filepath"
	"testing"

	"zoe/engine/git"
	"zoe/internal/zoetest"
)

func TestSalvageKeepsACommitThatWasStillBeingChecked(t *testing.T) {
	t.Parallel()
	ctx, home := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	repo := zoetest.NewRepo(t, t.TempDir(), zoetest.Files{"a": "a\n"})
	clone, err := git.NewClones(home, map[string]string{"PATH": os.Getenv("PATH")}, nil).Open(ctx, repo.Path)
	check(err)
	base, err := clone.Fetch(ctx, repo.Path, "refs/heads/main")
	check(err)
	candidate, err := clone.Commit(ctx, clone.Identity(ctx), base+"^{tree}", "Unlanded\n", base)
	check(err)
	for commit, want := range map[string]string{base: "", candidate: candidate} {
		w, err := clone.Checkout(ctx, filepath.Join(home, commit), commit)
		check(err)
		check(salvageWorktree(ctx, clone, commit, "slot", w))
		if saved := repo.Git("--git-dir="+clone.Dir, "for-each-ref", "--format=%(objectname)", buildRefs(commit)); saved != want {
			t.Errorf("saved %q, want %q", saved, want)
		}
	}
}
