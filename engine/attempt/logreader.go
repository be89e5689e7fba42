package attempt

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// logReader reads a log that may be growing and dropping its middle.
type logReader struct {
	dir  string
	read func(Line) error
	file *os.File
	buf  *bufio.Reader
	// next is the lowest segment not yet opened.
	next    int
	partial []byte
}

// catchUp reads every complete line that is new.
func (r *logReader) catchUp() error {
	for {
		// Looking first means that the open segment is complete if there is a later one.
		later, found := r.laterSegment()
		if err := r.drain(); err != nil || !found {
			return err
		}
		file, err := os.Open(segmentPath(r.dir, later))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		skipped := later > r.next
		r.close()
		r.file, r.buf, r.next = file, bufio.NewReaderSize(file, 32<<10), later+1
		if skipped {
			if err := r.read(Line{Stream: Gap}); err != nil {
				return err
			}
		}
	}
}

func (r *logReader) laterSegment() (lowest int, found bool) {
	entries, _ := os.ReadDir(r.dir)
	for _, entry := range entries {
		number, isLog := strings.CutPrefix(entry.Name(), logPrefix)
		if n, err := strconv.Atoi(number); isLog && err == nil && n >= r.next && (!found || n < lowest) {
			lowest, found = n, true
		}
	}
	return lowest, found
}

func (r *logReader) drain() error {
	for r.file != nil {
		piece, err := r.buf.ReadSlice('\n')
		r.partial = append(r.partial, piece...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		line := r.partial[:len(r.partial)-1]
		r.partial = r.partial[:0]
		if len(line) == 0 {
			continue
		}
		if err := r.read(Line{Stream(line[0]), line[1:]}); err != nil {
			return err
		}
	}
	return nil
}

func (r *logReader) close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}
