package capture

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

// The files of a capture.
const (
	contractFile = "contract.cue"
	traceFile    = "trace.jsonl"
	motionFile   = "motion_in_model.cue"
)

var contractKind, traceKind = output.Unedited(command), output.Trace(command)

// CheckReplaceable refuses a folder in which a capture would replace somebody's work, before the slow recording.
func CheckReplaceable(writer output.Writer, dir string) error {
	return cmp.Or(
		writer.Check(contractKind, filepath.Join(dir, contractFile)),
		writer.Check(traceKind, filepath.Join(dir, traceFile)),
		writer.Check(contractKind, filepath.Join(dir, motionFile)),
	)
}

// Write stores the contract and the trace, and then replays the one against the other.
// They stay if that fails, to be mended.
func (r *Recording) Write(writer output.Writer, dir string) (*Proof, error) {
	r.takeImages()
	file, _, err := r.draft()
	if err != nil {
		return nil, err
	}
	ticks, err := r.trace(r.seeded, tensorNames{withFrame: r.followsMotion(), withMemory: true})
	overlay, unwritten := r.motionInModel()
	if err := errors.Join(err, unwritten); err != nil {
		return nil, err
	}
	files := []output.File{
		output.Of(contractKind, filepath.Join(dir, contractFile), file.Text),
		output.Of(traceKind, filepath.Join(dir, traceFile), ticks),
	}
	if overlay != nil {
		files = append(files, output.Of(contractKind, filepath.Join(dir, motionFile), overlay))
	}
	if err := writer.Write(files...); err != nil {
		return nil, err
	}
	proof := &Proof{Notes: slices.Concat(r.assumed(), file.Notes, r.Recurrence.unreadNotes())}
	for _, written := range files {
		proof.Files = append(proof.Files, written.Path)
	}
	loaded, err := load.Contract(proof.Files[0], "")
	if err != nil {
		return proof, err
	}
	proof.describe(loaded)
	return proof, r.withCaveat(proof.replay(loaded.Controller, ticks, proof.Files[1]))
}
