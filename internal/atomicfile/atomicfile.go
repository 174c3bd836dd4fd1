// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a path and its content: Data, and then all of More, if there is that.
type File struct {
	Path string
	Data []byte
	More io.Reader
}

// Write stores the files under dir, making folders as needed. None takes its place until all
// are safely on the disk. It refuses to replace any of the inputs.
func Write(dir string, files []File, inputs ...string) error {
	var temporaries []string
	defer func() {
		for _, temporary := range temporaries {
			_ = os.Remove(temporary) // gone already, if it took its place
		}
	}()
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		if err := checkReplaceable(path, inputs); err != nil {
			return err
		}
		temporary := filepath.Join(filepath.Dir(path), ".lockstep-"+rand.Text())
		temporaries = append(temporaries, temporary)
		if err := writeSynced(temporary, file); err != nil {
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				err = cause.Err
			}
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	for i, file := range files {
		if err := os.Rename(temporaries[i], filepath.Join(dir, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

func checkReplaceable(path string, inputs []string) error {
	existing, err := os.Stat(path)
	if err != nil {
		return nil // nothing is there, or writing will say what is wrong
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("cannot write %s: it is an input of this command, so choose another path", path)
		}
	}
	return nil
}

func writeSynced(path string, content File) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if _, err = file.Write(content.Data); err == nil && content.More != nil {
		_, err = io.Copy(file, content.More)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
