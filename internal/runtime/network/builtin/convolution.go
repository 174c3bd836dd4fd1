package builtin

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// window is how a kernel goes along one axis.
type window struct{ extent, size, stride, dilation, before, positions int }

func (n *node) windows(extents, sizes ir.Shape) []window {
	rank := len(extents)
	each := func(name string, count, usual int) []int {
		stated := n.attribute(name)
		if stated == nil {
			return slices.Repeat([]int{usual}, count)
		}
		values := shapeOf(stated.Ints)
		isUsual := len(values) == count && slices.Min(values) >= usual && slices.Max(values) <= largestValue
		require(isUsual, "its %s are %v", name, values)
		return values
	}
	strides, dilations, pads := each("strides", rank, 1), each("dilations", rank, 1), each("pads", 2*rank, 0)
	stated := n.attribute("kernel_shape")
	require(stated == nil || slices.Equal(shapeOf(stated.Ints), sizes), "its kernel_shape is not that of its weights")
	padding := n.text("auto_pad", "NOTSET")
	require(padding == "NOTSET" || slices.Max(pads) == 0, "it has both pads and auto_pad")
	windows := make([]window, rank)
	for i, extent := range extents {
		reach := (sizes[i]-1)*dilations[i] + 1
		before, total := pads[i], pads[i]+pads[rank+i]
		if padding != "NOTSET" && padding != "VALID" {
			require(padding == "SAME_UPPER" || padding == "SAME_LOWER", "its auto_pad is %.20q", padding)
			// Runtimes disagree on the other cases.
			total = (extent-1)/strides[i]*strides[i] + reach - extent
			require(total >= 0 && dilations[i] == 1, "its auto_pad is negative or dilated")
			before = total / 2
		}
		if padding == "SAME_LOWER" {
			before = total - before
		}
		require(extent+total >= reach, "its kernel is larger than its input")
		windows[i] = window{extent, sizes[i], strides[i], dilations[i], before, (extent+total-reach)/strides[i] + 1}
	}
	return windows
}

// source gives the place in one channel that a tap of the kernel reads at a position, or outside.
func source(windows []window, position, tap int) int {
	place, stride := 0, 1
	for _, w := range slices.Backward(windows) {
		at := position%w.positions*w.stride + tap%w.size*w.dilation - w.before
		if at < 0 || at >= w.extent {
			return outside
		}
		place += at * stride
		position, tap, stride = position/w.positions, tap/w.size, stride*w.extent
	}
	return place
}

// convolution is a dense layer on the patch at each position. With the channels last, a patch is made of long runs.
// Between two convolutions, the moves back and forth cancel.
func convolution(n *node) *ir.Node {
	x, weights := n.operand(0), n.operand(1)
	require(!n.integer && len(fits(x.Shape)) >= 3 && len(weights.Shape) == len(x.Shape),
		"an operand of shape %v meets weights of %v", x.Shape, weights.Shape)
	batch, channels, area := x.Shape[0], x.Shape[1], x.Shape[2:].Size()
	outputs, groupChannels, taps := weights.Shape[0], weights.Shape[1], weights.Shape[2:].Size()
	groups := n.int("group", 1)
	requireFit(groups > 0 && groups*groupChannels == channels && outputs%groups == 0,
		"an operand of shape %v meets weights of %v in %d groups", x.Shape, weights.Shape, groups)
	windows := n.windows(x.Shape[2:], weights.Shape[2:])
	shape := ir.Shape{batch, outputs}
	for _, w := range windows {
		shape = append(shape, w.positions)
	}
	positions := fits(shape)[2:].Size()
	// With a buffer of its own, this move does not merge with that of the patches, which is several times larger.
	channelsLast := n.transposed(n.b.Reshape(x, batch, channels, area), []int{0, 2, 1})
	channelsLast = n.computed(channelsLast.Shape, n.floats(channelsLast))
	patches := func(first, count int) *ir.Node {
		return n.moved(channelsLast, ir.Shape{batch * positions, taps, count}, n.number(0), func(i int) int {
			row := i / count / taps
			place := source(windows, row%positions, i/count%taps)
			if place == outside {
				return outside
			}
			return (row/positions*area+place)*channels + first + i%count
		})
	}
	weights = n.b.Reshape(weights, outputs, groupChannels, taps)
	var sums *ir.Node
	if groups > 1 && groups == channels && groups == outputs {
		sums = n.depthwise(patches(0, channels), weights)
	} else {
		sums = n.grouped(patches, weights, groups)
	}
	return n.b.Reshape(n.transposed(n.b.Reshape(sums, batch, positions, outputs), []int{0, 2, 1}), shape...)
}

// depthwise gives each channel a kernel of its own.
func (n *node) depthwise(patches, weights *ir.Node) *ir.Node {
	// With the taps first, each is one long run to multiply and to add.
	products := n.apply(ir.Mul, n.transposed(patches, []int{1, 0, 2}), n.transposed(weights, []int{2, 1, 0}))
	sums := n.b.Reduce(ir.Sum, products, 0)
	if bias := n.optional(2); bias != nil {
		return n.apply(ir.Add, sums, n.b.Reshape(bias, weights.Shape[0]))
	}
	return sums
}

func (n *node) grouped(patches func(first, count int) *ir.Node, weights *ir.Node, groups int) *ir.Node {
	outputs, channels := weights.Shape[0]/groups, weights.Shape[1]
	inputs := weights.Shape[1:].Size()
	all := n.layerOf(n.b.Reshape(n.transposed(weights, []int{0, 2, 1}), groups*outputs, inputs), true, 1)
	bias := n.optional(2)
	if bias != nil {
		all.Bias = n.biasOf(bias, all.Outputs, 1)
	}
	addsBias := bias != nil && all.Bias == nil
	if !addsBias {
		all.Activation = n.fuseActivation()
	}
	var parts []*ir.Node
	for group := range groups {
		rows := patches(group*channels, channels)
		parts = append(parts, n.dense(n.b.Reshape(rows, rows.Shape[0], inputs), someOutputs(all, group*outputs, outputs)))
	}
	sums := n.joined(parts, 1)
	if addsBias {
		return n.apply(ir.Add, sums, n.b.Reshape(bias, all.Outputs))
	}
	return sums
}
