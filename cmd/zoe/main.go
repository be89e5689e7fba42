// Command zoe is the chat service and the shell commands that drive the same builds.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"zoe/engine/attempt"
)

// errInterrupted is the cause of a command's context after Ctrl-C. Any other signal leaves agents running.
var errInterrupted = errors.New("interrupted")

func main() {
	if len(os.Args) > 1 && os.Args[1] == attempt.Subcommand {
		os.Exit(attempt.Main(os.Args[2:]))
	}
	os.Exit(execute())
}

func execute() int {
	a := &app{}
	defer a.close()
	ctx := signalContext()
	cmd, err := rootCommand(a).ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		fmt.Fprintf(os.Stderr, "zoe: %v\nRun `%s --help` for usage.\n", err, cmd.CommandPath())
		return 2
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "zoe:", a.redacted(err.Error()))
	}
	if ctx.Err() != nil {
		// A step that a signal cut short was not given bad input.
		return min(exit.code, 1)
	}
	return exit.code
}

// signalContext ends at the first signal. A second one ends the process.
func signalContext() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Asking for a signal would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		var cause error
		if <-signals == os.Interrupt {
			cause = errInterrupted
		}
		signal.Stop(signals)
		cancel(cause)
	}()
	return ctx
}

// outliveReader keeps a closed pipe, as `tee` leaves on Ctrl-C, from ending the work or preventing a pause.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
