//go:build unix

package native

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// Symbol loads a library, unless it is loaded, and gives the address of one of its functions or variables.
func Symbol(path, name string) (uintptr, error) {
	// The system keeps the cause of a failure for the thread that had it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(library, name)
}
