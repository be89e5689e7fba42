package attempt

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
)

// maxQueued bounds the lines waiting for a program that does not read them.
const maxQueued = 64

// input feeds the program's stdin without ever blocking the supervisor.
type input struct {
	until  string
	mu     sync.Mutex
	queue  chan string
	closed bool
}

func feed(stdin *os.File, spec Spec) *input {
	in := &input{until: spec.InputUntil, queue: make(chan string, maxQueued)}
	in.send(spec.Input)
	if in.until == "" {
		in.close()
	}
	go func() {
		defer stdin.Close()
		for text := range in.queue {
			if _, err := stdin.WriteString(text); err != nil {
				in.close()
				return
			}
		}
	}()
	return in
}

// send reports whether the text will reach the program before its input ends.
func (in *input) send(text string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed || len(in.queue) == maxQueued {
		return false
	}
	in.queue <- text
	return true
}

// observe ends the input at the line of output that Spec.InputUntil names.
func (in *input) observe(line []byte) {
	if in.until == "" || !bytes.Contains(line, []byte(`"`+in.until+`"`)) {
		return
	}
	var event struct{ Type string }
	if json.Unmarshal(line, &event) == nil && event.Type == in.until {
		in.close()
	}
}

func (in *input) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed {
		in.closed = true
		close(in.queue)
	}
}
