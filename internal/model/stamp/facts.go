package stamp

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// fact is one thing that is known of a model. Generated Python gathers facts of the same names.
type fact struct {
	name string
	// value is what a rule compares, and label is what its message shows.
	value, label string
}

// The names of facts. Each key of an earlier stamp is one too. A role is "input" or "output".
const (
	inputFact         = "input"
	badWeightsFact    = "weights not finite"
	runErrorFact      = "run error"
	badAnswerFact     = "answer not finite"
	trainedRateFact   = "trained rate"
	noTrainedRateFact = "no trained rate"
)

func namesFact(role string) string        { return role + "s" }
func typeFact(role, tensor string) string { return "type of " + role + " " + tensor }

// shapeFact names the type too, so that a tensor of another type is refused for that alone.
func shapeFact(role string, tensor onnxfile.Tensor) string {
	return "shape of " + tensor.Type + " " + role + " " + tensor.Name
}

// metadataFact stands for a key that the exporter wrote, in capitals or not.
func metadataFact(key string) string { return "metadata " + strings.ToLower(key) }

// networkFacts is what a model's graph and its stamp show without running it.
func networkFacts(model *onnxfile.Model) []fact {
	facts := slices.Concat(stampFacts(model), tensorFacts(model))
	if err := model.CheckFinite(); err != nil {
		facts = append(facts, fact{name: badWeightsFact, label: err.Error()})
	}
	return facts
}

func stampFacts(model *onnxfile.Model) []fact {
	var facts []fact
	for key, value := range Entries(model) {
		if strings.HasPrefix(key, Prefix) {
			facts = append(facts, fact{key, value, shorten(value)})
		}
	}
	return facts
}

func tensorFacts(model *onnxfile.Model) []fact {
	inputs := model.Inputs()
	facts := slices.Concat(roleFacts("input", inputs), roleFacts("output", model.Outputs()))
	for _, input := range inputs {
		facts = append(facts, fact{inputFact, input.Name, fmt.Sprintf("%q %s", input.Name, ShapeText(input.Shape))})
	}
	return facts
}

func roleFacts(role string, tensors []onnxfile.Tensor) []fact {
	names := contract.Names(tensors)
	facts := []fact{{namesFact(role), jsonList(tensors, onnxfile.Tensor.GetName), finding.Some(names, 12)}}
	for name, tensor := range contract.ByName(tensors) {
		facts = append(facts, fact{typeFact(role, name), tensor.Type, tensor.Type})
		if tensor.Shape != nil {
			shape := ShapeText(tensor.Shape)
			facts = append(facts, fact{shapeFact(role, tensor), shape, shape})
		}
	}
	return facts
}

// exporterFacts leaves out the keys that have no value.
func exporterFacts(metadata []onnxfile.Entry) []fact {
	var facts []fact
	for _, entry := range metadata {
		if !slices.Contains([]string{"", "null", "None", "[]"}, strings.TrimSpace(entry.Value)) {
			facts = append(facts, fact{metadataFact(entry.Key), entry.Value, strconv.Quote(entry.Key)})
		}
	}
	return facts
}

// rateFact is the rate that the user says the weights were trained at. Without one, its label is how to say so.
func rateFact(trainedHz *big.Rat) fact {
	if trainedHz == nil {
		return fact{name: noTrainedRateFact, label: "--trained-hz "}
	}
	return fact{trainedRateFact, trainedHz.RatString(), contract.RatText(trainedHz)}
}

// anyExtent stands for an extent that a model leaves open.
const anyExtent = "any"

// ShapeText words a tensor's shape.
func ShapeText(shape []int64) string {
	extents := make([]string, len(shape))
	for i, extent := range shape {
		extents[i] = anyExtent
		if extent >= 0 {
			extents[i] = strconv.FormatInt(extent, 10)
		}
	}
	return "[" + strings.Join(extents, ", ") + "]"
}

func shorten(text string) string { return fmt.Sprintf("%.40s", text) }
