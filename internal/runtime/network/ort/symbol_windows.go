package ort

import "syscall"

// UsualName is the one under which the system finds an installed library.
func UsualName() string { return "onnxruntime.dll" }

func symbol(path, name string) (uintptr, error) {
	library, err := syscall.LoadLibrary(path)
	if err != nil {
		return 0, err
	}
	return syscall.GetProcAddress(library, name)
}
