package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

func (s *shop) symlink(target, name string) {
	s.t.Helper()
	if err := os.Symlink(target, name); err != nil {
		s.t.Fatal(err)
	}
}

// moveTo makes another repository the one that commands run in.
func (s *shop) moveTo(name string) {
	s.Dir = filepath.Join(s.Root, name)
	s.repo = zoetest.OpenRepo(s.t, s.Dir)
}

func TestRepositoriesAsPeopleHaveThem(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*shop){
		"a detached linked worktree, and a linked data directory": func(s *shop) {
			s.repo.Git("worktree", "add", "--quiet", "--detach", filepath.Join(s.Root, "linked"))
			s.moveTo("linked")
			s.symlink(s.Shared, filepath.Join(s.Root, "elsewhere"))
			s.Setenv("ZOE_HOME", "../elsewhere/data")
		},
		"a shallow bare clone": func(s *shop) {
			s.repo.Commit("More", zoetest.Files{"more": "more\n"})
			s.repo.Git("clone", "--quiet", "--bare", "--depth=1", "file://"+s.repo.Path, filepath.Join(s.Root, "bare.git"))
			s.moveTo("bare.git")
		},
		"a partial clone": func(s *shop) {
			s.repo.Commit("More", zoetest.Files{"more": "old\n"})
			s.repo.Commit("More", zoetest.Files{"more": "new\n"})
			s.repo.Git("config", "uploadpack.allowFilter", "true")
			s.repo.Git("clone", "--quiet", "--filter=blob:none", "file://"+s.repo.Path, filepath.Join(s.Root, "partial"))
			s.moveTo("partial")
		},
		"SHA-256": func(s *shop) {
			s.repo.Git("init", "--quiet", "--object-format=sha256", "--initial-branch=main", filepath.Join(s.Root, "sha256"))
			s.moveTo("sha256")
			s.repo.Commit("Start", zoetest.Files{"PRD.md": taskFile("T1 Write one"), "check.sh": shopCheck})
		},
		"an ignored task file, and a data directory in the checkout": func(s *shop) {
			s.repo.Git("rm", "--quiet", "--cached", "PRD.md")
			s.repo.Commit("Ignore", zoetest.Files{".gitignore": "PRD.md\n.zoe\n"})
			s.Setenv("ZOE_HOME", ".zoe/data")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, writesItsFile+"; git status && echo 'LESSON: mind the till'", "T1 Write one")
			arrange(s)
			s.Expect(0, "build")
			s.wantLanded("T1")
		})
	}
}

func TestALinkedTaskFileIsTickedWhereItLies(t *testing.T) {
	s := newShop(t, "", "T1 Unused")
	const path = "docs/plan für 2027/tasks.md"
	s.symlink("plan für 2027/tasks.md", filepath.Join(s.Root, "link"))
	s.repo.Write(zoetest.Files{path: taskFile("T1 Write one")})
	s.Dir = filepath.Join(s.repo.Path, "docs")
	if err := os.Rename(filepath.Join(s.Root, "link"), filepath.Join(s.Dir, "PRD.md")); err != nil {
		t.Fatal(err)
	}
	s.repo.Commit("Link", nil)
	s.Expect(0, "build")
	s.wantText(s.repo.Show(s.repo.Branch(), path), "- [x] T1")
	s.wantText(s.repo.Git("ls-tree", s.repo.Branch(), "docs/PRD.md"), "120000")
}

func TestLineEndingsThatGitAddedAreNotCommitted(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.repo.Git("config", "core.autocrlf", "true")
	s.repo.Write(zoetest.Files{"PRD.md": strings.ReplaceAll(taskFile("T1 Write one"), "\n", "\r\n")})
	s.Expect(0, "build")
	if got, want := s.repo.Show(s.repo.Branch(), "PRD.md"), strings.Replace(taskFile("T1 Write one"), "[ ]", "[x]", 1); got != want {
		t.Errorf("the task file is %q, want %q", got, want)
	}
}

func TestASquashMergedBuildIsNotResumed(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.Expect(0, "build")
	first := s.repo.Branch()
	s.repo.Git("merge", "--quiet", "--squash", first)
	base := s.repo.Commit("Squash", zoetest.Files{"PRD.md": strings.Replace(taskFile("T1 Write one", "T2 Write two"), "[ ]", "[x]", 1)})
	s.Expect(0, "build")
	if b := s.status(); b.Branch == first || b.Base != base {
		t.Errorf("built %s on %s, want a new branch on %s", b.Branch, b.Base, base)
	}
	s.wantRuns("T1", 1)
}

func TestWhatCouldNeverBeDeliveredIsRefusedAtOnce(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.repo.Git("branch", "zoe")
	s.wantText(s.Expect(2, "build").Stderr, "the branch zoe is in the way", "--branch")
	const token = "ghp_madeUpForThisTest0123456789"
	s.Setenv("GITHUB_TOKEN", token)
	s.repo.Write(zoetest.Files{"PRD.md": taskFile("T1 Log in with " + token)})
	s.wantText(s.Expect(2, "build", "--branch", "work").Stderr, "PRD.md holds a secret")
	s.wantRuns("T1", 0)
}

func TestACheckedOutBranchDoesNotStopTheOtherTasks(t *testing.T) {
	s := newShop(t, `[ $ZOE_TASK_ID = T1 ] || await $ZOE_TASK_ID;`+writesItsFile, numberedTasks(3)...)
	build := s.Start("build")
	s.WaitFor("a first delivery", func() bool { return len(s.repo.Branches()) == 1 })
	s.repo.Git("switch", "--quiet", s.repo.Branch())
	s.Release("T2")
	build.WaitForOutput("The build goes on")
	s.repo.Git("switch", "--quiet", "main")
	s.Release("T3")
	if result := build.Wait(); result.Code != 0 {
		t.Fatal(result.Output())
	}
	s.wantLanded("T1", "T2", "T3")
}

func TestLineEndingsThatGitMendsAreNotAnAgentsWork(t *testing.T) {
	s := newShop(t, "touch run.bat", "T1 Write one")
	s.repo.Commit("Add a script", zoetest.Files{"run.bat": "echo\r\nexit\r\n"})
	s.repo.Write(zoetest.Files{".gitattributes": "*.bat text eol=crlf\n"})
	s.repo.Git("add", ".gitattributes")
	s.repo.Git("commit", "--quiet", "--message=Add attributes")
	s.wantText(s.Expect(1, "build", "--max-retries", "0").Stdout, "the agent changed nothing")
	s.wantLanded()
}

func TestAFileIsNotCommittedWithoutItsFilter(t *testing.T) {
	s := newShop(t, "mkdir -p art; echo logo >art/logo.bin; echo plain >keys.yaml", "T1 Write keys.yaml")
	s.repo.Commit("Filter", zoetest.Files{".gitattributes": "keys.yaml filter=git-crypt\n", "art/.gitattributes": "*.bin filter=lfs\n"})
	s.wantText(s.Expect(1, "build", "--max-retries", "0").Stdout, "adds art/logo.bin outside Git LFS", "adds keys.yaml unencrypted")
	s.wantLanded()
}

func TestChecksSeeTheTags(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.repo.Git("tag", "--annotate", "--message=First", "v1.0")
	s.repo.Commit("Check the version", zoetest.Files{"check.sh": "git describe | grep ^v1.0-\n"})
	s.Expect(0, "build")
	s.wantLanded("T1")
}

func TestAToolsEnvironmentGoesWithItsWorktree(t *testing.T) {
	s := newShop(t, `mkdir -p "$POETRY_VIRTUALENVS_PATH/shop" && echo "$POETRY_VIRTUALENVS_PATH" >T1.txt`, "T1 Write one")
	s.Expect(0, "build")
	dir := strings.TrimSpace(s.repo.Show(s.repo.Branch(), "T1.txt"))
	if _, err := os.Stat(dir); !strings.HasPrefix(dir, s.Data) || err == nil {
		t.Errorf("%q is not Zoe's, or is still there", dir)
	}
}
