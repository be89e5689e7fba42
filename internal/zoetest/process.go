package zoetest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Result is how a command ended. Code is -1 after a fatal signal.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output is both streams, for a test that does not care which one carries a message.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Run runs zoe with empty input, and waits for it.
func (z *Zoe) Run(args ...string) Result {
	z.t.Helper()
	p := z.Start(args...)
	p.CloseInput()
	return p.Wait()
}

// Expect runs zoe, and fails the test unless it exits with code.
func (z *Zoe) Expect(code int, args ...string) Result {
	z.t.Helper()
	r := z.Run(args...)
	if r.Code != code {
		z.t.Fatalf("zoe %q exited with %d, want %d", args, r.Code, code)
	}
	return r
}

// Process is a running command.
type Process struct {
	z     *Zoe
	cmd   *exec.Cmd
	input io.WriteCloser
	// The streams go to files, since a detached child would hold a pipe open.
	stdout, stderr string
	// seen is how much of stdout WaitForOutput has passed.
	seen  int
	ended chan struct{}
}

// Start starts zoe with its input open.
func (z *Zoe) Start(args ...string) *Process {
	z.t.Helper()
	return z.StartProgram(Binary(z.t), args...)
}

// StartProgram starts any program in this installation's directory and environment.
func (z *Zoe) StartProgram(path string, args ...string) *Process {
	z.t.Helper()
	stdout, err := os.CreateTemp(z.Root, "stdout-")
	must(z.t, err)
	defer stdout.Close()
	stderr, err := os.CreateTemp(z.Root, "stderr-")
	must(z.t, err)
	defer stderr.Close()

	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = z.Dir, z.Env(), stdout, stderr
	p := &Process{z: z, cmd: cmd, stdout: stdout.Name(), stderr: stderr.Name(), ended: make(chan struct{})}
	p.input, err = cmd.StdinPipe()
	must(z.t, err)
	must(z.t, cmd.Start())
	z.started = append(z.started, p)
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	return p
}

func (p *Process) String() string {
	return fmt.Sprintf("%s %q", filepath.Base(p.cmd.Path), p.cmd.Args[1:])
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout is what has been printed so far.
func (p *Process) Stdout() string { return p.z.read(p.stdout) }

// Stderr is what has been logged so far.
func (p *Process) Stderr() string { return p.z.read(p.stderr) }

// Type sends one line of input.
func (p *Process) Type(line string) {
	p.z.t.Helper()
	_, err := io.WriteString(p.input, line+"\n")
	must(p.z.t, err)
}

// CloseInput ends the input, as Ctrl-D does.
func (p *Process) CloseInput() { _ = p.input.Close() }

// WaitForOutput waits for text on stdout, later than the text that it last waited for.
func (p *Process) WaitForOutput(text string) {
	p.z.t.Helper()
	p.z.WaitFor(fmt.Sprintf("%s to print %q", p, text), func() bool {
		p.z.t.Helper()
		ended := p.Ended()
		if at := strings.Index(p.Stdout()[p.seen:], text); at >= 0 {
			p.seen += at + len(text)
			return true
		}
		if ended {
			p.z.t.Fatalf("%s ended without printing %q", p, text)
		}
		return false
	})
}

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Signal signals the process alone, not what it started.
func (p *Process) Signal(s os.Signal) {
	p.z.t.Helper()
	must(p.z.t, p.cmd.Process.Signal(s))
}

// Kill is kill -9, and returns once the process is gone. Detached agents live on.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// Wait waits for the process to exit.
func (p *Process) Wait() Result {
	p.z.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		// Go answers SIGQUIT with the stack of every goroutine, which shows where it hangs.
		p.Signal(syscall.SIGQUIT)
		time.Sleep(time.Second)
		p.z.t.Fatalf("%s did not exit\n%s", p, p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}

// Processes maps the id of each live process of this installation to its command line. They are
// known by working in Root or naming it, since a detached one has no parent to trace.
func (z *Zoe) Processes() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		cwd, _ := os.Readlink(dir + "/cwd")
		command, _ := os.ReadFile(dir + "/cmdline")
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if pid != os.Getpid() && strings.Contains(cwd+"/"+string(command), z.Root+"/") {
			found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

// Reboot kills every process of this installation at once, as a power cut would.
func (z *Zoe) Reboot() {
	z.t.Helper()
	for _, p := range z.started {
		p.Kill()
	}
	z.WaitFor("every process to end", func() bool {
		alive := z.Processes()
		for _, s := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for pid := range alive {
				_ = syscall.Kill(pid, s)
			}
		}
		return len(alive) == 0
	})
}
