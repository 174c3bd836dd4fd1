package lower

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

const (
	// exactBits bounds the integers that every back end computes exactly. The interpreter holds them in float64.
	exactBits = 52
	// tickBits bounds the ticks of an episode, which is half a year at 1 kHz. A longer one only loses precision.
	tickBits = 34
	// floatBits is the precision of float32.
	floatBits = 24
	// sameBits is how far two constants must agree to be taken for one, as 2/3 and 0.6666666666666666 are.
	sameBits = 46
)

var (
	one      = big.NewRat(1, 1)
	minusOne = big.NewRat(-1, 1)
	fullTurn = new(big.Rat).SetFloat64(2 * math.Pi)
)

func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func over(a, b *big.Rat) *big.Rat  { return new(big.Rat).Quo(a, b) }
func abs(a *big.Rat) *big.Rat      { return new(big.Rat).Abs(a) }

func powerOfTwo(exponent int) *big.Rat { return new(big.Rat).SetFloat64(math.Ldexp(1, exponent)) }

// nearestWhole rounds a number.
func nearestWhole(a *big.Rat) *big.Int {
	raised := new(big.Rat).Add(a, big.NewRat(1, 2))
	return new(big.Int).Div(raised.Num(), raised.Denom())
}

// lessWholes takes the nearest whole number from a number.
func lessWholes(a *big.Rat) *big.Rat {
	return new(big.Rat).Sub(a, new(big.Rat).SetInt(nearestWhole(a)))
}

// simplest gives the simplest fraction that is the same as a number to sameBits. If there is none whose numerator and
// denominator are allowed, it gives the nearest allowed one, and false. It walks the number's continued fraction.
func simplest(a *big.Rat, allowed func(numerator, denominator *big.Int) bool) (_ *big.Rat, same bool) {
	margin := times(abs(a), powerOfTwo(-sameBits))
	top, bottom := new(big.Int).Set(a.Num()), new(big.Int).Set(a.Denom())
	p, lastP := big.NewInt(1), big.NewInt(0)
	q, lastQ := big.NewInt(0), big.NewInt(1)
	var best *big.Rat
	for {
		whole, rest := new(big.Int).DivMod(top, bottom, new(big.Int))
		p, lastP = lastP.Add(lastP, new(big.Int).Mul(whole, p)), p
		q, lastQ = lastQ.Add(lastQ, new(big.Int).Mul(whole, q)), q
		if best != nil && !allowed(p, q) {
			return best, false
		}
		best = new(big.Rat).SetFrac(p, q)
		if abs(new(big.Rat).Sub(a, best)).Cmp(margin) <= 0 {
			return best, true
		}
		top, bottom = bottom, rest
	}
}

// commonUnit divides a first unit, into 2^floatBits parts at most, until each size is a whole number of them.
// If that is not enough, exact is false, and each size is within 2^-floatBits of the first unit from a whole number.
func commonUnit(first *big.Rat, sizes []*big.Rat) (unit *big.Rat, exact bool) {
	unit, exact = abs(first), true
	left := big.NewInt(1 << floatBits)
	for _, size := range sizes {
		ratio, same := simplest(over(abs(size), unit), func(_, parts *big.Int) bool { return parts.Cmp(left) <= 0 })
		unit = over(unit, new(big.Rat).SetInt(ratio.Denom()))
		left.Div(left, ratio.Denom())
		exact = exact && same
	}
	return unit, exact
}

// sum is one number, as an exact constant plus weighted parts. A number that grows with time is kept so, beside its
// float32 node, until a function that repeats has taken the whole periods out of it.
type sum struct {
	constant *big.Rat
	parts    []part
}

// part is a node of one element, times an exact weight. It is a count if the node is an integer.
type part struct {
	node   *ir.Node
	weight *big.Rat
	// bits bounds a count.
	bits int
}

func (p part) isCount() bool { return p.node.DType == ir.Int64 }

func sumOf(p part) sum { return sum{new(big.Rat), []part{p}} }

func (x sum) isConstant() bool { return len(x.parts) == 0 }
func (x sum) hasCount() bool   { return slices.ContainsFunc(x.parts, part.isCount) }

// isUnwieldy keeps lowering quick, whatever the formulas are.
func (x sum) isUnwieldy() bool {
	const mostParts, longestBits = 16, 2048
	long := func(a *big.Rat) bool { return a.Num().BitLen()+a.Denom().BitLen() > longestBits }
	return len(x.parts) > mostParts || long(x.constant) ||
		slices.ContainsFunc(x.parts, func(p part) bool { return long(p.weight) })
}

func (x sum) times(factor *big.Rat) sum {
	scaled := sum{constant: times(x.constant, factor)}
	if factor.Sign() == 0 {
		return scaled
	}
	for _, p := range x.parts {
		scaled.parts = append(scaled.parts, part{p.node, times(p.weight, factor), p.bits})
	}
	return scaled
}

// plus joins the parts that have one node, so that x - floor(x) loses its large part before anything is rounded.
func (x sum) plus(y sum) sum {
	total := sum{new(big.Rat).Add(x.constant, y.constant), slices.Clone(x.parts)}
	for _, p := range y.parts {
		at := slices.IndexFunc(total.parts, func(other part) bool { return other.node == p.node })
		if at < 0 {
			total.parts = append(total.parts, p)
		} else {
			total.parts[at].weight = new(big.Rat).Add(total.parts[at].weight, p.weight)
		}
	}
	total.parts = slices.DeleteFunc(total.parts, func(p part) bool { return p.weight.Sign() == 0 })
	return total
}

func (x sum) minus(y sum) sum { return x.plus(y.times(minusOne)) }

func (l *lowering) whole(n *big.Int) *ir.Node { return l.b.Ints(int(n.Int64())) }

// asOneCount gives a sum of counts as a single one, whose weight also divides each of some sizes, if there is such.
func (l *lowering) asOneCount(x sum, sizes ...*big.Rat) (_ part, ok bool) {
	if x.isConstant() || slices.ContainsFunc(x.parts, func(p part) bool { return !p.isCount() }) {
		return part{}, false
	}
	sizes = append(sizes, x.constant)
	for _, p := range x.parts {
		sizes = append(sizes, p.weight)
	}
	unit, exact := commonUnit(x.parts[0].weight, sizes)
	start := nearestWhole(over(x.constant, unit))
	if !exact || start.BitLen() > exactBits {
		return part{}, false
	}
	total := part{l.b.Ints(0), unit, start.BitLen()}
	for _, p := range x.parts {
		multiple := nearestWhole(over(p.weight, unit))
		bits := p.bits + multiple.BitLen() - 1
		if bits > max(p.bits, exactBits-1) {
			return part{}, false
		}
		total.node = l.b.Apply(ir.Add, total.node, l.b.Apply(ir.Mul, p.node, l.whole(multiple)))
		total.bits = max(total.bits, bits) + 1
	}
	total.node = l.b.Apply(ir.Add, total.node, l.whole(start))
	return total, true
}

// weighted gives a node times a weight, in float32. A quotient of whole numbers is rounded only once.
func (l *lowering) weighted(n *ir.Node, weight *big.Rat) *ir.Node {
	n = l.b.Apply(ir.Cast, n)
	if weight.Num().IsInt64() && weight.Num().Int64() == 1 && weight.Denom().BitLen() <= floatBits {
		return l.b.Apply(ir.Div, n, l.b.Floats(float64(weight.Denom().Int64())))
	}
	return l.b.Apply(ir.Mul, n, l.b.Floats(contract.Float(weight)))
}

// rounded gives a sum in float32, part by part.
func (l *lowering) rounded(x sum) *ir.Node {
	total := l.b.Floats(0)
	for _, p := range x.parts {
		total = l.b.Apply(ir.Add, total, l.weighted(p.node, p.weight))
	}
	return l.b.Apply(ir.Add, total, l.b.Floats(contract.Float(x.constant)))
}

// withinATurn takes whole numbers out of a sum, in integers, so that what is left is small.
func (l *lowering) withinATurn(turns sum) sum {
	fits := func(step, period *big.Int) bool { return step.BitLen()+period.BitLen() <= exactBits }
	small := sum{constant: lessWholes(turns.constant)}
	for _, p := range turns.parts {
		if !p.isCount() {
			small = small.plus(sumOf(p))
			continue
		}
		rate := lessWholes(p.weight)
		near, same := simplest(abs(rate), fits)
		if rate.Sign() < 0 {
			near.Neg(near)
		}
		if !near.IsInt() {
			period := l.whole(near.Denom())
			count, weight := l.b.Apply(ir.Mod, p.node, period), near
			if near.Num().CmpAbs(big.NewInt(1)) > 0 {
				count = l.b.Apply(ir.Mod, l.b.Apply(ir.Mul, count, l.whole(near.Num())), period)
				weight = new(big.Rat).SetFrac(big.NewInt(1), near.Denom())
			}
			small = small.plus(sumOf(part{count, weight, near.Denom().BitLen()}))
		}
		// What the fraction leaves of the rate is so little that float32 holds its product with the count.
		if !same {
			small = small.plus(sumOf(part{p.node, new(big.Rat).Sub(rate, near), p.bits}))
		}
	}
	return small
}

// toCount rounds a vector down to integers of some bits, and limits it to those. No primitive does so:
// this finds each binary digit in float32, where that is exact, and adds the digits' values as integers.
func (l *lowering) toCount(x *ir.Node, bits int) *ir.Node {
	b, size := l.b, x.Shape.Size()
	halves, values := make([]float64, bits+1), make([]int, bits+1)
	for digit := range halves {
		halves[digit], values[digit] = math.Ldexp(1, -digit-1), 1<<digit
	}
	// The last digit is the sign, as in two's complement.
	values[bits] = -values[bits]
	limit := math.Ldexp(1, bits-1)
	x = b.Apply(ir.Min, b.Apply(ir.Max, b.Apply(ir.Floor, x), b.Floats(-limit)), b.Floats(limit))
	shifted := b.Apply(ir.Mul, b.Reshape(x, size, 1), ir.Named(b.Floats(halves...), "digit_scales"))
	isSet := b.Apply(ir.LessEqual, b.Floats(0.5), b.Apply(ir.Sub, shifted, b.Apply(ir.Floor, shifted)))
	digits := b.Apply(ir.Select, isSet, ir.Named(b.Ints(values...), "digit_values"), b.Ints(0))
	return b.Flatten(b.Reduce(ir.Sum, digits, 1))
}
