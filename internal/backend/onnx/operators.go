package onnx

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// ownPrefix starts the name of every value that lockstep adds inside a graph.
const ownPrefix = "lockstep/"

// The opsets in which operators gained what we need of them.
const (
	whereSince, floatEqualSince, orderSince = 9, 11, 12
	sumAxesInputSince, maxAxesInputSince    = 13, 18
)

const doubleType = 11

var elementTypes = map[ir.DType]int32{ir.Float32: 1, ir.Uint8: 2, ir.Int64: 7, ir.Bool: 9}

// writer spells IR in the operators of one opset. A network's own nodes are never converted,
// so it is our nodes that adapt.
type writer struct {
	graph *onnxpb.Graph
	opset int64
	b     *ir.Builder
	ports map[*ir.Port]string
	names map[*ir.Node]string
	count int
}

func (w *writer) newName(hint string) string {
	w.count++
	return fmt.Sprintf("%s%d_%s", ownPrefix, w.count, words.Snake(hint))
}

func (w *writer) node(op string, inputs ...string) string {
	name := w.newName(op)
	w.named(name, op, inputs...)
	return name
}

func (w *writer) named(name, op string, inputs ...string) {
	// ONNX Runtime 1.19 names each node that it fuses after an old one, and refuses the graph if two such names are the same.
	w.graph.Node = append(w.graph.Node, &onnxpb.Node{Name: new(fmt.Sprint(ownPrefix, "node", len(w.graph.Node))), OpType: &op, Input: inputs, Output: []string{name}})
}

// with gives the last node an integer attribute, and passes its output's name on.
func (w *writer) with(name, attribute string, value int64) string {
	const intAttribute = 2
	last := w.graph.Node[len(w.graph.Node)-1]
	last.Attribute = append(last.Attribute, &onnxpb.Attribute{Name: &attribute, I: &value, Type: new(int32(intAttribute))})
	return name
}

func dims(shape ir.Shape) []int64 {
	return lists.Map(shape, func(extent int) int64 { return int64(extent) })
}

func (w *writer) constant(n *ir.Node) string {
	var raw []byte
	for _, v := range n.Data {
		switch n.DType {
		case ir.Float32:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(v)))
		case ir.Int64:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(v)))
		default:
			raw = append(raw, byte(v))
		}
	}
	name := w.newName(n.Name)
	w.graph.Initializer = append(w.graph.Initializer, &onnxpb.Tensor{Name: &name, Dims: dims(n.Shape), DataType: new(elementTypes[n.DType]), RawData: raw})
	return name
}

func (w *writer) reshape(x string, shape ...int) string {
	return w.node("Reshape", x, w.value(w.b.Ints(shape...)))
}

func (w *writer) cast(x string, to int32) string { return w.with(w.node("Cast", x), "to", int64(to)) }

// value returns the name of a node's tensor, and adds what computes it.
func (w *writer) value(n *ir.Node) string {
	if w.names[n] == "" {
		w.names[n] = w.compute(n)
	}
	return w.names[n]
}

var sameMeaning = map[ir.Op]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Floor: "Floor", ir.Sqrt: "Sqrt", ir.Exp: "Exp", ir.Log: "Log", ir.Sin: "Sin", ir.Cos: "Cos", ir.Tanh: "Tanh",
	ir.Asin: "Asin", ir.Not: "Not", ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Pow: "Pow", ir.And: "And", ir.Or: "Or",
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
		return w.with(w.node("Gather", args[:2]...), "axis", int64(n.Axis))
	case ir.Concat:
		return w.with(w.node("Concat", args...), "axis", int64(n.Axis))
	case ir.Reshape:
		return w.reshape(args[0], n.Shape...)
	case ir.Sum:
		return w.reduce("ReduceSum", args[0], n.Axis, sumAxesInputSince)
	case ir.Greatest:
		// ReduceMax may pass over a NaN. The sum of zeros, and of the NaNs themselves, does not.
		x := n.Args[0]
		onlyNaN := w.b.Apply(ir.Select, w.b.Apply(ir.Equal, x, x), w.b.Floats(0), x)
		return w.node("Add", w.reduce("ReduceMax", args[0], n.Axis, maxAxesInputSince), w.value(w.b.Reduce(ir.Sum, onlyNaN, n.Axis)))
	case ir.Mod:
		remainder := func(a string) string { return w.node("Sub", a, w.node("Mul", w.node("Div", a, args[1]), args[1])) }
		return remainder(w.node("Add", remainder(args[0]), args[1]))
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
	return w.node(cmp.Or(sameMeaning[n.Op], newerOperators[n.Op]), args...)
}

// newerOperators serve where composed does not step in.
var newerOperators = map[ir.Op]string{ir.Less: "Less", ir.LessEqual: "LessOrEqual", ir.Equal: "Equal", ir.Min: "Min", ir.Max: "Max", ir.Select: "Where"}

// composed gives a node in terms of other primitives, where this opset has no operator for it.
func (w *writer) composed(n *ir.Node) *ir.Node {
	b := w.b
	isNumber := func(x *ir.Node) *ir.Node {
		return b.Apply(ir.Or, b.Apply(ir.Less, x, b.Floats(1)), b.Apply(ir.Less, b.Floats(0), x))
	}
	switch {
	case n.Op == ir.IsFinite:
		return b.Apply(ir.Less, b.Apply(ir.Abs, n.Args[0]), b.Floats(math.Inf(1)))
	case n.Op == ir.Broadcast:
		source := n.Args[0]
		return b.Reshape(b.Gather(b.Flatten(source), 0, b.Flatten(b.Broadcast(b.Reshape(b.Ints(ir.Span(0, source.Shape.Size())...), source.Shape...), n.Shape))), n.Shape...)
	case n.Op == ir.Select && n.DType == ir.Bool:
		return b.Apply(ir.Or, b.Apply(ir.And, n.Args[0], n.Args[1]), b.Apply(ir.And, b.Apply(ir.Not, n.Args[0]), n.Args[2]))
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
	const intsAttribute = 7
	name := w.node(op, x)
	w.graph.Node[len(w.graph.Node)-1].Attribute = []*onnxpb.Attribute{{Name: new("axes"), Ints: []int64{int64(axis)}, Type: new(int32(intsAttribute))}}
	return name
}

// external stands for a tensor that is in the graph already, so that IR can build on it.
func (w *writer) external(name string, dtype ir.DType, shape ir.Shape) *ir.Node {
	port := &ir.Port{Name: name, DType: dtype, Shape: shape}
	w.ports[port] = name
	return w.b.Input(ir.Observe, port)
}

// selectByGather chooses without Where, by laying both operands side by side.
func (w *writer) selectByGather(n *ir.Node) string {
	b, size := w.b, n.Shape.Size()
	flat := func(i int) *ir.Node { return b.Flatten(b.Broadcast(n.Args[i], n.Shape)) }
	chosen := w.external(w.cast(w.value(flat(0)), elementTypes[ir.Int64]), ir.Int64, ir.Shape{size})
	index := b.Apply(ir.Add, b.Apply(ir.Mul, chosen, b.Ints(size)), b.Ints(ir.Span(0, size)...))
	return w.value(b.Reshape(b.Gather(b.Concat(0, flat(2), flat(1)), 0, index), n.Shape...))
}

// atan2 is built from Atan in the first quadrant, where the signs of zeros do not matter.
func (w *writer) atan2(y, x *ir.Node) string {
	b, zero := w.b, w.b.Floats(0)
	rise, run := b.Apply(ir.Abs, y), b.Apply(ir.Abs, x)
	slope := b.Apply(ir.Select, b.Apply(ir.Equal, rise, run), b.Apply(ir.Cast, b.Apply(ir.Less, zero, rise)), b.Apply(ir.Div, rise, run))
	angle := w.external(w.node("Atan", w.value(slope)), ir.Float32, slope.Shape)
	angle = b.Apply(ir.Select, b.Apply(ir.Less, x, zero), b.Apply(ir.Sub, b.Floats(math.Pi), angle), angle)
	return w.value(b.Apply(ir.Select, b.Apply(ir.Less, y, zero), b.Apply(ir.Neg, angle), angle))
}
