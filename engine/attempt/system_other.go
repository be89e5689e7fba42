//go:build !linux

package attempt

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

func memoryDir() string { return os.TempDir() }

func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	return pair, err
}

// shortPath names dir in few enough bytes for a socket's address.
func shortPath(dir string) (path string, release func(), err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", nil, err
	}
	path = "/tmp/zoe-" + rand.Text()
	return path, func() { _ = os.Remove(path) }, os.Symlink(dir, path)
}

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Outside Linux the process group is the only hold on an attempt's processes.

func adoptOrphans() error { return nil }

func killDescendants() {}

func commandRuns() bool { return false }

func killMarked(string) {}
