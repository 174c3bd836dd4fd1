package ir

import "math"

// Finite reports whether a node is finite whenever the inputs and slots are, so that it
// needs no check of its own.
func (n *Node) Finite() bool { return n.bound <= math.MaxFloat32 }

// Bound is an upper limit on the magnitude of the node's elements, whenever the inputs and slots are finite.
func (n *Node) Bound() float64 { return n.bound }

// AssumeBound records that a check elsewhere keeps the node's elements within ±bound.
func (n *Node) AssumeBound(bound float64) { n.bound = min(n.bound, bound) }

// magnitudeBound is an upper limit on the absolute value of a node's elements.
// It is infinite where one may overflow or be NaN.
func magnitudeBound(n *Node, of func(*Node) float64) float64 {
	unbounded, largest := math.Inf(1), 0.0
	for _, arg := range n.Args {
		if arg.DType == Float32 {
			largest = max(largest, of(arg))
		}
	}
	switch {
	case n.Op == Const:
		for _, v := range n.Data {
			largest = max(largest, math.Abs(v))
		}
		return largest
	case n.DType != Float32 || n.Op == Cast:
		return math.MaxInt64
	case !(largest <= math.MaxFloat32):
		return unbounded
	}
	switch n.Op {
	case Input, Read:
		return math.MaxFloat32
	case Neg, Abs, Min, Max, Select, Gather, Concat, Reshape, Broadcast, Greatest:
		return largest
	case Floor:
		return largest + 1
	case Sin, Cos, Tanh:
		return 1
	case Atan2:
		return 4
	case Add, Sub:
		return of(n.Args[0]) + of(n.Args[1])
	case Mul:
		return of(n.Args[0]) * of(n.Args[1])
	case Div:
		if divisor, ok := n.Args[1].Splat(); ok && divisor != 0 {
			return of(n.Args[0]) / math.Abs(divisor)
		}
	case Sum:
		return largest * float64(n.Args[0].Shape[n.Axis])
	case Call:
		return callBound(n, of)
	}
	return unbounded
}

func callBound(call *Node, of func(*Node) float64) float64 {
	params := map[*Port]float64{}
	for i, param := range call.Func.Params {
		for _, port := range param.Components {
			params[port] = of(call.Args[i])
		}
	}
	bounds := map[*Node]float64{}
	for _, n := range Order(call.Func.Results...) {
		if n.Op == Input {
			bounds[n] = params[n.Port]
		} else {
			bounds[n] = magnitudeBound(n, func(arg *Node) float64 { return bounds[arg] })
		}
	}
	largest := 0.0
	for _, result := range call.Func.Results {
		largest = max(largest, bounds[result])
	}
	return largest
}
