//go:build unix

package operate

import (
	"os/exec"
	"syscall"
)

// detach puts a process in a session of its own, which the terminal's signals and a kill of our group do not reach.
func detach(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
