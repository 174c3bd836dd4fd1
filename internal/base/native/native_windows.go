package native

import "syscall"

// Symbol loads a library, unless it is loaded, and gives the address of one of its functions or variables.
func Symbol(path, name string) (uintptr, error) {
	library, err := syscall.LoadLibrary(path)
	if err != nil {
		return 0, err
	}
	return syscall.GetProcAddress(library, name)
}
