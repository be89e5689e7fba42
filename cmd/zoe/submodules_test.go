package main_test

import (
	"os"
	"path/filepath"
	"testing"

	"zoe/internal/zoetest"
)

// addSubmodule adds the repository beside parent that has this name, by its relative address.
func addSubmodule(parent *zoetest.Repo, name, path string) {
	parent.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../"+name, path)
	parent.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive")
	parent.Commit("Add "+name, nil)
}

// withLibrary gives the shop a submodule that has one of its own, and a check that needs both.
func (s *shop) withLibrary() {
	beside := filepath.Dir(s.repo.Path)
	zoetest.NewRepo(s.t, filepath.Join(beside, "core"), zoetest.Files{"core.txt": "core\n"})
	library := zoetest.NewRepo(s.t, filepath.Join(beside, "library"), zoetest.Files{"price.txt": "1\n"})
	addSubmodule(library, "core", "core")
	addSubmodule(s.repo, "library", "deps/library")
	s.repo.Commit("Check", zoetest.Files{"check.sh": "set -e\ngit submodule update --init --recursive\ncat deps/library/price.txt deps/library/core/core.txt\n"})
}

func TestSubmodulesAreCheckedOut(t *testing.T) {
	for name, arrange := range map[string]func(*shop){
		"from the checkout, though their origins are gone": func(s *shop) {
			for _, name := range []string{"core", "library"} {
				if err := os.RemoveAll(filepath.Join(s.repo.Path, "..", name)); err != nil {
					s.t.Fatal(err)
				}
			}
		},
		"from their addresses": func(s *shop) {
			s.repo.Git("submodule", "--quiet", "deinit", "--all")
			s.repo.Git("config", "--file", filepath.Join(s.Home, ".gitconfig"), "protocol.file.allow", "always")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, `git status --porcelain >"$ZOE_TASK_ID.txt"; cat deps/library/core/core.txt >>"$ZOE_TASK_ID.txt"`, numberedTasks(3)...)
			s.withLibrary()
			arrange(s)
			s.Expect(0, "build", "--parallel")
			s.wantLanded("T1", "T2", "T3")
			if got := s.repo.Show(s.repo.Branch(), "T3.txt"); got != "?? T3.txt\ncore\n" {
				t.Errorf("the agent saw %q", got)
			}
			if changed := s.repo.Git("diff", "--name-only", "main", s.repo.Branch(), "--", "deps"); changed != "" {
				t.Errorf("the branch changes %s", changed)
			}
		})
	}
}

func TestASubmoduleCannotNameALocalPath(t *testing.T) {
	s := newShop(t, "ls deps/library >seen.txt", "T1 Look")
	s.withLibrary()
	s.repo.Commit("Check nothing", zoetest.Files{"check.sh": shopCheck})
	s.repo.Git("submodule", "--quiet", "deinit", "--all")
	s.wantText(s.Expect(0, "build").Stdout, "A submodule is left empty. deps/library", "not allowed")
	if seen := s.repo.Show(s.repo.Branch(), "seen.txt"); seen != "" {
		t.Errorf("the agent saw %q", seen)
	}
}

func TestWorkInASubmoduleDoesNotLand(t *testing.T) {
	s := newShop(t, `case $TRY in
1) echo patched >deps/library/core/core.txt ;;
2) rm -r deps; ln -s "$SHARED/outside" deps ;;
esac; cat deps/library/core/core.txt >T1.txt; true`, "T1 Write one")
	s.withLibrary()
	s.Release("outside/library/kept")
	s.Expect(0, "build")
	s.wantRuns("T1", 3)
	s.wantText(s.Prompt("T1", 2), "changed in the submodule deps/library")
	s.wantText(s.repo.Show(s.repo.Branch(), "T1.txt"), "core")
	if left, _ := filepath.Glob(filepath.Join(s.Shared, "outside/library/*")); len(left) != 1 || filepath.Base(left[0]) != "kept" {
		t.Errorf("the link was followed, and left %q", left)
	}
}

func TestASubmoduleThatAPersonMovesIsFollowed(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T1 ] || await go; `+writesItsFile, numberedTasks(2)...)
	s.withLibrary()
	s.repo.Commit("Record", zoetest.Files{"check.sh": "cat deps/library/price.txt >'" + s.Shared + "/price'\n"})
	build := s.Start("build")
	s.WaitFor("T1 on the branch", func() bool { return len(s.repo.Branches()) == 1 && len(landedOn(s.repo, s.repo.Branch())) == 1 })
	s.repo.Git("switch", "--quiet", s.repo.Branch())
	zoetest.OpenRepo(t, filepath.Join(s.repo.Path, "deps/library")).Commit("Raise", zoetest.Files{"price.txt": "2\n"})
	s.repo.Commit("Move the library", nil)
	s.repo.Git("switch", "--quiet", "main")
	s.Release("go")
	if result := build.Wait(); result.Code != 0 {
		t.Fatal(result.Output())
	}
	if price, _ := os.ReadFile(filepath.Join(s.Shared, "price")); string(price) != "2\n" {
		t.Errorf("the last check saw the price %q", price)
	}
}
