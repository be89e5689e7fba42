package terminal

import (
	"strings"
	"testing"
)

func TestATerminalGetsColourAndWrapping(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	s := screen{out: &out, width: 22, colour: true}
	if err := s.print(cyan, "zoe", []string{"• one two three four", "File: /a/long-path/to/PRD.md"}, ""); err != nil {
		t.Fatal(err)
	}
	if want := "\x1b[1;36mzoe\x1b[0m  • one two three\n       four\n     File: /a/long-path/to/PRD.md\n\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
