package policy

import (
	"syscall"
	"time"
)

// sleep may end early. Go's own timers wake up to a millisecond late here, which is a whole period at 1000 Hz.
func sleep(length time.Duration) {
	left := syscall.NsecToTimespec(int64(length))
	_ = syscall.Nanosleep(&left, nil) // it fails only when a signal interrupts it
}
