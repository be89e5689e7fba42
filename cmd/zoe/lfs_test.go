//go:build real

package main_test

import (
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/giteatest"
	"zoe/internal/zoetest"
)

const lfsAttributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"

// drawsAPicture needs a large file's content, and a git that works beside it.
const drawsAPicture = `set -e; touch logo.bin; git status; cat logo.bin logo.bin >"$ZOE_TASK_ID.bin"`

func (s *shop) withLargeFile() {
	s.Link("git-lfs")
	s.repo.Git("lfs", "install", "--local")
	s.repo.Commit("Add a logo", zoetest.Files{".gitattributes": lfsAttributes, "logo.bin": "logo\n", "check.sh": "grep -x logo logo.bin\n"})
}

// wantLargeFile checks that the branch has a pointer, and that the checkout can get its content.
func (s *shop) wantLargeFile(branch, path, content string) {
	s.t.Helper()
	s.wantText(s.repo.Show(branch, path), "oid sha256:")
	if got := s.repo.Git("cat-file", "--filters", branch+":"+path); got != content {
		s.t.Errorf("%s holds %q, want %q", path, got, content)
	}
}

func TestRealLargeFilesOfACheckout(t *testing.T) {
	s := newShop(t, drawsAPicture, numberedTasks(2)...)
	s.withLargeFile()
	s.Expect(0, "build", "--parallel")
	s.wantLargeFile(s.repo.Branch(), "T1.bin", "logo\nlogo")
	s.wantLargeFile(s.repo.Branch(), "T2.bin", "logo\nlogo")
}

func TestRealLargeFilesAndSubmodulesOnGitea(t *testing.T) {
	s := newShop(t, drawsAPicture+"; cat library/price.txt >price.txt", "T1 Draw")
	gitea := giteatest.Start(t)
	library := gitea.NewRepo(t, map[string]string{"price.txt": "1\n"})
	hosted := gitea.NewRepo(t, map[string]string{"unused": "\n"})
	s.withLargeFile()
	s.repo.Write(zoetest.Files{".gitmodules": "[submodule \"library\"]\npath = library\nurl = ../" + filepath.Base(library.Remote()) + "\n"})
	s.repo.Git("add", ".gitmodules")
	s.repo.Git("update-index", "--add", "--cacheinfo", "160000,"+library.Head("main")+",library")
	s.repo.Git("commit", "--quiet", "--message=Add the library")
	s.repo.Git("remote", "add", "origin", strings.Replace(hosted.Remote(), "//", "//ana:"+gitea.Tokens["ana"]+"@", 1))
	s.repo.Git("push", "--quiet", "--force", "origin", "main")

	s.Dir = s.Home
	s.Setenv("GITEA_URL", gitea.URL)
	s.Setenv("GITEA_TOKEN", gitea.Tokens["ana"])
	s.Expect(0, "build", "--repo", strings.TrimSuffix(hosted.Remote(), ".git"), "--branch", "drawn")
	s.repo.Git("fetch", "--quiet", "--no-recurse-submodules", "origin")
	s.wantLargeFile("origin/drawn", "T1.bin", "logo\nlogo")
	s.wantText(s.repo.Show("origin/drawn", "price.txt"), "1")
}

func TestRealMissingLargeFilesStopABuildUntilSkipped(t *testing.T) {
	s := newShop(t, "cat logo.bin >T1.txt", "T1 Look")
	s.Link("git-lfs")
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 5\n"
	s.repo.Commit("Add a logo", zoetest.Files{".gitattributes": lfsAttributes, "logo.bin": pointer})
	s.wantText(s.Expect(1, "build").Output(), "fetching large files", "GIT_LFS_SKIP_SMUDGE=1")
	s.wantRuns("T1", 0)
	s.Setenv("GIT_LFS_SKIP_SMUDGE", "1")
	s.Expect(0, "build")
	s.wantText(s.repo.Show(s.repo.Branch(), "T1.txt"), pointer)
}

func TestRealAFileThatGitMovesToLFSIsNotAnAgentsWork(t *testing.T) {
	s := newShop(t, "touch old.bin", "T1 Write one")
	s.Link("git-lfs")
	s.repo.Commit("Add a picture too early", zoetest.Files{".gitattributes": lfsAttributes, "old.bin": "old\x00"})
	s.wantText(s.Expect(1, "build", "--max-retries", "0").Stdout, "the agent changed nothing")
	s.wantLanded()
}
