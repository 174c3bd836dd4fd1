//go:build !amd64 && !arm64

package kernels

// Fastest returns the quickest set that this processor runs.
func Fastest() *Set { return Plain }
