package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// column is where one of a helper's values lies, along the last axis of a tensor.
type column struct {
	tensor *ir.Node
	index  int
	// isShared tells that other calls are likely to use the tensor's other columns, as with the angles of joints.
	isShared bool
}

// inliner computes a helper's values side by side, with one wide operation for all that are of a kind.
type inliner struct {
	b       *simplifier
	columns map[*ir.Node]column
	// placed lists the keys of columns as they came, from the number 1 and the operands' components on.
	placed []*ir.Node
}

func (s *simplifier) inline(helper *ir.Func, args []*ir.Node, shape ir.Shape) *ir.Node {
	in := &inliner{b: s, columns: map[*ir.Node]column{}}
	in.compute([]*ir.Node{s.Floats(1)})
	components := map[*ir.Port]*ir.Node{}
	nodes := ir.Order(helper.Results...)
	for _, n := range nodes {
		components[n.Port] = n
	}
	for i, param := range helper.Params {
		for j, port := range param.Components {
			if components[port] != nil {
				in.place(components[port], columnOf(args[i], j))
			}
		}
	}
	for _, n := range nodes {
		in.computeShared(n)
	}
	// Results that are components as they are join the others in one operation, as in a conjugate.
	isOther := func(n *ir.Node) bool { return n.Op != ir.Input && !isPolynomial(n) }
	if !slices.ContainsFunc(helper.Results, isOther) {
		return s.Broadcast(in.polynomials(helper.Results), shape)
	}
	return s.Broadcast(in.sideBySide(helper.Results), shape)
}

// widestShared is the number of elements up to which a function of all costs less than a further node.
const widestShared = 64

// columnOf gives a component of an operand. A single number stays in the vector that it was picked from.
func columnOf(operand *ir.Node, component int) column {
	isPicked := operand.Op == ir.Gather && operand.Shape.Size() == 1 && operand.Args[1].Op == ir.Const
	if isPicked && len(operand.Shape) == 1 && operand.Args[0].Shape.Size() <= widestShared {
		return column{tensor: operand.Args[0], index: int(operand.Args[1].Data[0]), isShared: true}
	}
	return column{tensor: operand, index: component}
}

// computeShared computes a function of one shared column for its whole tensor, so that the other calls find it done.
func (in *inliner) computeShared(n *ir.Node) {
	variables := slices.DeleteFunc(slices.Clone(n.Args), func(arg *ir.Node) bool { return arg.Op == ir.Const })
	if len(variables) != 1 || !in.columns[variables[0]].isShared {
		return
	}
	at := in.columns[variables[0]]
	operand := func(arg *ir.Node) *ir.Node {
		if arg.Op == ir.Const {
			return in.b.Const(arg.DType, arg.Shape, arg.Data)
		}
		return at.tensor
	}
	at.tensor = in.b.Apply(n.Op, lists.Map(n.Args, operand)...)
	in.place(n, at)
}

// place keeps a value's first column, so that a helper may compare the value with itself.
func (in *inliner) place(n *ir.Node, at column) {
	if !in.isPlaced(n) {
		in.columns[n] = at
		in.placed = append(in.placed, n)
	}
}

func (in *inliner) isPlaced(n *ir.Node) bool { return in.columns[n].tensor != nil }

// sideBySide gives values along the last axis, or one column if they are all the same.
func (in *inliner) sideBySide(values []*ir.Node) *ir.Node {
	in.compute(values)
	if len(slices.Compact(slices.Clone(values))) == 1 {
		values = values[:1]
	}
	var tensors []*ir.Node
	var rows ir.Shape
	starts, width := map[*ir.Node]int{}, 0
	for _, n := range values {
		tensor := in.columns[n].tensor
		if !slices.Contains(tensors, tensor) {
			tensors = append(tensors, tensor)
			rows = ir.BroadcastShape(rows, withWidth(tensor.Shape, 1))
			starts[tensor] = width
			width += tensor.Shape[len(tensor.Shape)-1]
		}
	}
	last := len(rows) - 1
	forEachRow := func(tensor *ir.Node) *ir.Node { return in.b.Broadcast(tensor, rows) }
	index := func(n *ir.Node) int { return starts[in.columns[n].tensor] + in.columns[n].index }
	return in.b.Pick(in.b.Concat(last, lists.Map(tensors, forEachRow)...), last, lists.Map(values, index)...)
}

func withWidth(shape ir.Shape, width int) ir.Shape { return shape.With(len(shape)-1, width) }

// compute gives each value a column.
func (in *inliner) compute(values []*ir.Node) {
	for _, first := range values {
		if in.isPlaced(first) {
			continue
		}
		var alike []*ir.Node
		for _, n := range values {
			if isAlike(n, first) && !in.isPlaced(n) && !slices.Contains(alike, n) {
				alike = append(alike, n)
			}
		}
		tensor := in.computeAlike(alike)
		tensor = in.b.Broadcast(tensor, withWidth(tensor.Shape, len(alike)))
		for i, n := range alike {
			in.place(n, column{tensor: tensor, index: i})
		}
	}
}

func isAlike(a, b *ir.Node) bool { return a.Op == b.Op || isPolynomial(a) && isPolynomial(b) }

func (in *inliner) computeAlike(values []*ir.Node) *ir.Node {
	first := values[0]
	switch {
	case first.Op == ir.Const:
		return in.b.Floats(lists.Map(values, func(n *ir.Node) float64 { return n.Data[0] })...)
	case isPolynomial(first):
		return in.polynomials(values)
	}
	args := make([]*ir.Node, len(first.Args))
	for i := range args {
		args[i] = in.sideBySide(lists.Map(values, func(n *ir.Node) *ir.Node { return n.Args[i] }))
	}
	return in.b.Apply(first.Op, args...)
}

func (in *inliner) polynomials(values []*ir.Node) *ir.Node {
	e := newExpansion(in.placed)
	var constants []float64
	var results []quadratic
	all := quadratic{}
	for _, n := range values {
		result := maps.Clone(e.expand(n))
		constants = append(constants, result[term{}])
		delete(result, term{})
		results = append(results, result)
		maps.Copy(all, result)
	}
	in.compute(e.atoms)
	sums := in.sumsOfTerms(e, results)
	isSum := func(q quadratic) bool { return len(q) > 1 }
	if len(results) > 1 && slices.ContainsFunc(results, isSum) {
		terms := all.terms()
		var matrix []float64
		for _, term := range terms {
			matrix = append(matrix, lists.Map(results, func(q quadratic) float64 { return q[term] })...)
		}
		products := in.products(e, terms)
		sums = in.b.whereFinite(products, sums, in.b.product(products, matrix))
	}
	return in.b.Builder.Apply(ir.Add, sums, in.b.Floats(constants...))
}

// sumsOfTerms adds up each result's own terms, so that a NaN stays in the results that depend on it.
func (in *inliner) sumsOfTerms(e *expansion, results []quadratic) *ir.Node {
	b := in.b
	longest := 1
	for _, result := range results {
		longest = max(longest, len(result))
	}
	// Each result is padded to the same number of terms, with factors of 0.
	terms, factors := make([]term, len(results)*longest), make([]float64, len(results)*longest)
	for i, result := range results {
		for j, term := range result.terms() {
			terms[i*longest+j], factors[i*longest+j] = term, result[term]
		}
	}
	scaled := b.Apply(ir.Mul, in.products(e, terms), b.Floats(factors...))
	if len(results) == 1 {
		return b.Reduce(ir.Sum, scaled, len(scaled.Shape)-1)
	}
	shape := withWidth(scaled.Shape, len(results))
	byResult := b.Reshape(scaled, append(slices.Clone(shape), longest)...)
	return b.Reshape(b.Reduce(ir.Sum, byResult, len(shape)), shape...)
}

func (in *inliner) products(e *expansion, terms []term) *ir.Node {
	side := func(i int) *ir.Node {
		return in.sideBySide(lists.Map(terms, func(t term) *ir.Node { return e.atoms[t[i]] }))
	}
	left, right := side(0), side(1)
	op := ir.Mul
	if right.Op == ir.Div && isAll(right.Args[0], 1) {
		op, right = ir.Div, right.Args[1]
	}
	products := in.b.Apply(op, left, right)
	return in.b.Broadcast(products, withWidth(products.Shape, len(terms)))
}
