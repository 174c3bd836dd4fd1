package vm

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// rowwise computes a node of a picture one row at a time. The values that lead up to it then take one row of memory
// each, and stay in the processor's cache.
type rowwise struct {
	plan *Plan
	// rows holds where each node's current row is.
	rows  map[*ir.Node]*[]float32
	steps []func(row int)
}

// goesByRows reports whether each row of a node depends on one row of each operand.
func goesByRows(n *ir.Node) bool {
	if len(n.Shape) < 3 || n.DType == ir.Int64 {
		return false
	}
	if n.Op == ir.Gather {
		return n.Args[1].Op == ir.Const
	}
	// Each operand is whole, or has one row or one number for all rows, or one number for each.
	for _, arg := range n.Args {
		isWhole := slices.Equal(arg.Shape, n.Shape)
		isRow := arg.Op == ir.Const && slices.Equal(arg.Shape, n.Shape.With(0, 1))
		isColumn := len(arg.Shape) == len(n.Shape) && arg.Shape[1:].Size() == 1
		if arg.DType == ir.Int64 || !isWhole && !isRow && !isColumn && arg.Shape.Size() > 1 {
			return false
		}
	}
	return loops[n.Op] != nil || n.Op == ir.Cast
}

func (p *Plan) byRows(n *ir.Node) []float32 {
	r := &rowwise{plan: p, rows: map[*ir.Node]*[]float32{}}
	result := r.row(n)
	out := simd.Make(n.Shape.Size())
	width := n.Shape[1:].Size()
	p.Then(func() {
		for row := range n.Shape[0] {
			for _, step := range r.steps {
				step(row)
			}
			copy(out[row*width:], *result)
		}
	})
	return out
}

func (r *rowwise) row(n *ir.Node) *[]float32 {
	if r.rows[n] == nil {
		r.rows[n] = r.compile(n)
	}
	return r.rows[n]
}

// view finds each row in a whole tensor.
func (r *rowwise) view(whole *ir.Node, source func(row int) int) *[]float32 {
	values, width := r.plan.Value(whole).Floats, whole.Shape[1:].Size()
	current := new([]float32)
	r.steps = append(r.steps, func(row int) { *current = values[source(row)*width:][:width] })
	return current
}

// computed gives a row that a step fills.
func (r *rowwise) computed(width int, fill func(out []float32, row int)) *[]float32 {
	out := make([]float32, width)
	r.steps = append(r.steps, func(row int) { fill(out, row) })
	return &out
}

func (r *rowwise) compile(n *ir.Node) *[]float32 {
	width := n.Shape[1:].Size()
	_, isStored := r.plan.buffers[n]
	switch {
	case isStored || !goesByRows(n):
		return r.view(n, func(row int) int { return row })
	case n.Op == ir.Cast:
		return r.operand(n.Args[0], n)
	case n.Op == ir.Gather && n.Axis == 0:
		return r.view(n.Args[0], func(row int) int { return int(n.Args[1].Data[row]) })
	case n.Op == ir.Gather:
		source, pick := r.row(n.Args[0]), simd.Picker(placesInRow(n), n.Args[0].Shape[1:].Size())
		return r.computed(width, func(out []float32, _ int) { pick(out, *source) })
	case n.Op == ir.Add && n.Args[1].Op == ir.Mul && goesByRows(n.Args[1]):
		// Such sums are most of a resize.
		factors := n.Args[1].Args
		return r.looped(simd.AddProduct, width, r.operand(n.Args[0], n), r.operand(factors[0], n), r.operand(factors[1], n))
	}
	a, b, c := threeOperands(n, func(arg *ir.Node) *[]float32 { return r.operand(arg, n) })
	return r.looped(loops[n.Op], width, a, b, c)
}

func (r *rowwise) looped(loop *simd.Loop, width int, a, b, c *[]float32) *[]float32 {
	return r.computed(width, func(out []float32, _ int) { loop.Run(out, *a, *b, *c) })
}

// operand gives the row of an operand, broadcast to that of the node which takes it.
func (r *rowwise) operand(arg, of *ir.Node) *[]float32 {
	if slices.Equal(arg.Shape, of.Shape) {
		return r.row(arg)
	}
	if arg.Op == ir.Const && (len(arg.Shape) < len(of.Shape) || arg.Shape[0] == 1) {
		return new(r.plan.spread(arg, of.Shape.With(0, 1)))
	}
	values := r.plan.Value(arg).Floats
	return r.computed(of.Shape[1:].Size(), func(out []float32, row int) { simd.Fill(out, values[row%len(values)]) })
}

// placesInRow finds where a Gather along a later axis takes each element of a row from.
func placesInRow(n *ir.Node) []int32 {
	source := &ir.Node{Shape: n.Args[0].Shape.With(0, 1)}
	return places(&ir.Node{Op: ir.Gather, Axis: n.Axis, Shape: n.Shape.With(0, 1), Args: []*ir.Node{source}},
		n.Args[1].Data)
}
