//go:build amd64 || arm64

package kernels

import "math"

// ln2Head has few enough digits that its product with a small integer is exact.
const ln2Head = 355.0 / 512

// exponential gives the constants of exp(x) = 2^n * exp(x - n*ln 2): the bounds of x, 1/ln 2, ln 2 in two
// parts, and Taylor's coefficients from the seventh to the first.
func exponential(lowest, highest float32) [12]float32 {
	return [...]float32{
		lowest, highest, math.Log2E, ln2Head, math.Ln2 - ln2Head,
		1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1,
	}
}

// The assembly reads these.
var (
	bounded  = exponential(-largestExponent, largestExponent)
	decaying = exponential(lowestDecay, 0)
	_, _     = bounded, decaying
)

// vectorSet has the kernels in AVX2 or NEON.
func vectorSet(name string) *Set {
	return &Set{
		Name:              name,
		accumulate:        accumulate,
		tile:              tile,
		panelWidth:        block,
		exponentialLinear: vectorExponentialLinear,
		rectify:           vectorRectify,
		logistic:          vectorLogistic,
		decay:             vectorDecay,
	}
}

func accumulate(out, factors []float32, starts []uint32, matrix []float32)
func tile(out *float32, outWidth int, x *float32, inputs int, panel, bias *float32)
func vectorExponentialLinear(x []float32, scale float32)
func vectorLogistic(x []float32, shape *logisticShape)
func vectorRectify(x []float32)
func vectorDecay(x []float32)
