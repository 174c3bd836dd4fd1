package onnxfile

// The types of the tensors that an executor takes.
const (
	Float32Type = "float32"
	Int64Type   = "int64"
	BoolType    = "bool"
)

// ElementTypes gives ONNX's number for each of those.
var ElementTypes = map[string]int32{Float32Type: Float32, Int64Type: Int64, BoolType: Bool}

// Tensor describes an input or an output.
type Tensor struct {
	Name string
	// Type is the element type as NumPy spells it.
	Type string
	// Shape holds -1 for an extent that is left open. It is nil if even the rank is.
	Shape []int64
	// Data is the memory that an executor reads or fills, with 0 and 1 for a bool. A tensor of int64 has Integers
	// in its place, and a description has neither.
	Data     []float32
	Integers []int64
}

// GetName returns the tensor's name.
func (t Tensor) GetName() string { return t.Name }

// Size is the number of elements in the tensor's memory.
func (t Tensor) Size() int { return len(t.Data) + len(t.Integers) }

// Set fills the tensor's memory, whatever its type.
func (t Tensor) Set(values []float64) {
	for i := range t.Data {
		t.Data[i] = float32(values[i])
	}
	for i := range t.Integers {
		t.Integers[i] = int64(values[i])
	}
}

// Values gives a copy of the tensor's memory, whatever its type.
func (t Tensor) Values() []float64 {
	values := make([]float64, 0, t.Size())
	for _, v := range t.Data {
		values = append(values, float64(v))
	}
	for _, v := range t.Integers {
		values = append(values, float64(v))
	}
	return values
}
