//go:build !linux

package git

import "syscall"

// endWithParent needs a signal that only Linux sends.
func endWithParent(*syscall.SysProcAttr) {}
