package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// term is the product of two atoms, in order. Atom 0 is the number 1, so the zero term is a constant.
type term [2]int

// quadratic maps terms to their factors.
type quadratic map[term]float64

// expansion writes a helper's values as quadratics in its atoms: the values that are known already, and whatever is
// not a sum or a product, such as a sine.
type expansion struct {
	atoms []*ir.Node
	known map[*ir.Node]quadratic
}

// newExpansion takes the number 1, and then the values that are known already.
func newExpansion(atoms []*ir.Node) *expansion {
	e := &expansion{atoms: slices.Clone(atoms), known: map[*ir.Node]quadratic{}}
	for _, n := range atoms {
		if n.Op != ir.Const {
			e.known[n] = e.atom(n)
		}
	}
	return e
}

func isPolynomial(n *ir.Node) bool {
	return n.Op == ir.Neg || n.Op == ir.Add || n.Op == ir.Sub || n.Op == ir.Mul
}

func (e *expansion) atom(n *ir.Node) quadratic {
	if !slices.Contains(e.atoms, n) {
		e.atoms = append(e.atoms, n)
	}
	return quadratic{{0, slices.Index(e.atoms, n)}: 1}
}

func (q quadratic) degree() int {
	degree := 0
	for term := range q {
		if term[0] != 0 {
			return 2
		}
		if term[1] != 0 {
			degree = 1
		}
	}
	return degree
}

func (e *expansion) expand(n *ir.Node) quadratic {
	if e.known[n] == nil {
		e.known[n] = e.expandOnce(n)
	}
	return e.known[n]
}

func (e *expansion) expandOnce(n *ir.Node) quadratic {
	switch {
	case n.Op == ir.Const:
		return quadratic{{}: n.Data[0]}
	case n.Op == ir.Mul:
		return e.multiply(n.Args[0], n.Args[1])
	case !isPolynomial(n):
		return e.atom(n)
	}
	result := quadratic{}
	for i, arg := range n.Args {
		sign := 1.0
		if n.Op == ir.Neg || n.Op == ir.Sub && i == 1 {
			sign = -1
		}
		for term, factor := range e.expand(arg) {
			result[term] += sign * factor
		}
	}
	return result
}

// multiply makes an atom of an operand that would give the product too high a degree.
func (e *expansion) multiply(x, y *ir.Node) quadratic {
	a, b := e.expand(x), e.expand(y)
	if a.degree() == 2 && b.degree() > 0 {
		a = e.atom(x)
	}
	if b.degree() == 2 && a.degree() > 0 {
		b = e.atom(y)
	}
	result := quadratic{}
	for _, first := range a.terms() {
		for _, second := range b.terms() {
			// At most two of the four are not the number 1, and they sort last.
			all := []int{first[0], first[1], second[0], second[1]}
			slices.Sort(all)
			result[term(all[2:])] += a[first] * b[second]
		}
	}
	return result
}

func (q quadratic) terms() []term {
	return slices.SortedFunc(maps.Keys(q), func(a, b term) int { return slices.Compare(a[:], b[:]) })
}
