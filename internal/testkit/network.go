package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Perceptron returns a graph with a contract's tensors and seeded weights. Each hidden layer has the activation.
func Perceptron(loaded *load.Loaded, activation string, hidden ...int) *onnxpb.Graph {
	return SeededPerceptron(loaded, 1, activation, hidden...)
}

// SeededPerceptron is a Perceptron whose weights are those of a seed.
func SeededPerceptron(loaded *load.Loaded, seed uint64, activation string, hidden ...int) *onnxpb.Graph {
	return perceptron(stamp.Expect(loaded.Controller), seed, activation, hidden)
}

func perceptron(expected stamp.Expectation, seed uint64, activation string, hidden []int) *onnxpb.Graph {
	graph := &onnxpb.Graph{Name: new("perceptron")}
	random := rand.New(rand.NewPCG(seed, 2))
	add := func(kind string, inputs ...string) string {
		node := &onnxpb.Node{OpType: &kind, Input: inputs, Output: []string{fmt.Sprint("value", len(graph.Node))}}
		graph.Node = append(graph.Node, node)
		return node.Output[0]
	}
	store := func(tensor *onnxpb.Tensor) string {
		tensor.Name = new(fmt.Sprint("weights", len(graph.Initializer)))
		graph.Initializer = append(graph.Initializer, tensor)
		return tensor.GetName()
	}
	reshape := func(x string, shape ...int64) string {
		rank := []int64{int64(len(shape))}
		extents := store(&onnxpb.Tensor{DataType: new(int32(onnxfile.Int64)), Dims: rank, Int64Data: shape})
		return add("Reshape", x, extents)
	}
	weights := func(deviation float64, shape ...int64) string {
		values := make([]float32, contract.Size(shape))
		for i := range values {
			values[i] = float32(deviation * random.NormFloat64())
		}
		return store(&onnxpb.Tensor{DataType: new(int32(Float32)), Dims: shape, FloatData: values})
	}
	dense := func(x string, inputs, outputs int, gain float64) string {
		matrix := weights(gain/math.Sqrt(float64(inputs)), int64(inputs), int64(outputs))
		return add("Gemm", x, matrix, weights(0.1, int64(outputs)))
	}
	var parts []string
	width := 0
	for _, input := range expected.Inputs {
		graph.Input = append(graph.Input, Tensor(input.Name, onnxfile.ElementTypes[input.Type], input.Shape...))
		floats := input.Name
		if input.Type != onnxfile.Float32Type {
			floats = add("Cast", input.Name)
			graph.Node[len(graph.Node)-1].Attribute = []*onnxpb.Attribute{onnxfile.IntAttribute("to", Float32)}
		}
		parts = append(parts, reshape(floats, 1, -1))
		width += contract.Size(input.Shape)
	}
	x := add("Concat", parts...)
	graph.Node[len(graph.Node)-1].Attribute = []*onnxpb.Attribute{onnxfile.IntAttribute("axis", 1)}
	for _, size := range hidden {
		x, width = add(activation, dense(x, width, size, 1)), size
	}
	for _, output := range expected.Outputs {
		reshape(dense(x, width, contract.Size(output.Shape), 0.2), output.Shape...)
		graph.Node[len(graph.Node)-1].Output[0] = output.Name
		graph.Output = append(graph.Output, Tensor(output.Name, Float32, output.Shape...))
	}
	return graph
}
