package attempt

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// The log is a series of files, log.0, log.1 and so on, of which the first and the last two are
// kept. Each line starts with the byte of its Stream.
const (
	logPrefix   = "log."
	segmentSize = 4 << 20
	// maxLine is where a longer line is broken. It leaves room for an event with a whole PRD in it.
	maxLine = 4 << 20
)

// Stream says where a line came from.
type Stream byte

// The streams.
const (
	Stdout Stream = '1'
	Stderr Stream = '2'
	// Gap is an empty line that stands for the dropped middle of a long log.
	Gap Stream = '-'
)

// Line is one line of the log, without its newline.
type Line struct {
	Stream Stream
	Text   []byte
}

func segmentPath(dir string, n int) string {
	return filepath.Join(dir, logPrefix+strconv.Itoa(n))
}

// logWriter keeps its first error and reports it from flush and close.
type logWriter struct {
	dir           string
	mu            sync.Mutex
	file          *os.File
	buf           *bufio.Writer
	segment, size int
	err           error
}

func createLog(dir string) (*logWriter, error) {
	w := &logWriter{dir: dir, buf: bufio.NewWriterSize(nil, 64<<10)}
	err := w.open()
	return w, err
}

func (w *logWriter) open() (err error) {
	w.file, err = os.OpenFile(segmentPath(w.dir, w.segment), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	w.buf.Reset(w.file)
	return err
}

func (w *logWriter) add(stream Stream, line []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && w.size >= segmentSize {
		w.err = w.rotate()
	}
	if w.err != nil {
		return
	}
	_ = w.buf.WriteByte(byte(stream)) // A bufio.Writer repeats its first error.
	_, _ = w.buf.Write(line)
	w.err = w.buf.WriteByte('\n')
	w.size += len(line) + 2
}

// rotate finishes one segment before it creates the next, which readers rely on.
func (w *logWriter) rotate() error {
	if err := errors.Join(w.buf.Flush(), w.file.Close()); err != nil {
		return err
	}
	w.segment, w.size = w.segment+1, 0
	if old := w.segment - 2; old > 0 {
		if err := os.Remove(segmentPath(w.dir, old)); err != nil {
			return err
		}
	}
	return w.open()
}

func (w *logWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = w.buf.Flush()
	}
	return w.err
}

func (w *logWriter) close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.Close()
}

// lineSplitter is a writer that emits whole lines.
type lineSplitter struct {
	emit    func(line []byte)
	partial []byte
}

func (s *lineSplitter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, complete := bytes.CutSuffix(piece, []byte{'\n'})
		s.partial = append(s.partial, text...)
		if complete || len(s.partial) >= maxLine {
			s.emit(s.partial)
			s.partial = s.partial[:0]
		}
	}
	return len(p), nil
}

func (s *lineSplitter) flush() {
	if len(s.partial) > 0 {
		s.emit(s.partial)
	}
}
