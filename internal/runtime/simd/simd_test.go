package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var edges = []float32{0, 1, -1, 2.5, -2.5, 1e-40, math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN())}

func draw(random *rand.Rand, values []float32, edgeShare float64) []float32 {
	for i := range values {
		values[i] = float32(random.NormFloat64())
		if random.Float64() < edgeShare {
			values[i] = edges[random.IntN(len(edges))]
		}
	}
	return values
}

func same(a, b float32) bool { return a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b)) }

func TestEachLoopEqualsItsPlainForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := []*Loop{Add, Sub, Mul, Div, Min, Max, Neg, Abs, Floor, Sqrt, Less, LessEqual, Equal, IsFinite, Not, Select, AddProduct}
	for index, l := range all {
		for size := 1; size < 70; size++ {
			a, b, c := draw(random, Make(size), 0.7), draw(random, Make(size), 0.7), draw(random, Make(size), 0.7)
			want, ran, bound, tight := Make(size), Make(size), Make(size), Make(size)
			l.plain(want, a, b, c)
			l.Run(ran, a, b, c)
			l.Bind(bound, a, b, c)()
			l.Bind(tight, a, slices.Clip(b), c)()
			for _, got := range [][]float32{ran, bound, tight} {
				if !slices.EqualFunc(got, want, same) {
					t.Fatalf("loop %d of %v, %v and %v gives %v, want %v", index, a, b, c, got, want)
				}
			}
			if slices.ContainsFunc(ran[size:cap(ran)], func(v float32) bool { return v != 0 }) {
				t.Fatalf("loop %d writes behind %d elements", index, size)
			}
		}
	}
}

func TestRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 700 {
		size := 1 + round%70
		x := draw(random, Make(size), 0.05)
		if got, want := Greatest(x), slices.Max(x); !same(got, want) {
			t.Fatalf("the greatest of %v is %g, want %g", x, got, want)
		}
		whole := size / lanes * lanes
		want := plainSum(x[:whole])
		for _, value := range x[whole:] {
			want += value
		}
		if got := Sum(x); !same(got, want) {
			t.Fatalf("the sum of %v is %g, want %g", x, got, want)
		}
		Fill(x, 2)
		if got := Sum(x[:cap(x)]); got != float32(2*size) {
			t.Fatalf("%d twos come to %g", size, got)
		}
	}
}

func TestPicksAndBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 2000 {
		bytes, places := make([]byte, 1+round%97), make([]int32, random.IntN(40))
		for i := range bytes {
			bytes[i] = byte(random.Uint32())
		}
		stride := 4 * random.Float64()
		for i := range places {
			places[i] = int32(min(int(stride*float64(i))+random.IntN(3), len(bytes)-1))
		}
		source, out := make([]float32, len(bytes)), make([]float32, len(places))
		Widen(source, bytes)
		Picker(places, len(source))(out, source)
		for i, place := range places {
			if out[i] != float32(bytes[place]) {
				t.Fatalf("%v at %v gives %v", bytes, places, out)
			}
		}
	}
}

func TestPicksThatTranspose(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 1000 {
		rows, width := 1+random.IntN(30), 1+random.IntN(30)
		places, source := make([]int32, 2*rows*width), make([]float32, 2*rows*width)
		for i := range places {
			matrix, row, column := i/(rows*width), i/width%rows, i%width
			places[i], source[i] = int32((matrix*width+column)*rows+row), float32(i)
		}
		if round%2 == 0 {
			places[random.IntN(len(places))] = int32(random.IntN(len(source)))
		}
		out := make([]float32, len(places))
		Picker(places, len(source))(out, source)
		for i, place := range places {
			if out[i] != source[place] {
				t.Fatalf("%d rows of %d: element %d is %g, and not %d", rows, width, i, out[i], place)
			}
		}
	}
}
