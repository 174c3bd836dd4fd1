package show

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/load"
)

// CUE returns the contract as a file to edit. It has read the text back, and found the same fingerprints.
func CUE(loaded *load.Loaded) (string, error) {
	c := loaded.Contract
	comments := []string{"The contract of " + filepath.Base(loaded.Files[0]) + "."}
	for _, key := range slices.Sorted(maps.Keys(loaded.Provenance)) {
		comments = append(comments, key+": "+loaded.Provenance[key])
	}
	if !proto.Equal(c.ControlHz, c.Training.TunedHz) {
		const moved = "It was tuned at %s. Here every count of ticks is converted to %s."
		comments = append(comments, fmt.Sprintf(moved, hz(c.Training.TunedHz), hz(c.ControlHz)))
	}
	text, err := cuewrite.Text(c, comments...)
	if err != nil || loaded.Senseless() != nil {
		return string(text), err
	}
	again, err := load.As("contract.cue", text)
	if err != nil {
		return "", fmt.Errorf("%s cannot be written as CUE: %w", loaded.Files[0], err)
	}
	samePolicy := contract.Fingerprint(again.Contract) == contract.Fingerprint(c)
	if !samePolicy || contract.DeploymentFingerprint(again.Contract) != contract.DeploymentFingerprint(c) {
		return "", fmt.Errorf("%s cannot be written as CUE with the same fingerprints", loaded.Files[0])
	}
	return string(text), nil
}
