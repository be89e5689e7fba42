//go:build real

package discordtest_test

import (
	"os"
	"path/filepath"
	"testing"

	"zoe/internal/discordtest"
)

type complaints struct {
	testing.TB
	count int
}

func (c *complaints) Errorf(string, ...any) { c.count++ }

func TestRealDescriptionRefusesOnlyTheBadRequest(t *testing.T) {
	s := discordtest.New(t)
	post(t, s, `{"content":"x"}`)
	post(t, s, `{"content":"x","flags":"4"}`)
	heard := &complaints{TB: t}
	s.CheckSpecs(heard, filepath.Join(os.Getenv("ZOE_TEST_REFS"), "specs"))
	if heard.count != 1 {
		t.Errorf("%d complaints, want 1", heard.count)
	}
}
