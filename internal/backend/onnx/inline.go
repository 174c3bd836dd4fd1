package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// quadratic maps products of two atoms to their factors. Atom 0 is the number 1.
type quadratic map[[2]int]float64

// expansion writes a helper's results as quadratics in its atoms: the components of its
// operands, and whatever else is not a sum or a product, such as a sine.
type expansion struct {
	atoms []*ir.Node
	known map[*ir.Node]quadratic
}

func (e *expansion) atom(n *ir.Node) quadratic {
	if !slices.Contains(e.atoms, n) {
		e.atoms = append(e.atoms, n)
	}
	return quadratic{{0, slices.Index(e.atoms, n)}: 1}
}

func (q quadratic) degree() (degree int) {
	for term := range q {
		degree = max(degree, min(term[0], 1)+min(term[1], 1))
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
	result := quadratic{}
	switch n.Op {
	case ir.Const:
		result[[2]int{}] = n.Data[0]
	case ir.Neg, ir.Add, ir.Sub:
		for i, arg := range n.Args {
			sign := 1.0
			if n.Op == ir.Neg || n.Op == ir.Sub && i == 1 {
				sign = -1
			}
			for term, factor := range e.expand(arg) {
				result[term] += sign * factor
			}
		}
	case ir.Mul:
		a, b := e.expand(n.Args[0]), e.expand(n.Args[1])
		if a.degree()+b.degree() > 2 {
			return e.atom(n)
		}
		for _, first := range sortedTerms(a) {
			for _, second := range sortedTerms(b) {
				all := []int{first[0], first[1], second[0], second[1]}
				slices.Sort(all)
				result[[2]int(all[2:])] += a[first] * b[second]
			}
		}
	default:
		return e.atom(n)
	}
	return result
}

func sortedTerms(q quadratic) [][2]int {
	return slices.SortedFunc(maps.Keys(q), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
}

// inline computes a helper with a few wide operations, since each node of a graph costs more than its arithmetic.
func (t *tick) inline(helper *ir.Func, args []*ir.Node, shape ir.Shape) *ir.Node {
	b, last := t.b, len(shape)-1
	row := func(n *ir.Node) *ir.Node { return b.Broadcast(n, shape.With(last, n.Shape[len(n.Shape)-1])) }
	components, e := map[*ir.Port]*ir.Node{}, &expansion{atoms: []*ir.Node{nil}, known: map[*ir.Node]quadratic{}}
	parts, place := []*ir.Node{row(b.Floats(1))}, map[*ir.Port]int{}
	for i, param := range helper.Params {
		parts = append(parts, row(args[i]))
		for j, port := range param.Components {
			components[port], place[port] = b.Pick(args[i], len(args[i].Shape)-1, j), len(place)+1
		}
	}
	scalars := &ir.Rebuilder{Builder: b, Replace: func(n *ir.Node, _ []*ir.Node) *ir.Node { return components[n.Port] }}
	if len(helper.Results) == 1 {
		return row(scalars.Copy(helper.Results[0]))
	}
	longest := 1
	for _, result := range helper.Results {
		longest = max(longest, len(e.expand(result)))
	}
	// columns gives each atom's place among the parts.
	columns, next := map[int]int{0: 0}, len(place)+1
	column := func(atom int) int {
		if _, placed := columns[atom]; !placed && e.atoms[atom].Op == ir.Input {
			columns[atom] = place[e.atoms[atom].Port]
		} else if !placed {
			parts, columns[atom], next = append(parts, row(scalars.Copy(e.atoms[atom]))), next, next+1
		}
		return columns[atom]
	}
	size := len(helper.Results) * longest
	left, right, factors := make([]int, size), make([]int, size), make([]float64, size)
	for i, result := range helper.Results {
		for j, term := range sortedTerms(e.expand(result)) {
			left[i*longest+j], right[i*longest+j], factors[i*longest+j] = column(term[0]), column(term[1]), e.expand(result)[term]
		}
	}
	atoms := b.Concat(last, parts...)
	terms := b.Apply(ir.Mul, b.Apply(ir.Mul, b.Pick(atoms, last, left...), b.Pick(atoms, last, right...)), b.Floats(factors...))
	return b.Reshape(b.Reduce(ir.Sum, b.Reshape(terms, append(slices.Clone(shape), longest)...), last+1), shape...)
}
