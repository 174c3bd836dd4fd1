//go:build amd64 || arm64

package kernels

import "math"

// vectorSet has the kernels that are written for this architecture, with one of its ways to accumulate.
func vectorSet(name string, accumulate func(out, x, matrix []float32)) *Set {
	return &Set{
		Name:              name,
		accumulate:        accumulate,
		exponentialLinear: func(x []float32, scale float32) { vectorExponentialLinear(x, &exponential, scale) },
		logistic:          func(x []float32, p *[4]float32) { vectorLogistic(x, &exponential, p) },
	}
}

// ln2Head has few enough digits that its product with a small integer is exact.
const ln2Head = 355.0 / 512

// exponential holds the constants of exp(x) = 2^n * exp(x - n*ln 2): the bounds of x, 1/ln 2, ln 2 in two
// parts, and Taylor's coefficients from the seventh to the first.
var exponential = [12]float32{
	-largestExponent, largestExponent, math.Log2E, ln2Head, math.Ln2 - ln2Head,
	1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1,
}

//go:noescape
func accumulate(out, x, matrix []float32)

//go:noescape
func vectorExponentialLinear(x []float32, constants *[12]float32, scale float32)

//go:noescape
func vectorLogistic(x []float32, constants *[12]float32, p *[4]float32)
