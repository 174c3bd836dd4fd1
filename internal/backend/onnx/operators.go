package onnx

import (
	"math"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// The opsets in which operators gained what we need of them.
const (
	whereSince        = 9
	floatEqualSince   = 11
	orderSince        = 12
	sumAxesInputSince = 13
	maxAxesInputSince = 18
)

const doubleType = 11

var elementTypes = map[ir.DType]int32{ir.Float32: 1, ir.Uint8: 2, ir.Int64: 7, ir.Bool: 9}

// value returns the name of a node's tensor, and adds what computes it.
func (w *writer) value(n *ir.Node) string {
	if w.names[n] == "" {
		w.names[n] = w.compute(n)
	}
	return w.names[n]
}

// operators have the meaning of their primitive, wherever composed does not step in.
var operators = map[ir.Op]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Floor: "Floor", ir.Sqrt: "Sqrt", ir.Exp: "Exp", ir.Log: "Log",
	ir.Sin: "Sin", ir.Cos: "Cos", ir.Tanh: "Tanh", ir.Asin: "Asin",
	ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Pow: "Pow", ir.Min: "Min", ir.Max: "Max",
	ir.Less: "Less", ir.LessEqual: "LessOrEqual", ir.Equal: "Equal",
	ir.Not: "Not", ir.And: "And", ir.Or: "Or", ir.Select: "Where",
}

func (w *writer) compute(n *ir.Node) string {
	if composed := w.composed(n); composed != nil {
		return w.value(composed)
	}
	args := lists.Map(n.Args, w.value)
	switch n.Op {
	case ir.Const:
		return w.constant(n)
	case ir.Input:
		return w.ports[n.Port]
	case ir.Cast:
		return w.cast(args[0], elementTypes[ir.Float32])
	case ir.Gather:
		return w.nodeWith(onnxfile.IntAttribute("axis", int64(n.Axis)), "Gather", args[:2]...)
	case ir.Concat:
		return w.nodeWith(onnxfile.IntAttribute("axis", int64(n.Axis)), "Concat", args...)
	case ir.Reshape:
		return w.reshape(args[0], n.Shape...)
	case ir.Sum:
		return w.reduce("ReduceSum", args[0], n.Axis, sumAxesInputSince)
	case ir.Greatest:
		// ReduceMax may pass over a NaN. The sum of zeros, and of the NaNs themselves, does not.
		x := n.Args[0]
		onlyNaN := w.b.Apply(ir.Select, w.b.Apply(ir.Equal, x, x), w.b.Floats(0), x)
		greatest := w.reduce("ReduceMax", args[0], n.Axis, maxAxesInputSince)
		return w.node("Add", greatest, w.value(w.b.Reduce(ir.Sum, onlyNaN, n.Axis)))
	case ir.Mod:
		return w.mod(args[0], args[1])
	case ir.Atan2:
		return w.atan2(n.Args[0], n.Args[1])
	case ir.Less:
		if w.opset < whereSince && n.Args[0].DType != ir.Float32 {
			return w.node("Less", w.cast(args[0], doubleType), w.cast(args[1], doubleType))
		}
	case ir.Select:
		if w.opset < whereSince {
			return w.selectByGather(n)
		}
	}
	return w.node(operators[n.Op], args...)
}

// mod is never negative, although Div rounds towards zero.
func (w *writer) mod(dividend, divisor string) string {
	remainder := func(x string) string {
		quotient := w.node("Div", x, divisor)
		return w.node("Sub", x, w.node("Mul", quotient, divisor))
	}
	return remainder(w.node("Add", remainder(dividend), divisor))
}

// composed gives a node in terms of other primitives, where this opset has no operator for it.
func (w *writer) composed(n *ir.Node) *ir.Node {
	b := w.b
	// NaN alone fails both comparisons.
	isNumber := func(x *ir.Node) *ir.Node {
		return b.Apply(ir.Or, b.Apply(ir.Less, x, b.Floats(1)), b.Apply(ir.Less, b.Floats(0), x))
	}
	switch {
	case n.Op == ir.IsFinite:
		return b.Apply(ir.Less, b.Apply(ir.Abs, n.Args[0]), b.Floats(math.Inf(1)))
	case n.Op == ir.Broadcast:
		source := n.Args[0]
		places := b.Reshape(b.Ints(ir.Span(0, source.Shape.Size())...), source.Shape...)
		indices := b.Flatten(b.Broadcast(places, n.Shape))
		return b.Reshape(b.Gather(b.Flatten(source), 0, indices), n.Shape...)
	case n.Op == ir.Select && n.DType == ir.Bool:
		ifTrue := b.Apply(ir.And, n.Args[0], n.Args[1])
		ifFalse := b.Apply(ir.And, b.Apply(ir.Not, n.Args[0]), n.Args[2])
		return b.Apply(ir.Or, ifTrue, ifFalse)
	case n.Op == ir.LessEqual && w.opset < orderSince:
		return b.Apply(ir.Or, b.Apply(ir.Less, n.Args...), b.Apply(ir.Equal, n.Args...))
	case n.Op == ir.Equal && w.opset < floatEqualSince && n.Args[0].DType == ir.Float32:
		differ := b.Apply(ir.Or, b.Apply(ir.Less, n.Args...), b.Apply(ir.Less, n.Args[1], n.Args[0]))
		return b.Apply(ir.And, b.Apply(ir.Not, differ), b.Apply(ir.And, isNumber(n.Args[0]), isNumber(n.Args[1])))
	case (n.Op == ir.Min || n.Op == ir.Max) && (w.opset < orderSince || n.DType != ir.Float32):
		first := b.Apply(ir.Less, n.Args...)
		if n.Op == ir.Max {
			first = b.Apply(ir.Less, n.Args[1], n.Args[0])
		}
		if n.DType == ir.Float32 {
			first = b.Apply(ir.Or, first, b.Apply(ir.Not, isNumber(n.Args[0])))
		}
		return b.Apply(ir.Select, first, n.Args[0], n.Args[1])
	}
	return nil
}

func (w *writer) reduce(op, x string, axis int, axesInputSince int64) string {
	if w.opset >= axesInputSince {
		return w.node(op, x, w.value(w.b.Ints(axis)))
	}
	return w.nodeWith(onnxfile.IntsAttribute("axes", int64(axis)), op, x)
}

// external stands for a tensor that is in the graph already, so that IR can build on it.
func (w *writer) external(name string, dtype ir.DType, shape ir.Shape) *ir.Node {
	port := &ir.Port{Name: name, DType: dtype, Shape: shape}
	w.ports[port] = name
	return w.b.Input(ir.Observe, port)
}

// selectByGather chooses without Where, by laying both operands side by side.
func (w *writer) selectByGather(n *ir.Node) string {
	b := w.b
	size := n.Shape.Size()
	flat := func(i int) *ir.Node { return b.Flatten(b.Broadcast(n.Args[i], n.Shape)) }
	chosen := w.external(w.cast(w.value(flat(0)), elementTypes[ir.Int64]), ir.Int64, ir.Shape{size})
	index := b.Apply(ir.Add, b.Apply(ir.Mul, chosen, b.Ints(size)), b.Ints(ir.Span(0, size)...))
	return w.value(b.Reshape(b.Gather(b.Concat(0, flat(2), flat(1)), 0, index), n.Shape...))
}

// atan2 is built from Atan in the first quadrant, where the signs of zeros do not matter.
func (w *writer) atan2(y, x *ir.Node) string {
	b := w.b
	zero := b.Floats(0)
	rise, run := b.Apply(ir.Abs, y), b.Apply(ir.Abs, x)
	// Two zeros or two infinities have no quotient. Their slopes are 0 and 1.
	ofEqual := b.Apply(ir.Cast, b.Apply(ir.Less, zero, rise))
	slope := b.Apply(ir.Select, b.Apply(ir.Equal, rise, run), ofEqual, b.Apply(ir.Div, rise, run))
	angle := w.external(w.node("Atan", w.value(slope)), ir.Float32, slope.Shape)
	angle = b.Apply(ir.Select, b.Apply(ir.Less, x, zero), b.Apply(ir.Sub, b.Floats(math.Pi), angle), angle)
	return w.value(b.Apply(ir.Select, b.Apply(ir.Less, y, zero), b.Apply(ir.Neg, angle), angle))
}
