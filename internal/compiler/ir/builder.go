package ir

import (
	encode "encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Builder makes nodes. It folds constants, drops operations that change nothing, and gives
// equal computations the same node. Shapes that do not fit are the caller's bug, and panic.
type Builder struct {
	known    map[identity]*Node
	elements int
}

// identity is the same for nodes that compute the same. numbers has the shape, and the operands or the data.
type identity struct {
	op      Op
	dtype   DType
	axis    int
	stage   StageID
	port    *Port
	slot    *Slot
	helper  *Func
	numbers string
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return &Builder{known: map[identity]*Node{}} }

// Elements is the total size of the nodes made so far.
func (b *Builder) Elements() int { return b.elements }

func (b *Builder) add(n Node) *Node {
	numbers := encode.AppendUvarint(make([]byte, 0, 64), uint64(len(n.Shape)))
	for _, extent := range n.Shape {
		numbers = encode.AppendUvarint(numbers, uint64(extent))
	}
	for _, arg := range n.Args {
		numbers = encode.AppendUvarint(numbers, uint64(arg.id))
		n.stage = max(n.stage, arg.stage)
	}
	for _, value := range n.Data {
		numbers = encode.LittleEndian.AppendUint64(numbers, math.Float64bits(value))
	}
	if n.stage == 0 && n.Op != Const {
		return b.fold(&n)
	}
	key := identity{n.Op, n.DType, n.Axis, n.stage, n.Port, n.Slot, n.Func, string(numbers)}
	if known, ok := b.known[key]; ok {
		return known
	}
	n.id = len(b.known)
	n.bound = magnitudeBound(&n, func(arg *Node) float64 { return arg.bound })
	b.known[key] = &n
	b.elements += n.Shape.Size()
	return &n
}

func (b *Builder) fold(n *Node) *Node {
	args := make([][]float64, len(n.Args))
	for i, arg := range n.Args {
		args[i] = arg.Data
	}
	out := make([]float64, n.Shape.Size())
	Kernel(n, args, out)()
	folded := b.Const(n.DType, n.Shape, out)
	if n.Op == Gather {
		Named(folded, n.Args[0].Name)
	}
	return folded
}

// Const makes a constant.
func (b *Builder) Const(dtype DType, shape Shape, data []float64) *Node {
	rounded := make([]float64, len(data))
	for i, v := range data {
		rounded[i] = dtype.Round(v) + 0 // the sum turns -0 into 0
	}
	n := b.add(Node{Op: Const, DType: dtype, Shape: shape, Data: rounded})
	n.unhintedUses++
	n.awaitsHint = true
	return n
}

// resized gives a constant whose elements are all the same another shape.
func (b *Builder) resized(splat *Node, shape Shape) *Node {
	data, hint := slices.Repeat(splat.Data[:1], shape.Size()), splat.sureHint()
	return Hinted(b.Const(splat.DType, shape, data), hint)
}

// Floats makes a constant vector of float32.
func (b *Builder) Floats(values ...float64) *Node {
	return b.Const(Float32, Shape{len(values)}, values)
}

// Ints makes a constant vector of int64.
func (b *Builder) Ints(values ...int) *Node {
	data := make([]float64, len(values))
	for i, v := range values {
		data[i] = float64(v)
	}
	return b.Const(Int64, Shape{len(values)}, data)
}

// Truth makes a constant that is one truth value.
func (b *Builder) Truth(holds bool) *Node { return b.Const(Bool, Shape{1}, []float64{truth(holds)}) }

// Input reads a port of a stage.
func (b *Builder) Input(stage StageID, port *Port) *Node {
	return b.add(Node{Op: Input, DType: port.DType, Shape: port.Shape, Port: port, stage: stage})
}

// Read reads a slot. What is computed from it runs no earlier than the given stage.
func (b *Builder) Read(stage StageID, slot *Slot) *Node {
	return b.add(Node{Op: Read, DType: slot.DType, Shape: slot.Shape, Slot: slot, stage: stage})
}

// Apply makes an element-wise node.
func (b *Builder) Apply(op Op, args ...*Node) *Node {
	shapes := make([]Shape, len(args))
	for i, arg := range args {
		shapes[i] = arg.Shape
	}
	shape := BroadcastShape(shapes...)
	if same := unchangedOperand(op, args); same != nil {
		return b.Broadcast(same, shape)
	}
	// C++ compilers warn of an integer compared with itself.
	if (op == Less || op == LessEqual || op == Equal) && args[0] == args[1] && args[0].DType != Float32 {
		return b.Broadcast(b.Truth(op != Less), shape)
	}
	args = slices.Clone(args)
	// Where another operand gives the result its shape, one element of a uniform constant is enough.
	givesShape := func(arg *Node) bool { return arg.Op != Const && slices.Equal(arg.Shape, shape) }
	if slices.ContainsFunc(args, givesShape) {
		for i, arg := range args {
			if _, splat := arg.Splat(); splat {
				args[i] = b.resized(arg, Shape{1})
			}
		}
	}
	return b.add(Node{Op: op, DType: resultType(op, args), Shape: shape, Args: args})
}

func resultType(op Op, args []*Node) DType {
	switch op {
	case IsFinite, Less, LessEqual, Equal:
		return Bool
	case Cast:
		return Float32
	default:
		return args[len(args)-1].DType
	}
}

// unchangedOperand returns the operand that an operation would only repeat, if there is one.
func unchangedOperand(op Op, args []*Node) *Node {
	is := func(i int, want float64) bool {
		value, ok := args[i].Splat()
		return ok && value == want
	}
	switch {
	case (op == Add || op == Sub) && is(1, 0),
		(op == Mul || op == Div) && is(1, 1),
		op == Cast && args[0].DType == Float32:
		return args[0]
	case op == Add && is(0, 0),
		op == Mul && is(0, 1),
		op == Select && (is(0, 1) || args[1] == args[2]):
		return args[1]
	case op == Select && is(0, 0):
		return args[2]
	case op == Not && args[0].Op == Not:
		return args[0].Args[0]
	}
	return nil
}

// BroadcastShape is the shape of an element-wise result.
func BroadcastShape(shapes ...Shape) Shape {
	var out Shape
	for _, shape := range shapes {
		for len(out) < len(shape) {
			out = slices.Insert(out, 0, 1)
		}
		tail := out[len(out)-len(shape):]
		for axis, extent := range shape {
			if extent != 1 && tail[axis] != 1 && extent != tail[axis] {
				panic(fmt.Sprintf("ir: shapes %v do not broadcast", shapes))
			}
			tail[axis] = max(tail[axis], extent)
		}
	}
	return out
}

// Gather picks along an axis by computed indices.
func (b *Builder) Gather(x *Node, axis int, indices *Node) *Node {
	shape := x.Shape.With(axis, indices.Shape[0])
	if _, splat := x.Splat(); splat {
		return b.resized(x, shape)
	}
	first, step, regular := indices.Progression()
	if regular && first == 0 && step == 1 && slices.Equal(shape, x.Shape) {
		return x
	}
	if x.Op == Gather && x.Axis == axis {
		return b.Gather(x.Args[0], axis, b.Gather(x.Args[1], 0, indices))
	}
	if x.Op == Concat && x.Axis == axis && indices.Op == Const {
		start := 0.0
		for _, part := range x.Args {
			end := start + float64(part.Shape[axis])
			if start <= slices.Min(indices.Data) && slices.Max(indices.Data) < end {
				return b.Gather(part, axis, b.Apply(Sub, indices, b.Ints(int(start))))
			}
			start = end
		}
	}
	return b.add(Node{Op: Gather, DType: x.DType, Shape: shape, Args: []*Node{x, indices}, Axis: axis})
}

// Permute is Gather with a condition under which the indices change nothing.
func (b *Builder) Permute(x *Node, axis int, indices, inOrder *Node) *Node {
	n := b.Gather(x, axis, indices)
	if n.Op != Gather || n.Args[0] != x || x.Op == Const {
		return n
	}
	return b.add(Node{Op: Gather, DType: x.DType, Shape: n.Shape, Args: []*Node{x, indices, inOrder}, Axis: axis})
}

// Pick picks along an axis by constant indices.
func (b *Builder) Pick(x *Node, axis int, indices ...int) *Node {
	return b.Gather(x, axis, b.Ints(indices...))
}

// Span lists the integers from start up to, but without, end.
func Span(start, end int) []int {
	span := make([]int, end-start)
	for i := range span {
		span[i] = start + i
	}
	return span
}

// Concat joins tensors along an axis.
func (b *Builder) Concat(axis int, parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	extent := 0
	for _, part := range parts {
		if !slices.Equal(part.Shape.With(axis, 1), parts[0].Shape.With(axis, 1)) {
			panic(fmt.Sprintf("ir: cannot join %v to %v", part.Shape, parts[0].Shape))
		}
		extent += part.Shape[axis]
	}
	shape := parts[0].Shape.With(axis, extent)
	return b.add(Node{Op: Concat, DType: parts[0].DType, Shape: shape, Args: slices.Clone(parts), Axis: axis})
}

// Reshape gives the same elements another shape.
func (b *Builder) Reshape(x *Node, shape ...int) *Node {
	switch {
	case Shape(shape).Size() != x.Shape.Size():
		panic(fmt.Sprintf("ir: cannot reshape %v to %v", x.Shape, shape))
	case slices.Equal(x.Shape, shape):
		return x
	case x.Op == Reshape:
		return b.Reshape(x.Args[0], shape...)
	}
	return b.add(Node{Op: Reshape, DType: x.DType, Shape: slices.Clone(shape), Args: []*Node{x}})
}

// Flatten makes a vector of a tensor.
func (b *Builder) Flatten(x *Node) *Node { return b.Reshape(x, x.Shape.Size()) }

// Broadcast repeats a tensor to fill a shape.
func (b *Builder) Broadcast(x *Node, shape Shape) *Node {
	shape = BroadcastShape(x.Shape, shape)
	if shape.Size() == x.Shape.Size() {
		return b.Reshape(x, shape...)
	}
	return b.add(Node{Op: Broadcast, DType: x.DType, Shape: shape, Args: []*Node{x}})
}

// Reduce makes a Sum or Greatest node.
func (b *Builder) Reduce(op Op, x *Node, axis int) *Node {
	if x.Shape[axis] == 1 {
		return x
	}
	return b.add(Node{Op: op, DType: x.DType, Shape: x.Shape.With(axis, 1), Args: []*Node{x}, Axis: axis})
}

// Call applies a function to the last axis of its operands.
func (b *Builder) Call(f *Func, args ...*Node) *Node {
	rows := make([]Shape, len(args))
	for i, arg := range args {
		if arg.Shape[len(arg.Shape)-1] != len(f.Params[i].Components) {
			panic(fmt.Sprintf("ir: %s cannot take %v as %s", f.Name, arg.Shape, f.Params[i].Name))
		}
		rows[i] = leading(arg.Shape)
	}
	shape := append(BroadcastShape(rows...), len(f.Results))
	return b.add(Node{Op: Call, DType: Float32, Shape: shape, Args: slices.Clone(args), Func: f})
}
