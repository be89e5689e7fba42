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
	// idleLife covers the gap between one attempt and the next of the same build.
	idleLife      = 500 * time.Millisecond
	launchTimeout = time.Minute
)

// order is what a supervisor is told to do, and receipt its answer. A second receipt says that it is free again.
type (
	order struct {
		Dir  string
		Spec Spec
	}
	receipt struct{ Fault string }
)

// Launcher starts attempts. A supervisor whose attempt has ended stays for a moment to take the next,
// which spares that one the binary's start-up. The zero value is ready to use.
type Launcher struct {
	once sync.Once
	idle chan *line
}

// line is the launcher's socket to one supervisor, which exits when it is closed and no attempt is running.
type line struct {
	*os.File
	answers *json.Decoder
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
	l.once.Do(func() { l.idle = make(chan *line) })
	select {
	case supervisor := <-l.idle:
		// It may have been killed while it waited.
		if l.hand(supervisor, o) == nil {
			return nil
		}
	default:
	}
	supervisor, err := spawn()
	if err != nil {
		return err
	}
	return l.hand(supervisor, o)
}

func (l *Launcher) hand(supervisor *line, o order) error {
	var r receipt
	err := errors.Join(supervisor.SetDeadline(time.Now().Add(launchTimeout)), json.NewEncoder(supervisor).Encode(o))
	if err == nil {
		err = supervisor.answers.Decode(&r)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the supervisor did not answer: %w", err), supervisor.Close())
	}
	if r.Fault != "" {
		return errors.Join(errors.New(r.Fault), supervisor.Close())
	}
	go l.offerWhenFree(supervisor)
	return nil
}

func (l *Launcher) offerWhenFree(supervisor *line) {
	if supervisor.SetDeadline(time.Time{}) == nil && supervisor.answers.Decode(&receipt{}) == nil {
		select {
		case l.idle <- supervisor:
			return
		case <-time.After(idleLife):
		}
	}
	_ = supervisor.Close()
}

func spawn() (*line, error) {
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
	return &line{ours, json.NewDecoder(ours)}, nil
}
