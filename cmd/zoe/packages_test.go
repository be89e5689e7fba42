//go:build real

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

// mustRun runs a program with the test's own environment, and returns its output.
func mustRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func onlyMatch(t *testing.T, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(pattern)
	if len(found) != 1 {
		t.Fatalf("%s matches %q, want one file", pattern, found)
	}
	return found[0]
}

// useInstalled runs an installed Zoe's tour and a build as an ordinary user: nobody, if we are root.
func (s *shop) useInstalled(prefix string) {
	s.t.Helper()
	for _, file := range []string{"share/bash-completion/completions/zoe", "share/doc/zoe/README.md", "share/doc/zoe/docs/service.md"} {
		onlyMatch(s.t, filepath.Join(prefix, file))
	}
	command := []string{filepath.Join(prefix, "bin", "zoe")}
	if os.Geteuid() == 0 {
		command = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, command...)
		mustRun(s.t, "", "chown", "-hR", "65534:65534", s.Root)
	}
	for _, args := range [][]string{{"version"}, {"doctor"}, {"tour", "--yes"}, {"build"}} {
		if result := s.StartProgram(command[0], append(command[1:], args...)...).Wait(); result.Code != 0 {
			s.t.Fatalf("zoe %s exited with %d:\n%s", args[0], result.Code, result.Output())
		}
	}
	if os.Geteuid() == 0 {
		mustRun(s.t, "", "chown", "-hR", "0:0", s.Root) // git reads no repository of another user's
	}
	s.wantLanded("T1")
}

func TestRealPackagesRunTheTourAndABuild(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	mustRun(t, "../..", "scripts/dist.sh", dist)

	t.Run("deb", func(t *testing.T) {
		s := newShop(t, "", "T1 Mend the till")
		deb, root := onlyMatch(t, dist+"/*.deb"), filepath.Join(s.Root, "unpacked")
		s.wantText(mustRun(t, "", "dpkg-deb", "--field", deb, "Depends"), "git (>= 1:2.38)", "bubblewrap")
		mustRun(t, "", "dpkg-deb", "--extract", deb, root)
		// It reports a misspelt or misplaced setting without failing.
		unit := filepath.Join(root, "usr/lib/systemd/user/zoe.service")
		if complaints := mustRun(t, "", "env", "XDG_RUNTIME_DIR="+t.TempDir(), "systemd-analyze", "--user", "verify", unit); strings.Contains(complaints, "zoe.service") {
			t.Error(complaints)
		}
		s.useInstalled(filepath.Join(root, "usr"))
	})
	t.Run("tarball", func(t *testing.T) {
		s := newShop(t, "", "T1 Mend the till")
		mustRun(t, s.Home, "sh", "-c", `mkdir .local && tar -xzf "$0" -C .local --strip-components=1`, onlyMatch(t, dist+"/*.tar.gz"))
		s.useInstalled(filepath.Join(s.Home, ".local"))
	})
}

// This tests the last commit, since that is what a clone gets.
func TestRealCloneRunsTheTourAndABuild(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	clone, prefix := filepath.Join(t.TempDir(), "zoe"), filepath.Join(s.Home, ".local")
	mustRun(t, "", "git", "clone", "--quiet", "file://"+mustRun(t, "", "git", "rev-parse", "--show-toplevel"), clone)
	mustRun(t, clone, "make", "install", "PREFIX="+prefix)

	// A new user has build tools and nothing else. Go's caches are shared, to save the time.
	fresh := zoetest.New(t)
	fresh.Link("go", "cc", "gcc", "as", "ld")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		fresh.Setenv(name, mustRun(t, "", "go", "env", name))
	}
	fresh.Setenv("GOPROXY", "off")
	run := fresh.StartProgram("make", "-C", clone, "run")
	run.CloseInput()
	if result := run.Wait(); result.Code != 0 || !strings.Contains(result.Stdout, "so this runs `zoe tour`") {
		t.Fatalf("make run exited with %d:\n%s", result.Code, result.Output())
	}

	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	s.useInstalled(prefix)
}
