// Package output decides which files a command may replace, and writes them.
//
// A command replaces only a file that lockstep wrote and that is of the kind being written, unless it is forced.
// Even then it replaces no folder, device or input of its own.
package output

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/atomicfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// Kind is a kind of file that lockstep writes.
type Kind struct {
	// Name ends the sentence "it is not ...".
	Name string
	// Matches reports whether the plain file at a path is of this kind. A file that cannot be read is not.
	Matches func(path string) bool
}

// File is one output.
type File struct {
	atomicfile.File
	Kind Kind
}

// Of returns an output whose content is in memory.
func Of(kind Kind, path string, data []byte) File {
	return File{atomicfile.File{Path: path, Data: data}, kind}
}

// Writer stores the outputs of one command.
type Writer struct {
	// Force lets it replace files that lockstep did not write.
	Force bool
	// Inputs are the files that the command reads.
	Inputs []string
}

// Write stores all the files, or none if one of them may not be replaced.
func (w Writer) Write(files ...File) error {
	var contents []atomicfile.File
	taken := map[string]bool{}
	for _, file := range files {
		if err := w.Check(file.Kind, file.Path); err != nil {
			return err
		}
		path, err := filepath.Abs(file.Path)
		if err != nil {
			return err
		}
		if taken[path] {
			return fmt.Errorf("cannot write %s: it is named for two outputs", file.Path)
		}
		taken[path] = true
		contents = append(contents, file.File)
	}
	return atomicfile.Write("", contents)
}

// Make stores what a function makes, and fails before that work if it may not. Checking a model takes as much memory
// as making one, so it checks again only if the file has changed meanwhile.
func (w Writer) Make(kind Kind, path string, build func() (io.Reader, error)) error {
	before, _ := os.Lstat(path)
	if err := w.Check(kind, path); err != nil {
		return err
	}
	content, err := build()
	if err != nil {
		return err
	}
	file := atomicfile.File{Path: path, More: content}
	after, _ := os.Lstat(path)
	if os.SameFile(before, after) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime()) {
		return atomicfile.Write("", []atomicfile.File{file})
	}
	return w.Write(File{file, kind})
}

// Check gives the refusals of Write, so that a command can fail before its work.
func (w Writer) Check(kind Kind, path string) error {
	entry, err := os.Lstat(path)
	if err != nil {
		return nil // nothing is there, or writing will say what is wrong
	}
	if target, err := os.Stat(path); err == nil {
		if err := w.checkUnused(path, target); err != nil {
			return err
		}
	}
	switch {
	case w.Force:
		return nil
	case entry.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symbolic link, so it is left as it is: "+
			"name the file that it points to, or give --force to replace the link", path)
	case entry.Size() == 0 || kind.Matches(path):
		return nil
	}
	return fmt.Errorf("%s is not %s, so it is left as it is: choose another path, or give --force to replace it",
		path, kind.Name)
}

// checkUnused gives the refusals that Force does not lift.
func (w Writer) checkUnused(path string, target fs.FileInfo) error {
	if !target.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	}
	// /dev/stdout leads to a plain file when the shell redirects it.
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("cannot write %s: it is a standard stream of this command, so name a file", path)
		}
	}
	for _, input := range w.allInputs() {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("cannot write %s: it is an input of this command, so choose another path", path)
		}
	}
	return nil
}

// allInputs adds the external data of each model.
func (w Writer) allInputs() []string {
	all := slices.Clone(w.Inputs)
	for _, input := range w.Inputs {
		if strings.EqualFold(filepath.Ext(input), ".onnx") {
			all = append(all, onnxfile.DataFiles(input)...)
		}
	}
	return all
}
