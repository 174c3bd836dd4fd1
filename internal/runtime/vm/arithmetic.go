package vm

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

var loops = map[ir.Op]*simd.Loop{
	ir.Add: simd.Add, ir.Sub: simd.Sub, ir.Mul: simd.Mul, ir.Div: simd.Div, ir.Min: simd.Min, ir.Max: simd.Max,
	ir.Neg: simd.Neg, ir.Abs: simd.Abs, ir.Floor: simd.Floor, ir.Sqrt: simd.Sqrt,
	ir.Less: simd.Less, ir.LessEqual: simd.LessEqual, ir.Equal: simd.Equal, ir.IsFinite: simd.IsFinite,
	// A truth value is 0 or 1.
	ir.Not: simd.Not, ir.And: simd.Mul, ir.Or: simd.Max, ir.Select: simd.Select,
}

// threeOperands repeats the last of a node that has fewer.
func threeOperands[T any](n *ir.Node, operand func(*ir.Node) T) (a, b, c T) {
	var operands [3]T
	for i := range operands {
		if i < len(n.Args) {
			operands[i] = operand(n.Args[i])
		} else {
			operands[i] = operands[i-1]
		}
	}
	return operands[0], operands[1], operands[2]
}

// elementwise returns nil for a primitive that has no loop.
func (p *Plan) elementwise(n *ir.Node) []float32 {
	if loops[n.Op] == nil {
		return nil
	}
	out := simd.Make(n.Shape.Size())
	a, b, c := threeOperands(n, func(arg *ir.Node) []float32 { return p.spread(arg, n.Shape) })
	p.Then(loops[n.Op].Bind(out, a, b, c))
	return out
}

// choose compiles a Select that has one condition.
func (p *Plan) choose(n *ir.Node) []float32 {
	out := simd.Make(n.Shape.Size())
	ifTrue := p.spread(n.Args[1], n.Shape)
	ifFalse := p.spread(n.Args[2], n.Shape)
	condition := p.Value(n.Args[0]).Floats
	p.Then(func() {
		if condition[0] != 0 {
			copy(out, ifTrue)
		} else {
			copy(out, ifFalse)
		}
	})
	return out
}

// reduce compiles a Sum or a Greatest.
func (p *Plan) reduce(n *ir.Node, ofRow func([]float32) float32, combine *simd.Loop) []float32 {
	source := p.Value(n.Args[0]).Floats
	out := simd.Make(n.Shape.Size())
	extent, width := n.Args[0].Shape[n.Axis], n.Shape[n.Axis:].Size()
	if width == 1 {
		p.Then(func() {
			for row := range out {
				out[row] = ofRow(source[row*extent:][:extent])
			}
		})
		return out
	}
	p.Then(func() {
		for start := 0; start < len(out); start += width {
			result, rows := out[start:][:width], source[start*extent:]
			copy(result, rows)
			for row := 1; row < extent; row++ {
				combine.Run(result, result, rows[row*width:], result)
			}
		}
	})
	return out
}
