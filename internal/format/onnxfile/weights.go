package onnxfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// ONNX's numbers for element types.
const (
	Float32  = 1
	Int32    = 6
	Int64    = 7
	Bool     = 9
	Float16  = 10
	Float64  = 11
	BFloat16 = 16
)

// weights is a stored tensor, and the name by which nodes use it.
type weights struct {
	*onnxpb.Tensor
	name string
}

// graphs lists the model's graph, its functions, and every graph inside those.
func graphs(model *onnxpb.Model) []*onnxpb.Graph {
	all := []*onnxpb.Graph{model.Graph}
	for _, function := range model.Functions {
		defaults := &onnxpb.Node{Attribute: function.AttributeProto}
		all = append(all, &onnxpb.Graph{Node: append(slices.Clip(function.Node), defaults)})
	}
	for i := 0; i < len(all); i++ {
		for _, node := range all[i].Node {
			all = append(all, innerGraphs(node)...)
		}
	}
	return all
}

func (m *Model) weights() (all []weights) {
	add := func(name string, tensors ...*onnxpb.Tensor) {
		for _, tensor := range tensors {
			if tensor != nil {
				all = append(all, weights{tensor, cmp.Or(name, tensor.GetName())})
			}
		}
	}
	for _, graph := range graphs(m.parsed) {
		add("", graph.Initializer...)
		for _, sparse := range graph.SparseInitializer {
			add("", sparse.Values, sparse.Indices)
		}
		for _, node := range graph.Node {
			for _, attribute := range node.Attribute {
				name := ""
				if len(node.Output) > 0 {
					name = node.Output[0]
				}
				add(name, attribute.T)
				add(name, attribute.Tensors...)
				for _, sparse := range append(slices.Clip(attribute.SparseTensors), attribute.SparseTensor) {
					add(name, sparse.GetValues(), sparse.GetIndices())
				}
			}
		}
	}
	return all
}

// encodings gives the bytes in an element of raw data, and its value.
var encodings = map[int32]struct {
	size   int
	decode func([]byte) float64
}{
	Float32: {4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	Float64: {8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
	Bool:    {1, func(b []byte) float64 { return float64(min(b[0], 1)) }},
	Int32:   {4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }},
	Int64:   {8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }},

	Float16:  {2, func(b []byte) float64 { return fromFloat16(binary.LittleEndian.Uint16(b)) }},
	BFloat16: {2, func(b []byte) float64 { return fromBFloat16(binary.LittleEndian.Uint16(b)) }},
}

func fromBFloat16(bits uint16) float64 { return float64(math.Float32frombits(uint32(bits) << 16)) }

func fromFloat16(bits uint16) float64 {
	wide := uint32(bits&0x8000)<<16 | uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 {
		wide |= 0x7f800000
	}
	return float64(math.Float32frombits(wide)) * 0x1p112
}

// Values gives the number of elements that a tensor stores, and each of them. A type that is not listed above has none.
func Values(t *onnxpb.Tensor) (count int, at func(int) float64) {
	encoding, known := encodings[t.GetDataType()]
	switch kind := t.GetDataType(); {
	case !known:
		return 0, nil
	case t.RawData != nil:
		at = func(i int) float64 { return encoding.decode(t.RawData[i*encoding.size:]) }
		return len(t.RawData) / encoding.size, at
	case kind == Float32:
		return listed(t.FloatData)
	case kind == Float64:
		return listed(t.DoubleData)
	case kind == Int32, kind == Bool:
		return listed(t.Int32Data)
	case kind == Int64:
		return listed(t.Int64Data)
	case kind == Float16:
		return len(t.Int32Data), func(i int) float64 { return fromFloat16(uint16(t.Int32Data[i])) }
	}
	return len(t.Int32Data), func(i int) float64 { return fromBFloat16(uint16(t.Int32Data[i])) }
}

// ReadFloats fills a slice with a tensor's elements from an index on.
func ReadFloats(t *onnxpb.Tensor, first int, into []float32) {
	switch {
	case t.GetDataType() != Float32:
		_, at := Values(t)
		for i := range into {
			into[i] = float32(at(first + i))
		}
	case t.RawData == nil:
		copy(into, t.FloatData[first:])
	default:
		raw := t.RawData[4*first:]
		for i := range into {
			into[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i : 4*i+4]))
		}
	}
}

func listed[T float32 | float64 | int32 | int64](values []T) (int, func(int) float64) {
	return len(values), func(i int) float64 { return float64(values[i]) }
}

// Bounding lists the operators to which infinity is an ordinary operand.
var Bounding = []string{
	"Clip", "Min", "Max", "Where", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual",
}

// Weighing lists the operators that multiply by their weights. Any other may take minus infinity in a model that has
// a Softmax, as that is how attention masks its scores.
var Weighing = []string{"Gemm", "MatMul", "Conv", "LSTM", "GRU"}

// CheckFinite reports the first weights that hold NaN, or an infinity that is more than an open bound or a mask.
func (m *Model) CheckFinite() error {
	computedWith, weighedWith := map[string]bool{}, map[string]bool{}
	hasSoftmax := false
	for _, graph := range graphs(m.parsed) {
		for _, node := range graph.Node {
			hasSoftmax = hasSoftmax || node.GetOpType() == "Softmax"
			for _, input := range node.Input {
				computedWith[input] = computedWith[input] || !slices.Contains(Bounding, node.GetOpType())
				weighedWith[input] = weighedWith[input] || slices.Contains(Weighing, node.GetOpType())
			}
		}
	}
	for _, w := range m.weights() {
		count, at := Values(w.Tensor)
		mayMask := hasSoftmax && !weighedWith[w.name]
		for i := finiteStart(w.Tensor); i < count; i++ {
			v := at(i)
			isMask := mayMask && v < 0
			if math.IsNaN(v) || math.IsInf(v, 0) && computedWith[w.name] && !isMask {
				return fmt.Errorf("the weights %q hold %g at index %d", w.name, v, i)
			}
		}
	}
	return nil
}

// finiteStart is a quick count of leading elements that are known to be finite.
func finiteStart(t *onnxpb.Tensor) (count int) {
	const exponent = 0x7f800000
	if t.GetDataType() != Float32 {
		return 0
	}
	for raw := t.RawData; len(raw) >= 4 && binary.LittleEndian.Uint32(raw)&exponent != exponent; raw = raw[4:] {
		count++
	}
	return count
}

// Stored gives each tensor that the model stores, by the name under which nodes use it.
func (m *Model) Stored() map[string]*onnxpb.Tensor {
	stored := map[string]*onnxpb.Tensor{}
	for _, w := range m.weights() {
		stored[w.name] = w.Tensor
	}
	return stored
}
