package attempt

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Subcommand, as the first argument, makes the binary a supervisor. It has the form of a flag so
// that a test binary whose TestMain does not call Main refuses it instead of running its tests again.
const Subcommand = "--supervise-attempt"

const (
	// spareLife covers the gap between the attempts of quick tasks. A slow task does not notice the start-up.
	spareLife     = 500 * time.Millisecond
	launchTimeout = time.Minute
)

// order is what a supervisor is told to do, and receipt its answer.
type (
	order struct {
		Dir  string
		Spec Spec
	}
	receipt struct{ Fault string }
)

// Launcher starts attempts. While they come in quick succession it keeps one supervisor started
// ahead of need, which takes the binary's start-up off their path. The zero value is ready to use.
type Launcher struct {
	mu    sync.Mutex
	spare *os.File
	last  time.Time
}

// Start starts an attempt in dir unless it holds one already. However many callers race, and
// whenever one is killed, the program runs at most once.
func (l *Launcher) Start(dir string, spec Spec) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return fmt.Errorf("starting an attempt: %w", err)
	}
	for deadline := time.Now().Add(launchTimeout); !Started(dir); {
		if time.Now().After(deadline) {
			return fmt.Errorf("starting an attempt: another process holds %s", filepath.Join(dir, lockFile))
		}
		if Alive(dir) {
			time.Sleep(settleTime)
		} else if err := l.launch(order{dir, spec}); err != nil {
			return fmt.Errorf("starting an attempt: %w", err)
		}
	}
	return nil
}

func (l *Launcher) launch(o order) error {
	defer l.prepareSpare()
	if spare := l.takeSpare(); spare != nil && hand(spare, o) == nil {
		return nil
	}
	supervisor, err := spawn()
	if err != nil {
		return err
	}
	return hand(supervisor, o)
}

func hand(supervisor *os.File, o order) error {
	defer supervisor.Close()
	var r receipt
	err := errors.Join(supervisor.SetDeadline(time.Now().Add(launchTimeout)), json.NewEncoder(supervisor).Encode(o))
	if err == nil {
		err = json.NewDecoder(supervisor).Decode(&r)
	}
	if err != nil {
		return fmt.Errorf("the supervisor did not answer: %w", err)
	}
	if r.Fault != "" {
		return errors.New(r.Fault)
	}
	return nil
}

func (l *Launcher) takeSpare() *os.File {
	l.mu.Lock()
	defer l.mu.Unlock()
	spare := l.spare
	l.spare = nil
	return spare
}

func (l *Launcher) prepareSpare() {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous := l.last
	l.last = time.Now()
	if l.spare != nil || l.last.Sub(previous) > spareLife {
		return
	}
	spare, err := spawn()
	if err != nil {
		return // The next launch meets the same fault and reports it.
	}
	l.spare = spare
	time.AfterFunc(spareLife, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.spare == spare {
			l.spare = nil
			_ = spare.Close()
		}
	})
}

// spawn starts a supervisor, which waits for its order on the returned socket and exits if that closes first.
func spawn() (*os.File, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	pair, err := socketPair()
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(pair[0], true) // Without it only the deadline fails, and says so.
	ours, theirs := os.NewFile(uintptr(pair[0]), "supervisor"), os.NewFile(uintptr(pair[1]), "launcher")
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: self, Args: []string{"zoe", Subcommand}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", Stdin: theirs,
		// Its own session keeps a terminal's Ctrl-C and hang-up away.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	go cmd.Wait() //nolint:errcheck // This only reaps it: the exit file has the outcome.
	return ours, nil
}
