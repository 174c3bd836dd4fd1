package network_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/runtime/network/builtin"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/runtime/network/ort"
	"github.com/lockstep/lockstep/internal/testkit"
)

const shown = 64

// writer makes a graph of one arbitrary node, valid or not. Its output is the start of the node's shape and values.
type writer struct {
	*rand.Rand
	onnxpb.Graph
}

func (w *writer) name() string { return string(rune('a'+len(w.Node)+len(w.Initializer))) + "_" }

func (w *writer) small(count, least, most int) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = int64(least + w.IntN(most-least+1))
	}
	return values
}

func (w *writer) store(kind int32, tensor *onnxpb.Tensor) string {
	tensor.Name, tensor.DataType = new(w.name()), &kind
	w.Initializer = append(w.Initializer, tensor)
	return tensor.GetName()
}

func (w *writer) integers(values ...int64) string {
	return w.store(onnxfile.Int64, &onnxpb.Tensor{Dims: []int64{int64(len(values))}, Int64Data: values})
}

func (w *writer) floats(shape ...int64) string {
	values := make([]float32, contract.Size(shape))
	for i := range values {
		values[i] = float32(w.NormFloat64())
	}
	return w.store(onnxfile.Float32, &onnxpb.Tensor{Dims: shape, FloatData: values})
}

func (w *writer) add(kind string, attributes []*onnxpb.Attribute, inputs ...string) string {
	w.Node = append(w.Node, &onnxpb.Node{OpType: &kind, Input: inputs, Output: []string{w.name()}, Attribute: attributes})
	return w.Node[len(w.Node)-1].Output[0]
}

func integer(name string, value int64) *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: &name, Type: new(int32(2)), I: &value}
}

func oneOf[T any](w *writer, choices ...T) T { return choices[w.IntN(len(choices))] }

func randomModel(t testing.TB, seed uint64) (_ *onnxfile.Model, input onnxfile.Tensor) {
	w, operators := &writer{Rand: rand.New(rand.NewPCG(seed, 0))}, builtin.Operators()
	input = onnxfile.Tensor{Name: "x", Shape: w.small(w.IntN(4), 1, 3)}
	for range contract.Size(input.Shape) {
		input.Data = append(input.Data, float32(2*w.NormFloat64()))
	}
	operands, length := []string{"x"}, 1+w.IntN(2)
	for range oneOf(w, 0, 0, 1, 1, 1, 2, 3, 4) {
		indices := w.integers(w.small(length, -3, 3)...)
		extents := w.integers(w.small(length, -1, 2)...)
		values := w.floats(w.small(w.IntN(3), 1, 3)...)
		operands = append(operands, oneOf(w, "x", indices, extents, values))
	}
	var attributes []*onnxpb.Attribute
	name := oneOf(w, "axis", "axis", "keepdims", "transA", "transB", "start", "end", "allowzero")
	if w.IntN(2) == 0 {
		value := w.small(1, 0, 1)[0]
		if name == "axis" || name == "start" || name == "end" {
			value = w.small(1, -3, 3)[0]
		}
		attributes = append(attributes, integer(name, value))
	} else if w.IntN(3) == 0 {
		list := &onnxpb.Attribute{Name: new(oneOf(w, "axes", "perm")), Type: new(int32(7)), Ints: w.small(length, -1, 2)}
		attributes = append(attributes, list)
	}
	result, first := w.add(operators[w.IntN(len(operators))], attributes, operands...), []*onnxpb.Attribute{integer("axis", 0)}
	toFloat := func(x string) string { return w.add("Cast", []*onnxpb.Attribute{integer("to", onnxfile.Float32)}, x) }
	// With an axis more, a scalar too has a shape that is not empty.
	shape := toFloat(w.add("Shape", nil, w.add("Mul", nil, toFloat(result), w.floats(1))))
	joined := w.add("Concat", first, shape, w.add("Reshape", nil, toFloat(result), w.integers(-1)), w.floats(shown))
	w.Name, w.Input = new("random"), []*onnxpb.ValueInfo{testkit.Tensor("x", testkit.Float32, input.Shape...)}
	w.Output = []*onnxpb.ValueInfo{testkit.Tensor(w.add("Slice", nil, joined, w.integers(0), w.integers(shown)), testkit.Float32, shown)}
	data, err := proto.Marshal(&onnxpb.Model{IrVersion: new(int64(8)), Graph: &w.Graph, OpsetImport: []*onnxpb.OperatorSet{{Version: &w.small(1, 10, 21)[0]}}})
	testkit.Must(t, err)
	model, err := onnxfile.Parse(data)
	testkit.Must(t, err)
	return model, input
}

// compare reports whether both executors ran the model.
func compare(t *testing.T, library *ort.Library, seed uint64) bool {
	model, input := randomModel(t, seed)
	inputs, got, want := []onnxfile.Tensor{input}, model.Outputs(), model.Outputs()
	got[0].Data, want[0].Data = make([]float32, shown), make([]float32, shown)
	executor, err := builtin.Compile(model, inputs, got, kernels.Fastest())
	_, misfit := errors.AsType[builtin.Misfit](err)
	if !misfit && (err != nil || executor.Run() != nil) {
		return false
	}
	session, err := library.Open(model, inputs, want)
	if err != nil {
		return false
	}
	defer session.Close()
	if session.Run() != nil {
		return false
	}
	if misfit {
		t.Fatalf("seed %d: ONNX Runtime runs what is called a misfit: %v on %v", seed, model.Graph().Node[0], input.Shape)
	}
	for i, expected := range want[0].Data {
		a, b := float64(got[0].Data[i]), float64(expected)
		if a != b && !(math.IsNaN(a) && math.IsNaN(b)) && !(math.Abs(a-b) <= 1e-3*max(1, math.Abs(b))) {
			t.Fatalf("seed %d, opset %d, %v on %v: element %d is %g, and %g in ONNX Runtime", seed, model.Opset(), model.Graph().Node[0], input.Shape, i, a, b)
		}
	}
	return true
}

func library(t testing.TB) *ort.Library {
	library, err := ort.Load(testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*"))
	testkit.Must(t, err)
	return library
}

func TestArbitraryNodesAreRefusedOrAgreeWithONNXRuntime(t *testing.T) {
	both, loaded := 0, library(t)
	for seed := range uint64(10_000) {
		if compare(t, loaded, seed) {
			both++
		}
	}
	if both < 500 {
		t.Errorf("only %d nodes were valid", both)
	}
}

func FuzzNodes(f *testing.F) {
	loaded := library(f)
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) { compare(t, loaded, seed) })
}
