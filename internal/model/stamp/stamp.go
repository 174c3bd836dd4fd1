package stamp

import (
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// Stamped is a model's new file.
type Stamped struct {
	File []byte
	// Untested says why the stamp has no test vectors, or is nil.
	Untested error
}

// Apply returns the model with the contract in its metadata, or a finding.List of the ways in which the two disagree.
// trainedHz is the rate that the user says the weights were trained at, or nil.
func Apply(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) (stamped Stamped, err error) {
	tried, err := examine(controller, model, trainedHz)
	if err != nil {
		return stamped, err
	}
	entries, err := Metadata(controller)
	if err != nil {
		return stamped, err
	}
	// Earlier answers may be from another executor, and then they are the better check.
	vectors, _ := model.Lookup(VectorsKey)
	stampedHash, _ := model.Lookup(WeightsKey)
	if vectors == "" || stampedHash != model.WeightsHash() {
		vectors = tried.vectors
		stamped.Untested = tried.untested
	}
	if vectors != "" {
		entries = slices.Insert(entries, 0, onnxfile.Entry{Key: VectorsKey, Value: vectors})
	}
	stamped.File, err = Write(model, entries)
	return stamped, err
}

// Write returns a model's file with the entries, and the hash of its weights, in place of any earlier stamp.
func Write(model *onnxfile.Model, entries []onnxfile.Entry) ([]byte, error) {
	others := slices.DeleteFunc(slices.Clone(model.Metadata), func(entry onnxfile.Entry) bool {
		return strings.HasPrefix(entry.Key, Prefix)
	})
	hash := onnxfile.Entry{Key: WeightsKey, Value: model.WeightsHash()}
	return model.WithMetadata(slices.Concat(others, []onnxfile.Entry{hash}, entries))
}

// Check gives the refusals of Apply.
func Check(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) error {
	_, err := examine(controller, model, trainedHz)
	return err
}

// examine applies every rule, and runs the network if it passes those that come first.
func examine(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) (tried trial, err error) {
	expected := Expect(controller)
	rules := expected.NetworkRules()
	facts := networkFacts(model)
	if expected.check(rules, facts, model.Path) == nil {
		tried = expected.try(model)
	}
	rules = append(rules, expected.OtherRules()...)
	facts = slices.Concat(facts, tried.failure, exporterFacts(model.Metadata), []fact{rateFact(trainedHz)})
	return tried, expected.check(rules, facts, model.Path).Err()
}
