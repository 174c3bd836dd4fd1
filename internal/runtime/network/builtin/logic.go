package builtin

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// truth gives a condition of the IR as the executor holds it, which is as a whole number.
func (n *node) truth(condition *ir.Node) *ir.Node {
	n.integer = true
	return n.apply(ir.Cast, condition)
}

// condition is the inverse of truth. Any number but zero is true.
func (c *compiler) condition(x *ir.Node) *ir.Node {
	if x.Op == ir.Cast && x.Args[0].DType == ir.Bool {
		return x.Args[0]
	}
	return c.apply(ir.Not, c.apply(ir.Equal, x, c.number(0)))
}

func comparison(op ir.Op, left, right int) operator {
	return one(func(n *node) *ir.Node { return n.truth(n.apply(op, n.exact(left), n.exact(right))) })
}

func negate(n *node) *ir.Node { return n.truth(n.apply(ir.Not, n.condition(n.operand(0)))) }

func isNaN(n *node) *ir.Node {
	return n.truth(n.apply(ir.Not, n.apply(ir.Equal, n.operand(0), n.operand(0))))
}

func exclusiveOr(n *node) *ir.Node {
	return n.truth(n.apply(ir.Not, n.apply(ir.Equal, n.operand(0), n.operand(1))))
}

func isInfinite(n *node) *ir.Node {
	x := n.operand(0)
	detectsNegative, detectsPositive := n.int("detect_negative", 1) != 0, n.int("detect_positive", 1) != 0
	switch {
	case detectsNegative && detectsPositive:
		x = n.apply(ir.Abs, x)
	case detectsNegative:
		x = n.apply(ir.Neg, x)
	default:
		require(detectsPositive, "it detects nothing")
	}
	return n.truth(n.apply(ir.Equal, x, n.number(math.Inf(1))))
}

// sign keeps a zero and a NaN as they are.
func sign(n *node) *ir.Node {
	x, zero := n.operand(0), n.number(0)
	unlessPositive := n.apply(ir.Select, n.apply(ir.Less, x, zero), n.number(-1), x)
	return n.apply(ir.Select, n.apply(ir.Less, zero, x), n.number(1), unlessPositive)
}

func where(n *node) *ir.Node {
	chosen := n.apply(ir.Select, n.condition(n.operand(0)), n.operand(1), n.operand(2))
	n.integer = n.isInteger(n.Input[1])
	return chosen
}

// exact gives an operand whose last digit matters. It refuses an integer that float32 may have rounded.
func (n *node) exact(at int) *ir.Node {
	x := n.operand(at)
	if !n.isInteger(n.Input[at]) {
		return x
	}
	mayBeRounded := func(value float32) bool { return max(value, -value) >= largestExact }
	values := n.floats(x)
	if n.reader(x) != nil {
		require(!slices.ContainsFunc(values, mayBeRounded), "it has an integer of 2^24 or more")
		return x
	}
	// The step must not keep the whole compiler alive.
	executor := n.Executor
	const cause = "the %s node %.60q has an integer of 2^24 or more, which the built-in executor would round"
	inexact := fmt.Errorf(cause, n.GetOpType(), n.Output[0])
	n.plan.Then(func() {
		if slices.ContainsFunc(values, mayBeRounded) {
			executor.failure = inexact
		}
	})
	return x
}

// dividend first reduces an input of int64 by a constant divisor, as a clock may be far too large for float32.
func (n *node) dividend() *ir.Node {
	x := n.operand(0)
	whole := n.wide[x.Port].Integers
	only, isOneNumber := n.exact(1).Splat()
	if whole == nil || !isOneNumber || only == 0 {
		return n.exact(0)
	}
	divisor, out := int64(only), simd.Make(len(whole))
	n.plan.Then(func() {
		for i, value := range whole {
			out[i] = float32(value % divisor)
		}
	})
	return n.computed(x.Shape, out)
}

func modulo(n *node) *ir.Node {
	hasSignOfDividend := n.int("fmod", 0) != 0
	require(n.integer || hasSignOfDividend, "it takes floats without fmod")
	remainder := func(a, b float64) float64 {
		left := math.Mod(a, b)
		if !hasSignOfDividend && left*b < 0 {
			return left + b
		}
		return left
	}
	a, b := n.dividend(), n.exact(1)
	shape := fits(ir.BroadcastShape(a.Shape, b.Shape))
	a, b = n.b.Broadcast(a, shape), n.b.Broadcast(b, shape)
	if a.Op == ir.Const && b.Op == ir.Const {
		return n.folded(shape, func(i int) float64 { return remainder(a.Data[i], b.Data[i]) })
	}
	dividends, divisors, out := n.floats(a), n.floats(b), simd.Make(shape.Size())
	n.plan.Then(func() {
		for i := range out {
			out[i] = float32(remainder(float64(dividends[i]), float64(divisors[i])))
		}
	})
	return n.computed(shape, out)
}
