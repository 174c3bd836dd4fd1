// Package native calls shared libraries without cgo.
package native

import (
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Bind points each variable of a function's type at the library's function of that name.
func Bind(path string, functions map[string]any) error {
	for name, function := range functions {
		address, err := Symbol(path, name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}

// Pointer converts an address in memory that Go does not manage.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// Text copies a string that ends with a zero byte.
func Text(start *byte) string { return strings.Clone(View(start)) }

// View is Text without the copy.
func View(start *byte) string {
	length := 0
	for start != nil && *(*byte)(unsafe.Add(unsafe.Pointer(start), length)) != 0 {
		length++
	}
	return unsafe.String(start, length)
}
