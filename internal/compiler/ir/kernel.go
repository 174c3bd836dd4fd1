package ir

import "math"

// Kernel returns the reference implementation of one node: a function that fills out from
// args without allocating. Every element type is held in float64, which is exact for
// float32 and for integers below 2^53.
func Kernel(n *Node, args [][]float64, out []float64) func() {
	switch n.Op {
	case Const, Input, Read:
		return nil
	case Gather:
		return gatherKernel(n, args, out)
	case Concat:
		return concatKernel(n, args, out)
	case Reshape:
		return func() { copy(out, args[0]) }
	case Broadcast:
		from := BroadcastIndex(n.Args[0].Shape, n.Shape)
		return func() {
			for i, j := range from {
				out[i] = args[0][j]
			}
		}
	case Sum:
		return reduceKernel(n, scalarRules[Add], args[0], out)
	case Greatest:
		return reduceKernel(n, scalarRules[Max], args[0], out)
	case Call:
		return callKernel(n, args, out)
	case Select:
		if len(args[0]) == 1 && len(args[1]) == len(out) && len(args[2]) == len(out) {
			return wholeSelectKernel(args, out)
		}
	}
	return elementwiseKernel(n, args, out)
}

// wholeSelectKernel is for one condition, such as that which fills a long history.
func wholeSelectKernel(args [][]float64, out []float64) func() {
	return func() {
		if args[0][0] != 0 {
			copy(out, args[1])
		} else {
			copy(out, args[2])
		}
	}
}

// Plan allocates a buffer for each node that the roots depend on, and returns the kernels
// that fill them, in order. The caller's leaf gives the buffers of inputs and slots.
func Plan(roots []*Node, leaf func(*Node) []float64) (buffers map[*Node][]float64, kernels []func()) {
	buffers = map[*Node][]float64{}
	for _, n := range Order(roots...) {
		switch n.Op {
		case Const:
			buffers[n] = n.Data
		case Input, Read:
			buffers[n] = leaf(n)
		default:
			args := make([][]float64, len(n.Args))
			for i, arg := range n.Args {
				args[i] = buffers[arg]
			}
			buffers[n] = make([]float64, n.Shape.Size())
			kernels = append(kernels, Kernel(n, args, buffers[n]))
		}
	}
	return buffers, kernels
}

type scalarRule func(a, b, c float64) float64

func unary(f func(float64) float64) scalarRule {
	return func(a, _, _ float64) float64 { return f(a) }
}

func binary(f func(a, b float64) float64) scalarRule {
	return func(a, b, _ float64) float64 { return f(a, b) }
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var scalarRules = map[Op]scalarRule{
	Neg:       func(a, _, _ float64) float64 { return -a },
	Abs:       unary(math.Abs),
	Floor:     unary(math.Floor),
	Sqrt:      unary(math.Sqrt),
	Exp:       unary(math.Exp),
	Log:       unary(math.Log),
	Sin:       unary(math.Sin),
	Cos:       unary(math.Cos),
	Tanh:      unary(math.Tanh),
	Asin:      unary(math.Asin),
	IsFinite:  func(a, _, _ float64) float64 { return truth(math.Abs(a) <= math.MaxFloat64) },
	Not:       func(a, _, _ float64) float64 { return 1 - a },
	Cast:      func(a, _, _ float64) float64 { return a },
	Add:       func(a, b, _ float64) float64 { return a + b },
	Sub:       func(a, b, _ float64) float64 { return a - b },
	Mul:       func(a, b, _ float64) float64 { return a * b },
	Div:       func(a, b, _ float64) float64 { return a / b },
	Mod:       func(a, b, _ float64) float64 { return math.Mod(math.Mod(a, b)+b, b) },
	Min:       func(a, b, _ float64) float64 { return min(a, b) },
	Max:       func(a, b, _ float64) float64 { return max(a, b) },
	Pow:       binary(math.Pow),
	Atan2:     binary(math.Atan2),
	Less:      func(a, b, _ float64) float64 { return truth(a < b) },
	LessEqual: func(a, b, _ float64) float64 { return truth(a <= b) },
	Equal:     func(a, b, _ float64) float64 { return truth(a == b) },
	And:       func(a, b, _ float64) float64 { return a * b },
	Or:        func(a, b, _ float64) float64 { return max(a, b) },
	Select: func(a, b, c float64) float64 {
		if a != 0 {
			return b
		}
		return c
	},
}

// Round returns the value as the element type holds it.
func (t DType) Round(v float64) float64 {
	if t == Float32 {
		return float64(float32(v))
	}
	return v
}

// BroadcastIndex gives, for each element of a tensor of shape to, its source in one of shape from.
func BroadcastIndex(from, to Shape) []int32 {
	index := make([]int32, 1, max(1, to.Size()))
	strides := from.Strides()
	lead := len(to) - len(from)
	// Each axis, from the last, repeats the block of those after it.
	for axis := len(to) - 1; axis >= 0; axis-- {
		stride := 0
		if axis >= lead && from[axis-lead] > 1 {
			stride = strides[axis-lead]
		}
		block := index
		for step := 1; step < to[axis]; step++ {
			for _, source := range block {
				index = append(index, source+int32(step*stride))
			}
		}
	}
	return index[:to.Size()]
}

// operand is an argument as an elementwise kernel reads it. One that is whole or a single value needs no index.
type operand struct {
	data   []float64
	index  []int32
	stride int
}

func newOperand(data []float64, from, to Shape) operand {
	switch from.Size() {
	case to.Size():
		return operand{data: data, stride: 1}
	case 1:
		return operand{data: data}
	}
	return operand{data: data, index: BroadcastIndex(from, to)}
}

func (o *operand) at(i int) float64 {
	if o.index != nil {
		return o.data[o.index[i]]
	}
	return o.data[i*o.stride]
}

func elementwiseKernel(n *Node, args [][]float64, out []float64) func() {
	rule := scalarRules[n.Op]
	// A rule ignores the operands that it lacks, so the first stands in for them.
	var operands [3]operand
	for i := range operands {
		operands[i] = operands[0]
		if i < len(args) {
			operands[i] = newOperand(args[i], n.Args[i].Shape, n.Shape)
		}
	}
	isRounded := n.DType == Float32
	if len(out) == 1 && isRounded {
		// Each step of a helper is such a one.
		result, a, b, c := &out[0], &operands[0].data[0], &operands[1].data[0], &operands[2].data[0]
		return func() { *result = Float32.Round(rule(*a, *b, *c)) }
	}
	return func() {
		for i := range out {
			out[i] = rule(operands[0].at(i), operands[1].at(i), operands[2].at(i))
			if isRounded {
				out[i] = Float32.Round(out[i])
			}
		}
	}
}

func gatherKernel(n *Node, args [][]float64, out []float64) func() {
	source := n.Args[0].Shape
	outer, extent, inner := source[:n.Axis].Size(), source[n.Axis], source[n.Axis+1:].Size()
	return func() {
		rest := out
		for block := range outer {
			for _, index := range args[1] {
				start := (block*extent + int(index)) * inner
				rest = rest[copy(rest, args[0][start:start+inner]):]
			}
		}
	}
}

func concatKernel(n *Node, args [][]float64, out []float64) func() {
	outer := n.Shape[:n.Axis].Size()
	return func() {
		rest := out
		for block := range outer {
			for _, arg := range args {
				width := len(arg) / outer
				rest = rest[copy(rest, arg[block*width:(block+1)*width]):]
			}
		}
	}
}

func reduceKernel(n *Node, combine scalarRule, arg, out []float64) func() {
	source := n.Args[0].Shape
	extent, inner := source[n.Axis], source[n.Axis+1:].Size()
	return func() {
		for i := range out {
			start := i/inner*extent*inner + i%inner
			result := arg[start]
			for k := 1; k < extent; k++ {
				result = n.DType.Round(combine(result, arg[start+k*inner], 0))
			}
			out[i] = result
		}
	}
}

func callKernel(n *Node, args [][]float64, out []float64) func() {
	components := map[*Port][]float64{}
	params, rows := make([][]float64, len(args)), make([][]int32, len(args))
	for i, param := range n.Func.Params {
		params[i] = make([]float64, len(param.Components))
		for j, port := range param.Components {
			components[port] = params[i][j : j+1]
		}
		rows[i] = BroadcastIndex(leading(n.Args[i].Shape), leading(n.Shape))
	}
	buffers, kernels := Plan(n.Func.Results, func(leaf *Node) []float64 { return components[leaf.Port] })
	width := len(n.Func.Results)
	results := make([][]float64, width)
	for i, result := range n.Func.Results {
		results[i] = buffers[result]
	}
	return func() {
		for row := range len(out) / width {
			for i, param := range params {
				copy(param, args[i][int(rows[i][row])*len(param):])
			}
			for _, kernel := range kernels {
				kernel()
			}
			for i, result := range results {
				out[row*width+i] = result[0]
			}
		}
	}
}

func leading(shape Shape) Shape { return shape[:len(shape)-1] }
