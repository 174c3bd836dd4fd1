package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	changes := diff.Compare(earlier, job.Loaded)
	fingerprint := contract.Fingerprint(earlier.Contract)
	if fingerprint != contract.Fingerprint(job.Contract) {
		if !diff.IsUnfelt(earlier, job.Loaded) {
			return feltChanges(earlier, changes)
		}
		if !job.hasDeploymentFile && slices.ContainsFunc(changes, changesHardware) {
			return otherHardware(earlier, changes)
		}
		job.options.Replaces = fingerprint
		job.remark += fmt.Sprintf("\nit had the fingerprint %s, and the network cannot feel the change. "+
			"Generate its packages again", fingerprint)
	}
	for _, f := range changes {
		if f.Class == diff.Setup {
			job.remark += "\nits set-up changes: " + f.Message
		}
	}
	// The earlier stamp vouches for the rate that the weights were trained at.
	job.options.TrainedHz = cmp.Or(job.options.TrainedHz, contract.Rat(earlier.Contract.ControlHz))
	return nil
}

// changesHardware reports whether a change is one of those that tell one physical robot from another.
func changesHardware(f *finding.Finding) bool {
	kinds := []finding.Kind{
		finding.JointOrder, finding.QuatOrder, finding.Sign, finding.DefaultPose, finding.Frame, finding.Gains,
	}
	return f.Class == diff.Setup && slices.Contains(kinds, f.Kind) && !strings.HasPrefix(f.Field, "actuators.")
}

// otherHardware is the refusal to drop, along with a harmless change, the set-up of the robot that a model was for.
func otherHardware(earlier *load.Loaded, changes finding.List) error {
	const message = "the model is stamped for a robot with another set-up, which the new contract would replace"
	return finding.New(finding.MetadataGap, "", message).
		At(finding.Position{File: earlier.Files[0]}).
		WithHint(listed(changes, changesHardware) + "give the robot's deployment file as --deployment").Err()
}

// feltChanges is the refusal of a model whose network may feel how the contracts differ.
func feltChanges(earlier *load.Loaded, changes finding.List) error {
	remedy := "stamp the unstamped export"
	if !load.IsONNX(earlier.Files[0]) {
		remedy = "delete " + earlier.Files[1]
	}
	isFelt := func(f *finding.Finding) bool { return diff.AtLeast(f.Class, diff.Callers) }
	const message = "the model is stamped with another contract, whose fingerprint is %s, " +
		"and the network may feel the change"
	return finding.New(finding.MetadataGap, "", message, contract.Fingerprint(earlier.Contract)).
		At(finding.Position{File: earlier.Files[0]}).
		WithHint(listed(changes, isFelt) + "weights belong to one contract. If that one was wrong, " + remedy).Err()
}

// listed gives the first few wanted changes as lines of a hint.
func listed(changes finding.List, wanted func(*finding.Finding) bool) (lines string) {
	const most = 5
	count := 0
	for _, f := range changes {
		if wanted(f) && count < most {
			lines += fmt.Sprintf("%s: %s\n    ", f.Position, f.Message)
			count++
		}
	}
	return lines
}
