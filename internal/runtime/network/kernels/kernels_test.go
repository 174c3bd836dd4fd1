package kernels

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
)

func eachSet(t *testing.T, test func(*testing.T, *Set)) {
	for _, set := range Supported() {
		t.Run(set.Name, func(t *testing.T) { test(t, set) })
	}
}

func TestArmUsesNEON(t *testing.T) {
	if got := Fastest().Name; (got == "NEON") != (runtime.GOARCH == "arm64") {
		t.Errorf("%s uses %s", runtime.GOARCH, got)
	}
}

func TestDenseAtEverySmallSize(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		random := rand.New(rand.NewPCG(1, 2))
		draw := func(count int) []float32 {
			values := make([]float32, count)
			for i := range values {
				values[i] = float32(random.IntN(17) - 8) // so that sums are exact in any order
			}
			return values
		}
		for inputs := 1; inputs < 20; inputs++ {
			for outputs := 1; outputs < 50; outputs++ {
				weights, bias, x := draw(inputs*outputs), draw(outputs), draw(2*inputs)
				layer := Dense{Inputs: inputs, Outputs: outputs, Bias: bias, Weight: func(i, o int) float32 { return weights[i*outputs+o] }}
				out, step := set.Pack(layer, x)
				step()
				for at, got := range out {
					want := bias[at%outputs]
					for i := range inputs {
						want += x[at/outputs*inputs+i] * layer.Weight(i, at%outputs)
					}
					if got != want {
						t.Fatalf("%d by %d, element %d: got %g, want %g", inputs, outputs, at, got, want)
					}
				}
			}
		}
	})
}

func TestActivationsAtTheirEdges(t *testing.T) {
	x := []float32{0, 1e-30, -1e-30, 88, -88, 200, -200, 1e10, -1e10, float32(math.NaN())}
	for v := float32(-25); v < 25; v += 0.013 {
		x = append(x, v)
	}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	eachSet(t, func(t *testing.T, set *Set) {
		for name, c := range map[string]struct {
			activation Activation
			exact      func(float64) float64
		}{
			"relu":    {ELU(0), func(x float64) float64 { return max(x, 0) }},
			"elu":     {ELU(0.5), func(x float64) float64 { return max(x, 0) + 0.5*math.Expm1(min(x, 0)) }},
			"sigmoid": {Sigmoid, sigmoid},
			"swish":   {Swish, func(x float64) float64 { return x * sigmoid(x) }},
			"tanh":    {Tanh, math.Tanh},
		} {
			out, step := set.Activate(x, c.activation)
			step()
			for i, got := range out {
				want := c.exact(float64(x[i]))
				if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 3e-7*max(1, math.Abs(want)) {
					t.Errorf("%s(%g) = %g, want %g", name, x[i], got, want)
				}
			}
		}
	})
}
