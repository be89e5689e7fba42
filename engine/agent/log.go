package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"zoe/engine/attempt"
)

// WriteLog writes the readable log of the attempt in dir: all there is now or, with follow, until
// the attempt ends. Its memory does not grow with the log.
func WriteLog(ctx context.Context, w io.Writer, dir string, follow bool) (err error) {
	t := newTranscript(labelOf(dir))
	if follow && attempt.Alive(dir) {
		t.out = w
		_, err = attempt.Follow(ctx, dir, t.add)
	} else {
		buffered := bufio.NewWriter(w)
		t.out = buffered
		err = errors.Join(attempt.Read(dir, t.add), buffered.Flush())
	}
	if err != nil {
		return fmt.Errorf("reading the log in %s: %w", dir, err)
	}
	return nil
}

// Tail returns at most the last maxBytes of the readable log in dir, and "" if there is none.
func Tail(dir string, maxBytes int) string {
	t := newTranscript(labelOf(dir))
	t.tail.size = max(0, maxBytes)
	_ = attempt.Read(dir, t.add) // What could be read is the best there is.
	return t.tail.lines()
}
