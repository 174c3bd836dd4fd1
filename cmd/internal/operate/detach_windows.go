package operate

import (
	"os/exec"
	"syscall"
)

// detach puts a process in a group of its own, which Ctrl-C does not reach.
func detach(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
