package redact_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"zoe/internal/redact"
)

func TestString(t *testing.T) {
	t.Parallel()
	r := redact.New("abcdef", "defghi", `pa"ss/wo:rd`, "none", "", " padded-token\n")
	for text, want := range map[string]string{
		"none here":              "none here",
		"x abcdef y abcdef":      "x [redacted] y [redacted]",
		"overlap abcdefghi.":     "overlap [redacted].",
		`{"k":"pa\"ss/wo:rd"}`:   `{"k":"[redacted]"}`,
		"?k=pa%22ss%2Fwo%3Ard&x": "?k=[redacted]&x",
		"(padded-token)":         "([redacted])",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
		if got := r.Contains([]byte(text)); got != (text != want) {
			t.Errorf("Contains(%q) = %v", text, got)
		}
	}
}

func TestWriterHoldsBackOnlyWhatCouldBeASecret(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if _, err := io.WriteString(redact.New("secret-token").Writer(&out), "line\nsecr"); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); got != "line\n" {
		t.Errorf("written so far: %q", got)
	}
}

func TestFormatterHidesMessagesAndFields(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	r := redact.New()
	log := logrus.New()
	log.SetOutput(&out)
	log.SetFormatter(r.Formatter(&logrus.TextFormatter{}))
	r.Add(`late"secret`)
	log.WithError(errors.New(`bad late"secret`)).Info(`using late"secret`)
	if got := out.String(); strings.Count(got, redact.Mark) != 2 || strings.Contains(got, "secret") {
		t.Errorf("log line: %s", got)
	}
}

func FuzzWriterAgreesWithString(f *testing.F) {
	f.Add("xabcdefghiabcdefabc", "abcdef", "defghi", uint8(0))
	f.Add("aaaaaaaaaaaaabaaaaaa", "aaaaaa", "aaaaaaab", uint8(2))
	f.Fuzz(func(t *testing.T, text, first, second string, size uint8) {
		r := redact.New(first, second)
		var out strings.Builder
		w := r.Writer(&out)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			if _, err := w.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if got, want := out.String(), r.String(text); got != want {
			t.Errorf("streamed %q, whole %q", got, want)
		}
	})
}
