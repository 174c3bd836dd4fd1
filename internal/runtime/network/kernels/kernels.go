// Package kernels holds the arithmetic on which a network spends its time: dense layers and activations.
package kernels

import (
	"math"
	"unsafe"
)

// Set is one implementation of the kernels. Each takes whole blocks alone.
type Set struct {
	Name string
	// accumulate adds x times a matrix to out. The matrix has len(x) rows of len(out).
	accumulate func(out, x, matrix []float32)
	// exponentialLinear gives max(x, 0) + scale * (exp(min(x, 0)) - 1), in place.
	exponentialLinear func(x []float32, scale float32)
	// logistic gives (p[0]*x + p[1]) / (1 + exp(p[2]*x)) + p[3], in place.
	logistic func(x []float32, p *[4]float32)
}

const (
	// block is the number of elements in a cache line. Rows are whole blocks.
	block = 16
	// streams is the number of distant rows that are read at once. One stream gets two thirds as much from memory.
	streams = 4
	// largestExponent keeps exp from overflowing, and its products from being denormal, which is slow.
	largestExponent = 60
)

// Plain runs anywhere.
var Plain = &Set{
	Name: "plain Go",
	accumulate: func(out, x, matrix []float32) {
		width := len(out)
		for k := 0; k < len(x); k += streams {
			rows := matrix[k*width:]
			a, b, c, d := rows[:width], rows[width:][:width], rows[2*width:][:width], rows[3*width:][:width]
			xa, xb, xc, xd := x[k], x[k+1], x[k+2], x[k+3]
			for i := range out {
				out[i] += (xa*a[i] + xb*b[i]) + (xc*c[i] + xd*d[i])
			}
		}
	},
	exponentialLinear: func(x []float32, scale float32) {
		for i, v := range x {
			if v < 0 {
				x[i] = scale * (exp(v) - 1)
			}
		}
	},
	logistic: func(x []float32, p *[4]float32) {
		for i, v := range x {
			x[i] = (p[0]*v+p[1])/(1+exp(p[2]*v)) + p[3]
		}
	},
}

// Fastest returns the quickest set that this processor runs.
func Fastest() *Set {
	sets := Supported()
	return sets[len(sets)-1]
}

func exp(x float32) float32 {
	return float32(math.Exp(float64(min(max(x, -largestExponent), largestExponent))))
}

// Activation changes a vector in place.
type Activation func(set *Set, x []float32)

// ELU is the exponential linear unit. With an alpha of 0 it is ReLU.
func ELU(alpha float32) Activation {
	return func(set *Set, x []float32) { set.exponentialLinear(x, alpha) }
}

func logistic(p ...float32) Activation {
	return func(set *Set, x []float32) { set.logistic(x, (*[4]float32)(p)) }
}

// The activations that are made of the logistic function.
var (
	Sigmoid = logistic(0, 1, -1, 0)
	Swish   = logistic(1, 0, -1, 0)
	Tanh    = logistic(0, 2, -2, -1)
)

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// aligned returns zeros that start on a cache line, as many as fill whole blocks.
func aligned(size int) []float32 {
	size = roundUp(size, block)
	all := make([]float32, size+block)
	past := int(uintptr(unsafe.Pointer(&all[0])) / 4 % block)
	return all[block-past:][:size:size]
}

// Activate returns a step that fills out with an activation of x.
func (s *Set) Activate(x []float32, activation Activation) (out []float32, step func()) {
	padded := aligned(len(x))
	return padded[:len(x)], func() {
		clear(padded[copy(padded, x):])
		activation(s, padded)
	}
}
