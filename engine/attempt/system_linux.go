package attempt

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// executable is the running binary even after an upgrade has replaced or removed its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func memoryDir() string { return "/dev/shm" }

func socketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

// shortPath names dir in few enough bytes for a socket's address.
func shortPath(dir string) (path string, release func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())), func() { _ = f.Close() }, nil
}

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

type process struct {
	pid, parent, group, session int
	sandbox                     bool
}

// processes lists those that are not zombies.
func processes() []process {
	var all []process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the program's name, which may itself hold brackets and spaces.
		fields := bytes.NewReader(stat[bytes.LastIndexByte(stat, ')')+1:])
		p, state := process{pid: pid, sandbox: bytes.Contains(stat, []byte("(bwrap)"))}, ""
		if _, err := fmt.Fscan(fields, &state, &p.parent, &p.group, &p.session); err == nil && state != "Z" {
			all = append(all, p)
		}
	}
	return all
}

// descendants lists this process's, parents first.
func descendants() []process {
	children := map[int][]process{}
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p)
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		pid := found[i].pid
		found = append(found, children[pid]...)
		delete(children, pid)
	}
	return found
}

func killDescendants() {
	for _, p := range descendants() {
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
}

// commandRuns reports whether the program is running a command. Every agent CLI gives one a process
// group of its own, and not all of them print an event when they start it.
func commandRuns() bool {
	groups := map[int]bool{}
	for _, p := range descendants() {
		if !p.sandbox {
			groups[p.group] = true
		}
	}
	return len(groups) > 1
}

// killMarked ends the orphans of a dead supervisor: processes with its marker in their environment,
// and the rest of their sessions, all of which began inside the attempt. Process ids from before a
// reboot would name strangers, so none is stored.
func killMarked(marker string) {
	entry := []byte(marker + "\x00")
	sessions := map[int]bool{}
	for deadline := time.Now().Add(sweepLimit); marker != "" && time.Now().Before(deadline); time.Sleep(settleTime) {
		all, found := processes(), false
		for _, p := range all {
			if environ, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/environ"); p.session > 0 && bytes.Contains(environ, entry) {
				sessions[p.session] = true
			}
		}
		for _, p := range all {
			if sessions[p.session] && unix.Kill(p.pid, unix.SIGKILL) == nil {
				found = true
			}
		}
		if !found {
			return
		}
	}
}
