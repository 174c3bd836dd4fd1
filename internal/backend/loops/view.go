package loops

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

func (i Index) plus(other Index, factor int) Index {
	if factor == 0 {
		return i
	}
	sum := Index{Terms: slices.Clone(i.Terms), Offset: i.Offset + factor*other.Offset}
	for _, term := range other.Terms {
		term.Factor *= factor
		sum.Terms = append(sum.Terms, term)
	}
	return sum
}

// view finds a tensor's elements in an array.
type view struct {
	array   *Array
	offset  int
	strides []int
}

func wholeView(array *Array, shape ir.Shape) view {
	return view{array: array, strides: shape.Strides()}
}

// at locates an element. Axes beyond those given are at 0.
func (v view) at(position []Index) Element {
	index := Index{Offset: v.offset}
	for axis, along := range position {
		index = index.plus(along, v.strides[axis])
	}
	return Element{v.array, index}
}

// from starts a view further along an axis, and takes every step-th element.
func (v view) from(axis, start, step int) view {
	v.offset += start * v.strides[axis]
	v.strides = slices.Clone(v.strides)
	v.strides[axis] *= step
	return v
}

// runAxis is the first axis from which on a view's elements lie side by side.
func (v view) runAxis(shape ir.Shape) int {
	axis := len(shape)
	for axis > 0 && (shape[axis-1] == 1 || v.strides[axis-1] == shape[axis:].Size()) {
		if v.array.Row > 0 && shape[axis-1] > 1 && v.strides[axis-1] >= v.array.Row {
			break
		}
		axis--
	}
	return axis
}

// reshaped views the same elements under another shape, if strides can do that.
func (v view) reshaped(from, to ir.Shape) (view, bool) {
	if sameButForOnes(from, to) {
		v.strides = moveAxes(v.strides, from, to)
		return v, true
	}
	if v.runAxis(from) > 0 || v.array.Row > 0 {
		return v, false
	}
	v.strides = to.Strides()
	return v, true
}

// broadcast repeats a view's elements along new axes, and along those that have only one.
func (v view) broadcast(from, to ir.Shape) view {
	strides := make([]int, len(to))
	added := len(to) - len(v.strides)
	for axis, extent := range from {
		if extent > 1 {
			strides[added+axis] = v.strides[axis]
		}
	}
	v.strides = strides
	return v
}

func sameButForOnes(a, b ir.Shape) bool {
	isOne := func(extent int) bool { return extent == 1 }
	return slices.Equal(slices.DeleteFunc(slices.Clone(a), isOne), slices.DeleteFunc(slices.Clone(b), isOne))
}

// moveAxes carries what belongs to each axis between two shapes that are the same but for ones.
func moveAxes[T any](perAxis []T, from, to ir.Shape) []T {
	out := make([]T, len(to))
	source := 0
	for axis, extent := range to {
		if extent == 1 {
			continue
		}
		for from[source] == 1 {
			source++
		}
		out[axis] = perAxis[source]
		source++
	}
	return out
}

// broadcastPosition gives the place in an operand that a place in the result comes from.
func broadcastPosition(position []Index, operand ir.Shape) []Index {
	out := slices.Clone(position[len(position)-len(operand):])
	for axis, extent := range operand {
		if extent == 1 {
			out[axis] = Index{}
		}
	}
	return out
}

// view returns where a node's elements are, if they are anywhere yet.
func (w *writer) view(n *ir.Node) (view, bool) {
	if stored, ok := w.stored[n]; ok {
		return stored, true
	}
	switch n.Op {
	case ir.Input:
		return wholeView(w.ports[n.Port], n.Shape), true
	case ir.Read:
		return wholeView(w.slots[n.Slot], n.Shape), true
	case ir.Const:
		return wholeView(w.table(n), n.Shape), true
	case ir.Gather:
		if start, step, regular := n.Args[1].Progression(); regular {
			if source, ok := w.view(n.Args[0]); ok {
				return source.from(n.Axis, start, step), true
			}
		}
	case ir.Reshape:
		if source, ok := w.view(n.Args[0]); ok {
			return source.reshaped(n.Args[0].Shape, n.Shape)
		}
	case ir.Broadcast:
		if source, ok := w.view(n.Args[0]); ok {
			return source.broadcast(n.Args[0].Shape, n.Shape), true
		}
	}
	return view{}, false
}

// table gives the array of a constant.
func (s *shared) table(n *ir.Node) *Array {
	if s.tables[n] == nil {
		name := s.names.Value(n)
		s.tables[n] = &Array{Name: name, Role: Table, DType: n.DType, Size: len(n.Data), Data: n.Data}
	}
	return s.tables[n]
}
