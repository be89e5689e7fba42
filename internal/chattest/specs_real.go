//go:build real

package chattest

import (
	"os"
	"path/filepath"
	"testing"
)

// CheckSpecs checks a server's requests against the API description in $ZOE_TEST_REFS/specs.
func CheckSpecs(t testing.TB, s Server) {
	t.Helper()
	refs := os.Getenv("ZOE_TEST_REFS")
	if refs == "" {
		t.Fatal("set ZOE_TEST_REFS to the directory that holds specs/")
	}
	s.CheckSpecs(t, filepath.Join(refs, "specs"))
}
