package diff

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
)

// Source is all that is known of one of the two files.
type Source struct {
	Path string
	// Contract is nil for a model that holds none, and WhyNoContract then says why.
	Contract      *load.Loaded
	WhyNoContract string
	// IsConfig tells that the contract was imported. Holes are further ones, which its text does not have.
	IsConfig bool
	Holes    finding.List
	// At most one of Model and Weights is set.
	Model   *onnxfile.Model
	Weights *weights.File
	// Notes say where the weights came from.
	Notes map[string]string
}

// IsWhole reports whether the source has a contract that can run.
func (s *Source) IsWhole() bool { return s.Contract != nil && s.Contract.Fragment == nil }

// weightsHash is empty unless the source is a model.
func (s *Source) weightsHash() string {
	switch {
	case s.Model != nil:
		return s.Model.WeightsHash()
	case s.Weights != nil:
		return s.Weights.Hash
	}
	return ""
}

func (s *Source) hasFormatOf(other *Source) bool {
	isSafetensors := func(s *Source) bool { return s.Weights != nil && s.Weights.Tensors != nil }
	return (s.Model == nil) == (other.Model == nil) && isSafetensors(s) == isSafetensors(other)
}

func (s *Source) holdsOnly(section string) bool {
	return s.Contract != nil && s.Contract.Fragment != nil && s.Contract.Fragment.Section == section
}
