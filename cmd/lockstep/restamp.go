package main

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
)

// succeed lets the job's contract take the place of one that a model is stamped with, if the network cannot feel how
// the two differ. Otherwise it says what the network would feel.
func (job *modelJob) succeed(model *load.File) error {
	earlier, err := model.Contract()
	// The stamp's own rules judge a model that has no contract to be trusted.
	if err != nil || earlier.Baked != nil {
		return nil
	}
	fingerprint := contract.Fingerprint(earlier.Contract)
	if fingerprint != contract.Fingerprint(job.Contract) {
		if !diff.IsUnfelt(earlier, job.Loaded) {
			return feltChanges(earlier, job.Loaded)
		}
		job.options.Replaces = fingerprint
		job.remark += fmt.Sprintf("\nit had the fingerprint %s, and the network cannot feel the change. "+
			"Generate its packages again", fingerprint)
	}
	// The earlier stamp vouches for the rate that the weights were trained at.
	job.options.TrainedHz = cmp.Or(job.options.TrainedHz, contract.Rat(earlier.Contract.ControlHz))
	return nil
}

// feltChanges is the refusal of a model whose contract differs in more than that.
func feltChanges(earlier, wanted *load.Loaded) error {
	const mostListed = 5
	hint := ""
	for i, f := range diff.Compare(earlier, wanted) {
		if diff.AtLeast(f.Class, diff.Callers) && i < mostListed {
			hint += fmt.Sprintf("%s: %s\n    ", f.Position, f.Message)
		}
	}
	remedy := "stamp the unstamped export"
	if !load.IsONNX(earlier.Files[0]) {
		remedy = "delete " + earlier.Files[1]
	}
	const message = "the model is stamped with another contract, whose fingerprint is %s, and the network may feel the change"
	return finding.New(finding.MetadataGap, "", message, contract.Fingerprint(earlier.Contract)).
		At(finding.Position{File: earlier.Files[0]}).
		WithHint(hint + "weights belong to one contract. If that one was wrong, " + remedy).Err()
}
