package mjcf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
)

// MaxFiles limits a model and its includes.
const MaxFiles = 256

// Expand replaces each <include> with the children of its file's root, and returns the files read.
func Expand(model *source.Element) (files []string, err error) {
	files = []string{filepath.Clean(model.Position.File)}
	var expand func(parent *source.Element, depth int) error
	expand = func(parent *source.Element, depth int) error {
		var children []*source.Element
		for _, child := range parent.Children {
			replacement := []*source.Element{child}
			if child.Is("include") {
				if child, err = include(child, &files, depth); err != nil {
					return err
				}
				replacement = nil
			}
			if err := expand(child, depth+1); err != nil {
				return err
			}
			if replacement == nil {
				replacement = child.Children
			}
			children = append(children, replacement...)
		}
		parent.Children = children
		return nil
	}
	err = expand(model, 0)
	return files, err
}

func include(element *source.Element, files *[]string, depth int) (*source.Element, error) {
	path := filepath.Clean(element.Required("file"))
	if name := path; !filepath.IsAbs(name) {
		// MuJoCo looks beside the main file first, and then beside the including one.
		path = filepath.Join(filepath.Dir((*files)[0]), name)
		if _, err := os.Stat(path); err != nil {
			path = filepath.Join(filepath.Dir(element.Position.File), name)
		}
	}
	if slices.Contains(*files, path) {
		element.Fail("%s is included twice, or in a loop", path)
	} else if len(*files) >= MaxFiles {
		element.Fail("a model may have at most %d files", MaxFiles)
	}
	if err := element.Err(); err != nil {
		return nil, err
	}
	*files = append(*files, path)
	root, err := element.Include(path, depth)
	if errors.Is(err, fs.ErrNotExist) {
		element.Fail("there is no file %s", path)
		return nil, element.Err()
	}
	return root, err
}
