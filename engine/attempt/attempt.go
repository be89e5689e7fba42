// Package attempt runs one program under a small detached supervisor, so that it outlives the Zoe
// that started it and any later Zoe can follow it, stop it or learn how it ended.
//
// An attempt is a directory. Its supervisor holds a lock on "lock", writes "start" before the program
// runs and "exit" after everything it started is gone, and answers on the socket "control". A start
// file with neither a lock nor an exit file is an attempt that was lost.
package attempt

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockFile    = "lock"
	startFile   = "start"
	exitFile    = "exit"
	controlFile = "control"
)

// ErrNotStarted means that a directory holds no attempt.
var ErrNotStarted = errors.New("no attempt has started there")

// Spec describes an attempt. It reaches the supervisor through a socket and only Label is stored,
// so it may hold secrets.
type Spec struct {
	// Argv starts with the program's absolute path.
	Argv    []string
	Env     []string
	WorkDir string
	Input   string
	// InputUntil, if set, keeps stdin open for Send until the program prints a JSON line of this "type".
	InputUntil string
	// Secrets are kept out of the log.
	Secrets []string
	// Stall is the longest silence and Timeout the longest run. Zero is no limit.
	Stall, Timeout time.Duration
	// CommandTime is added to Stall for a silence during which the program is running a command.
	CommandTime time.Duration
	Private     Private
	// Label is whatever a later reader needs to understand the log.
	Label json.RawMessage
}

// Reason is why an attempt ended.
type Reason string

// The reasons.
const (
	Exited   Reason = "exited"
	Stalled  Reason = "stalled"
	TimedOut Reason = "timed out"
	Stopped  Reason = "stopped"
	// Lost is no fault of the program: the machine went down, the disk filled or the supervisor was killed.
	Lost Reason = "lost"
)

// Exit is how an attempt ended.
type Exit struct {
	Reason Reason `json:"reason"`
	// Code is the exit status, or 128 plus the signal. It is zero only when the program succeeded.
	Code int `json:"code"`
	// Detail is the limit that was reached, or what was lost.
	Detail string    `json:"detail,omitempty"`
	At     time.Time `json:"at"`
}

const killedCode = 128 + int(unix.SIGKILL)

// start is the content of the start file.
type start struct {
	// Marker is in the environment of every process of the attempt.
	Marker     string          `json:"marker"`
	PrivateDir string          `json:"privateDir,omitempty"`
	Label      json.RawMessage `json:"label,omitempty"`
}

// Started reports whether dir holds an attempt: running, ended or lost.
func Started(dir string) bool {
	return exists(filepath.Join(dir, startFile))
}

// Alive reports whether the attempt in dir is running.
func Alive(dir string) bool {
	_, held := lockHolder(dir)
	return held && !exists(filepath.Join(dir, exitFile))
}

// Label returns the label that the attempt in dir was started with, or nil.
func Label(dir string) json.RawMessage {
	s, _ := load[start](dir, startFile)
	return s.Label
}

// The lock is a POSIX record lock, not flock: it can be probed without being taken, names its
// holder, and no child inherits it.
func lockHolder(dir string) (pid int, held bool) {
	f, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return 0, false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	err = unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock)
	return int(lock.Pid), err == nil && lock.Type != unix.F_UNLCK
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// load treats a damaged file as a missing one: nothing here is synced, so a power cut can leave it empty.
func load[T start | Exit](dir, name string) (T, bool) {
	var value T
	data, err := os.ReadFile(filepath.Join(dir, name))
	ok := err == nil && json.Unmarshal(data, &value) == nil
	return value, ok
}

func save[T start | Exit](dir, name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
