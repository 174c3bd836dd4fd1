package stamp

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Stamped is a model's new file.
type Stamped struct {
	File []byte
	// Untested says why the stamp has no test vectors, or is nil.
	Untested error
}

// Apply returns the model with the contract in its metadata, or a finding.List of the
// ways in which the two disagree. trainedHz is the rate that the user says the weights were trained at, or nil.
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
	if hash, _ := model.Lookup(WeightsKey); vectors == "" || hash != model.WeightsHash() {
		vectors, stamped.Untested = tried.vectors, tried.untested
	}
	if vectors != "" {
		entries = slices.Insert(entries, 0, onnxfile.Entry{Key: VectorsKey, Value: vectors})
	}
	stamped.File, err = Write(model, entries)
	return stamped, err
}

// Write returns a model's file with the entries, and the hash of its weights, in place of any earlier stamp.
func Write(model *onnxfile.Model, entries []onnxfile.Entry) ([]byte, error) {
	others := slices.DeleteFunc(slices.Clone(model.Metadata), func(entry onnxfile.Entry) bool { return strings.HasPrefix(entry.Key, Prefix) })
	return model.WithMetadata(slices.Concat(others, []onnxfile.Entry{{Key: WeightsKey, Value: model.WeightsHash()}}, entries))
}

// Check gives the refusals of Apply. templates/python/model.py.tmpl makes the same ones, and the tests here run on both.
func Check(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) error {
	_, err := examine(controller, model, trainedHz)
	return err
}

func examine(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) (tried trial, err error) {
	expected := Expect(controller)
	findings := expected.checkNetwork(model)
	if _, baked := model.Lookup(BakedKey); baked {
		return tried, findings
	}
	if findings == nil {
		tried = expected.try(model)
	}
	if tried.refusal != nil {
		findings = append(findings, tried.refusal)
	}
	findings = append(findings, expected.checkOwnMetadata(model)...)
	if earlier, stamped := model.Lookup(FingerprintKey); stamped && earlier != contract.Fingerprint(controller.Contract) {
		findings = append(findings, stampedOtherwise(earlier, "stamp the unstamped export"))
	}
	return tried, withRate(findings, model.Path, controller.Contract, trainedHz)
}

func stampedOtherwise(fingerprint, remedy string) *finding.Finding {
	return refuse("the model is stamped with another contract, whose fingerprint is %.40s", fingerprint).WithHint("weights belong to one contract. If that one was wrong, " + remedy)
}

// withRate places findings in a model's file, and adds that of the contract's rate.
func withRate(findings finding.List, path string, c *pb.Contract, trainedHz *big.Rat) error {
	for _, f := range findings {
		f.File = path
	}
	if f := checkRate(c, trainedHz); f != nil {
		findings = append(findings, f)
	}
	return findings.Err()
}

// checkRate exists because weights trained at the old rate fit every shape of the new one.
func checkRate(c *pb.Contract, trainedHz *big.Rat) *finding.Finding {
	control, tuned := contract.Rat(c.ControlHz), contract.Rat(c.Training.TunedHz)
	switch {
	case trainedHz != nil && trainedHz.Cmp(control) != 0:
		return finding.New(finding.Rate, "time.control_hz", "the weights were trained at %s Hz, but the contract runs them at %s Hz", contract.RatText(trainedHz), contract.RatText(control)).
			WithHint("no formula moves weights to another rate: train again, or change the contract's rate back")
	case trainedHz == nil && control.Cmp(tuned) != 0:
		return finding.New(finding.Rate, "time.control_hz", "the contract runs at %s Hz but was tuned at %s Hz, and a model does not show which it was trained at", contract.RatText(control), contract.RatText(tuned)).
			WithHint(fmt.Sprintf("if these weights were trained at %[1]s Hz, confirm it with --trained-hz %[1]s", contract.RatText(control)))
	}
	return nil
}

// CheckTensors compares the names, types and shapes of a model's tensors with a contract's.
// The model may have outputs that the contract does not use.
func (e Expectation) CheckTensors(model *onnxfile.Model) finding.List {
	findings := slices.Concat(compareTensors("input", e.Inputs, model.Inputs()), compareTensors("output", e.Outputs, model.Outputs()))
	// With a name wrong on one side, the spare input on the other is the same mistake.
	if stated := contract.ByName(e.Inputs); findings == nil {
		for _, input := range model.Inputs() {
			if _, ok := stated[input.Name]; !ok {
				findings.Add(finding.TermSet, "", "the model needs the input %q %s, which the contract does not give", input.Name, shapeText(input.Shape))
			}
		}
	}
	return findings
}

func compareTensors(role string, wanted, actual []onnxfile.Tensor) finding.List {
	var findings finding.List
	byName := contract.ByName(actual)
	for _, want := range wanted {
		got, ok := byName[want.Name]
		switch {
		case !ok:
			findings.Add(finding.TermSet, "", "the model has no %s %q", role, want.Name).WithHint("its " + role + "s are " + finding.Some(contract.Names(actual), 12))
		case got.Type != want.Type:
			findings.Add(finding.Precision, "", "the %s %q is %s in the model, but %s in the contract", role, want.Name, got.Type, want.Type)
		case got.Shape != nil && !slices.EqualFunc(got.Shape, want.Shape, func(got, want int64) bool { return got < 0 || got == want }):
			findings.Add(finding.TermSet, "", "the %s %q has the shape %s in the model, but %s in the contract", role, want.Name, shapeText(got.Shape), shapeText(want.Shape))
		}
	}
	return findings
}

func shapeText(shape []int64) string {
	return strings.NewReplacer("-1", "any", " ", ", ").Replace(fmt.Sprint(shape))
}
