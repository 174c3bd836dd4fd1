package builtin

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
)

// plainActivations are the kernels of nodes that have no attribute.
var plainActivations = map[string]kernels.Activation{
	"Relu":    kernels.ReLU,
	"Elu":     kernels.ELU(1),
	"Sigmoid": kernels.Sigmoid,
	"Tanh":    kernels.Tanh,
	"Erf":     kernels.Erf,
	"Gelu":    kernels.GELU,
}

var approximations = map[string]kernels.Activation{"none": kernels.GELU, "tanh": kernels.TanhGELU}

// kernelFor gives the activation that a node is, or nil.
func kernelFor(source *onnxpb.Node) kernels.Activation {
	switch kind := source.GetOpType(); {
	case kind == "Elu" && len(source.Attribute) == 1 && find(source, "alpha") != nil:
		return kernels.ELU(source.Attribute[0].GetF())
	case kind == "Gelu" && len(source.Attribute) == 1 && find(source, "approximate") != nil:
		return approximations[string(source.Attribute[0].S)]
	case len(source.GetAttribute()) > 0:
		return nil
	default:
		return plainActivations[kind]
	}
}

// timesItsInput gives the Mul that makes x * sigmoid(x) of a Sigmoid, if that is its only reader.
func (c *compiler) timesItsInput(sigmoid *onnxpb.Node) *onnxpb.Node {
	if sigmoid.GetOpType() != "Sigmoid" || len(sigmoid.Input) != 1 || len(sigmoid.Output) != 1 {
		return nil
	}
	readers := c.readers[sigmoid.Output[0]]
	if len(readers) != 1 || readers[0].GetOpType() != "Mul" {
		return nil
	}
	product := readers[0]
	if len(product.Input) != 2 || !slices.Contains(product.Input, sigmoid.Input[0]) {
		return nil
	}
	return product
}

// fuseActivation fuses the activation that is all that reads the result, or gives nil.
func (n *node) fuseActivation() kernels.Activation {
	if activation := kernelFor(n.next()); activation != nil {
		n.fuse(n.next())
		return activation
	}
	readers := n.readers[n.results[0]]
	for _, sigmoid := range readers {
		if product := n.timesItsInput(sigmoid); product != nil && len(readers) == 2 {
			n.fuse(sigmoid)
			n.fuse(product)
			return kernels.Swish
		}
	}
	return nil
}

func (c *compiler) activated(x *ir.Node, activation kernels.Activation) *ir.Node {
	out, step := c.kernels.Activate(c.floats(x), activation)
	c.plan.Then(step)
	return c.computed(x.Shape, out)
}

// floats gives the buffer of an operand of a step that is not IR.
func (c *compiler) floats(x *ir.Node) []float32 {
	c.spend(fits(x.Shape).Size())
	return c.plan.Value(x).Floats
}

func activate(n *node) *ir.Node {
	n.attribute("alpha")
	n.attribute("approximate")
	activation := kernelFor(n.Node)
	require(activation != nil, "it has attributes that are not known")
	if product := n.timesItsInput(n.Node); product != nil {
		n.fuse(product)
		activation = kernels.Swish
	}
	return n.activated(n.operand(0), activation)
}

// softplus is max(x, 0) + log(1 + e), with e = exp(-|x|). That logarithm is 2 * atanh(e / (2 + e)).
func softplus(n *node) *ir.Node {
	// The argument of atanh is at most a third, so these terms of its series leave out under 3e-9 of it.
	const terms = 8
	x := n.operand(0)
	e := n.activated(n.apply(ir.Neg, n.apply(ir.Abs, x)), kernels.Decay)
	ratio := n.apply(ir.Div, e, n.apply(ir.Add, e, n.number(2)))
	square := n.apply(ir.Mul, ratio, ratio)
	coefficient := func(term int) *ir.Node { return n.number(2 / float64(2*term+1)) }
	series := coefficient(terms - 1)
	for term := terms - 2; term >= 0; term-- {
		series = n.apply(ir.Add, n.apply(ir.Mul, series, square), coefficient(term))
	}
	return n.apply(ir.Add, n.apply(ir.Max, x, n.number(0)), n.apply(ir.Mul, series, ratio))
}

// mish is x * tanh(softplus(x)). With p = sigmoid(x) and q = p * (2 - p), that tanh is q / (2 - q).
func mish(n *node) *ir.Node {
	x, two := n.operand(0), n.number(2)
	p := n.activated(x, kernels.Sigmoid)
	q := n.apply(ir.Mul, p, n.apply(ir.Sub, two, p))
	return n.apply(ir.Mul, x, n.apply(ir.Div, q, n.apply(ir.Sub, two, q)))
}

func leakyRelu(n *node) *ir.Node { return n.leaking(n.number(n.float("alpha", 0.01))) }

func parametricRelu(n *node) *ir.Node {
	result := n.leaking(n.operand(1))
	require(slices.Equal(result.Shape, n.operand(0).Shape), "its slope is larger than its operand")
	return result
}

func (n *node) leaking(slope *ir.Node) *ir.Node {
	require(!n.integer, "its operand is of integers")
	x := n.operand(0)
	zero := n.number(0)
	positive := n.apply(ir.Max, x, zero)
	negative := n.apply(ir.Min, x, zero)
	return n.apply(ir.Add, positive, n.apply(ir.Mul, negative, slope))
}

// ramp is a line, limited to between 0 and 1.
func (n *node) ramp(slope, offset float64) *ir.Node {
	line := n.apply(ir.Add, n.apply(ir.Mul, n.operand(0), n.number(slope)), n.number(offset))
	return n.apply(ir.Min, n.apply(ir.Max, line, n.number(0)), n.number(1))
}

func hardSigmoid(n *node) *ir.Node { return n.ramp(n.float("alpha", 0.2), n.float("beta", 0.5)) }

func hardSwish(n *node) *ir.Node { return n.apply(ir.Mul, n.operand(0), n.ramp(1.0/6, 0.5)) }

func selu(n *node) *ir.Node {
	unscaled := n.activated(n.operand(0), kernels.ELU(float32(n.float("alpha", 1.6732632))))
	return n.apply(ir.Mul, unscaled, n.number(n.float("gamma", 1.050701)))
}
