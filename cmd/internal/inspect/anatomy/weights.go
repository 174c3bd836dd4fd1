package anatomy

import (
	"bytes"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// Weights is a stored tensor, as a node uses it. The methods that describe it accept nil, which has no elements.
type Weights struct {
	Name         string
	tensor       *onnxpb.Tensor
	isTransposed bool
}

// GetName returns the tensor's name.
func (w *Weights) GetName() string { return w.Name }

// Size is the number of elements that the file holds.
func (w *Weights) Size() int {
	if w == nil {
		return 0
	}
	count, _ := onnxfile.Values(w.tensor)
	return max(count, w.quantizedSize())
}

// quantizedSize counts the elements of a tensor of bytes.
func (w *Weights) quantizedSize() int {
	if name := onnxfile.TypeNames[w.tensor.GetDataType()]; name != "int8" && name != "uint8" {
		return 0
	}
	return len(w.tensor.RawData) + len(w.tensor.Int32Data)
}

// Shape is that which the node sees.
func (w *Weights) Shape() []int64 {
	if w == nil {
		return nil
	}
	if w.isTransposed {
		return []int64{w.tensor.Dims[1], w.tensor.Dims[0]}
	}
	return w.tensor.Dims
}

// isFloats tells learnt values from a graph's other constants: its shapes, its indices and its single numbers.
func (w *Weights) isFloats() bool {
	return w.Size() > 1 && w.tensor.GetDataType() != onnxfile.Int64 && w.tensor.GetDataType() != onnxfile.Int32
}

func (w *Weights) transposed() *Weights {
	if len(w.Shape()) != 2 || w.tensor.Dims[0]*w.tensor.Dims[1] != int64(w.Size()) {
		return w
	}
	return &Weights{Name: w.Name, tensor: w.tensor, isTransposed: !w.isTransposed}
}

// Fits reports whether two tensors have the same elements in the same places, whatever their axes of size 1.
func (w *Weights) Fits(other *Weights) bool {
	extents := func(w *Weights) []int64 {
		return slices.DeleteFunc(slices.Clone(w.Shape()), func(extent int64) bool { return extent == 1 })
	}
	return w.Size() == other.Size() && slices.Equal(extents(w), extents(other))
}

// Change gives the length of the difference to a tensor that fits, as a share of this one's length.
// It is +Inf if they differ and that has no meaning.
func (w *Weights) Change(to *Weights) float64 {
	a, b := w.tensor, to.tensor
	sameLayout := w.isTransposed == to.isTransposed && a.GetDataType() == b.GetDataType()
	if sameLayout && a.RawData != nil && bytes.Equal(a.RawData, b.RawData) {
		return 0
	}
	count, old := onnxfile.Values(a)
	newCount, changed := onnxfile.Values(b)
	if count == 0 || count != newCount {
		return math.Inf(1)
	}
	var size, distance float64
	for i := range count {
		before := old(i)
		after := changed(w.indexIn(to, i))
		if math.Float64bits(before) != math.Float64bits(after) {
			distance += (after - before) * (after - before)
		}
		size += before * before
	}
	if distance == 0 {
		return 0
	} else if math.IsNaN(distance / size) {
		return math.Inf(1)
	}
	return math.Sqrt(distance / size)
}

// indexIn gives the place of one of this tensor's stored elements among those of another.
func (w *Weights) indexIn(other *Weights, index int) int {
	if w.isTransposed == other.isTransposed || len(w.tensor.Dims) != 2 {
		return index
	}
	columns := int(w.tensor.Dims[1])
	if columns <= 0 || int(w.tensor.Dims[0])*columns != w.Size() {
		return index
	}
	return index%columns*int(w.tensor.Dims[0]) + index/columns
}
