package onnx

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// The opsets in which operators gained what we need of them.
const (
	expandSince         = 8
	minBroadcastsSince  = 8
	gatherElementsSince = 11
	whereSince          = 9
	floatEqualSince     = 11
	orderSince          = 12
	sumAxesInputSince   = 13
	otherAxesInputSince = 18
)

const doubleType = 11

var elementTypes = map[ir.DType]int32{ir.Float32: 1, ir.Uint8: 2, ir.Int64: 7, ir.Bool: 9}

// value returns a node's tensor, and adds what computes it.
func (w *writer) value(n *ir.Node) tensor {
	if w.values[n].name != "" {
		return w.values[n]
	}
	if c := w.choices[n]; c != nil {
		w.choose(c)
	} else {
		w.values[n] = w.compute(n)
	}
	return w.values[n]
}

// operators have the meaning of their primitive, wherever composed does not step in.
var operators = map[ir.Op]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Floor: "Floor", ir.Sqrt: "Sqrt", ir.Exp: "Exp", ir.Log: "Log",
	ir.Sin: "Sin", ir.Cos: "Cos", ir.Tanh: "Tanh", ir.Asin: "Asin",
	ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Pow: "Pow", ir.Min: "Min", ir.Max: "Max",
	ir.Less: "Less", ir.LessEqual: "LessOrEqual", ir.Equal: "Equal",
	ir.Not: "Not", ir.And: "And", ir.Or: "Or", ir.Select: "Where",
}

func (w *writer) compute(n *ir.Node) tensor {
	if composed := w.composed(n); composed != nil {
		return w.value(composed)
	}
	switch n.Op {
	case ir.Const:
		return w.aligned(n, 1)
	case ir.Input:
		return w.ports[n.Port]
	case ir.Reshape:
		return w.value(n.Args[0])
	case ir.Broadcast:
		return w.broadcast(n.Args[0], n.Shape)
	case ir.Gather:
		return w.gather(n)
	case ir.Concat:
		return w.concat(n)
	case ir.Sum:
		return w.sum(n)
	case ir.Greatest:
		return w.greatest(n)
	}
	return w.elementwise(n)
}

func (w *writer) elementwise(n *ir.Node) tensor {
	switch {
	case n.Op == ir.Cast:
		return w.cast(w.value(n.Args[0]), elementTypes[ir.Float32])
	case n.Op == ir.Atan2:
		return w.atan2(n.Args[0], n.Args[1])
	case n.Op == ir.Select && w.opset < whereSince:
		return w.selectByGather(n)
	case isShiftedProduct(n):
		return w.matrixProduct(n.Args[0].Unshaped(), n.Args[1])
	case len(n.Args) == 1:
		return w.apply(operators[n.Op], w.value(n.Args[0]))
	}
	args := w.operands(n)
	switch {
	case n.Op == ir.Mod:
		return w.mod(args[0], args[1])
	case n.Op == ir.Less && w.opset < whereSince && n.Args[0].DType != ir.Float32:
		return w.apply("Less", w.cast(args[0], doubleType), w.cast(args[1], doubleType))
	}
	return w.apply(operators[n.Op], args...)
}

// operands leaves it to the operator to broadcast one, where the others give the result its shape.
func (w *writer) operands(n *ir.Node) []tensor {
	args := slices.Clone(n.Args)
	for i, arg := range n.Args {
		if arg.Op != ir.Broadcast {
			continue
		}
		args[i] = arg.Args[0]
		if !isAligned(ir.BroadcastShape(lists.Map(args, func(n *ir.Node) ir.Shape { return n.Shape })...), n.Shape) {
			args[i] = arg
		}
	}
	return lists.Map(args, func(arg *ir.Node) tensor { return w.aligned(arg, 1) })
}

// apply adds an operator that works element by element.
func (w *writer) apply(op string, args ...tensor) tensor {
	shape := ir.BroadcastShape(lists.Map(args, func(x tensor) ir.Shape { return x.shape })...)
	return tensor{w.node(op, lists.Map(args, func(x tensor) string { return x.name })...), shape}
}

// mod is never negative, although Div rounds towards zero.
func (w *writer) mod(dividend, divisor tensor) tensor {
	remainder := func(x tensor) tensor {
		quotient := w.apply("Div", x, divisor)
		return w.apply("Sub", x, w.apply("Mul", quotient, divisor))
	}
	return remainder(w.apply("Add", remainder(dividend), divisor))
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
	case n.Op == ir.Select && n.DType == ir.Bool:
		return b.Broadcast(w.selectTruths(n.Args[0], n.Args[1], n.Args[2]), n.Shape)
	case n.Op == ir.LessEqual && w.opset < orderSince:
		return b.Apply(ir.Or, b.Apply(ir.Less, n.Args...), b.Apply(ir.Equal, n.Args...))
	case n.Op == ir.Equal && w.opset < floatEqualSince && n.Args[0].DType == ir.Float32:
		differ := b.Apply(ir.Or, b.Apply(ir.Less, n.Args...), b.Apply(ir.Less, n.Args[1], n.Args[0]))
		return b.Apply(ir.And, b.Apply(ir.Not, differ), b.Apply(ir.And, isNumber(n.Args[0]), isNumber(n.Args[1])))
	case (n.Op == ir.Min || n.Op == ir.Max) && !w.hasMinAndMaxFor(n):
		first, second := n.Args[0], n.Args[1]
		isSecond := b.Apply(ir.Less, second, first)
		if n.Op == ir.Max {
			isSecond = b.Apply(ir.Less, first, second)
		}
		if n.DType == ir.Float32 && !isFiniteConstant(second) {
			isSecond = b.Apply(ir.Or, isSecond, b.Apply(ir.Not, isNumber(second)))
		}
		return w.where(isSecond, second, first)
	}
	return nil
}

// hasMinAndMaxFor is wary in the older opsets, whose models often meet an old ONNX Runtime that drops a NaN there.
func (w *writer) hasMinAndMaxFor(n *ir.Node) bool {
	return n.DType == ir.Float32 && (w.opset >= orderSince || w.opset >= minBroadcastsSince && !w.mayMeetNaN[n])
}

// selectTruths chooses without Where, which ONNX Runtime lacks for bools.
func (w *writer) selectTruths(condition, ifTrue, ifFalse *ir.Node) *ir.Node {
	b := w.b
	opposite := b.Apply(ir.Not, condition)
	switch {
	case isAll(ifTrue, 1):
		return b.Apply(ir.Or, condition, ifFalse)
	case isAll(ifTrue, 0):
		return b.Apply(ir.And, opposite, ifFalse)
	case isAll(ifFalse, 1):
		return b.Apply(ir.Or, opposite, ifTrue)
	case isAll(ifFalse, 0):
		return b.Apply(ir.And, condition, ifTrue)
	}
	return b.Apply(ir.Or, b.Apply(ir.And, condition, ifTrue), b.Apply(ir.And, opposite, ifFalse))
}

// external stands for a tensor that is in the graph already, so that IR can build on it.
func (w *writer) external(x tensor, dtype ir.DType, shape ir.Shape) *ir.Node {
	port := &ir.Port{Name: x.name, DType: dtype, Shape: shape}
	w.ports[port] = x
	return w.b.Input(ir.Observe, port)
}

// where is a Select of the writer's own. Its condition is external, so that it cannot turn out to be part of a choice.
func (w *writer) where(condition, ifTrue, ifFalse *ir.Node) *ir.Node {
	return w.b.Apply(ir.Select, w.external(w.value(condition), ir.Bool, condition.Shape), ifTrue, ifFalse)
}

// selectByGather chooses without Where, by laying both operands side by side.
func (w *writer) selectByGather(n *ir.Node) tensor {
	b := w.b
	size := n.Shape.Size()
	flat := func(i int) *ir.Node { return b.Flatten(b.Broadcast(n.Args[i], n.Shape)) }
	chosen := w.external(w.cast(w.value(flat(0)), elementTypes[ir.Int64]), ir.Int64, ir.Shape{size})
	index := b.Apply(ir.Add, b.Apply(ir.Mul, chosen, b.Ints(size)), b.Ints(ir.Span(0, size)...))
	return w.value(b.Reshape(b.Gather(b.Concat(0, flat(2), flat(1)), 0, index), n.Shape...))
}

// atan2 is built from Atan in the first quadrant, where the signs of zeros do not matter.
func (w *writer) atan2(y, x *ir.Node) tensor {
	b := w.b
	zero := b.Floats(0)
	rise, run := b.Apply(ir.Abs, y), b.Apply(ir.Abs, x)
	// Two zeros or two infinities have no quotient. Their slopes are 0 and 1.
	ofEqual := b.Apply(ir.Cast, b.Apply(ir.Less, zero, rise))
	slope := w.where(b.Apply(ir.Equal, rise, run), ofEqual, b.Apply(ir.Div, rise, run))
	angle := w.external(w.apply("Atan", w.value(slope)), ir.Float32, slope.Shape)
	angle = b.Apply(ir.Select, b.Apply(ir.Less, x, zero), b.Apply(ir.Sub, b.Floats(math.Pi), angle), angle)
	return w.value(b.Apply(ir.Select, b.Apply(ir.Less, y, zero), b.Apply(ir.Neg, angle), angle))
}
