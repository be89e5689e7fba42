package git

import "syscall"

// endWithParent keeps the git of a killed Zoe from writing in a worktree that its successor is using.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
