package replay

import (
	"math"
	"slices"
)

// bracket holds the solution of one equation. At near the function has not reached the wanted value, and at far it has.
type bracket struct {
	near, far         float64
	nearMiss, farMiss float64
	wanted            float64
	// isAtBound tells that the wanted value is the function's least or greatest, which it may have over a whole range.
	isAtBound bool
	isSolved  bool
}

// invert solves f(x) = wanted, for a function each of whose elements rises or falls with that element of x alone. Where
// several values would do, as under a clip, it gives the one nearest to the start. Where none would, it gives the
// start. A wanted value that is within the tolerance of a bound is taken for that bound.
func invert(f func([]float64) []float64, wanted, start []float64, tolerance float64) []float64 {
	const mostSteps = 80
	atStart := f(start)
	lowest := f(slices.Repeat([]float64{-farAction}, len(start)))
	highest := f(slices.Repeat([]float64{farAction}, len(start)))
	brackets := make([]*bracket, len(start))
	for i := range brackets {
		brackets[i] = newBracket(wanted[i], start[i], atStart[i], [2]float64{lowest[i], highest[i]}, tolerance)
	}
	x := make([]float64, len(start))
	isOpen := func(b *bracket) bool { return !b.isSolved }
	for step := 0; step < mostSteps && slices.ContainsFunc(brackets, isOpen); step++ {
		for i, b := range brackets {
			x[i] = b.next(step)
		}
		for i, value := range f(x) {
			brackets[i].narrow(x[i], value)
		}
	}
	for i, b := range brackets {
		x[i] = b.far
	}
	// A function whose elements are mixed up leads nowhere.
	for i, value := range f(x) {
		if math.Abs(value-wanted[i]) > math.Abs(atStart[i]-wanted[i])+2*tolerance {
			return start
		}
	}
	return x
}

// newBracket takes the function's values at the start, and far below and above it.
func newBracket(wanted, start, atStart float64, ends [2]float64, tolerance float64) *bracket {
	b := &bracket{near: start, far: start, wanted: wanted, isSolved: true}
	for _, end := range ends {
		if math.Abs(end-wanted) <= tolerance {
			b.wanted, b.isAtBound = end, true
		}
	}
	b.nearMiss = atStart - b.wanted
	for i, far := range []float64{-farAction, farAction} {
		if miss := ends[i] - b.wanted; miss*b.nearMiss <= 0 && !b.isHit(b.nearMiss) {
			b.far, b.farMiss, b.isSolved = far, miss, false
		}
	}
	return b
}

// isHit allows for float32.
func (b *bracket) isHit(miss float64) bool { return math.Abs(miss) <= 6e-8*(0.1+math.Abs(b.wanted)) }

// next follows the secant, which ends a straight function at once, and halves the bracket on every third step.
func (b *bracket) next(step int) float64 {
	switch {
	case b.isSolved:
		return b.far
	case b.isAtBound || step%3 == 2:
		return (b.near + b.far) / 2
	}
	return b.near + (b.far-b.near)*b.nearMiss/(b.nearMiss-b.farMiss)
}

func (b *bracket) narrow(x, value float64) {
	miss := value - b.wanted
	switch {
	case b.isSolved:
		return
	case b.isHit(miss) || miss*b.nearMiss < 0:
		b.far, b.farMiss = x, miss
	default:
		b.near, b.nearMiss = x, miss
	}
	b.isSolved = b.isHit(miss) && !b.isAtBound || math.Abs(b.far-b.near) <= 1e-7*(1+math.Abs(x))
}
