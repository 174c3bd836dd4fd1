package kernels

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// askForHugePages makes large weights about a tenth quicker to read.
func askForHugePages(values []float32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // without them it works all the same
}
