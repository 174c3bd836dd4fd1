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
	graph := &onnxpb.Graph{Name: new("perceptron")}
	random := rand.New(rand.NewPCG(1, 2))
	expected := stamp.Expect(loaded.Controller)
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
		graph.Input = append(graph.Input, Tensor(input.Name, Float32, input.Shape...))
		parts = append(parts, reshape(input.Name, 1, -1))
		width += contract.Size(input.Shape)
	}
	x := add("Concat", parts...)
	const integer = 2
	axis := &onnxpb.Attribute{Name: new("axis"), I: new(int64(1)), Type: new(int32(integer))}
	graph.Node[len(graph.Node)-1].Attribute = []*onnxpb.Attribute{axis}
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
