package builtin

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

type operator func(*node) []*ir.Node

func one(translate func(*node) *ir.Node) operator {
	return func(n *node) []*ir.Node { return []*ir.Node{translate(n)} }
}

var operators = map[string]operator{
	"Abs":        unary(ir.Abs),
	"Neg":        unary(ir.Neg),
	"Sqrt":       unary(ir.Sqrt),
	"Exp":        unary(ir.Exp),
	"Log":        unary(ir.Log),
	"Sin":        unary(ir.Sin),
	"Cos":        unary(ir.Cos),
	"Floor":      unary(ir.Floor),
	"Add":        chain(ir.Add),
	"Sub":        chain(ir.Sub),
	"Mul":        chain(ir.Mul),
	"Min":        chain(ir.Min),
	"Max":        chain(ir.Max),
	"Div":        one(divide),
	"Pow":        one(power),
	"Clip":       one(clip),
	"Cast":       one(cast),
	"Constant":   one(constant),
	"Reciprocal": one(func(n *node) *ir.Node { return n.apply(ir.Div, n.number(1), n.operand(0)) }),

	"Mod":            one(modulo),
	"Equal":          comparison(ir.Equal, 0, 1),
	"Less":           comparison(ir.Less, 0, 1),
	"LessOrEqual":    comparison(ir.LessEqual, 0, 1),
	"Greater":        comparison(ir.Less, 1, 0),
	"GreaterOrEqual": comparison(ir.LessEqual, 1, 0),
	"IsNaN":          one(isNaN),
	"Not":            one(negate),
	"And":            chain(ir.Mul),
	"Or":             chain(ir.Max),
	"Xor":            one(exclusiveOr),
	"IsInf":          one(isInfinite),
	"Sign":           one(sign),
	"Where":          one(where),

	"Relu":        one(activate),
	"Elu":         one(activate),
	"Sigmoid":     one(activate),
	"Tanh":        one(activate),
	"LeakyRelu":   one(leakyRelu),
	"PRelu":       one(parametricRelu),
	"HardSigmoid": one(hardSigmoid),
	"HardSwish":   one(hardSwish),
	"Selu":        one(selu),
	"Gelu":        one(activate),
	"Erf":         one(activate),
	"Softplus":    one(softplus),
	"Mish":        one(mish),

	"Gemm":               one(gemm),
	"MatMul":             one(matMul),
	"LSTM":               lstm,
	"GRU":                gru,
	"Conv":               one(convolution),
	"ReduceMean":         reduce((*compiler).mean),
	"ReduceSum":          reduce((*compiler).sum),
	"ReduceMax":          reduce((*compiler).greatest),
	"ReduceMin":          reduce((*compiler).least),
	"GlobalAveragePool":  one(globalAverage),
	"ReduceL2":           reduce((*compiler).length),
	"Softmax":            softmax(false),
	"LogSoftmax":         softmax(true),
	"LayerNormalization": one(layerNormalization),
	"BatchNormalization": one(batchNormalization),

	"Identity":  one(func(n *node) *ir.Node { return n.operand(0) }),
	"Reshape":   one(reshape),
	"Flatten":   one(flatten),
	"Squeeze":   one(squeeze),
	"Unsqueeze": one(unsqueeze),
	"Shape":     one(shape),
	"Expand":    one(expand),
	"Concat":    one(concat),
	"Slice":     one(slice),
	"Split":     split,
	"Gather":    one(gather),
	"Transpose": one(transpose),

	"ConstantOfShape": one(constantOfShape),
	"Range":           one(countUp),
	"Tile":            one(tile),
	"Pad":             one(pad),
	"Trilu":           one(triangle),
}

// Operators lists those that the executor has.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

func unary(op ir.Op) operator {
	return one(func(n *node) *ir.Node { return n.apply(op, n.operand(0)) })
}

func chain(op ir.Op) operator {
	return one(func(n *node) *ir.Node {
		result := n.operand(0)
		for _, operand := range n.operands()[1:] {
			result = n.apply(op, result, operand)
		}
		return result
	})
}

func divide(n *node) *ir.Node {
	quotient := n.apply(ir.Div, n.operand(0), n.operand(1))
	if n.integer {
		return n.truncate(quotient)
	}
	return quotient
}

func power(n *node) *ir.Node {
	require(!n.integer, "its base is an integer")
	x := n.operand(0)
	exponent := n.operand(1)
	only, isSplat := exponent.Splat()
	isSmallCount := isSplat && len(exponent.Shape) == 0 && slices.Contains([]float64{2, 3, 4}, only)
	if !isSmallCount {
		return n.apply(ir.Pow, x, exponent)
	}
	product := x
	for range int(only) - 1 {
		product = n.apply(ir.Mul, product, x)
	}
	return product
}

func clip(n *node) *ir.Node {
	raised := n.bound(n.operand(0), ir.Max, "min", 1)
	return n.bound(raised, ir.Min, "max", 2)
}

// bound applies a limit that old opsets have as an attribute, and new ones as an operand, if the node has it.
func (n *node) bound(x *ir.Node, op ir.Op, name string, at int) *ir.Node {
	if stated := n.attribute(name); stated != nil {
		return n.apply(op, x, n.number(float64(stated.GetF())))
	}
	if limit := n.optional(at); limit != nil {
		return n.apply(op, x, n.b.Reshape(limit))
	}
	return x
}

func cast(n *node) *ir.Node {
	n.attribute("saturate") // which concerns 8-bit floats alone
	to := int32(n.int("to", 0))
	wasInteger := n.integer
	n.integer = isIntegerType(to)
	require(n.integer || to == onnxfile.Float32, "it casts to the element type %d", to)
	if to == onnxfile.Bool {
		return n.truth(n.condition(n.operand(0)))
	}
	if n.integer && !wasInteger {
		return n.truncate(n.operand(0))
	}
	return n.operand(0)
}

func constant(n *node) *ir.Node {
	require(len(n.Attribute) == 1, "it has no one value")
	switch a := n.attribute(n.Attribute[0].GetName()); a.GetName() {
	case "value_float":
		return n.number(float64(a.GetF()))
	case "value_floats":
		return n.constant(ir.Shape{len(a.Floats)}, len(a.Floats), func(i int) float64 { return float64(a.Floats[i]) })
	case "value_int":
		n.integer = true
		return n.number(float64(a.GetI()))
	case "value_ints":
		n.integer = true
		return n.constant(ir.Shape{len(a.Ints)}, len(a.Ints), func(i int) float64 { return float64(a.Ints[i]) })
	default:
		n.integer = isIntegerType(a.GetT().GetDataType())
		return n.tensor(a.GetT())
	}
}

func batchNormalization(n *node) *ir.Node {
	n.attribute("momentum") // which concerns training alone
	require(n.int("training_mode", 0) == 0 && n.int("spatial", 1) == 1, "it is not in the usual mode of inference")
	x := n.operand(0)
	perChannel := func(at int) *ir.Node {
		return n.b.Reshape(n.operand(at), ir.Shape(slices.Repeat([]int{1}, len(x.Shape))).With(1, x.Shape[1])...)
	}
	const scaleAt, biasAt, meanAt, varianceAt = 1, 2, 3, 4
	scale := perChannel(scaleAt)
	variance := n.apply(ir.Add, perChannel(varianceAt), n.number(n.float("epsilon", 1e-5)))
	gain := n.apply(ir.Div, scale, n.apply(ir.Sqrt, variance))
	centred := n.apply(ir.Sub, x, perChannel(meanAt))
	return n.apply(ir.Add, n.apply(ir.Mul, centred, gain), perChannel(biasAt))
}
