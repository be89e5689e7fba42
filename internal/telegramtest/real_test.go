//go:build real

package telegramtest_test

import (
	"os"
	"path/filepath"
	"testing"

	"zoe/internal/telegramtest"
)

type complaints struct {
	testing.TB
	count int
}

func (c *complaints) Errorf(string, ...any) { c.count++ }

func TestRealDescriptionRefusesOnlyTheBadRequest(t *testing.T) {
	s := telegramtest.New(t)
	send(t, s, "link_preview_options", `{"is_disabled":true}`)
	send(t, s, "link_preview_options", `{"disabled":true}`)
	heard := &complaints{TB: t}
	s.CheckSpecs(heard, filepath.Join(os.Getenv("ZOE_TEST_REFS"), "specs"))
	if heard.count != 1 {
		t.Errorf("%d complaints, want 1", heard.count)
	}
}
