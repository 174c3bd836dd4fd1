package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/trace"
)

// The files of a capture.
const (
	contractFile = "contract.cue"
	traceFile    = "trace.jsonl"
	motionFile   = "motion_in_model.cue"
)

// CheckReplaceable refuses a folder in which a capture would replace somebody's work.
func CheckReplaceable(dir string) error {
	for _, name := range []string{contractFile, traceFile, motionFile} {
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if ticks, err := trace.NewReader(bytes.NewReader(old), path); !draft.Unedited(command, old) && (err != nil || !strings.HasPrefix(ticks.Header.Source, traceSource)) {
			return fmt.Errorf("%s has edits, or was not written by capture, so it is left as it is: capture to another folder, and compare the two with lockstep diff", path)
		}
	}
	return nil
}

// Write stores the contract and the trace, and then replays the one against the other. They stay if that fails, to be mended.
func (r *Recording) Write(dir string) (*Proof, error) {
	if err := CheckReplaceable(dir); err != nil {
		return nil, err
	}
	file, _, err := r.draft()
	if err != nil {
		return nil, err
	}
	ticks, err := r.trace(r.seeded, tensorNames{withFrame: r.followsMotion()})
	overlay, unwritten := r.motionInModel()
	if err := errors.Join(err, unwritten); err != nil {
		return nil, err
	}
	files := []atomicfile.File{{Path: contractFile, Data: file.Text}, {Path: traceFile, Data: ticks}}
	if overlay != nil {
		files = append(files, atomicfile.File{Path: motionFile, Data: overlay})
	}
	if err := atomicfile.Write(dir, files); err != nil {
		return nil, err
	}
	proof := &Proof{Notes: slices.Concat(r.assumed(), file.Notes)}
	for _, written := range files {
		proof.Files = append(proof.Files, filepath.Join(dir, written.Path))
	}
	loaded, err := load.Contract(proof.Files[0], "")
	if err != nil {
		return proof, err
	}
	proof.describe(loaded)
	return proof, proof.replay(loaded.Controller, ticks, proof.Files[1])
}
