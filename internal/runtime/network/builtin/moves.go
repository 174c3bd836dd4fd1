package builtin

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

func reshape(n *node) *ir.Node {
	x := n.operand(0)
	shape := ir.Shape(whole(n.operand(1)))
	keepsZero := n.int("allowzero", 0) != 0
	for i, extent := range shape {
		if extent == 0 && !keepsZero {
			shape[i] = x.Shape[i]
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = int(float64(x.Shape.Size()) / sizeOf(shape.With(open, 1)))
	}
	requireFit(sizeOf(shape) == float64(x.Shape.Size()), "the shape %v does not fit %v", shape, x.Shape)
	return n.b.Reshape(x, shape...)
}

func flatten(n *node) *ir.Node {
	x := n.operand(0)
	cut := n.int("axis", 1)
	if cut != len(x.Shape) {
		cut = axis(cut, len(x.Shape))
	}
	return n.b.Reshape(x, x.Shape[:cut].Size(), x.Shape[cut:].Size())
}

func marked(axes []int, rank int) []bool {
	marks := make([]bool, rank)
	for _, along := range axes {
		marks[axis(along, rank)] = true
	}
	return marks
}

func (c *compiler) dropAxes(x *ir.Node, axes []int) *ir.Node {
	var shape ir.Shape
	for at, dropped := range marked(axes, len(x.Shape)) {
		if !dropped {
			shape = append(shape, x.Shape[at])
		}
	}
	return c.b.Reshape(x, shape...)
}

func squeeze(n *node) *ir.Node {
	x := n.operand(0)
	axes := n.list("axes", 1)
	if len(axes) == 0 {
		return n.b.Reshape(x, slices.DeleteFunc(slices.Clone(x.Shape), func(extent int) bool { return extent == 1 })...)
	}
	return n.dropAxes(x, axes)
}

func unsqueeze(n *node) *ir.Node {
	x := n.operand(0)
	axes := n.list("axes", 1)
	shape := slices.Clone(x.Shape)
	for at, added := range marked(axes, len(shape)+len(axes)) {
		if added {
			shape = slices.Insert(shape, at, 1)
		}
	}
	if n.known(x) == nil {
		fits(shape)
	}
	return n.b.Reshape(x, shape...)
}

// bounded resolves the end of a range, which may be counted from the back or lie outside.
func bounded(position, extent, lowest, highest int) int {
	if position < 0 {
		position += extent
	}
	return min(max(position, lowest), highest)
}

func shape(n *node) *ir.Node {
	all := n.operand(0).Shape
	rank := len(all)
	start := bounded(n.int("start", 0), rank, 0, rank)
	extents := all[start:bounded(n.int("end", rank), rank, start, rank)]
	n.integer = true
	return n.constant(ir.Shape{len(extents)}, len(extents), func(i int) float64 { return float64(extents[i]) })
}

func expand(n *node) *ir.Node {
	x := n.operand(0)
	return n.b.Broadcast(x, fits(ir.BroadcastShape(x.Shape, fits(whole(n.operand(1))))))
}

func concat(n *node) *ir.Node {
	parts := n.operands()
	return n.joined(parts, axis(n.int("axis", 0), len(parts[0].Shape)))
}

func (c *compiler) joined(parts []*ir.Node, along int) *ir.Node {
	if !slices.ContainsFunc(parts, func(part *ir.Node) bool { return c.known(part) == nil }) {
		return c.joinConstants(parts, along)
	}
	extent := 0
	for _, part := range parts {
		extent += fits(part.Shape)[along]
	}
	// A move of one element takes as much memory as this many values.
	const perMove = 12
	c.spend(perMove * len(parts) * fits(parts[0].Shape.With(along, extent))[:along].Size())
	return c.b.Concat(along, parts...)
}

func (c *compiler) joinConstants(parts []*ir.Node, along int) *ir.Node {
	// rows gives, for each place along the axis, the part that it comes from and its place in that.
	type row struct {
		at            func(int) float64
		place, extent int
	}
	var rows []row
	for _, part := range parts {
		requireFit(len(part.Shape) > along && slices.Equal(part.Shape.With(along, 0), parts[0].Shape.With(along, 0)),
			"cannot join %v to %v", part.Shape, parts[0].Shape)
		c.spend(part.Shape[along])
		at := c.known(part)
		for place := range part.Shape[along] {
			rows = append(rows, row{at, place, part.Shape[along]})
		}
	}
	width := parts[0].Shape[along+1:].Size()
	return c.folded(parts[0].Shape.With(along, len(rows)), func(i int) float64 {
		block, from := i/width/len(rows), rows[i/width%len(rows)]
		return from.at((block*from.extent+from.place)*width + i%width)
	})
}

func slice(n *node) *ir.Node {
	x := n.operand(0)
	starts, ends := n.list("starts", 1), n.list("ends", 2)
	axes := n.list("axes", 3)
	steps := n.list("steps", 4)
	for i := range starts {
		along, step := i, 1
		if axes != nil {
			along = axis(axes[i], len(x.Shape))
		}
		if steps != nil {
			step = steps[i]
		}
		require(step != 0, "a step is 0")
		extent := x.Shape[along]
		start, end := bounded(starts[i], extent, 0, extent), bounded(ends[i], extent, 0, extent)
		if step < 0 {
			start, end = bounded(starts[i], extent, 0, extent-1), bounded(ends[i], extent, -1, extent-1)
		}
		var indices []int
		for at := start; step > 0 && at < end || step < 0 && at > end; at += step {
			indices = append(indices, at)
		}
		x = n.pick(x, along, indices...)
	}
	return x
}

func split(n *node) (parts []*ir.Node) {
	x := n.operand(0)
	sizes := n.list("split", 1)
	along := axis(n.int("axis", 0), len(x.Shape))
	count := n.int("num_outputs", len(n.Output))
	extent := x.Shape[along]
	start := 0
	require(count == len(n.Output), "it has %d outputs, not %d", len(n.Output), count)
	for i := range count {
		size := min((extent+count-1)/count, extent-start)
		if sizes != nil {
			size = sizes[i]
		}
		requireFit(size <= extent-start, "its parts do not fit an extent of %d", extent)
		require(size > 0, "a part is empty")
		parts = append(parts, n.pick(x, along, ir.Span(start, start+size)...))
		start += size
	}
	requireFit(start == extent, "its parts do not fill an extent of %d", extent)
	return parts
}

func gather(n *node) *ir.Node {
	x := n.operand(0)
	indices := n.operand(1)
	along := axis(n.int("axis", 0), len(x.Shape))
	extent := x.Shape[along]
	shape := fits(slices.Concat(x.Shape[:along], indices.Shape, x.Shape[along+1:]))
	if indices.Op == ir.Const {
		picked := whole(indices)
		for i, index := range picked {
			requireFit(-extent <= index && index < extent, "the index %d is outside an extent of %d", index, extent)
			picked[i] = (index + extent) % extent
		}
		return n.b.Reshape(n.pick(x, along, picked...), shape...)
	}
	source := n.plan.Value(x).Floats
	rows := n.floats(indices)
	width := x.Shape[along+1:].Size()
	n.spend(shape.Size())
	out := make([]float32, shape.Size())
	// The step must not keep the whole compiler alive.
	executor := n.Executor
	badIndex := fmt.Errorf("an index is outside the %d rows that the Gather node %.60q has", extent, n.Output[0])
	n.plan.Then(func() {
		for at := 0; at < len(out); at += width {
			block, row := at/width/len(rows), rows[at/width%len(rows)]
			if !(row >= float32(-extent) && row < float32(extent)) {
				executor.failure = badIndex
				return
			}
			copy(out[at:at+width], source[(block*extent+(int(row)+extent)%extent)*width:])
		}
	})
	return n.computed(shape, out)
}

func transpose(n *node) *ir.Node {
	x := n.operand(0)
	order := n.list("perm", 1)
	if order == nil {
		order = ir.Span(0, len(x.Shape))
		slices.Reverse(order)
	}
	return n.transposed(x, order)
}

func (c *compiler) transposed(x *ir.Node, order []int) *ir.Node {
	sorted := slices.Sorted(slices.Values(order))
	require(slices.Equal(sorted, ir.Span(0, len(x.Shape))), "%v is no order of %d axes", order, len(x.Shape))
	shape := make(ir.Shape, len(order))
	strides := x.Shape.Strides()
	for at, from := range order {
		shape[at] = x.Shape[from]
	}
	return c.moved(x, shape, nil, func(i int) (place int) {
		for at, extent := range slices.Backward(shape) {
			place += i % extent * strides[order[at]]
			i /= extent
		}
		return place
	})
}
