package lower

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// Float32 cannot hold a day to better than 8 ms, so a clock is never a float32 that grows. It is a count: of ticks, or
// of a state's own unit (clockstate.go). Arithmetic on it is done twice: on float32 nodes as for any value, and here on
// exact sums (clocksum.go). The sine, the cosine, floor and comparisons take their result from the sum, and with floor
// so do %, wrap and x - floor(x). Whichever of the two is not used drops out of the program.

// widestClock is the most elements of a value whose sums are kept.
const widestClock = 256

// constantSums gives nil for numbers that are too many or not finite.
func constantSums(numbers ...float64) []sum {
	if len(numbers) > widestClock {
		return nil
	}
	sums := make([]sum, len(numbers))
	for i, number := range numbers {
		// The shortest decimal is what the author wrote.
		exact, finite := new(big.Rat).SetString(contract.Number(number))
		if !finite {
			return nil
		}
		sums[i].constant = exact
	}
	return sums
}

// countSums gives the sums of a vector of counts.
func (l *lowering) countSums(counts *ir.Node, unit *big.Rat, bits int) []sum {
	if l.has(WithFloat32Clocks) || len(counts.Shape) > 1 || counts.Shape[0] > widestClock {
		return nil
	}
	sums := make([]sum, counts.Shape[0])
	for i := range sums {
		if counts.Op == ir.Const {
			sums[i].constant = times(unit, new(big.Rat).SetFloat64(counts.Data[i]))
		} else {
			sums[i] = sumOf(part{l.b.Pick(counts, 0, i), unit, bits})
		}
	}
	return sums
}

func (v value) isClock() bool { return slices.ContainsFunc(v.sums, sum.hasCount) }

// sumAt gives an element of a row of numbers, or its only one.
func (s *scope) sumAt(v value, i int) sum {
	i %= v.width()
	switch {
	case v.sums != nil:
		return v.sums[i]
	case v.exact != nil:
		return sum{constant: v.exact}
	case v.node.Op == ir.Const && !math.IsNaN(v.node.Data[i]) && !math.IsInf(v.node.Data[i], 0):
		return sum{constant: new(big.Rat).SetFloat64(v.node.Data[i])}
	}
	return sumOf(part{node: s.b.Pick(v.node, 0, i), weight: one})
}

// isWorthFollowing tells a row that is made of clocks, or of constants alone, from any other.
func isWorthFollowing(row value, sources []value) bool {
	varies := func(v value) bool { return v.node.Op != ir.Const }
	return len(row.node.Shape) == 1 && row.width() <= widestClock &&
		(slices.ContainsFunc(sources, value.isClock) || !slices.ContainsFunc(sources, varies))
}

// joinedSums gives the sums of a row that was joined from others.
func (s *scope) joinedSums(row value, pieces []value) (sums []sum) {
	if !isWorthFollowing(row, pieces) {
		return nil
	}
	for _, piece := range pieces {
		for i := range piece.width() {
			sums = append(sums, s.sumAt(piece, i))
		}
	}
	return sums
}

// follow repeats a primitive on its operands' sums.
// It gives the result its own, and a node from them where that is better.
func (s *scope) follow(op ir.Op, result value, operands []value) value {
	if operands[len(operands)-1].node.DType != ir.Float32 || !isWorthFollowing(result, operands) {
		return result
	}
	sums, nodes := make([]sum, result.width()), make([]*ir.Node, result.width())
	improved := false
	for i := range sums {
		sums[i], nodes[i] = s.followElement(op, operands, i)
		improved = improved || nodes[i] != nil
	}
	if improved {
		for i := range nodes {
			if nodes[i] == nil {
				nodes[i] = s.b.Pick(result.node, 0, i)
			}
		}
		result.node = s.b.Concat(0, nodes...)
		s.clocks.differInFloat32 = true
	}
	if result.kind != numbers {
		return result
	}
	for i, x := range sums {
		if x.constant == nil || x.isUnwieldy() {
			sums[i] = s.sumAt(result, i)
		}
	}
	result.sums = sums
	return result
}

// followElement gives no sum if the element is just a number from here on, and no node if that in float32 will do.
func (s *scope) followElement(op ir.Op, operands []value, i int) (sum, *ir.Node) {
	element := func(v value) *ir.Node { return s.b.Pick(v.node, 0, i%v.width()) }
	if op == ir.Select {
		return s.chosen(element(operands[0]), s.sumAt(operands[1], i), s.sumAt(operands[2], i)), nil
	}
	first, last := operands[0], operands[len(operands)-1]
	x, y := s.sumAt(first, i), s.sumAt(last, i)
	switch op {
	case ir.Neg:
		return x.times(minusOne), nil
	case ir.Add:
		return s.added(x, y)
	case ir.Sub:
		return s.added(x, y.times(minusOne))
	case ir.Mul:
		if y.hasCount() {
			return s.multiplied(y, x, element(first)), nil
		}
		return s.multiplied(x, y, element(last)), nil
	case ir.Div:
		if y.isConstant() && y.constant.Sign() != 0 {
			return x.times(over(one, y.constant)), nil
		} else if y.isConstant() {
			return sum{}, nil
		}
		return s.multiplied(x, y, s.b.Apply(ir.Div, s.b.Floats(1), element(last))), nil
	}
	if !x.hasCount() && !y.hasCount() {
		return foldedWidely(op, x, y), nil
	}
	switch op {
	case ir.Sin, ir.Cos:
		angle := s.drifted(s.withinATurn(x.times(over(one, fullTurn)))).times(fullTurn)
		return sum{}, s.b.Apply(op, s.rounded(angle))
	case ir.Floor:
		wholes := x.minus(s.fraction(x))
		return wholes, s.b.Apply(ir.Floor, s.b.Apply(ir.Add, s.rounded(wholes), s.b.Floats(0.5)))
	case ir.Less, ir.LessEqual, ir.Equal:
		if gap, ok := s.asOneCount(x.minus(y)); ok {
			return sum{}, s.b.Apply(op, gap.node, s.b.Ints(0))
		}
	case ir.Min:
		return s.chosen(s.b.Apply(ir.Less, element(first), element(last)), x, y), nil
	case ir.Max:
		return s.chosen(s.b.Apply(ir.Less, element(first), element(last)), y, x), nil
	}
	return sum{}, nil
}

// foldedWidely gives a function of constants in float64, as float32 is too coarse for a period of sqrt(2).
func foldedWidely(op ir.Op, x, y sum) sum {
	if !x.isConstant() || !y.isConstant() {
		return sum{}
	}
	// The kernel rounds only a node whose type is Float32.
	operand, result := &ir.Node{Shape: ir.Shape{1}}, []float64{0}
	n := &ir.Node{Op: op, Shape: ir.Shape{1}, Args: []*ir.Node{operand, operand}}
	ir.Kernel(n, [][]float64{{contract.Float(x.constant)}, {contract.Float(y.constant)}}, result)()
	return sum{constant: new(big.Rat).SetFloat64(result[0])}
}

// added takes its node from the sum where large numbers may cancel.
func (s *scope) added(x, y sum) (sum, *ir.Node) {
	total := x.plus(y)
	if count, ok := s.asOneCount(total); ok {
		return total, s.weighted(count.node, count.weight)
	}
	cancelled := slices.ContainsFunc(x.parts, func(p part) bool {
		return p.isCount() && !slices.ContainsFunc(total.parts, func(left part) bool { return left.node == p.node })
	})
	if cancelled {
		return total, s.rounded(total)
	}
	return total, nil
}

// multiplied gives x times y. If neither is constant, factor stands for y. Its leading digits then become a count,
// so that time * frequency is a product of integers, and one of small numbers.
func (s *scope) multiplied(x, y sum, factor *ir.Node) sum {
	const fractionBits, factorBits = 16, 26
	if y.isConstant() {
		return x.times(y.constant)
	} else if !x.hasCount() {
		return sum{}
	}
	b := s.b
	unit := powerOfTwo(-fractionBits)
	leading := s.toCount(s.weighted(factor, over(one, unit)), factorBits)
	trailing := b.Apply(ir.Sub, factor, s.weighted(leading, unit))
	product := sumOf(part{node: factor, weight: one}).times(x.constant)
	for _, p := range x.parts {
		rest := factor
		if p.isCount() && p.bits <= tickBits+2 {
			rest = trailing
			count := part{b.Apply(ir.Mul, p.node, leading), times(p.weight, unit), p.bits + factorBits}
			product = product.plus(sumOf(count))
		}
		inexact := b.Apply(ir.Mul, b.Apply(ir.Cast, p.node), rest)
		product = product.plus(sumOf(part{node: inexact, weight: p.weight}))
	}
	return product
}

// chosen gives x where a condition holds, and else y: each part counts only on its own side.
func (s *scope) chosen(condition *ir.Node, x, y sum) sum {
	if holds, known := condition.Splat(); known && holds == 1 {
		return x
	} else if known {
		return y
	}
	total := sum{constant: new(big.Rat)}
	add := func(branch sum, whereHolds bool) {
		constant := part{node: s.b.Ints(1), weight: branch.constant, bits: 1}
		for _, p := range append(slices.Clip(branch.parts), constant) {
			zero := s.b.Const(p.node.DType, p.node.Shape, []float64{0})
			if whereHolds {
				p.node = s.b.Apply(ir.Select, condition, p.node, zero)
			} else {
				p.node = s.b.Apply(ir.Select, condition, zero, p.node)
			}
			total = total.plus(sumOf(p))
		}
	}
	add(x, true)
	add(y, false)
	return total
}

// fraction gives what a sum has beyond a whole number, from 0 up to 1. It is a count wherever it can be, so that it
// starts again on exactly the right tick.
func (s *scope) fraction(x sum) sum {
	small := s.drifted(s.withinATurn(x))
	if count, ok := s.asOneCount(small, one); ok {
		period := nearestWhole(over(one, count.weight))
		if period.BitLen() <= exactBits {
			return sumOf(part{s.b.Apply(ir.Mod, count.node, s.whole(period)), count.weight, period.BitLen()})
		}
	}
	n := s.rounded(small)
	if n.Op == ir.Const {
		return sum{constant: new(big.Rat).SetFloat64(n.Data[0] - math.Floor(n.Data[0]))}
	}
	return sumOf(part{node: s.b.Apply(ir.Sub, n, s.b.Apply(ir.Floor, n)), weight: one})
}
