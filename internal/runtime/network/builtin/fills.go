package builtin

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

func constantOfShape(n *node) *ir.Node {
	shape := fits(whole(n.operand(0)))
	value := n.number(0)
	n.integer = false
	if stated := n.attribute("value"); stated != nil {
		value = n.b.Reshape(n.tensor(stated.GetT()))
		n.integer = isIntegerType(stated.GetT().GetDataType())
	}
	return n.b.Broadcast(value, shape)
}

func countUp(n *node) *ir.Node {
	require(n.integer, "it counts in floats")
	bound := func(at int) int { return whole(n.b.Reshape(n.exact(at)))[0] }
	start, limit, step := bound(0), bound(1), bound(2)
	require(step != 0, "its step is 0")
	count := int(math.Ceil(float64(limit-start) / float64(step)))
	return n.folded(fits(ir.Shape{count}), func(i int) float64 { return float64(start + i*step) })
}

// alongEachAxis moves elements by a rule that gives, for a place along one axis, the one that it comes from.
func (c *compiler) alongEachAxis(x *ir.Node, shape ir.Shape, filler *ir.Node, from func(axis, at int) int) *ir.Node {
	strides := x.Shape.Strides()
	return c.moved(x, shape, filler, func(i int) (place int) {
		for axis, extent := range slices.Backward(shape) {
			at := from(axis, i%extent)
			if at < 0 || at >= x.Shape[axis] {
				return outside
			}
			place += at * strides[axis]
			i /= extent
		}
		return place
	})
}

func tile(n *node) *ir.Node {
	x := n.operand(0)
	shape := whole(n.operand(1))
	require(len(shape) == len(x.Shape), "it repeats %d axes of %d", len(shape), len(x.Shape))
	for i := range shape {
		shape[i] *= x.Shape[i]
	}
	return n.alongEachAxis(x, shape, nil, func(axis, at int) int { return at % x.Shape[axis] })
}

// edgeRules give the place that stands for one which may be outside an extent.
var edgeRules = map[string]func(at, extent int) int{
	"constant": func(at, _ int) int { return at },
	"edge":     func(at, extent int) int { return min(max(at, 0), extent-1) },
	"reflect":  func(at, extent int) int { return min(max(at, -at), 2*(extent-1)-at) },
	"wrap":     func(at, extent int) int { return (at + extent) % extent },
}

func pad(n *node) *ir.Node {
	x := n.operand(0)
	pads, axes := n.list("pads", 1), ir.Span(0, len(x.Shape))
	if stated := n.optional(3); stated != nil {
		axes = whole(stated)
	}
	mode := n.text("mode", "constant")
	rule := edgeRules[mode]
	require(rule != nil && len(pads) == 2*len(axes), "it has the mode %.20q and the pads %v", mode, pads)
	filler := n.number(n.float("value", 0))
	if stated := n.optional(2); stated != nil {
		filler = stated
	}
	shape, before := slices.Clone(x.Shape), make([]int, len(x.Shape))
	for i, along := range axes {
		along = axis(along, len(shape))
		least, most := min(pads[i], pads[len(axes)+i]), max(pads[i], pads[len(axes)+i])
		isUsual := least >= 0 && (mode == "constant" || most < x.Shape[along])
		require(isUsual && shape[along] == x.Shape[along], "its pads %v crop, repeat or pass the other edge", pads)
		before[along] = pads[i]
		shape[along] += pads[i] + pads[len(axes)+i]
	}
	return n.alongEachAxis(x, shape, filler, func(axis, at int) int { return rule(at-before[axis], x.Shape[axis]) })
}

func triangle(n *node) *ir.Node {
	x := n.operand(0)
	require(len(x.Shape) >= 2, "its operand is no matrix")
	rows, columns := x.Shape[len(x.Shape)-2], x.Shape[len(x.Shape)-1]
	diagonal := 0
	if stated := n.optional(1); stated != nil {
		diagonal = whole(n.b.Reshape(stated))[0]
	}
	isUpper := n.int("upper", 1) != 0
	return n.moved(x, x.Shape, n.number(0), func(i int) int {
		above := i%columns - i/columns%rows - diagonal
		if above == 0 || above > 0 == isUpper {
			return i
		}
		return outside
	})
}
