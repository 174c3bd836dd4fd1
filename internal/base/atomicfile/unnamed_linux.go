package atomicfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// descriptors is the only way to an unnamed file that needs no privilege.
const descriptors = "/proc/self/fd"

// createUnnamed fails on a file system that has no such files, as NFS.
func createUnnamed(dir string) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil {
		return nil, err
	}
	return os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o666)
}

// link gives an unnamed file a name that is not yet taken.
func link(file *os.File, path string) error {
	descriptor := fmt.Sprintf("%s/%d", descriptors, file.Fd())
	return unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
