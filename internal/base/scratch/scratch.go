// Package scratch makes temporary files and folders, and removes them when the program is interrupted.
package scratch

import (
	"crypto/rand"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	// mutex guards live. Once an interrupt holds it, nothing more is made.
	mutex sync.Mutex
	live  = map[string]bool{}
)

// Dir makes an empty folder in the system's temporary one. The caller must Remove it.
func Dir() (string, error) {
	mutex.Lock()
	defer mutex.Unlock()
	dir, err := os.MkdirTemp("", "lockstep-")
	if err == nil {
		live[dir] = true
	}
	return dir, err
}

// Name returns a new name for a hidden file in a folder.
func Name(dir string) string { return filepath.Join(dir, ".lockstep-"+rand.Text()) }

// Create makes an empty hidden file in a folder, with a name that ends in the suffix. The caller must Remove it.
func Create(dir, suffix string) (*os.File, error) {
	mutex.Lock()
	defer mutex.Unlock()
	file, err := os.OpenFile(Name(dir)+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		live[file.Name()] = true
	}
	return file, err
}

// Remove deletes what Dir or Create made, if it is still there.
func Remove(path string) error {
	mutex.Lock()
	defer mutex.Unlock()
	delete(live, path)
	return os.RemoveAll(path)
}

// Uninterrupted runs a short step that an interrupt waits for. The step may call nothing here but Name.
func Uninterrupted(step func() error) error {
	mutex.Lock()
	defer mutex.Unlock()
	return step()
}

// RemoveOnInterrupt has SIGINT, SIGTERM and SIGHUP remove everything before they end the program.
func RemoveOnInterrupt() {
	interrupts := make(chan os.Signal, 1)
	for _, interrupt := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// nohup ignores SIGHUP, and listening would undo that.
		if !signal.Ignored(interrupt) {
			signal.Notify(interrupts, interrupt)
		}
	}
	go func() {
		for interrupt := range interrupts {
			if handle := interceptor.Load(); handle == nil || !(*handle)(interrupt) {
				removeAll()
				die(interrupt.(syscall.Signal))
			}
		}
	}()
}

var interceptor atomic.Pointer[func(os.Signal) bool]

// Intercept shows each interrupt to a function first, until release is called.
// If the function returns true, the program goes on.
func Intercept(handle func(os.Signal) bool) (release func()) {
	interceptor.Store(&handle)
	return func() { interceptor.Store(nil) }
}

// Exit ends a program that cannot return to its callers, and leaves no temporary file.
func Exit(code int) {
	removeAll()
	os.Exit(code)
}

// removeAll keeps the lock, so that no further file is made.
func removeAll() {
	mutex.Lock()
	for path := range live {
		_ = os.RemoveAll(path) // nobody is left to tell
	}
}

// die ends the program by the signal itself, as only that stops a shell's loop. Windows cannot send one.
func die(interrupt syscall.Signal) {
	signal.Reset(interrupt)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(interrupt) == nil {
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(interrupt))
}
