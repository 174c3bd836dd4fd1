// Package atomicfile writes files whole or not at all. Package output decides which files may be replaced.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/base/scratch"
)

// File is a path and its content: Data, and then all of More, if there is that.
type File struct {
	Path string
	Data []byte
	More io.Reader
}

// Write stores the files under dir, making folders as needed. None takes its place until all are safely on the disk.
func Write(dir string, files []File) error {
	var drafts []*draft
	defer func() {
		for _, d := range drafts {
			d.discard()
		}
	}()
	for _, file := range files {
		d := &draft{path: filepath.Join(dir, file.Path)}
		if err := d.create(); err != nil {
			return d.explain(err)
		}
		drafts = append(drafts, d)
		if err := d.fill(file); err != nil {
			return d.explain(err)
		}
	}
	return scratch.Uninterrupted(func() error {
		for _, d := range drafts {
			if err := d.place(); err != nil {
				return d.explain(err)
			}
		}
		return nil
	})
}

// draft is a file that has not yet taken its place.
type draft struct {
	path string
	file *os.File
	// unnamed tells that the file is in no folder, so that not even SIGKILL leaves it behind.
	unnamed bool
}

func (d *draft) create() (err error) {
	dir := filepath.Dir(d.path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	d.file, err = createUnnamed(dir)
	d.unnamed = err == nil
	if !d.unnamed {
		d.file, err = scratch.Create(dir, "")
	}
	return err
}

func (d *draft) fill(content File) error {
	if _, err := d.file.Write(content.Data); err != nil {
		return err
	}
	if content.More != nil {
		if _, err := io.Copy(d.file, content.More); err != nil {
			return err
		}
	}
	return d.file.Sync()
}

func (d *draft) place() error {
	if !d.unnamed {
		if err := d.file.Close(); err != nil {
			return err
		}
		return os.Rename(d.file.Name(), d.path)
	}
	if err := link(d.file, d.path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Only a rename can replace a file.
	name := scratch.Name(filepath.Dir(d.path))
	defer func() { _ = os.Remove(name) }() // gone already, if it took its place
	if err := link(d.file, name); err != nil {
		return err
	}
	return os.Rename(name, d.path)
}

// discard does no harm to a file that has taken its place.
func (d *draft) discard() {
	_ = d.file.Close()
	if !d.unnamed {
		_ = scratch.Remove(d.file.Name())
	}
}

// explain names the user's path in place of the temporary one.
func (d *draft) explain(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", d.path, err)
}
