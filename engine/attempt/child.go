package attempt

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sweepEvery = 20 * time.Millisecond
	// sweepLimit gives up on a process that SIGKILL does not end, such as one stuck on a dead mount.
	sweepLimit = 10 * time.Second
)

// child is the supervised program and, since the supervisor adopts orphans, all that it starts.
type child struct {
	pid                   int
	stdin, stdout, stderr *os.File
	exited                chan int
	// gone is closed when no descendant is left.
	gone chan struct{}
}

func startChild(spec Spec, marker string) (*child, error) {
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	if err := errors.Join(inErr, outErr, errErr, adoptOrphans()); err != nil {
		return nil, err
	}
	defer inRead.Close()
	defer outWrite.Close()
	defer errWrite.Close()
	pid, err := syscall.ForkExec(spec.Argv[0], spec.Argv, &syscall.ProcAttr{
		Dir:   spec.WorkDir,
		Env:   append(spec.Env, marker),
		Files: []uintptr{inRead.Fd(), outWrite.Fd(), errWrite.Fd()},
		Sys:   childAttributes(),
	})
	if err != nil {
		return nil, err
	}
	c := &child{pid: pid, stdin: inWrite, stdout: outRead, stderr: errRead, exited: make(chan int, 1), gone: make(chan struct{})}
	go c.reap()
	return c, nil
}

func (c *child) reap() {
	defer close(c.gone)
	for reported := false; ; {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		if pid != c.pid || reported {
			continue
		}
		reported = true
		if status.Signaled() {
			c.exited <- 128 + int(status.Signal())
		} else {
			c.exited <- status.ExitStatus()
		}
	}
}

// killAll ends every process of the attempt, and with them its output. It reports whether all are gone.
func (c *child) killAll() (gone bool) {
	_ = unix.Kill(-c.pid, unix.SIGKILL)
	// Usually that was all of them, so the process table is read only if some remain.
	sweep, giveUp := time.Tick(sweepEvery), time.After(sweepLimit)
	for waiting := true; waiting; {
		select {
		case <-sweep:
			killDescendants()
		case <-c.gone:
			waiting, gone = false, true
		case <-giveUp:
			waiting = false
		}
	}
	deadline := time.Now().Add(drainTime)
	_ = c.stdout.SetReadDeadline(deadline)
	_ = c.stderr.SetReadDeadline(deadline)
	return gone
}
