package terminal

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/term"
)

func TestAPasteIsOneMessage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("很长", 5000)
	paste := func(text string) string { return pasteStart + text + pasteEnd }
	for keys, want := range map[string]string{
		"fix " + paste("panic:\r\tmain.go\rapprove\r") + " and " + paste(long) + "\r": "fix panic:\n\tmain.go\napprove and " + long,
		paste("aprove\n") + "\x1b[H\x1b[Cp\r":                                         "approve",
		paste("") + "ok\r":                                                            "ok",
	} {
		p := &pastes{keyboard: bufio.NewReader(iotest.OneByteReader(strings.NewReader(keys)))}
		line, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{p, io.Discard}, "").ReadLine()
		if got := p.expand(line); err != nil || got != want {
			t.Errorf("%.60q became %.60q, %v", keys, got, err)
		}
	}
}
