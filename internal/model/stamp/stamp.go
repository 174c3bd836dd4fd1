package stamp

import (
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// Stamped is a model's new file.
type Stamped struct {
	File onnxfile.Pieces
	// Untested says why the stamp has no test vectors, or is nil.
	Untested error
	// NeedsLibrary tells that the built-in executor cannot run it.
	NeedsLibrary bool
}

// Options are what the user adds to a contract and a model.
type Options struct {
	// TrainedHz is the rate that the weights were trained at, or nil.
	TrainedHz *big.Rat
	Notes     map[string]string
	// Replaces is the fingerprint of another contract that the model may be stamped with already. The caller has
	// shown that the network cannot feel how the two differ.
	Replaces string
}

// Apply returns the model with the contract in its metadata, or a finding.List of the ways in which the two disagree.
func Apply(controller *lower.Controller, model *onnxfile.Model, options Options) (Stamped, error) {
	tried, err := examineWhole(controller, model, options)
	if err != nil {
		return Stamped{}, err
	}
	return tried.stamp(controller, model, options)
}

// stamp writes the contract and the trial's answers into a model that has passed.
func (t trial) stamp(
	controller *lower.Controller,
	model *onnxfile.Model,
	options Options,
) (stamped Stamped, err error) {
	entries, err := Metadata(controller)
	if err != nil {
		return stamped, err
	}
	hash := model.WeightsHash()
	entries = append(options.NoteEntries(Entries(model), hash), entries...)
	// Earlier answers may be from another executor, and then they are the better check.
	vectors, _ := model.Lookup(VectorsKey)
	stampedHash, _ := model.Lookup(WeightsKey)
	if vectors == "" || stampedHash != hash {
		vectors = t.text()
		stamped.Untested = t.untested
	}
	if vectors != "" {
		entries = slices.Insert(entries, 0, onnxfile.Entry{Key: VectorsKey, Value: vectors})
	}
	stamped.NeedsLibrary = t.needsLibrary
	stamped.File, err = Write(model, entries)
	return stamped, err
}

// Write returns a model's file with the entries, and the hash of its weights, in place of any earlier stamp.
func Write(model *onnxfile.Model, entries []onnxfile.Entry) (onnxfile.Pieces, error) {
	others := slices.DeleteFunc(slices.Clone(model.Metadata), func(entry onnxfile.Entry) bool {
		return strings.HasPrefix(entry.Key, Prefix)
	})
	hash := onnxfile.Entry{Key: WeightsKey, Value: model.WeightsHash()}
	return model.WithMetadata(slices.Concat(others, []onnxfile.Entry{hash}, entries))
}

// Check gives the refusals of Apply.
func Check(controller *lower.Controller, model *onnxfile.Model, options Options) error {
	_, err := examineWhole(controller, model, options)
	return err
}

// examineWhole applies every rule to a model of one network, or to a joined one.
func examineWhole(controller *lower.Controller, model *onnxfile.Model, options Options) (trial, error) {
	expected := Expect(controller)
	expected.replaces = options.Replaces
	if expected.Networks != nil {
		return expected.examineJoined(model, options.TrainedHz)
	}
	tried, findings := expected.examine(model, expected.rateRules(), []fact{rateFact(options.TrainedHz)})
	return tried, findings.Err()
}

// examine applies the rules for one network's file, and any further ones with their facts.
// It runs the network if that passes those that come first.
func (e Expectation) examine(model *onnxfile.Model, moreRules []Rule, moreFacts []fact) (trial, finding.List) {
	var tried trial
	rules := e.NetworkRules()
	facts := networkFacts(model)
	if e.check(rules, facts, model.Path) == nil {
		tried = e.try(model)
	}
	rules = slices.Concat(rules, e.fileRules(), moreRules)
	facts = slices.Concat(facts, tried.failure, exporterFacts(model.Metadata), moreFacts)
	return tried, e.check(rules, facts, model.Path)
}
