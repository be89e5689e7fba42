package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram drops this process's mappings of its own code and constants. They stay in the page
// cache, where the kernel is free to evict them, and those still in use come back by a minor fault.
// It is only advice, so failures are ignored.
func unmapProgram() {
	program, _ := os.Readlink("/proc/self/exe")
	smaps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	readOnly := false
	for line := range strings.Lines(string(smaps)) {
		var mode string
		switch fields := strings.Fields(line); {
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode)
			readOnly = err == nil && mode[1] == '-' && strings.HasSuffix(line, " "+program+"\n")
		case readOnly && fields[0] == "Anonymous:" && fields[1] == "0":
			// A range with private pages, such as the loader's relocations, would lose them. Without
			// the first advice, one instruction brings back 2 MB.
			for _, advice := range []uintptr{unix.MADV_NOHUGEPAGE, unix.MADV_DONTNEED} {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, advice)
			}
		}
	}
}
