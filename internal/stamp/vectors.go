package stamp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/network"
	"github.com/lockstep/lockstep/internal/network/kernels"
	"github.com/lockstep/lockstep/internal/onnxfile"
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

// answer gives the value of VectorsKey, or why the network gives no answers.
func answer(model *onnxfile.Model, expected Expectation) (string, error) {
	// The plain kernels are not those that a robot will use, so the one checks the other.
	n, err := network.Open(model, expected.Inputs, expected.Outputs, network.Options{Kernels: kernels.Plain})
	if err != nil {
		return "", err
	}
	defer n.Close()
	var answered []json.RawMessage
	for _, probe := range Probes {
		if err = probe.run(n); err != nil {
			continue
		}
		probe.Outputs = map[string][]float32{}
		for _, output := range n.Outputs {
			probe.Outputs[output.Name] = output.Data
		}
		// This fails only for a value that is not finite.
		if text, err := json.Marshal(probe); err == nil {
			answered = append(answered, text)
		}
	}
	if answered == nil {
		return "", cmp.Or(err, errors.New("the network gives no finite answer to ordinary inputs"))
	}
	text, err := json.Marshal(answered)
	return string(text), err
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
