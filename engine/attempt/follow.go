package attempt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"zoe/internal/await"
)

const (
	// settleTime passes the instants when a supervisor has its lock but not its socket: as it starts and dies.
	settleTime = 2 * time.Millisecond
	// answerTimeout is how long a supervisor gets to act on a request.
	answerTimeout = sweepLimit + 5*time.Second
)

// Follow gives each line of the attempt's log to read, from the first, until the attempt ends or
// read fails. Ending ctx leaves the attempt running. A line's bytes are valid only during the call.
func Follow(ctx context.Context, dir string, read func(Line) error) (Exit, error) {
	log := &logReader{dir: dir, read: read}
	defer log.close()
	exit, err := awaitExit(ctx, dir, watchVerb, log.catchUp)
	if err != nil {
		return Exit{}, err
	}
	return exit, log.catchUp()
}

// Read gives each line that the attempt's log holds now to read.
func Read(dir string, read func(Line) error) error {
	if !Started(dir) {
		return ErrNotStarted
	}
	log := &logReader{dir: dir, read: read}
	defer log.close()
	return log.catchUp()
}

// Stop kills the attempt in dir, those in its subdirectories and everything they started, and waits
// until they are gone. It does nothing where none is running.
func Stop(dir string) error {
	errs := []error{stop(dir)}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			errs = append(errs, stop(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

func stop(dir string) error {
	ask := func() error {
		ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
		defer cancel()
		_, err := awaitExit(ctx, dir, stopVerb, func() error { return nil })
		return err
	}
	err := ask()
	if pid, _ := lockHolder(dir); errors.Is(err, context.DeadlineExceeded) && pid > 0 {
		_ = unix.Kill(pid, unix.SIGKILL)
		err = ask()
	}
	if err != nil && !errors.Is(err, ErrNotStarted) {
		return fmt.Errorf("stopping the attempt in %s: %w", dir, err)
	}
	return nil
}

// Send writes text to the program's stdin. It reports false if the program takes no more input.
func Send(dir, text string) (bool, error) {
	conn, err := call(dir, request{Verb: sendVerb, Text: text})
	if err != nil {
		return false, nil //nolint:nilerr // Nobody listening is an attempt that has ended.
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(answerTimeout))
	var taken bool
	if err := json.NewDecoder(conn).Decode(&taken); errors.Is(err, os.ErrDeadlineExceeded) {
		return false, fmt.Errorf("sending to the attempt in %s: %w", dir, err)
	}
	return taken, nil
}

// awaitExit blocks on the control socket until the attempt has ended, calling grew when there is more log.
func awaitExit(ctx context.Context, dir string, v verb, grew func() error) (Exit, error) {
	for {
		if conn, err := call(dir, request{Verb: v}); err == nil {
			if err := listenTo(ctx, conn, grew); err != nil {
				return Exit{}, err
			}
		}
		// Each of these is written before the next is given up, so this order cannot mistake an
		// attempt that is starting or ending for a lost one.
		started := Started(dir)
		_, held := lockHolder(dir)
		exit, ended := load[Exit](dir, exitFile)
		switch {
		case ended:
			return exit, nil
		case !held && started:
			return bury(dir), nil
		case !held:
			return Exit{}, ErrNotStarted
		}
		if err := await.Sleep(ctx, settleTime); err != nil {
			return Exit{}, err
		}
	}
}

func listenTo(ctx context.Context, conn io.ReadCloser, grew func() error) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	wakeUps := make([]byte, 512)
	for {
		if _, err := conn.Read(wakeUps); err != nil {
			return ctx.Err()
		}
		if err := grew(); err != nil {
			return err
		}
	}
}

// bury does the clearing up that a dead supervisor could not.
func bury(dir string) Exit {
	if s, ok := load[start](dir, startFile); ok {
		killMarked(s.Marker)
		removePrivate(s.PrivateDir)
	}
	_ = os.Remove(filepath.Join(dir, controlFile))
	exit := lost("the machine restarted, the disk is full or its supervisor was killed")
	exit.At = time.Now()
	_ = save(dir, exitFile, exit) // If this fails, the next reader comes to the same conclusion.
	return exit
}
