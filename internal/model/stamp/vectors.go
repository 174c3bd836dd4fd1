package stamp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// Vector is one input of a network, and its answer. Element i of the inputs, joined in the order
// of their names, is Offset + Scale * sin(i * i), which keeps the stamp small.
type Vector struct {
	// Network is empty unless the model joins several. The tensors have their own names.
	Network string               `json:"network,omitempty"`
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
		values := make([]float64, input.Size())
		for at := range values {
			values[at] = asType(input.Type, v.Offset+v.Scale*math.Sin(i*i))
			i++
		}
		input.Set(values)
	}
	return n.Run("")
}

// asType keeps integers to 0 and 1, which suit any table of tokens, and has a mask start with true.
func asType(elementType string, value float64) float64 {
	switch {
	case elementType == onnxfile.Float32Type:
		return value
	case elementType == onnxfile.Int64Type && math.Abs(value) > 0.5, elementType == onnxfile.BoolType && value >= 0:
		return 1
	}
	return 0
}

// trial is the outcome of running a model's networks on the probes.
type trial struct {
	vectors []Vector
	// untested says why nothing here can run the network.
	untested error
	// needsLibrary tells that a network ran in ONNX Runtime.
	needsLibrary bool
	// failure holds the fact for which the network is refused.
	failure []fact
}

// text is the value of VectorsKey. It is empty unless every network was run.
func (t trial) text() string {
	if t.untested != nil {
		return ""
	}
	text, _ := json.Marshal(t.vectors) // finite numbers always encode
	return string(text)
}

func (e Expectation) try(model *onnxfile.Model) trial {
	// The reference kernels are not those that a robot will use, so the one checks the other.
	n, err := network.Open(model, e.Inputs, e.Outputs, network.Options{Kernels: kernels.Reference})
	if errors.Is(err, network.ErrNoExecutor) {
		return trial{untested: err}
	} else if err != nil {
		return trial{failure: runError(err)}
	}
	defer n.Close()
	var answered []Vector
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
		probe.Network = e.network
		probe.Outputs = map[string][]float32{}
		for _, output := range n.Outputs {
			probe.Outputs[output.Name] = slices.Clone(output.Data)
		}
		answered = append(answered, probe)
	}
	if answered == nil {
		return trial{failure: failure}
	}
	return trial{vectors: answered, needsLibrary: n.Executor == network.LibraryExecutor}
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

// ReplayVectors reports whether each network gives the answers in its model's stamp.
func ReplayVectors(model *onnxfile.Model, n *network.Network) error {
	text, ok := model.Lookup(VectorsKey)
	if !ok {
		return errors.New("the stamp has no test vectors, so nothing would show a wrong executor: " +
			"stamp the model again, where it can be run")
	}
	unreadable := errors.New("the stamp's test vectors cannot be read: stamp the model again")
	var stored [maxVectors * contract.MaxNetworks]*Vector
	if json.Unmarshal([]byte(text), &stored) != nil {
		return unreadable
	}
	var vectors []Vector
	for _, vector := range stored {
		if vector != nil {
			vectors = append(vectors, *vector)
		}
	}
	for _, name := range n.Names() {
		own := vectorsOf(name, vectors)
		if own == nil {
			return unreadable
		}
		err := replay(own, n.Part(name))
		if err != nil && name != "" {
			return fmt.Errorf("the network %s: %w", name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func vectorsOf(network string, all []Vector) (own []Vector) {
	for _, vector := range all {
		if vector.Network == network && len(own) < maxVectors {
			own = append(own, vector)
		}
	}
	return own
}

func replay(vectors []Vector, n *network.Network) error {
	for i, vector := range vectors {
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

// maxVectors bounds the time that loading takes. Further ones of a network are not run.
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
