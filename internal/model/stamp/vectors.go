package stamp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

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

// vectorTolerance is a share of the largest answer, or of 1.
// Executors round differently, and a wrong one is off by far more.
const vectorTolerance = 1e-3

func (v Vector) run(n *network.Network) error {
	byName := func(a, b onnxfile.Tensor) int { return cmp.Compare(a.Name, b.Name) }
	i := 0.0
	for _, input := range slices.SortedFunc(slices.Values(n.Inputs), byName) {
		for at := range input.Data {
			input.Data[at] = float32(v.Offset + v.Scale*math.Sin(i*i))
			i++
		}
	}
	return n.Run("")
}

// trial is the outcome of running a network on the probes. One of its fields is set.
type trial struct {
	// vectors is the value of VectorsKey.
	vectors string
	// untested says why nothing here can run the network.
	untested error
	// failure holds the fact for which the network is refused.
	failure []fact
}

func (e Expectation) try(model *onnxfile.Model) trial {
	// The plain kernels are not those that a robot will use, so the one checks the other.
	n, err := network.Open(model, e.Inputs, e.Outputs, network.Options{Kernels: kernels.Plain})
	if errors.Is(err, network.ErrNoExecutor) {
		return trial{untested: err}
	} else if err != nil {
		return trial{failure: runError(err)}
	}
	defer n.Close()
	var answered []string
	var failure []fact
	for _, probe := range Probes {
		if err := probe.run(n); err != nil {
			if failure == nil {
				failure = runError(err)
			}
			continue
		}
		if notFinite := firstNotFinite(n.Outputs); notFinite != "" {
			failure = []fact{{name: badAnswerFact, label: notFinite}}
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
		return trial{failure: failure}
	}
	return trial{vectors: "[" + strings.Join(answered, ",") + "]"}
}

func runError(cause error) []fact { return []fact{{name: runErrorFact, label: cause.Error()}} }

// firstNotFinite describes the first value that is NaN or infinite, or gives "".
func firstNotFinite(outputs []onnxfile.Tensor) string {
	for _, output := range outputs {
		for i, value := range output.Data {
			if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
				return fmt.Sprintf("%s[%d] is %g", output.Name, i, value)
			}
		}
	}
	return ""
}

// ReplayVectors reports whether a network gives the answers in its model's stamp.
func ReplayVectors(model *onnxfile.Model, n *network.Network) error {
	text, ok := model.Lookup(VectorsKey)
	if !ok {
		return errors.New("the stamp has no test vectors, so nothing would show a wrong executor: " +
			"stamp the model again, where it can be run")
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
