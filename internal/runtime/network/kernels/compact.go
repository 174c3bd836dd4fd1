package kernels

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// A large layer takes as long as its weights take to fetch. A compact layer has a quarter fewer bytes: it holds each
// weight as a 24-bit share of the largest that the same input has. That is off by at most 2^-24 of the largest. If
// most weights are of about that size, float32 loses as much in each addition of the sum.
//
// Four rows lie in three words. Each word, as a whole, is the weight of one row. Their lowest bytes are chosen so that
// (first << 24) + (second << 16) + (third << 8) is the weight of the fourth.

const (
	// fullScale is the word of the largest weight. It leaves room for the choice of the lowest byte.
	fullScale = 1<<31 - 1<<10
	// A weight is small if the largest of its input is over this many times as large.
	smallRatio = 64
	// mostSmall is the share of an input's weights that may be small, and of an output's.
	mostSmall = 0.25
)

// eachWeight goes through the weights in the order that they are stored.
func (d Dense) eachWeight(visit func(input, output int, weight float64)) {
	rows, row := d.Inputs, make([]float32, d.Outputs)
	if d.Transposed {
		rows, row = d.Outputs, make([]float32, d.Inputs)
	}
	for i := range rows {
		d.Read(i*len(row), row)
		for j, weight := range row {
			if d.Transposed {
				visit(j, i, float64(weight))
			} else {
				visit(i, j, float64(weight))
			}
		}
	}
}

// compactUnits gives the value of 1 in the words of each input, or nil if the layer must keep its weights as they are.
// Many small weights, or a single zero, may be there to keep a large input from an output.
func (d Dense) compactUnits() []float32 {
	if d.Computed != nil || d.Sparse {
		return nil
	}
	largest := make([]float64, d.Inputs)
	hasZero := false
	d.eachWeight(func(input, _ int, weight float64) {
		largest[input] = max(largest[input], math.Abs(weight))
		hasZero = hasZero || weight == 0
	})
	// Outside this range, a product with a unit could leave that of float32.
	isOrdinary := slices.Min(largest) > 0x1p-40 && slices.Max(largest) < 0x1p40
	if hasZero || !isOrdinary || d.hasManySmallWeights(largest) {
		return nil
	}
	units := simd.Make(d.Inputs)
	for input, size := range largest {
		units[input] = float32(size / fullScale)
	}
	return units
}

func (d Dense) hasManySmallWeights(largest []float64) bool {
	ofInput, ofOutput := make([]float64, d.Inputs), make([]float64, d.Outputs)
	d.eachWeight(func(input, output int, weight float64) {
		if smallRatio*math.Abs(weight) < largest[input] {
			ofInput[input]++
			ofOutput[output]++
		}
	})
	return slices.Max(ofInput) > mostSmall*float64(d.Outputs) || slices.Max(ofOutput) > mostSmall*float64(d.Inputs)
}

// compactly is byRows for a compact layer.
func (s *Set) compactly(d Dense, units, sums, x, bias []float32) func() {
	inputs, width := d.Inputs, len(bias)
	factors := simd.Make(roundUp(inputs, streams))
	words := d.compact(units, width)
	return func() {
		for row := range len(x) / inputs {
			simd.Mul.Run(factors[:inputs], x[row*inputs:], units, units)
			out := sums[row*width:][:width]
			clear(out)
			s.accumulateCompact(out, factors, words)
			simd.Add.Run(out, out, bias, bias)
		}
	}
}

// compact gives the first words of every four rows, then the second words, and then the third.
func (d Dense) compact(units []float32, width int) []float32 {
	matrix, _ := d.pack(width)
	groups := roundUp(d.Inputs, streams) / streams
	words := aligned(3 * groups * width)
	for group := range groups {
		for column := range d.Outputs {
			var weights [streams]float64
			for i := range min(streams, d.Inputs-group*streams) {
				input := group*streams + i
				weights[i] = float64(matrix[input*width+column]) / float64(units[input])
			}
			for i, word := range threeWords(weights) {
				words[(i*groups+group)*width+column] = math.Float32frombits(uint32(word))
			}
		}
	}
	return words
}

// threeWords starts with the third, since a word also adds to the higher bytes of the fourth weight.
func threeWords(weights [streams]float64) (words [3]int32) {
	nearest := func(weight float64, lowestByte int32) int32 {
		return int32(math.RoundToEven((weight-float64(lowestByte))/256))<<8 + lowestByte
	}
	missing := nearest(weights[3], 0)
	for i := 2; i >= 0; i-- {
		shift := 8 * (3 - i)
		words[i] = nearest(weights[i], missing>>shift&0xff)
		missing -= words[i] << shift
	}
	return words
}
