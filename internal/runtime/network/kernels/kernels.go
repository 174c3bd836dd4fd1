// Package kernels holds the arithmetic on which a network spends its time: dense layers and activations.
package kernels

import "math"

// Set is one implementation of the kernels. Each takes whole blocks alone.
type Set struct {
	Name string
	// accumulate adds to out each factor times the row of a matrix that starts at the matching index.
	accumulate func(out, factors []float32, starts []uint32, matrix []float32)
	// accumulateCompact is accumulate for all rows of a compact layer. It may be nil.
	accumulateCompact func(out, factors, words []float32)
	// leastCompacted is the number of weights from which fetching them costs more than unpacking them.
	leastCompacted int
	// tile sets panelWidth columns in tileRows rows, and doubleTile in twice as many. tallTile sets the first half of
	// the columns of a doubleTile. A set has the first alone, or all three, or none.
	tile, doubleTile, tallTile tileKernel
	panelWidth                 int

	// These work in place. exponentialLinear gives max(x, 0) + scale * (exp(min(x, 0)) - 1).
	exponentialLinear func(x []float32, scale float32)
	rectify           func(x []float32)
	logistic          func(x []float32, shape *logisticShape)
	// decay gives exp(x) for an x of at most 0.
	decay func(x []float32)
}

// tileKernel sets part of out to the bias plus some rows of x times a panel.
type tileKernel func(out *float32, outWidth int, x *float32, inputs int, panel, bias *float32)

const (
	// block is the number of elements in a cache line. Rows are whole blocks.
	block = 16
	// streams is the number of distant rows that are read at once. One stream gets two thirds as much from memory.
	streams = 4
	// A tile of this many rows keeps eight sums going, which two multipliers need.
	tileRows    = 4
	widestPanel = 2 * block
	// largestExponent keeps exp from overflowing, and its products from being denormal, which is slow.
	largestExponent = 60
	// Below lowestDecay, exp is about to leave the range of float32.
	lowestDecay = -86
)

// Plain runs anywhere.
var Plain = plainSet("plain Go", func(out, factors []float32, starts []uint32, matrix []float32) {
	width := len(out)
	for k := 0; k < len(factors); k += streams {
		a, b := matrix[starts[k]:][:width], matrix[starts[k+1]:][:width]
		c, d := matrix[starts[k+2]:][:width], matrix[starts[k+3]:][:width]
		xa, xb, xc, xd := factors[k], factors[k+1], factors[k+2], factors[k+3]
		for i := range out {
			out[i] += (xa*a[i] + xb*b[i]) + (xc*c[i] + xd*d[i])
		}
	}
})

// Reference is for a few runs. It reads the weights where they are stored, and shares no layout with the other sets.
var Reference = plainSet("reference", nil)

func plainSet(name string, accumulate func(out, factors []float32, starts []uint32, matrix []float32)) *Set {
	return &Set{
		Name:       name,
		accumulate: accumulate,
		exponentialLinear: func(x []float32, scale float32) {
			for i, v := range x {
				if v < 0 {
					x[i] = scale * (exp(v) - 1)
				}
			}
		},
		rectify: func(x []float32) {
			for i, v := range x {
				x[i] = max(v, 0)
			}
		},
		logistic: func(x []float32, shape *logisticShape) {
			for i, v := range x {
				x[i] = shape.at(v)
			}
		},
		decay: func(x []float32) {
			for i, v := range x {
				x[i] = float32(math.Exp(float64(v)))
			}
		},
	}
}

// Fastest returns the quickest set that this processor runs.
func Fastest() *Set {
	sets := Supported()
	return sets[len(sets)-1]
}

func exp(x float32) float32 {
	return float32(math.Exp(float64(min(max(x, -largestExponent), largestExponent))))
}
