//go:build linux

package attempt_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"zoe/engine/attempt"
)

// launchArgument makes the test binary a Zoe that starts one attempt: its directory and script follow.
const launchArgument = "--launch"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == attempt.Subcommand {
		os.Exit(attempt.Main(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == launchArgument {
		fmt.Println("ready")
		_, _ = os.Stdin.Read(make([]byte, 1))
		dir := os.Args[2]
		err := new(attempt.Launcher).Start(dir, shell(".", os.Args[3]))
		var exit attempt.Exit
		if err == nil {
			exit, err = attempt.Follow(context.Background(), dir, func(attempt.Line) error { return nil })
		}
		fmt.Println(exit.Reason, exit.Code, err)
		return
	}
	os.Exit(m.Run())
}

func shell(workDir, script string) attempt.Spec {
	return attempt.Spec{Argv: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, WorkDir: must(filepath.Abs(workDir))}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run is an attempt and the directory that it works in.
type run struct {
	*testing.T
	work, dir string
}

func newRun(t *testing.T) run {
	t.Helper()
	work := t.TempDir()
	// The directory's path is longer than a socket's may be.
	r := run{t, work, filepath.Join(work, strings.Repeat("long", 40))}
	t.Cleanup(func() { r.ok(attempt.Stop(r.dir)) })
	return r
}

func (r run) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r run) start(script string, change ...func(*attempt.Spec)) run {
	r.Helper()
	spec := shell(r.work, script)
	for _, f := range change {
		f(&spec)
	}
	r.ok(new(attempt.Launcher).Start(r.dir, spec))
	return r
}

// end waits for the attempt, checks why it ended, and returns its log.
func (r run) end(reason attempt.Reason, code int) []string {
	r.Helper()
	var lines []string
	exit, err := attempt.Follow(r.Context(), r.dir, func(l attempt.Line) error {
		lines = append(lines, string(l.Stream)+string(l.Text))
		return nil
	})
	if err != nil || exit.Reason != reason || exit.Code != code {
		r.Fatalf("exit = %+v, %v; want %s, %d; log %q", exit, err, reason, code, lines)
	}
	return lines
}

// await returns the rest of the first line of the log that starts with prefix.
func (r run) await(prefix string) (rest string) {
	r.Helper()
	seen := errors.New("seen")
	for {
		_, err := attempt.Follow(r.Context(), r.dir, func(l attempt.Line) error {
			var found bool
			if rest, found = strings.CutPrefix(string(l.Text), prefix); found {
				return seen
			}
			return nil
		})
		if errors.Is(err, seen) {
			return rest
		} else if !errors.Is(err, attempt.ErrNotStarted) {
			r.Fatalf("no line %q: %v", prefix, err)
		}
		time.Sleep(time.Millisecond)
	}
}

func (r run) release() { r.ok(os.WriteFile(filepath.Join(r.work, "go"), nil, 0o600)) }

const untilReleased = "until [ -e go ]; do sleep 0.01; done; "

// zoe starts a process that launches the attempt when launch is called.
func (r run) zoe(program, script string, wrapper ...string) (cmd *exec.Cmd, launch func(), out *bytes.Buffer) {
	r.Helper()
	argv := slices.Concat(wrapper, []string{program, launchArgument, r.dir, script})
	cmd = exec.CommandContext(r.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = r.work, &syscall.SysProcAttr{Setpgid: true}
	stdin, ready := must(cmd.StdinPipe()), make(chan struct{})
	out = new(bytes.Buffer)
	signal := sync.OnceFunc(func() { close(ready) })
	cmd.Stdout = writerFunc(func(p []byte) (int, error) { defer signal(); return out.Write(p) })
	cmd.Stderr = cmd.Stdout
	r.ok(cmd.Start())
	<-ready
	return cmd, func() { r.ok(stdin.Close()) }, out
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestOutputInputAndExitStatus(t *testing.T) {
	t.Parallel()
	r := newRun(t).start(`wc -c; echo "$HOME$ONLY"; printf unfinished >&2; exit 7`, func(s *attempt.Spec) {
		s.Input, s.Env, s.Label = strings.Repeat("x", 1<<20), append(s.Env, "ONLY=given"), []byte(`"label"`)
	})
	if log := r.end(attempt.Exited, 7); !slices.Equal(slices.Sorted(slices.Values(log)), []string{"11048576", "1given", "2unfinished"}) {
		t.Errorf("log = %q", log)
	}
	if attempt.Alive(r.dir) || string(attempt.Label(r.dir)) != `"label"` {
		t.Errorf("alive = %v, label = %s", attempt.Alive(r.dir), attempt.Label(r.dir))
	}
	newRun(t).start("kill -SEGV $$", func(s *attempt.Spec) { s.Input = strings.Repeat("unread", 1<<18) }).end(attempt.Exited, 139)
	if log := newRun(t).start("", func(s *attempt.Spec) { s.Argv[0] = "/missing" }).end(attempt.Exited, 127); len(log) != 1 {
		t.Errorf("log of a missing program = %q", log)
	}
}

func TestSurvivesItsParent(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP} {
		r := newRun(t)
		cmd, launch, _ := r.zoe(os.Args[0], "echo started; "+untilReleased+"echo finished")
		launch()
		r.await("started")
		r.ok(syscall.Kill(-cmd.Process.Pid, signal))
		_ = cmd.Process.Kill() // A test run in the background ignores some signals.
		_ = cmd.Wait()
		if !attempt.Alive(r.dir) {
			t.Fatalf("%v ended the attempt", signal)
		}
		r.release()
		r.end(attempt.Exited, 0)
	}
}

func TestParentKilledAtAnyMomentRunsTheProgramOnce(t *testing.T) {
	t.Parallel()
	for i := range 30 {
		r := newRun(t)
		const script = "echo run >> runs"
		cmd, launch, _ := r.zoe(os.Args[0], script)
		launch()
		time.Sleep(time.Duration(i) * 250 * time.Microsecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		var successors sync.WaitGroup
		for range 2 {
			successors.Go(func() {
				if err := new(attempt.Launcher).Start(r.dir, shell(r.work, script)); err != nil {
					t.Error(err)
				}
			})
		}
		successors.Wait()
		r.end(attempt.Exited, 0)
		if runs := string(must(os.ReadFile(filepath.Join(r.work, "runs")))); runs != "run\n" {
			t.Fatalf("trial %d: runs = %q", i, runs)
		}
	}
}

func TestStartsAfterItsBinaryWasReplaced(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	program := filepath.Join(r.work, "zoe")
	r.ok(exec.CommandContext(t.Context(), "cp", os.Args[0], program).Run())
	cmd, launch, out := r.zoe(program, "true")
	r.ok(os.Remove(program))
	launch()
	r.ok(cmd.Wait())
	if !strings.Contains(out.String(), "exited 0 <nil>") {
		t.Errorf("output: %s", out)
	}
}

// leaveOrphans starts processes that hold stdout, in the attempt's group and out of its session.
const leaveOrphans = `sleep 600 & a=$!; b=$(setsid sh -c 'env -i sleep 600 >&2 & echo $!; exec >&2; sleep 600' | head -1 > b &
until [ -s b ]; do sleep 0.01; done; cat b); echo "pids $$ $a $b"; `

func TestNothingOutlivesAnAttempt(t *testing.T) {
	t.Parallel()
	supervisor := func(r run, signal syscall.Signal) {
		r.ok(syscall.Kill(must(strconv.Atoi(r.await("parent "))), signal))
	}
	for name, c := range map[string]struct {
		act    func(run)
		reason attempt.Reason
		code   int
	}{
		"exit":                  {run.release, attempt.Exited, 0},
		"stop":                  {func(r run) { r.ok(attempt.Stop(r.work)) }, attempt.Stopped, 137},
		"supervisor terminated": {func(r run) { supervisor(r, syscall.SIGTERM) }, attempt.Lost, 137},
		"supervisor killed":     {func(r run) { supervisor(r, syscall.SIGKILL) }, attempt.Lost, 137},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private := attempt.NewPrivateDir()
			r := newRun(t).start(leaveOrphans+"echo parent $PPID; "+untilReleased, func(s *attempt.Spec) { s.Private.Dir = private })
			pids := strings.Fields(r.await("pids "))
			if len(pids) != 3 || !running(pids[1]) || !running(pids[2]) {
				t.Fatalf("the orphans %v did not start", pids)
			}
			c.act(r)
			r.end(c.reason, c.code)
			if slices.ContainsFunc(pids, running) {
				t.Errorf("one of %v is still running", pids)
			}
			if _, err := os.Stat(private); err == nil {
				t.Error("the private directory is still there")
			}
		})
	}
}

func TestOutputPostponesAStallButNotTheTimeout(t *testing.T) {
	t.Parallel()
	newRun(t).start("while printf .; do sleep 0.01; done", func(s *attempt.Spec) {
		s.Stall, s.Timeout = time.Second, 1500*time.Millisecond
	}).end(attempt.TimedOut, 137)
}

func TestOnlyARunningCommandLengthensTheSilenceAllowed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{"setsid sleep 600 & wait": "3s", "sleep 600 & wait": "2s"} {
		r := newRun(t).start(script, func(s *attempt.Spec) { s.Stall, s.CommandTime = 2*time.Second, time.Second })
		exit, err := attempt.Follow(t.Context(), r.dir, func(attempt.Line) error { return nil })
		if err != nil || exit.Reason != attempt.Stalled || exit.Detail != want {
			t.Errorf("%s: exit = %+v, %v; want a stall after %s", script, exit, err, want)
		}
	}
}

func TestStopAndSendWhereNothingRuns(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.ok(attempt.Stop(r.dir))
	if taken, err := attempt.Send(r.dir, "x"); taken || err != nil || attempt.Alive(r.dir) {
		t.Errorf("Send = %v, %v", taken, err)
	}
	r.start("true").end(attempt.Exited, 0)
	r.ok(attempt.Stop(r.dir))
	r.end(attempt.Exited, 0)
}

func TestInputStaysOpenUntilTheResult(t *testing.T) {
	t.Parallel()
	r := newRun(t).start(`echo '{"text":{"type":"result"}}'; echo waiting; read a; read b; echo "$a $b"; echo '{"n":1,"type":"result"}'; cat`,
		func(s *attempt.Spec) { s.Input, s.InputUntil = "prompt\n", "result" })
	r.await("waiting")
	if taken, err := attempt.Send(r.dir, "note\n"); !taken || err != nil {
		t.Fatalf("Send = %v, %v", taken, err)
	}
	if log := r.end(attempt.Exited, 0); !slices.Contains(log, "1prompt note") {
		t.Errorf("log = %q", log)
	}
}

func TestSecretsReachNeitherDiskNorArguments(t *testing.T) {
	t.Parallel()
	const secret = "planted-dummy-secret"
	r := newRun(t).start(`printf planted-dum; sleep 0.02; echo my-secret; echo "$KEY" >&2; cat; echo; echo parent $PPID; `+untilReleased, func(s *attempt.Spec) {
		s.Env, s.Secrets, s.Input = append(s.Env, "KEY="+secret), []string{secret}, secret
	})
	supervisor := "/proc/" + r.await("parent ")
	files := []string{supervisor + "/cmdline", supervisor + "/environ"}
	r.ok(filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	}))
	for _, file := range files {
		if bytes.Contains(must(os.ReadFile(file)), []byte("dummy")) {
			t.Errorf("%s holds the secret", file)
		}
	}
	r.release()
	if log := r.end(attempt.Exited, 0); strings.Count(strings.Join(log, ""), "[redacted]") != 3 {
		t.Errorf("log = %q", log)
	}
}

func TestHugeLogKeepsItsHeadAndEndInConstantMemory(t *testing.T) {
	t.Parallel()
	r := newRun(t).start(`echo head; yes "$(printf %0999d 0)" | head -c 60000000; head -c 40000000 /dev/zero; echo; echo result; grep VmHWM /proc/$PPID/status`)
	peak := strings.Fields(r.await("VmHWM:"))[0]
	if must(strconv.Atoi(peak)) > 80_000 {
		t.Errorf("the supervisor grew to %s kB", peak)
	}
	log := r.end(attempt.Exited, 0)
	if log[0] != "1head" || log[len(log)-2] != "1result" || !slices.Contains(log, string(attempt.Gap)) {
		t.Errorf("the log has %d lines, from %.20q to %.20q", len(log), log[0], log[len(log)-2])
	}
	if size := len(strings.Join(log, "")); size > 25<<20 {
		t.Errorf("%d bytes were kept", size)
	}
}

func TestFullDiskIsNeverASuccess(t *testing.T) {
	t.Parallel()
	// The disk fills before the first output, in the middle of it, and before the exit file.
	for size, c := range map[string]struct{ script, want string }{
		"4096":  {"echo output", "lost 137"},
		"16384": {"head -c 100000 /dev/zero", "lost 137"},
		"32768": {"cat /dev/zero > long*/lock", "lost 137"},
	} {
		r := newRun(t)
		r.ok(os.Mkdir(r.dir, 0o700))
		script := strings.Replace(c.script, "long*", r.dir, 1)
		cmd, launch, out := r.zoe(os.Args[0], script+"; true", "bwrap", "--dev-bind", "/", "/", "--size", size, "--tmpfs", r.dir)
		launch()
		r.ok(cmd.Wait())
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: %s", c.script, out)
		}
	}
}

func TestSupervisorIsReusedWithoutLeaksAndDoesNotLinger(t *testing.T) {
	var launcher attempt.Launcher
	descriptors, reused := map[string][]int{}, false
	for range 12 {
		r := newRun(t)
		r.ok(launcher.Start(r.dir, shell(r.work, "echo $PPID; ls /proc/$PPID/fd | wc -l")))
		log := r.end(attempt.Exited, 0)
		pid, count := log[0], must(strconv.Atoi(log[1][1:]))
		descriptors[pid] = append(descriptors[pid], count)
		reused = reused || len(descriptors[pid]) > 1
		// Connections and pipes come and go while the program counts.
		if count > descriptors[pid][0]+7 {
			t.Fatalf("open descriptors grow: %v", descriptors[pid])
		}
	}
	if !reused {
		t.Error("every attempt started its own supervisor")
	}
	children := func() (pids string) {
		for _, file := range must(filepath.Glob("/proc/[0-9]*/stat")) {
			if stat, _ := os.ReadFile(file); bytes.Contains(stat, fmt.Appendf(nil, ") S %d ", os.Getpid())) {
				pids += file
			}
		}
		return pids
	}
	for deadline := time.Now().Add(time.Minute); children() != ""; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still running: %s", children())
		}
	}
}
