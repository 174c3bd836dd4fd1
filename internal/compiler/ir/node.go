package ir

import (
	"maps"
	"slices"
)

// DType is the type of a tensor's elements.
type DType string

// The element types. Arithmetic is on Float32 and Int64; Uint8 is only cast and moved. A port may have any.
const (
	Float32 DType = "float32"
	Int64   DType = "int64"
	Bool    DType = "bool"
	Uint8   DType = "uint8"
)

// Shape is a tensor's extent along each axis. Elements are stored row by row.
type Shape []int

// Size is the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, extent := range s {
		size *= extent
	}
	return size
}

// With returns the shape with another extent along one axis.
func (s Shape) With(axis, extent int) Shape {
	out := slices.Clone(s)
	out[axis] = extent
	return out
}

// Strides gives the distance between neighbouring elements along each axis.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	for axis := range s {
		strides[axis] = s[axis+1:].Size()
	}
	return strides
}

// Op names a primitive.
type Op string

// Leaves.
const (
	Const Op = "const"
	Input Op = "input"
	// Read gives a slot's value from before the stage's writes.
	Read Op = "read"
)

// Element-wise primitives. Operands broadcast as in NumPy. Every float result is rounded
// to float32, so a product is never fused with a sum. The sign of a zero is unspecified.
const (
	Neg      Op = "neg"
	Abs      Op = "abs"
	Floor    Op = "floor"
	Sqrt     Op = "sqrt"
	Exp      Op = "exp"
	Log      Op = "log"
	Sin      Op = "sin"
	Cos      Op = "cos"
	Tanh     Op = "tanh"
	Asin     Op = "asin"
	IsFinite Op = "is_finite"
	Not      Op = "not"
	// Cast turns a Bool, Int64 or Uint8 into a Float32.
	Cast Op = "cast"

	Add Op = "add"
	Sub Op = "sub"
	Mul Op = "mul"
	Div Op = "div"
	// Mod is on Int64 with a positive divisor. Its result is never negative.
	Mod Op = "mod"
	// Min and Max give NaN if either operand is NaN.
	Min   Op = "min"
	Max   Op = "max"
	Pow   Op = "pow"
	Atan2 Op = "atan2"
	// Comparisons with NaN are false.
	Less      Op = "less"
	LessEqual Op = "less_equal"
	Equal     Op = "equal"
	And       Op = "and"
	Or        Op = "or"

	// Select gives its second operand where the first is true, else its third.
	Select Op = "select"
)

// Primitives that move or combine elements.
const (
	// Gather picks along Axis by a rank-1 Int64 operand, whose values are in range. A third
	// operand, where it is true, promises that they are 0, 1, 2 and so on; it may be ignored.
	Gather    Op = "gather"
	Concat    Op = "concat"
	Reshape   Op = "reshape"
	Broadcast Op = "broadcast"
	// Sum adds along Axis and leaves it with extent 1. The order of addition is unspecified.
	Sum Op = "sum"
	// Greatest is the maximum along Axis, or NaN if there is one.
	Greatest Op = "greatest"
	// Call applies Func to the last axis of its operands. The other axes broadcast.
	Call Op = "call"
)

// Elementwise reports whether each element of the result depends only on the same element of the operands.
func (op Op) Elementwise() bool {
	_, ok := scalarRules[op]
	return ok
}

// Node is one tensor in a program.
type Node struct {
	Op    Op
	DType DType
	Shape Shape
	Args  []*Node

	Axis int       // Gather, Concat, Sum, Greatest
	Data []float64 // Const
	Port *Port     // Input
	Slot *Slot     // Read
	Func *Func     // Call

	// Name and Note make code readable. They are users' text, and not unique. See Named and NameValues.
	Name, Note string

	// hint comes from Hinted. unhintedUses counts the times that a constant was asked for and not given that hint,
	// and awaitsHint tells that the last of them still may be.
	hint         string
	unhintedUses int
	awaitsHint   bool

	id int
	// stage is the first in which the value is known. It is 0 for a constant.
	stage StageID
	// bound is an upper limit on the absolute value of the elements.
	bound float64
}

// Stage is the first in which the value is known, before the program is partitioned. It is 0 for a constant.
func (n *Node) Stage() StageID { return n.stage }

// Unshaped gives the node that has the same elements, before any change of shape. A builder never nests two of those.
func (n *Node) Unshaped() *Node {
	if n.Op == Reshape {
		return n.Args[0]
	}
	return n
}

// Splat reports whether the node is a constant whose elements are all one value.
func (n *Node) Splat() (float64, bool) {
	if n.Op != Const || slices.ContainsFunc(n.Data, func(v float64) bool { return v != n.Data[0] }) {
		return 0, false
	}
	return n.Data[0], true
}

// Progression reports whether the node is a constant of the form start, start+step, and so on.
func (n *Node) Progression() (start, step int, ok bool) {
	if n.Op != Const {
		return 0, 0, false
	}
	start, step = int(n.Data[0]), 1
	if len(n.Data) > 1 {
		step = int(n.Data[1]) - start
	}
	for i, v := range n.Data {
		if int(v) != start+i*step {
			return 0, 0, false
		}
	}
	return start, step, true
}

// Order lists the nodes that the roots depend on, each once, operands first.
func Order(roots ...*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			visit(arg)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Uses counts how often each node is an operand or a root.
func Uses(roots ...*Node) map[*Node]int {
	uses := map[*Node]int{}
	for _, root := range roots {
		uses[root]++
	}
	for _, n := range Order(roots...) {
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	return uses
}

// Primitives lists every op that a back end must translate.
func Primitives() []Op {
	elementwise := slices.Sorted(maps.Keys(scalarRules))
	return append(elementwise, Const, Input, Read, Gather, Concat, Reshape, Broadcast, Sum, Greatest, Call)
}
