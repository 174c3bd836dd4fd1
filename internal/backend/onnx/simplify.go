package onnx

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// simplifier is a builder that keeps nodes few, since each node of a graph costs more than its arithmetic.
type simplifier struct {
	*ir.Builder
	finiteness
	// chains describes the nodes that only move, scale and shift the elements of another.
	chains map[*ir.Node]chain
	// mayMeetNaN marks each Min and Max whose operands are not known to be finite.
	mayMeetNaN map[*ir.Node]bool
}

func newSimplifier() *simplifier {
	return &simplifier{
		Builder:    ir.NewBuilder(),
		finiteness: newFiniteness(),
		chains:     map[*ir.Node]chain{},
		mayMeetNaN: map[*ir.Node]bool{},
	}
}

// Apply makes an element-wise node.
func (s *simplifier) Apply(op ir.Op, args ...*ir.Node) *ir.Node {
	n := s.Builder.Apply(op, args...)
	if n.Op != op {
		return n
	}
	if (op == ir.Min || op == ir.Max) && (!s.isFinite(args[0]) || !s.isFinite(args[1])) {
		s.mayMeetNaN[n] = true
	}
	if simpler := s.simpler(n); simpler != nil {
		return s.Broadcast(simpler, n.Shape)
	}
	return s.joinSteps(n)
}

// Gather picks along an axis by computed indices.
func (s *simplifier) Gather(x *ir.Node, axis int, indices *ir.Node) *ir.Node {
	n := s.Builder.Gather(x, axis, indices)
	if n.Op != ir.Gather {
		return n
	}
	return s.joinSteps(n)
}

// Pick picks along an axis by constant indices.
func (s *simplifier) Pick(x *ir.Node, axis int, indices ...int) *ir.Node {
	return s.Gather(x, axis, s.Ints(indices...))
}

// like makes a node that does what n does, to other operands.
func (s *simplifier) like(n *ir.Node, args []*ir.Node) *ir.Node {
	switch {
	case n.Op == ir.Call:
		return s.inline(n.Func, args, n.Shape)
	case n.Op == ir.Gather:
		return s.Gather(args[0], n.Axis, args[1])
	case n.Op.Elementwise():
		return s.Apply(n.Op, args...)
	}
	return (&ir.Rebuilder{Builder: s.Builder}).Like(n, args)
}

// replacing returns a rebuilder of this builder's own nodes, with stand-ins for some.
func (s *simplifier) replacing(standIns map[*ir.Node]*ir.Node) *ir.Rebuilder {
	return &ir.Rebuilder{Builder: s.Builder, Replace: func(n *ir.Node, args []*ir.Node) *ir.Node {
		switch {
		case standIns[n] != nil:
			return standIns[n]
		case slices.Equal(args, n.Args):
			return n
		}
		return s.like(n, args)
	}}
}

func isAll(n *ir.Node, want float64) bool {
	value, isSplat := n.Splat()
	return isSplat && value == want
}

// simpler gives the same values from fewer nodes, though perhaps in a shape that has yet to be broadcast, or nil.
func (s *simplifier) simpler(n *ir.Node) *ir.Node {
	switch n.Op {
	case ir.And:
		return eitherWay(n, func(a, b *ir.Node) *ir.Node { return decided(a, b, 0) })
	case ir.Or:
		return eitherWay(n, func(a, b *ir.Node) *ir.Node { return decided(a, b, 1) })
	case ir.Mul:
		return eitherWay(n, func(a, b *ir.Node) *ir.Node {
			if !isAll(a, 0) {
				return nil
			}
			return s.whereFinite(b, n, s.Const(n.DType, ir.Shape{1}, []float64{0}))
		})
	case ir.Neg:
		// A product can join the steps before it.
		return s.Apply(ir.Mul, n.Args[0], s.Const(n.DType, ir.Shape{1}, []float64{-1}))
	case ir.LessEqual:
		return s.strictly(n.Args[0], n.Args[1])
	case ir.Less:
		return s.withoutNegation(n.Args[0], n.Args[1])
	case ir.Select:
		return s.simplerSelect(n.Args[0], n.Args[1], n.Args[2])
	}
	return nil
}

// eitherWay tries a rule on a node's two operands, in both orders.
func eitherWay(n *ir.Node, rule func(a, b *ir.Node) *ir.Node) *ir.Node {
	if result := rule(n.Args[0], n.Args[1]); result != nil {
		return result
	}
	return rule(n.Args[1], n.Args[0])
}

// decided gives And or Or where a is constant. deciding is the value that makes b irrelevant.
func decided(a, b *ir.Node, deciding float64) *ir.Node {
	switch {
	case isAll(a, deciding):
		return a
	case isAll(a, 1-deciding):
		return b
	}
	return nil
}

// smallestNormal is the least float32 that no processor takes for zero.
const smallestNormal = 0x1p-126

// strictly gives low <= high as a strict comparison, with a constant's neighbour. That is one node in every opset.
func (s *simplifier) strictly(low, high *ir.Node) *ir.Node {
	isExtreme := func(v float64) bool { return !(math.Abs(v) > smallestNormal) || math.IsInf(v, 0) }
	hasNeighbours := func(n *ir.Node) bool {
		return n.Op == ir.Const && n.DType == ir.Float32 && !slices.ContainsFunc(n.Data, isExtreme)
	}
	neighbours := func(n *ir.Node, sign int) *ir.Node {
		next := func(v float64) float64 { return float64(math.Nextafter32(float32(v), float32(math.Inf(sign)))) }
		return s.Const(n.DType, n.Shape, lists.Map(n.Data, next))
	}
	switch {
	case hasNeighbours(high):
		return s.Apply(ir.Less, low, neighbours(high, 1))
	case hasNeighbours(low):
		return s.Apply(ir.Less, neighbours(low, -1), high)
	}
	return nil
}

// mostCounted is the greatest count that a float32 tells from the count less a half.
const mostCounted = 1 << 23

// withoutNegation turns "fewer than one is not so" into "all are so".
func (s *simplifier) withoutNegation(count, limit *ir.Node) *ir.Node {
	if !isAll(limit, 1) || count.Op != ir.Sum || count.Args[0].Op != ir.Cast {
		return nil
	}
	marks := count.Args[0].Args[0]
	extent := marks.Shape[count.Axis]
	if marks.Op != ir.Not || extent > mostCounted {
		return nil
	}
	others := s.Reduce(ir.Sum, s.Apply(ir.Cast, marks.Args[0]), count.Axis)
	return s.Apply(ir.Less, s.Floats(float64(extent)-0.5), others)
}

func (s *simplifier) simplerSelect(condition, ifTrue, ifFalse *ir.Node) *ir.Node {
	asksTheSame := func(n *ir.Node) bool { return n.Op == ir.Select && n.Args[0] == condition }
	value, isSplat := ifTrue.Splat()
	switch {
	case isSplat && isAll(ifFalse, value):
		return ifTrue
	case condition.Op == ir.Not && condition.Shape.Size() == 1:
		return s.Apply(ir.Select, condition.Args[0], ifFalse, ifTrue)
	case asksTheSame(ifTrue):
		return s.Apply(ir.Select, condition, ifTrue.Args[1], ifFalse)
	case asksTheSame(ifFalse):
		return s.Apply(ir.Select, condition, ifTrue, ifFalse.Args[2])
	}
	return nil
}

// all is one truth value for a whole tensor of them.
func (s *simplifier) all(holds *ir.Node) *ir.Node {
	if holds.Shape.Size() == 1 {
		return s.Flatten(holds)
	}
	return s.isBelowOne(s.Apply(ir.Cast, s.Apply(ir.Not, s.Flatten(holds))))
}

// isBelowOne tests the sum of a tensor's elements.
func (s *simplifier) isBelowOne(x *ir.Node) *ir.Node {
	return s.Apply(ir.Less, s.Reduce(ir.Sum, s.Flatten(x), 0), s.Floats(1))
}
