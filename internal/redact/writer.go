package redact

import (
	"bytes"
	"io"
)

// Writer returns a writer that redacts on the way to w, however the input is split. It holds back
// only bytes that could begin a secret; Close releases them and leaves w open.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	return &writer{redactor: r, to: w}
}

type writer struct {
	redactor *Redactor
	to       io.Writer
	held     []byte
	// hidden counts the first held bytes that a Mark already stands for.
	hidden int
	out    []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	patterns := w.redactor.patterns()
	if err := w.release(patterns, undecidedFrom(w.held, patterns)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	return w.release(w.redactor.patterns(), len(w.held))
}

func (w *writer) release(patterns [][]byte, n int) error {
	var reached int
	w.out, reached = mask(w.out[:0], w.held, patterns, w.hidden, n)
	w.held = append(w.held[:0], w.held[n:]...)
	w.hidden = reached - n
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.to.Write(w.out)
	return err
}

// undecidedFrom returns the first offset from which the rest of data is an unfinished secret.
func undecidedFrom(data []byte, patterns [][]byte) int {
	first := len(data)
	for _, p := range patterns {
		for at := max(0, len(data)-len(p)+1); at < first; at++ {
			if bytes.HasPrefix(p, data[at:]) {
				first = at
			}
		}
	}
	return first
}
