// Package zoetest runs the built program as a person would, each test in an installation of its
// own that can reach none of the machine's agents, settings or keys.
package zoetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// buildDir is set once a test has asked for the program.
var buildDir string

var binary = sync.OnceValues(func() (string, error) {
	if prebuilt := os.Getenv("ZOE_TEST_BINARY"); prebuilt != "" {
		return filepath.Abs(prebuilt)
	}
	var err error
	if buildDir, err = os.MkdirTemp("", "zoe-bin-"); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir, "zoe")
	// Leaving out the debug tables halves the time to link; panics still name their lines.
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "zoe/cmd/zoe")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building zoe: %w\n%s", err, out)
	}
	return path, nil
})

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	// Under nohup every child would ignore hang-ups too. A handled signal is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	code := m.Run()
	_ = os.RemoveAll(buildDir)
	os.Exit(code)
}

// Binary returns the program: $ZOE_TEST_BINARY, or else one built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
