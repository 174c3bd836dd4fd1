// Package simd has loops over float32, which use AVX2 or NEON where the processor has them.
// Each gives the same values on every processor, but for the sign of a zero.
//
// A truth value is 0 or 1. No result may overlap an operand, but that of Add or Max may be its first.
package simd

import "math"

// lanes is the number of elements that the assembly takes at once. It is given only multiples of that.
const lanes = 8

// Make returns zeros, with room behind them that lets a loop skip its slow end.
func Make(size int) []float32 { return make([]float32, size, (size+lanes-1)/lanes*lanes) }

// loop fills out from operands that are at least as long. It ignores those that it does not need.
type loop func(out, a, b, c []float32)

// Loop is one element-wise operation.
type Loop struct {
	plain loop
	// vector is nil if the processor lacks the instructions.
	vector loop
}

// Run fills out. An operation with fewer than three operands still needs three.
func (l *Loop) Run(out, a, b, c []float32) {
	done := 0
	if l.vector != nil && len(out) >= lanes {
		done = len(out) / lanes * lanes
		l.vector(out[:done], a[:done], b[:done], c[:done])
	}
	if done < len(out) {
		l.plain(out[done:], a[done:], b[done:], c[done:])
	}
}

// Bind gives a step that is Run with these buffers. out must be from Make, since the step may write behind it.
func (l *Loop) Bind(out, a, b, c []float32) func() {
	// Below this size, the wait for a vector that was stored in pieces costs more than a plain loop.
	const shortest = 5
	whole := (len(out) + lanes - 1) / lanes * lanes
	chosen := l.plain
	switch {
	case l.vector == nil || len(out) < shortest:
	case min(cap(a), cap(b), cap(c)) >= whole:
		chosen, out = l.vector, out[:whole]
	default:
		chosen = l.Run
	}
	return func() { chosen(out, a, b, c) }
}

// each is small enough to be inlined with its rule, which gives each operation a loop of its own.
func each(out, a, b []float32, rule func(a, b float32) float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = rule(a[i], b[i])
	}
}

func truth(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

// The operations. Min and Max give NaN if an operand is NaN.
var (
	Add = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return a + b }) }}
	Sub = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return a - b }) }}
	Mul = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return a * b }) }}
	Div = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return a / b }) }}
	Min = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return min(a, b) }) }}
	Max = &Loop{plain: func(out, a, b, _ []float32) { each(out, a, b, func(a, b float32) float32 { return max(a, b) }) }}

	Neg = &Loop{plain: func(out, a, _, _ []float32) { each(out, a, a, func(a, _ float32) float32 { return -a }) }}
	Abs = &Loop{plain: func(out, a, _, _ []float32) {
		const signBit = 1 << 31
		each(out, a, a, func(a, _ float32) float32 { return math.Float32frombits(math.Float32bits(a) &^ signBit) })
	}}
	Floor = &Loop{plain: func(out, a, _, _ []float32) {
		each(out, a, a, func(a, _ float32) float32 { return float32(math.Floor(float64(a))) })
	}}
	Sqrt = &Loop{plain: func(out, a, _, _ []float32) {
		each(out, a, a, func(a, _ float32) float32 { return float32(math.Sqrt(float64(a))) })
	}}

	Less = &Loop{plain: func(out, a, b, _ []float32) {
		each(out, a, b, func(a, b float32) float32 { return truth(a < b) })
	}}
	LessEqual = &Loop{plain: func(out, a, b, _ []float32) {
		each(out, a, b, func(a, b float32) float32 { return truth(a <= b) })
	}}
	Equal = &Loop{plain: func(out, a, b, _ []float32) {
		each(out, a, b, func(a, b float32) float32 { return truth(a == b) })
	}}
	IsFinite = &Loop{plain: func(out, a, _, _ []float32) {
		each(out, a, a, func(a, _ float32) float32 { return truth(a-a == 0) })
	}}
	Not = &Loop{plain: func(out, a, _, _ []float32) { each(out, a, a, func(a, _ float32) float32 { return 1 - a }) }}

	// Select gives b where a is true, and else c.
	Select = &Loop{plain: func(out, a, b, c []float32) {
		for i := range out {
			out[i] = c[i]
			if a[i] != 0 {
				out[i] = b[i]
			}
		}
	}}
	// AddProduct gives a + b*c. It rounds the product first.
	AddProduct = &Loop{plain: func(out, a, b, c []float32) {
		a, b, c = a[:len(out)], b[:len(out)], c[:len(out)]
		for i := range out {
			out[i] = a[i] + float32(b[i]*c[i])
		}
	}}
)
