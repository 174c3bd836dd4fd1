package kernels

import (
	"math"
	"slices"
)

// Activation changes a vector in place.
type Activation func(set *Set, x []float32)

// ReLU keeps a NaN, as every activation does.
func ReLU(set *Set, x []float32) { set.rectify(x) }

// ELU is the exponential linear unit.
func ELU(alpha float32) Activation {
	return func(set *Set, x []float32) { set.exponentialLinear(x, alpha) }
}

// Decay is exp, for values of at most 0. It may give 0 for what is under 1e-37.
func Decay(set *Set, x []float32) { set.decay(x) }

// logisticShape is the function (slope*x + height) / (1 + exp(x * rate(min(x*x, reach)))) + offset.
// The assembly reads its fields.
type logisticShape struct {
	slope, height, offset, reach float32
	// rate is a polynomial, with the highest power first.
	rate []float32
}

func (s *logisticShape) at(x float32) float32 {
	square := min(x*x, s.reach)
	rate := s.rate[0]
	for _, coefficient := range s.rate[1:] {
		rate = rate*square + coefficient
	}
	return (s.slope*x+s.height)/(1+exp(x*rate)) + s.offset
}

func (s *logisticShape) activate(set *Set, x []float32) { set.logistic(x, s) }

// normalRate is a minimax fit with which the logistic function is the normal distribution's, to 7e-8.
var normalRate = []float32{
	-3.61872825e-09, 2.6729381e-07, -7.94622759e-06, 0.000110555892, 6.59094929e-05, -0.0726678227, -1.59576899,
}

const normalReach = 30

// erfRate is normalRate for x times the root of 2.
func erfRate() []float32 {
	rate := slices.Clone(normalRate)
	for i := range rate {
		rate[i] *= float32(math.Ldexp(math.Sqrt2, len(rate)-1-i))
	}
	return rate
}

// tanhRate is twice the root of 2/pi, negated.
const tanhRate = -2 * math.Sqrt2 / math.SqrtPi

// The activations that are made of the logistic function.
var (
	Sigmoid  = logistic(logisticShape{height: 1, rate: []float32{-1}})
	Swish    = logistic(logisticShape{slope: 1, rate: []float32{-1}})
	Tanh     = logistic(logisticShape{height: 2, offset: -1, rate: []float32{-2}})
	Erf      = logistic(logisticShape{height: 2, offset: -1, reach: normalReach / 2, rate: erfRate()})
	GELU     = logistic(logisticShape{slope: 1, reach: normalReach, rate: normalRate})
	TanhGELU = logistic(logisticShape{slope: 1, reach: 100, rate: []float32{0.044715 * tanhRate, tanhRate}})
)

func logistic(shape logisticShape) Activation { return shape.activate }

// Activate returns a step that fills out with an activation of x.
func (s *Set) Activate(x []float32, activation Activation) (out []float32, step func()) {
	padded := aligned(len(x))
	return padded[:len(x)], func() {
		clear(padded[copy(padded, x):])
		activation(s, padded)
	}
}
