package stamp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// Vector is one input of a network, and its answer. Element i of the inputs, joined in the order
// of their names, is Offset + Scale * sin(i * i), which keeps the stamp small.
type Vector struct {
	Offset  float64              `json:"offset"`
	Scale   float64              `json:"scale"`
	Outputs map[string][]float32 `json:"outputs"`
}

// Probes are the vectors to answer. The last suits a network that takes no negative input.
var Probes = []Vector{{Scale: 0.1}, {Scale: -1}, {Offset: 0.5, Scale: 0.5}}

// vectorTolerance is a share of the largest answer, or of 1. Executors round differently, and a wrong one is off by far more.
const vectorTolerance = 1e-3

func (v Vector) run(n *network.Network) error {
	i := 0.0
	for _, input := range slices.SortedFunc(slices.Values(n.Inputs), func(a, b onnxfile.Tensor) int { return cmp.Compare(a.Name, b.Name) }) {
		for at := range input.Data {
			input.Data[at] = float32(v.Offset + v.Scale*math.Sin(i*i))
			i++
		}
	}
	return n.Run()
}

// trial is the outcome of running a network on the probes. One of its fields is set.
type trial struct {
	// vectors is the value of VectorsKey.
	vectors string
	// untested says why nothing here can run the network.
	untested error
	refusal  *finding.Finding
}

func (e Expectation) try(model *onnxfile.Model) trial {
	// The plain kernels are not those that a robot will use, so the one checks the other.
	n, err := network.Open(model, e.Inputs, e.Outputs, network.Options{Kernels: kernels.Plain})
	if errors.Is(err, network.ErrNoExecutor) {
		return trial{untested: err}
	} else if err != nil {
		return trial{refusal: misfit(err)}
	}
	defer n.Close()
	var answered []string
	var refusal *finding.Finding
	for _, probe := range Probes {
		if err := probe.run(n); err != nil {
			refusal = cmp.Or(refusal, misfit(err))
			continue
		}
		if notFinite := checkFinite(n.Outputs); notFinite != nil {
			refusal = notFinite
			continue
		}
		probe.Outputs = map[string][]float32{}
		for _, output := range n.Outputs {
			probe.Outputs[output.Name] = output.Data
		}
		text, _ := json.Marshal(probe) // finite numbers always encode
		answered = append(answered, string(text))
	}
	if answered == nil {
		return trial{refusal: refusal}
	}
	return trial{vectors: "[" + strings.Join(answered, ",") + "]"}
}

func misfit(cause error) *finding.Finding {
	return finding.New(finding.TermSet, "", "the network does not run with the contract's tensors: %v", cause)
}

func checkFinite(outputs []onnxfile.Tensor) *finding.Finding {
	for _, output := range outputs {
		for i, value := range output.Data {
			if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
				return finding.New(finding.Precision, "", "the network gives no finite answer to ordinary inputs: %s[%d] is %g",
					output.Name, i, value).WithHint("look for a division by zero, as by a normaliser's deviation")
			}
		}
	}
	return nil
}

// ReplayVectors reports whether a network gives the answers in its model's stamp.
func ReplayVectors(model *onnxfile.Model, n *network.Network) error {
	text, ok := model.Lookup(VectorsKey)
	if !ok {
		return errors.New("the stamp has no test vectors, so nothing would show a wrong executor: stamp the model again, where it can be run")
	}
	var vectors [maxVectors]*Vector
	if err := json.Unmarshal([]byte(text), &vectors); err != nil || vectors[0] == nil {
		return errors.New("the stamp's test vectors cannot be read: stamp the model again")
	}
	for i, vector := range slices.DeleteFunc(vectors[:], func(v *Vector) bool { return v == nil }) {
		err := vector.run(n)
		for _, output := range n.Outputs {
			err = cmp.Or(err, compareAnswer(output, vector.Outputs[output.Name]))
		}
		if err != nil {
			return fmt.Errorf("the executor (%s) fails the stamp's test vector %d: %w", n.Executor, i, err)
		}
	}
	return nil
}

// maxVectors bounds the time that loading takes. Further ones are not read.
const maxVectors = 8

func compareAnswer(output onnxfile.Tensor, want []float32) error {
	if len(want) != len(output.Data) {
		return fmt.Errorf("it has %d values of %q, not %d", len(want), output.Name, len(output.Data))
	}
	tolerance := vectorTolerance * max(1, slices.Max(want), -slices.Min(want))
	for i, got := range output.Data {
		if miss := got - want[i]; !(max(miss, -miss) <= tolerance) {
			return fmt.Errorf("%s[%d] is %g, and was %g when the model was stamped", output.Name, i, got, want[i])
		}
	}
	return nil
}
