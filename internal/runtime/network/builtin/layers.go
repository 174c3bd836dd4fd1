package builtin

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// dense applies a layer to the last axis.
func (c *compiler) dense(x *ir.Node, layer kernels.Dense) *ir.Node {
	last := len(x.Shape) - 1
	requireFit(last >= 0 && x.Shape[last] == layer.Inputs,
		"an operand of shape %v meets weights for %d inputs", x.Shape, layer.Inputs)
	shape := fits(x.Shape.With(last, layer.Outputs))
	c.spend(layer.PackedSize())
	c.work += shape[:last].Size() * layer.PackedSize()
	require(c.work <= mostWork, "the graph is too much work")
	out, step := c.kernels.Pack(layer, c.floats(x))
	c.plan.Then(step)
	return c.computed(shape, out)
}

// layerOf reads a matrix with a row for each input, or for each output if it is transposed.
func (c *compiler) layerOf(matrix *ir.Node, transposed bool, scale float64) kernels.Dense {
	require(len(matrix.Shape) == 2, "its weights have the shape %v", matrix.Shape)
	at, rows, columns := c.weights(matrix), matrix.Shape[0], matrix.Shape[1]
	if transposed {
		return kernels.Dense{Inputs: columns, Outputs: rows, Weight: func(i, o int) float32 { return float32(scale * at(o*columns+i)) }}
	}
	return kernels.Dense{Inputs: rows, Outputs: columns, Weight: func(i, o int) float32 { return float32(scale * at(i*columns+o)) }}
}

// biasOf gives a constant with one value for each output, or nil for any other node.
func (c *compiler) biasOf(n *ir.Node, outputs, rank int) []float32 {
	at := c.known(n)
	if at == nil || n.Shape.Size() != outputs || len(n.Shape) == 0 || len(n.Shape) > rank || n.Shape[len(n.Shape)-1] != outputs {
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
	requireFit(len(x.Shape) == 2, "the operand of shape %v is no matrix", x.Shape)
	require(!n.integer, "its operand is of integers")
	if n.int("transA", 0) != 0 {
		x = n.transposed(x, []int{1, 0})
	}
	layer, beta := n.layerOf(n.operand(1), n.int("transB", 0) != 0, n.float("alpha", 1)), n.float("beta", 1)
	if added := n.optional(2); added != nil {
		added = n.apply(ir.Mul, added, n.number(beta))
		if layer.Bias = n.biasOf(added, layer.Outputs, 2); layer.Bias == nil {
			return n.apply(ir.Add, n.dense(x, layer), added)
		}
	}
	layer.Activation = n.takeActivation()
	return n.dense(x, layer)
}

func matMul(n *node) *ir.Node {
	require(!n.integer, "its operand is of integers")
	x, layer := n.operand(0), n.layerOf(n.operand(1), false, 1)
	if sum := n.next(); sum.GetOpType() == "Add" && len(sum.Input) == 2 {
		if other := sum.Input[1-slices.Index(sum.Input, n.results[0])]; n.stored[other] != nil {
			if layer.Bias = n.biasOf(n.value(other), layer.Outputs, len(x.Shape)); layer.Bias != nil {
				n.takeIn(sum)
			}
		}
	}
	layer.Activation = n.takeActivation()
	return n.dense(x, layer)
}

// cell is a recurrent layer that takes one step of one sequence, as a policy's does. Its values are vectors.
type cell struct {
	*node
	size int
	// fromInput has a part for each gate.
	fromInput *ir.Node
}

func newCell(n *node, gates int) *cell {
	x := n.operand(0)
	require(len(x.Shape) == 3 && x.Shape[0] == 1 && x.Shape[1] == 1, "its input has the shape %v, which is not one step of one sequence", x.Shape)
	require(n.text("direction", "forward") == "forward" && n.optional(4) == nil, "it has a direction or sequence lengths")
	n.attribute("layout") // which is all the same to axes of one element
	c := &cell{node: n, size: n.int("hidden_size", 0)}
	require(c.size > 0 && n.operand(1).Shape[1] == gates*c.size && n.operand(2).Shape[1] == gates*c.size, "its weights do not fit its hidden size")
	c.fromInput = c.project(n.b.Flatten(x), 0, 0, gates)
	return c
}

// project applies some gates' weights and biases: those of the input on side 0, and of the state on side 1.
func (c *cell) project(x *ir.Node, side, firstGate, gates int) *ir.Node {
	weights, first := c.operand(1+side), firstGate*c.size
	all := c.layerOf(c.b.Reshape(weights, weights.Shape[1], weights.Shape[2]), true, 1)
	layer := kernels.Dense{Inputs: all.Inputs, Outputs: gates * c.size, Weight: func(i, o int) float32 { return all.Weight(i, first+o) }}
	if stated := c.optional(3); stated != nil {
		both := c.biasOf(stated, 2*all.Outputs, 2)
		require(both != nil, "its biases are computed, or do not fit")
		layer.Bias = both[side*all.Outputs+first:][:layer.Outputs]
	}
	return c.dense(x, layer)
}

func (c *cell) state(at int) *ir.Node {
	if c.optional(at) == nil {
		return c.b.Broadcast(c.number(0), ir.Shape{c.size})
	}
	return c.b.Reshape(c.operand(at), c.size)
}

func (c *cell) gates(x *ir.Node, first, count int) *ir.Node {
	return c.pick(x, 0, ir.Span(first*c.size, (first+count)*c.size)...)
}

// results gives the sequence of outputs, and then each state.
func (c *cell) results(states ...*ir.Node) []*ir.Node {
	all := []*ir.Node{c.b.Reshape(states[0], 1, 1, 1, c.size)}
	for _, state := range states {
		all = append(all, c.b.Reshape(state, 1, 1, c.size))
	}
	return all
}

// lstm has its gates in the order input, output, forget, cell.
func lstm(n *node) []*ir.Node {
	require(n.optional(7) == nil && n.int("input_forget", 0) == 0, "it has peepholes or coupled gates")
	c := newCell(n, 4)
	sums := n.apply(ir.Add, c.fromInput, c.project(c.state(5), 1, 0, 4))
	open, candidate := n.activated(c.gates(sums, 0, 3), kernels.Sigmoid), n.activated(c.gates(sums, 3, 1), kernels.Tanh)
	memory := n.apply(ir.Add, n.apply(ir.Mul, c.gates(open, 2, 1), c.state(6)), n.apply(ir.Mul, c.gates(open, 0, 1), candidate))
	return c.results(n.apply(ir.Mul, c.gates(open, 1, 1), n.activated(memory, kernels.Tanh)), memory)
}

// gru has its gates in the order update, reset, hidden.
func gru(n *node) []*ir.Node {
	c := newCell(n, 3)
	old := c.state(5)
	open := n.activated(n.apply(ir.Add, c.gates(c.fromInput, 0, 2), c.project(old, 1, 0, 2)), kernels.Sigmoid)
	update, reset := c.gates(open, 0, 1), c.gates(open, 1, 1)
	var recalled *ir.Node
	if n.int("linear_before_reset", 0) != 0 {
		recalled = n.apply(ir.Mul, reset, c.project(old, 1, 2, 1))
	} else {
		recalled = c.project(n.apply(ir.Mul, reset, old), 1, 2, 1)
	}
	candidate := n.activated(n.apply(ir.Add, c.gates(c.fromInput, 2, 1), recalled), kernels.Tanh)
	return c.results(n.apply(ir.Add, candidate, n.apply(ir.Mul, update, n.apply(ir.Sub, old, candidate))))
}
