package builtin

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// dense applies a layer to the last axis.
func (c *compiler) dense(x *ir.Node, layer kernels.Dense) *ir.Node {
	last := len(x.Shape) - 1
	requireFit(last >= 0 && x.Shape[last] == layer.Inputs,
		"an operand of shape %v meets weights for %d inputs", x.Shape, layer.Inputs)
	shape := fits(x.Shape.With(last, layer.Outputs))
	layer.Sparse = c.rectified[x] && layer.Computed == nil
	out := simd.Make(shape.Size())
	c.addLayer(layer, out, c.floats(x))
	return c.computed(shape, out)
}

func (c *compiler) addLayer(layer kernels.Dense, out, x []float32) {
	const perLayer = 128
	rows := len(x) / layer.Inputs
	c.spend(perLayer + layer.PackedSize() + rows*layer.PackedSize()/layer.Inputs)
	c.work += rows * layer.PackedSize()
	require(c.work <= mostWork, "the graph is too much work")
	c.plan.Then(c.kernels.Layer(layer, out, x))
}

// layerOf takes the last two axes as a matrix, with a row for each input, or for each output if it is transposed.
func (c *compiler) layerOf(matrix *ir.Node, transposed bool, scale float64) kernels.Dense {
	last := len(matrix.Shape) - 1
	require(last >= 1, "its weights have the shape %v", matrix.Shape)
	layer := kernels.Dense{Inputs: matrix.Shape[last-1], Outputs: matrix.Shape[last], Transposed: transposed}
	if transposed {
		layer.Inputs, layer.Outputs = layer.Outputs, layer.Inputs
	}
	read := c.reader(matrix)
	if read == nil {
		values := c.floats(c.apply(ir.Mul, matrix, c.number(scale)))
		layer.Read = func(first int, into []float32) { copy(into, values[first:]) }
		layer.Computed = values
		return layer
	}
	layer.Read = read
	if scale != 1 {
		layer.Read = func(first int, into []float32) {
			read(first, into)
			for i := range into {
				into[i] = float32(scale * float64(into[i]))
			}
		}
	}
	return layer
}

// weightsFrom gives a layer whose weights start further on.
func weightsFrom(all kernels.Dense, start int) kernels.Dense {
	layer := all
	layer.Read = func(first int, into []float32) { all.Read(start+first, into) }
	if all.Computed != nil {
		layer.Computed = all.Computed[start:]
	}
	return layer
}

// someOutputs gives part of a layer whose weights are transposed.
func someOutputs(all kernels.Dense, first, count int) kernels.Dense {
	layer := weightsFrom(all, first*all.Inputs)
	layer.Outputs = count
	if all.Bias != nil {
		layer.Bias = all.Bias[first:][:count]
	}
	return layer
}

// biasOf gives a constant with one value for each output, or nil for any other node.
func (c *compiler) biasOf(n *ir.Node, outputs, rank int) []float32 {
	at := c.known(n)
	axes := len(n.Shape)
	if at == nil || axes == 0 || axes > rank || n.Shape[axes-1] != outputs || n.Shape.Size() != outputs {
		return nil
	}
	bias := make([]float32, outputs)
	for i := range bias {
		bias[i] = float32(at(i))
	}
	return bias
}

func gemm(n *node) *ir.Node {
	x := n.operand(0)
	for _, operand := range []*ir.Node{x, n.operand(1)} {
		requireFit(len(operand.Shape) == 2, "the operand of shape %v is no matrix", operand.Shape)
	}
	require(!n.integer, "its operand is of integers")
	if n.int("transA", 0) != 0 {
		x = n.transposed(x, []int{1, 0})
	}
	layer := n.layerOf(n.operand(1), n.int("transB", 0) != 0, n.float("alpha", 1))
	beta := n.float("beta", 1)
	if added := n.optional(2); added != nil {
		added = n.apply(ir.Mul, added, n.number(beta))
		layer.Bias = n.biasOf(added, layer.Outputs, 2)
		if layer.Bias == nil {
			return n.apply(ir.Add, n.dense(x, layer), added)
		}
	}
	layer.Activation = n.fuseActivation()
	return n.dense(x, layer)
}

func matMul(n *node) *ir.Node {
	require(!n.integer, "its operand is of integers")
	left, right := n.operand(0), n.operand(1)
	requireFit(len(left.Shape) > 0 && len(right.Shape) > 0, "an operand is a scalar")
	switch {
	case len(right.Shape) == 1:
		column := n.b.Reshape(right, right.Shape[0], 1)
		return n.dropAxes(n.dense(left, n.layerOf(column, false, 1)), []int{-1})
	case len(right.Shape) > 2 && len(left.Shape) == 1:
		return n.dropAxes(n.products(n.b.Reshape(left, 1, left.Shape[0]), right), []int{-2})
	case len(right.Shape) > 2:
		return n.products(left, right)
	}
	layer := n.layerOf(right, false, 1)
	layer.Bias = n.fuseBias(layer.Outputs, len(left.Shape))
	layer.Activation = n.fuseActivation()
	return n.dense(left, layer)
}

// products multiplies two stacks of matrices, which broadcast.
func (c *compiler) products(left, right *ir.Node) *ir.Node {
	all := c.layerOf(right, false, 1)
	leftStack, rightStack := left.Shape[:len(left.Shape)-2], right.Shape[:len(right.Shape)-2]
	rows, inputs := left.Shape[len(leftStack)], left.Shape[len(leftStack)+1]
	requireFit(inputs == all.Inputs, "an operand of shape %v meets one of %v", left.Shape, right.Shape)
	stack := fits(ir.BroadcastShape(leftStack, rightStack))
	shape := fits(slices.Concat(stack, ir.Shape{rows, all.Outputs}))
	x, out := c.floats(left), simd.Make(shape.Size())
	lefts, rights := ir.BroadcastIndex(leftStack, stack), ir.BroadcastIndex(rightStack, stack)
	for i := range stack.Size() {
		layer := weightsFrom(all, int(rights[i])*inputs*all.Outputs)
		c.addLayer(layer, out[i*rows*all.Outputs:], x[int(lefts[i])*rows*inputs:][:rows*inputs])
	}
	return c.computed(shape, out)
}

// fuseBias fuses an Add of stored values that is all that reads the result, or gives nil.
func (n *node) fuseBias(outputs, rank int) []float32 {
	sum := n.next()
	if sum.GetOpType() != "Add" || len(sum.Input) != 2 {
		return nil
	}
	added := sum.Input[0]
	if added == n.results[0] {
		added = sum.Input[1]
	}
	if n.stored[added] == nil {
		return nil
	}
	bias := n.biasOf(n.value(added), outputs, rank)
	if bias != nil {
		n.fuse(sum)
	}
	return bias
}
