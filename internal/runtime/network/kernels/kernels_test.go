package kernels

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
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
			for outputs := 1; outputs < 70; outputs++ {
				rows := 1 + random.IntN(19)
				weights, x, out := draw(inputs*outputs), draw(rows*inputs), make([]float32, rows*outputs)
				either := func() bool { return random.IntN(2) == 0 }
				layer := Dense{
					Inputs: inputs, Outputs: outputs, Bias: draw(outputs), Transposed: either(), Sparse: either(),
					Read: func(first int, into []float32) { copy(into, weights[first:]) },
				}
				if either() {
					layer.Computed = weights
				}
				step := set.Layer(layer, out, x)
				step()
				if layer.Computed != nil {
					copy(weights, draw(len(weights)))
				}
				for i := range x {
					x[i] = max(0, -x[i])
				}
				step()
				for at, got := range out {
					want := layer.Bias[at%outputs]
					for i := range inputs {
						place := i*outputs + at%outputs
						if layer.Transposed {
							place = at%outputs*inputs + i
						}
						want += x[at/outputs*inputs+i] * weights[place]
					}
					if got != want {
						t.Fatalf("%d rows of %+v, element %d: got %g, want %g", rows, layer, at, got, want)
					}
				}
			}
		}
	})
}

func TestALayerOnHugePagesKeepsANaNAmongZeros(t *testing.T) {
	const size = 1024
	layer := Dense{Inputs: size, Outputs: size, Sparse: true, Read: func(first int, into []float32) {
		for i := range into {
			into[i] = float32((first + i) % 7)
		}
	}}
	x, out := make([]float32, size), make([]float32, size)
	step := Fastest().Layer(layer, out, x)
	x[size-1] = 1
	step()
	if want := float32((size*size - 1) % 7); out[size-1] != want {
		t.Errorf("got %g, want %g", out[size-1], want)
	}
	x[5] = float32(math.NaN())
	step()
	if !math.IsNaN(float64(out[0])) {
		t.Errorf("got %g, want NaN", out[0])
	}
}

func TestDecayIsExactToItsOwnSize(t *testing.T) {
	x := []float32{0, -200, float32(math.Inf(-1)), float32(math.NaN())}
	for v := float32(-90); v < 0; v += 0.037 {
		x = append(x, v)
	}
	eachSet(t, func(t *testing.T, set *Set) {
		out, step := set.Activate(x, Decay)
		step()
		for i, got := range out {
			want := math.Exp(float64(x[i]))
			if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 3e-7*want+1e-37 || want == 0 && got != 0 {
				t.Errorf("exp(%g) = %g, want %g", x[i], got, want)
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
			"relu":    {ReLU, func(x float64) float64 { return max(x, 0) }},
			"elu":     {ELU(0.5), func(x float64) float64 { return max(x, 0) + 0.5*math.Expm1(min(x, 0)) }},
			"sigmoid": {Sigmoid, sigmoid},
			"swish":   {Swish, func(x float64) float64 { return x * sigmoid(x) }},
			"tanh":    {Tanh, math.Tanh},
			"erf":     {Erf, math.Erf},
			"gelu":    {GELU, func(x float64) float64 { return x / 2 * (1 + math.Erf(x/math.Sqrt2)) }},
			"gelu by tanh": {TanhGELU, func(x float64) float64 {
				return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
			}},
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

// wideLayer has normal weights, after a change to each.
func wideLayer(change func(input, output int, weight float32) float32) (Dense, []float32) {
	const inputs, outputs = 501, 410
	random := rand.New(rand.NewPCG(3, 4))
	weights, x := make([]float32, inputs*outputs), make([]float32, inputs)
	for i := range weights {
		weights[i] = change(i%inputs, i/inputs, float32(random.NormFloat64()))
		x[i%inputs] = float32(random.NormFloat64())
	}
	read := func(first int, into []float32) { copy(into, weights[first:]) }
	return Dense{Inputs: inputs, Outputs: outputs, Transposed: true, Read: read}, x
}

func TestACompactLayerIsAboutAsExactAsFloat32(t *testing.T) {
	layer, x := wideLayer(func(input, _ int, weight float32) float32 { return weight / float32(1+input%7*1000) })
	for input := range x {
		x[input] *= float32(1 + input%7*1000)
	}
	if layer.compactUnits() == nil {
		t.Fatal("the layer is not compact")
	}
	result := func(set *Set, layer Dense) []float32 {
		out := make([]float32, layer.Outputs)
		set.Layer(layer, out, x)()
		return out
	}
	exact := result(Reference, layer)
	errorOf := func(got []float32) (squares float64) {
		for i, want := range exact {
			squares += float64((got[i] - want) * (got[i] - want))
		}
		return math.Sqrt(squares)
	}
	whole := layer
	whole.Sparse = true
	eachSet(t, func(t *testing.T, set *Set) {
		if got, usual := errorOf(result(set, layer)), errorOf(result(set, whole)); !(got <= 1.5*usual) {
			t.Errorf("it is off by %g, and by %g with its whole weights", got, usual)
		}
	})
}

func TestALayerThatCompactingWouldHarmStaysWhole(t *testing.T) {
	for name, odd := range map[string]func(input, output int) (factor float32){
		"a zero":                  func(input, output int) float32 { return float32(min(input+output, 1)) },
		"an output of tiny sizes": func(_, output int) float32 { return 1e-3 + float32(min(output, 1)) },
		"a large input that only a unit without use takes in full": func(input, output int) float32 {
			return 1e-2 + float32(min(input, 1)+1-min(output, 1))
		},
		"an input that is dead": func(input, _ int) float32 { return 1e-20 + float32(min(input, 1)) },
		"an infinity":           func(input, output int) float32 { return 1 / float32(min(input+output, 1)) },
	} {
		layer, _ := wideLayer(func(input, output int, weight float32) float32 { return weight * odd(input, output) })
		if layer.compactUnits() != nil {
			t.Errorf("a layer with %s is compact", name)
		}
	}
}

func TestThreeWordsHoldFourWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 10000 {
		var weights [streams]float64
		for i := range weights {
			weights[i] = fullScale * min(max(random.NormFloat64(), -1), 1) * (1 + 0x1p-24)
		}
		w := threeWords(weights)
		for i, got := range []int32{w[0], w[1], w[2], w[0]<<24 + w[1]<<16 + w[2]<<8} {
			if math.Abs(float64(got)-weights[i]) > 128 {
				t.Fatalf("%v becomes %v", weights, w)
			}
		}
	}
}

func TestALargeBiasCostsOnlyItsOwnRounding(t *testing.T) {
	layer, x := wideLayer(func(_, _ int, weight float32) float32 { return weight / 20 })
	layer.Bias = slices.Repeat([]float32{300}, layer.Outputs)
	eachSet(t, func(t *testing.T, set *Set) {
		for _, rows := range []int{1, 9} {
			got, want := make([]float32, rows*layer.Outputs), make([]float32, rows*layer.Outputs)
			set.Layer(layer, got, slices.Repeat(x, rows))()
			Reference.Layer(layer, want, slices.Repeat(x, rows))()
			const lastPlace = 0x1p-15
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return max(a-b, b-a) <= lastPlace }) {
				t.Errorf("%d rows are off by more than the last place", rows)
			}
		}
	})
}
