package pull

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestExcerptFindsTheFailureInANoisyLog(t *testing.T) {
	t.Parallel()
	noise := strings.Repeat("2026-01-02T03:04:05.0000000Z ok  \tpackage\t0.1s\n", 300)
	for _, failure := range []string{
		"--- FAIL: TestLimit (0.00s)", "src/a.ts(3,1): error TS2322: no", "E   assert 1 == 2", "error[E0308]: mismatched types",
		"  ● limiter › counts", "AssertionError: expected 429", "a.go:3:9: undefined: x", "not ok 3 - counts",
	} {
		log := "##[group]Run npm ci\nError: harmless\n##[group]Run make\n" + noise + "\x1b[31m" + failure + "\x1b[0m\r\n  got 101\n" + noise +
			"##[error]Process completed with exit code 1.\n##[group]Run upload\nuploaded\n"
		got := excerpt(log, noticeLines)
		if !strings.Contains(got, "\n"+failure+"\n  got 101\n") || !strings.HasSuffix(got, "\nProcess completed with exit code 1.") || strings.Contains(got, "harmless") {
			t.Errorf("for %q got:\n%s", failure, got)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("##[group]Run a\nFAIL\n##[error]x\n")
	f.Add(strings.Repeat("é", 999) + "\x1b\xff\r")
	f.Fuzz(func(t *testing.T, log string) {
		got := excerpt(log, noticeLines)
		if len(got) > noticeLines*(maxLine+5) || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Errorf("got %q", got)
		}
	})
}
