//go:build real

package main_test

import (
	"archive/zip"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"zoe/internal/zoetest"
)

func TestRealAPipProjectBuildsWithNoConfiguration(t *testing.T) {
	s := newShop(t, `python3 -c 'import till; print(till.TOTAL)' >"$ZOE_TASK_ID.txt"`)
	// A version manager's shim would need more of the machine than the made PATH has.
	python, err := exec.CommandContext(t.Context(), "python3", "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		t.Fatal(err)
	}
	s.Link(strings.TrimSpace(string(python)))

	var wheel strings.Builder
	archive := zip.NewWriter(&wheel)
	if err := archive.AddFS(fstest.MapFS{
		"till.py":                   {Data: []byte("TOTAL = 42\n")},
		"till-1.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: till\nVersion: 1\n")},
		"till-1.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"till-1.dist-info/RECORD":   {},
	}); err != nil || archive.Close() != nil {
		t.Fatal("making a wheel:", err)
	}
	s.repo.Commit("Use Python", zoetest.Files{
		"PRD.md":                         "- [ ] T1 Print the total\n",
		"wheels/till-1-py3-none-any.whl": wheel.String(),
		"requirements.txt":               "--no-index\n--find-links wheels\ntill\n",
		"test_total.py":                  "import unittest, till\nclass Total(unittest.TestCase):\n    def test_it(self): self.assertEqual(till.TOTAL, 42)\n",
	})
	s.wantText(s.Expect(0, "build").Stdout, "+1 -0, python3 -m unittest passed")
	s.wantText(s.repo.Show(s.repo.Branch(), "T1.txt"), "42")
}
