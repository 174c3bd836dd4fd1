package builtin

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// The operands of a recurrent layer, after its input.
const (
	inputWeightsAt = iota + 1
	stateWeightsAt
	biasesAt
	sequenceLengthsAt
	hiddenStateAt
	cellStateAt
	peepholesAt
)

// cell is a recurrent layer that takes one step of one sequence, as a policy's does. Its values are vectors.
type cell struct {
	*node
	size int
	// fromInput has a part for each gate.
	fromInput *ir.Node
}

func newCell(n *node, gates int) *cell {
	x := n.operand(0)
	require(len(x.Shape) == 3 && x.Shape[0] == 1 && x.Shape[1] == 1,
		"its input has the shape %v, which is not one step of one sequence", x.Shape)
	require(n.text("direction", "forward") == "forward" && n.optional(sequenceLengthsAt) == nil,
		"it has a direction or sequence lengths")
	n.attribute("layout") // which is all the same to axes of one element
	c := &cell{node: n, size: n.int("hidden_size", 0)}
	hasEveryGate := func(at int) bool { return n.operand(at).Shape[1] == gates*c.size }
	require(c.size > 0 && hasEveryGate(inputWeightsAt) && hasEveryGate(stateWeightsAt),
		"its weights do not fit its hidden size")
	c.fromInput = c.project(n.b.Flatten(x), inputWeightsAt, 0, gates)
	return c
}

// project applies some gates' weights and biases, either those of the input or those of the state.
func (c *cell) project(x *ir.Node, weightsAt, firstGate, gates int) *ir.Node {
	weights := c.operand(weightsAt)
	all := c.layerOf(c.b.Reshape(weights, weights.Shape[1], weights.Shape[2]), true, 1)
	if stated := c.optional(biasesAt); stated != nil {
		all.Bias = c.biasOf(stated, 2*all.Outputs, 2)
		require(all.Bias != nil, "its biases are computed, or do not fit")
		// The state's biases follow the input's.
		if weightsAt == stateWeightsAt {
			all.Bias = all.Bias[all.Outputs:]
		}
	}
	layer := someOutputs(all, firstGate*c.size, gates*c.size)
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
	require(n.optional(peepholesAt) == nil && n.int("input_forget", 0) == 0, "it has peepholes or coupled gates")
	c := newCell(n, 4)
	fromState := c.project(c.state(hiddenStateAt), stateWeightsAt, 0, 4)
	sums := n.apply(ir.Add, c.fromInput, fromState)
	open := n.activated(c.gates(sums, 0, 3), kernels.Sigmoid)
	candidate := n.activated(c.gates(sums, 3, 1), kernels.Tanh)
	kept := n.apply(ir.Mul, c.gates(open, 2, 1), c.state(cellStateAt))
	added := n.apply(ir.Mul, c.gates(open, 0, 1), candidate)
	memory := n.apply(ir.Add, kept, added)
	hidden := n.apply(ir.Mul, c.gates(open, 1, 1), n.activated(memory, kernels.Tanh))
	return c.results(hidden, memory)
}

// gru has its gates in the order update, reset, hidden.
func gru(n *node) []*ir.Node {
	c := newCell(n, 3)
	old := c.state(hiddenStateAt)
	sums := n.apply(ir.Add, c.gates(c.fromInput, 0, 2), c.project(old, stateWeightsAt, 0, 2))
	open := n.activated(sums, kernels.Sigmoid)
	update, reset := c.gates(open, 0, 1), c.gates(open, 1, 1)
	var recalled *ir.Node
	if n.int("linear_before_reset", 0) != 0 {
		recalled = n.apply(ir.Mul, reset, c.project(old, stateWeightsAt, 2, 1))
	} else {
		recalled = c.project(n.apply(ir.Mul, reset, old), stateWeightsAt, 2, 1)
	}
	candidate := n.activated(n.apply(ir.Add, c.gates(c.fromInput, 2, 1), recalled), kernels.Tanh)
	return c.results(n.apply(ir.Add, candidate, n.apply(ir.Mul, update, n.apply(ir.Sub, old, candidate))))
}
