package attempt

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// request is the one message that a client sends on the control socket.
type request struct {
	Verb verb
	Text string
}

type verb string

const (
	// watchVerb is answered with a byte whenever the log grows, and hung up on when the attempt has ended.
	watchVerb verb = "watch"
	// stopVerb kills the program and then watches.
	stopVerb verb = "stop"
	// sendVerb is answered with whether the program will get the text.
	sendVerb verb = "send"
)

// control is the supervisor's side of the socket.
type control struct {
	listener *net.UnixListener
	mu       sync.Mutex
	watchers []*net.UnixConn
	closed   bool
}

func listen(dir string) (*control, error) {
	_ = os.Remove(filepath.Join(dir, controlFile)) // Left by a supervisor that died before it started anything.
	// A socket's path may have only about 100 bytes, so it is named from inside the directory.
	if err := os.Chdir(dir); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: controlFile})
	return &control{listener: listener}, err
}

func (c *control) serve(in *input, stop func()) {
	for {
		conn, err := c.listener.AcceptUnix()
		if err != nil {
			return
		}
		go c.answer(conn, in, stop)
	}
}

func (c *control) answer(conn *net.UnixConn, in *input, stop func()) {
	var r request
	if json.NewDecoder(conn).Decode(&r) != nil || r.Verb == sendVerb {
		_ = json.NewEncoder(conn).Encode(r.Verb == sendVerb && in.send(r.Text)) // The client may have left.
		_ = conn.Close()
		return
	}
	c.mu.Lock()
	if c.watchers = append(c.watchers, conn); c.closed {
		_ = conn.Close()
	}
	c.mu.Unlock()
	if r.Verb == stopVerb {
		stop()
	}
	// The log may have grown since the client last looked.
	c.notify()
}

// notify never blocks: a watcher whose socket is full has wake-ups enough.
func (c *control) notify() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = slices.DeleteFunc(c.watchers, func(conn *net.UnixConn) bool {
		var failure error
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, failure = unix.Write(int(fd), []byte{0}) })
		}
		left := errors.Is(failure, unix.EPIPE) || errors.Is(failure, unix.ECONNRESET)
		if left {
			_ = conn.Close()
		}
		return left
	})
}

func (c *control) close() {
	_ = c.listener.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, conn := range c.watchers {
		_ = conn.Close()
	}
}

// call connects to the supervisor in dir and sends it a request.
func call(dir string, r request) (*net.UnixConn, error) {
	short, release, err := shortPath(dir)
	if err != nil {
		return nil, err
	}
	defer release()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(short, controlFile)})
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
