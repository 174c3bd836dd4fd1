package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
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

func (q quadratic) degree() int {
	degree := 0
	for term := range q {
		// A term's atoms are in order, so the number 1 comes first.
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
				// At most two of the four are not the number 1, and they sort last.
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

// atomTable lays a helper's atoms side by side, along the last axis of a call's result.
type atomTable struct {
	b     *ir.Builder
	shape ir.Shape
	// scalars computes a node of the helper from the call's operands.
	scalars *ir.Rebuilder
	parts   []*ir.Node
	// width counts the columns so far. Column 0 is the number 1, and the operands' components follow it.
	width      int
	components map[*ir.Port]int
	computed   map[*ir.Node]int
}

func newAtomTable(b *ir.Builder, helper *ir.Func, args []*ir.Node, shape ir.Shape) *atomTable {
	table := &atomTable{b: b, shape: shape, width: 1, components: map[*ir.Port]int{}, computed: map[*ir.Node]int{}}
	table.parts = []*ir.Node{table.forEachRow(b.Floats(1))}
	values := map[*ir.Port]*ir.Node{}
	for i, param := range helper.Params {
		table.parts = append(table.parts, table.forEachRow(args[i]))
		for j, port := range param.Components {
			values[port] = b.Pick(args[i], len(args[i].Shape)-1, j)
			table.components[port] = table.width
			table.width++
		}
	}
	replace := func(n *ir.Node, _ []*ir.Node) *ir.Node { return values[n.Port] }
	table.scalars = &ir.Rebuilder{Builder: b, Replace: replace}
	return table
}

// forEachRow repeats a value for each row of the result.
func (a *atomTable) forEachRow(n *ir.Node) *ir.Node {
	return a.b.Broadcast(n, a.shape.With(len(a.shape)-1, n.Shape[len(n.Shape)-1]))
}

// column gives an atom's place, and adds the atom if it has none yet. nil stands for the number 1.
func (a *atomTable) column(atom *ir.Node) int {
	if atom == nil {
		return 0
	}
	if atom.Op == ir.Input {
		return a.components[atom.Port]
	}
	if _, placed := a.computed[atom]; !placed {
		a.parts = append(a.parts, a.forEachRow(a.scalars.Copy(atom)))
		a.computed[atom] = a.width
		a.width++
	}
	return a.computed[atom]
}

// inline computes a helper with a few wide operations, since each node of a graph costs more than its arithmetic.
func (t *tick) inline(helper *ir.Func, args []*ir.Node, shape ir.Shape) *ir.Node {
	b := t.b
	table := newAtomTable(b, helper, args, shape)
	if len(helper.Results) == 1 {
		return table.forEachRow(table.scalars.Copy(helper.Results[0]))
	}
	e := &expansion{atoms: []*ir.Node{nil}, known: map[*ir.Node]quadratic{}}
	results := lists.Map(helper.Results, e.expand)
	longest := 1
	for _, result := range results {
		longest = max(longest, len(result))
	}
	// Each result is padded to the same number of terms, with factors of 0.
	size := len(results) * longest
	left, right := make([]int, size), make([]int, size)
	factors := make([]float64, size)
	for i, result := range results {
		for j, term := range sortedTerms(result) {
			at := i*longest + j
			left[at] = table.column(e.atoms[term[0]])
			right[at] = table.column(e.atoms[term[1]])
			factors[at] = result[term]
		}
	}
	last := len(shape) - 1
	atoms := b.Concat(last, table.parts...)
	products := b.Apply(ir.Mul, b.Pick(atoms, last, left...), b.Pick(atoms, last, right...))
	terms := b.Apply(ir.Mul, products, b.Floats(factors...))
	byResult := b.Reshape(terms, append(slices.Clone(shape), longest)...)
	return b.Reshape(b.Reduce(ir.Sum, byResult, last+1), shape...)
}
