package onnx

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// finiteness knows which values are finite unless a check has failed. Only those may be multiplied by zeros, as in a
// matrix product, which spreads one NaN over a whole row. The earlier check still names the fault, and a run that
// has a fault drops the results.
type finiteness struct {
	checked map[*ir.Node]bool
	// forms has the form that each computation was first given. It keeps that, so that equal ones stay one node.
	forms map[*ir.Node]*ir.Node
}

func newFiniteness() finiteness {
	return finiteness{checked: map[*ir.Node]bool{}, forms: map[*ir.Node]*ir.Node{}}
}

// rely notes what a check shows, for all that is computed after it.
func (f finiteness) rely(check ir.Check) {
	switch {
	case check.Holds.Op == ir.IsFinite:
		f.checked[check.Holds.Args[0].Unshaped()] = true
	case check.Problem == ir.NotUnit && check.Holds.Op == ir.Less:
		// The length is below a limit, so each component of the quaternion is finite.
		for _, n := range ir.Order(check.Holds) {
			if n.Op == ir.Input {
				f.checked[n] = true
			}
		}
	}
}

// whereFinite gives the quick form of a computation if its operand is known to be finite, and otherwise the plain one.
func (f finiteness) whereFinite(operand, plain, quick *ir.Node) *ir.Node {
	if f.forms[plain] == nil {
		f.forms[plain] = plain
		if f.isFinite(operand) {
			quick.AssumeBound(plain.Bound())
			f.forms[plain] = quick
		}
	}
	return f.forms[plain]
}

func (f finiteness) isFinite(root *ir.Node) bool {
	// A node's bound holds only if the inputs that it depends on are finite.
	seen := map[*ir.Node]bool{}
	var isUnchecked func(*ir.Node) bool
	isUnchecked = func(n *ir.Node) bool {
		if seen[n] || f.checked[n] || n.DType != ir.Float32 {
			return false
		}
		seen[n] = true
		return n.Op == ir.Input || slices.ContainsFunc(n.Args, isUnchecked)
	}
	return f.checked[root.Unshaped()] || root.Finite() && !isUnchecked(root)
}

func isFiniteConstant(n *ir.Node) bool {
	return n.Op == ir.Const && !slices.ContainsFunc(n.Data, func(v float64) bool { return math.IsNaN(v - v) })
}
