package agent

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"zoe/internal/clip"
	"zoe/internal/prose"
)

// window keeps the last lines given to it, up to a number of bytes.
type window struct {
	size int
	buf  []byte
}

func (w *window) add(line string) {
	w.buf = append(append(w.buf, line[max(0, len(line)-w.size-1):]...), '\n')
	// Trimming only at twice the size keeps the copying linear.
	if len(w.buf) > 2*w.size+2 {
		w.buf = append(w.buf[:0], w.buf[len(w.buf)-w.size-2:]...)
	}
}

// lines returns what fits, starting at a whole line unless the last one alone is too long.
func (w *window) lines() string {
	text := strings.TrimRight(string(w.buf), "\n")
	if len(text) <= w.size {
		return text
	}
	text = text[len(text)-w.size-1:]
	if _, whole, found := strings.Cut(text, "\n"); found {
		return whole
	}
	return strings.ToValidUTF8(text[1:], "")
}

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[\x20-\x2f]*[\x40-\x7e]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)`)
})

// printable makes a program's output safe for a terminal, a chat message and a database column.
func printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequence().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return ' '
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.TrimSuffix(text, "\r"))
}

// oneLine folds text into one line of at most limit characters.
func oneLine(text string, limit int) string {
	start := text[:min(len(text), 8*limit)]
	return clip.Runes(prose.Line(printable(start)), limit)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return oneLine(text[strings.LastIndexByte(text, '\n')+1:], 300)
}
