//go:build !amd64 && !arm64

package kernels

// Supported lists the sets that this processor runs, from the slowest to the fastest.
func Supported() []*Set { return []*Set{Reference, Plain} }
