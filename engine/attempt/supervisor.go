package attempt

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"zoe/internal/redact"
)

// errTaken means that another supervisor has, or had, the directory.
var errTaken = errors.New("the attempt is taken")

const (
	// drainTime bounds the wait for output that a process outside the attempt keeps open.
	drainTime = time.Second
	// checkEvery is how soon a supervisor notices that its directory was deleted.
	checkEvery = 2 * time.Second
)

// Main is the supervisor. It takes orders from stdin, one at a time, and returns the process's exit status.
func Main(_ []string) int {
	// The kernel sends a child its death signal when the thread that started it ends.
	runtime.LockOSThread()
	for orders := json.NewDecoder(os.Stdin); ; {
		s := &supervisor{ending: make(chan Exit, 1), output: make(chan struct{}, 1)}
		if orders.Decode(&s.order) != nil {
			return 0
		}
		if !s.carryOut(os.Stdin) {
			return 1
		}
	}
}

// carryOut sees one attempt through. It reports whether nothing is left of it, so that the process can take another.
func (s *supervisor) carryOut(launcher io.Writer) (free bool) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	defer signal.Stop(signals)
	// The launcher may be dead by now, and the attempt does not need it.
	answer := func(r receipt) { _ = json.NewEncoder(launcher).Encode(r) }

	s.redactor = redact.New(s.Spec.Secrets...)
	if err := s.claim(launcher); errors.Is(err, errTaken) {
		answer(receipt{})
		return false
	} else if err != nil {
		answer(receipt{Fault: err.Error()})
		return false
	}
	answer(receipt{})
	defer s.lock.Close()
	defer s.control.close()
	exit := s.run(signals)
	exit.At = time.Now()
	if save(s.Dir, exitFile, exit) != nil || !s.cleared || exit.Reason == Lost {
		return false
	}
	answer(receipt{})
	return true
}

type supervisor struct {
	order
	redactor *redact.Redactor
	lock     *os.File
	marker   string
	control  *control
	log      *logWriter
	input    *input
	login    *loginMirror
	// ending holds the first reason to kill the program.
	ending chan Exit
	output chan struct{}
	// cleared is set when every process of the attempt is known to be gone.
	cleared bool
}

// claim makes the directory this supervisor's, or fails before anything has run.
func (s *supervisor) claim(launcher io.Writer) (err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	if s.lock, err = os.OpenFile(filepath.Join(s.Dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	err = unix.FcntlFlock(s.lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) || Started(s.Dir) {
		return errTaken
	} else if err != nil {
		return fmt.Errorf("locking %s: %w", s.Dir, err)
	}
	// A launcher that died before the lock was taken may have a successor who saw nothing running
	// here and moved on. One that can still be written to cannot.
	if _, err := io.WriteString(launcher, "\n"); err != nil {
		return err
	}
	if s.control, err = listen(s.Dir); err != nil {
		return err
	}
	if s.log, err = createLog(s.Dir); err != nil {
		return err
	}
	s.marker = "ZOE_ATTEMPT=" + rand.Text()
	return save(s.Dir, startFile, start{Marker: s.marker, PrivateDir: s.Spec.Private.Dir, Label: s.Spec.Label})
}

func (s *supervisor) run(signals <-chan os.Signal) Exit {
	defer removePrivate(s.Spec.Private.Dir)
	var err error
	if s.login, err = s.Spec.Private.create(s.redactor); err != nil {
		return lost("preparing the agent's state: " + err.Error())
	}
	defer s.login.close()

	child, err := startChild(s.Spec, s.marker)
	if err != nil {
		// As a shell reports a program that cannot run.
		s.record(Stderr, fmt.Appendf(nil, "%s: %v", s.Spec.Argv[0], err))
		s.publish()
		return Exit{Reason: Exited, Code: 127}
	}
	s.input = feed(child.stdin, s.Spec)
	go s.control.serve(s.input, func() { s.end(Exit{Reason: Stopped, Code: killedCode}) })
	var pumps sync.WaitGroup
	pumps.Go(func() { s.pump(Stdout, child.stdout) })
	pumps.Go(func() { s.pump(Stderr, child.stderr) })

	exit := s.watch(child, signals)
	s.cleared = child.killAll()
	s.input.close()
	pumps.Wait()
	if err := s.log.close(); err != nil {
		return lost("writing the log: " + err.Error())
	}
	// A shutdown signals every process, and the program may be the first to go.
	if exit.Reason == Exited && exit.Code != 0 && len(signals) > 0 {
		return signalled(<-signals)
	}
	return exit
}

// watch returns when the program has exited or must be killed.
func (s *supervisor) watch(c *child, signals <-chan os.Signal) Exit {
	stall, timeout := after(s.Spec.Stall), after(s.Spec.Timeout)
	silence := s.Spec.Stall
	check, mirror := time.Tick(checkEvery), s.login.ticks()
	for {
		select {
		case code := <-c.exited:
			return Exit{Reason: Exited, Code: code}
		case exit := <-s.ending:
			return exit
		case sig := <-signals:
			return signalled(sig)
		case <-s.output:
			stall, silence = after(s.Spec.Stall), s.Spec.Stall
		case <-stall:
			if silence == s.Spec.Stall+s.Spec.CommandTime || !commandRuns() {
				return Exit{Reason: Stalled, Code: killedCode, Detail: silence.String()}
			}
			stall, silence = after(s.Spec.CommandTime), silence+s.Spec.CommandTime
		case <-timeout:
			return Exit{Reason: TimedOut, Code: killedCode, Detail: s.Spec.Timeout.String()}
		case <-mirror:
			s.login.sync()
		case <-check:
			if !Started(s.Dir) {
				return lost("its directory was deleted")
			}
		}
	}
}

func (s *supervisor) end(exit Exit) {
	select {
	case s.ending <- exit:
	default:
	}
}

// pump copies one of the program's streams to the log.
func (s *supervisor) pump(stream Stream, from *os.File) {
	defer from.Close()
	lines := &lineSplitter{emit: func(line []byte) { s.record(stream, line) }}
	redacted := s.redactor.Writer(lines)
	buf := make([]byte, 64<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			break
		}
		select {
		case s.output <- struct{}{}:
		default:
		}
		// A token refreshed a moment ago must be known before it can be printed.
		s.login.sync()
		_, _ = redacted.Write(buf[:n]) // A lineSplitter cannot fail.
		s.publish()
	}
	_ = redacted.Close()
	lines.flush()
}

func (s *supervisor) record(stream Stream, line []byte) {
	if stream == Stdout {
		s.input.observe(line)
	}
	s.log.add(stream, line)
}

func (s *supervisor) publish() {
	if err := s.log.flush(); err != nil {
		s.end(lost("writing the log: " + err.Error()))
	}
	s.control.notify()
}

func after(limit time.Duration) <-chan time.Time {
	if limit <= 0 {
		return nil
	}
	return time.After(limit)
}

func lost(detail string) Exit { return Exit{Reason: Lost, Code: killedCode, Detail: detail} }

func signalled(sig os.Signal) Exit { return lost("its supervisor got the signal: " + sig.String()) }
