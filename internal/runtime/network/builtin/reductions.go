package builtin

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// reduce makes an operator of a function that leaves the axes with an extent of 1.
func reduce(reduction func(c *compiler, x *ir.Node, axes []int) *ir.Node) operator {
	return one(func(n *node) *ir.Node {
		require(!n.integer, "its operand is of integers")
		x := n.operand(0)
		axes := n.list("axes", 1)
		keepsAll := n.int("noop_with_empty_axes", 0) != 0
		if len(axes) == 0 && !keepsAll {
			axes = ir.Span(0, len(x.Shape))
		}
		result := reduction(n.compiler, x, axes)
		if n.int("keepdims", 1) == 0 {
			return n.dropAxes(result, axes)
		}
		return result
	})
}

func (c *compiler) reduced(op ir.Op, x *ir.Node, axes []int) *ir.Node {
	for _, along := range axes {
		x = c.b.Reduce(op, x, axis(along, len(fits(x.Shape))))
	}
	return x
}

func (c *compiler) sum(x *ir.Node, axes []int) *ir.Node      { return c.reduced(ir.Sum, x, axes) }
func (c *compiler) greatest(x *ir.Node, axes []int) *ir.Node { return c.reduced(ir.Greatest, x, axes) }

func (c *compiler) least(x *ir.Node, axes []int) *ir.Node {
	return c.apply(ir.Neg, c.greatest(c.apply(ir.Neg, x), axes))
}

func globalAverage(n *node) *ir.Node {
	x := n.operand(0)
	require(!n.integer && len(x.Shape) > 2, "its operand has the shape %v", x.Shape)
	axes := ir.Span(2, len(x.Shape))
	// The last axis is the quickest to add along.
	slices.Reverse(axes)
	return n.mean(x, axes)
}

func (c *compiler) mean(x *ir.Node, axes []int) *ir.Node {
	total := c.sum(x, axes)
	return c.apply(ir.Div, total, c.number(float64(x.Shape.Size()/total.Shape.Size())))
}

func (c *compiler) length(x *ir.Node, axes []int) *ir.Node {
	return c.apply(ir.Sqrt, c.sum(c.apply(ir.Mul, x, x), axes))
}

// timesInverse divides once for each element of the smaller operand.
func (c *compiler) timesInverse(x, divisor *ir.Node) *ir.Node {
	return c.apply(ir.Mul, x, c.apply(ir.Div, c.number(1), divisor))
}

func softmax(logarithm bool) operator {
	return one(func(n *node) *ir.Node {
		require(!n.integer, "its operand is of integers")
		x := n.operand(0)
		rank := len(x.Shape)
		axes := []int{axis(n.int("axis", -1), rank)}
		// Before this opset, it took all axes from that one on.
		if n.opset < 13 {
			axes = ir.Span(axis(n.int("axis", 1), rank), rank)
		}
		shifted := n.apply(ir.Sub, x, n.greatest(x, axes))
		weights := n.activated(shifted, kernels.Decay)
		if logarithm {
			return n.apply(ir.Sub, shifted, n.apply(ir.Log, n.sum(weights, axes)))
		}
		return n.timesInverse(weights, n.sum(weights, axes))
	})
}

func layerNormalization(n *node) *ir.Node {
	x := n.operand(0)
	require(n.int("stash_type", onnxfile.Float32) == onnxfile.Float32, "it computes in another type than float32")
	axes := ir.Span(axis(n.int("axis", -1), len(x.Shape)), len(x.Shape))
	centred := n.apply(ir.Sub, x, n.mean(x, axes))
	variance := n.mean(n.apply(ir.Mul, centred, centred), axes)
	deviation := n.apply(ir.Sqrt, n.apply(ir.Add, variance, n.number(n.float("epsilon", 1e-5))))
	scaled := n.apply(ir.Mul, n.timesInverse(centred, deviation), n.operand(1))
	if bias := n.optional(2); bias != nil {
		return n.apply(ir.Add, scaled, bias)
	}
	return scaled
}
