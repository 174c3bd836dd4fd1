package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/cuetree"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/load"
)

// Write stores the result. It replaces only a file that import wrote and nobody has changed.
// A contract without holes is then checked, and what is wrong with it comes back as findings.
func (r *Result) Write(path string) (finding.List, error) {
	if !strings.EqualFold(filepath.Ext(path), ".cue") {
		return nil, fmt.Errorf("cannot write %s: the output is a .cue file", path)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !unedited(path, info.Size()) {
		return nil, fmt.Errorf("%s has edits, or was not written by import, so it is left as it is: choose another path, or delete it", path)
	}
	if err := atomicfile.Write("", []atomicfile.File{{Path: path, Data: r.Text}}, r.Inputs...); err != nil {
		return nil, err
	}
	for _, hole := range r.Holes {
		hole.File = path
	}
	if r.IsRobot || r.Holes != nil {
		return nil, nil
	}
	_, err := load.Contract(path, "")
	if findings, invalid := errors.AsType[finding.List](err); invalid {
		return findings, nil
	}
	return nil, err
}

func unedited(path string, size int64) bool {
	if size > cuetree.MaxFileSize {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && draft.Unedited("import", text)
}
