package kernels

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// Dense is a fully connected layer.
type Dense struct {
	Inputs, Outputs int
	// Read fills a slice with the stored weights from an index on. They have a row for each input or, if they are
	// Transposed, for each output.
	Read       func(first int, into []float32)
	Transposed bool
	// Computed is where Read finds weights that change from run to run. It is nil if they do not.
	Computed []float32
	// Sparse tells that many inputs are zero, as after a ReLU. Their weights, which must be finite, are not fetched.
	Sparse bool
	// Bias has a value for each output, or none.
	Bias []float32
	// Activation may be nil.
	Activation Activation
}

// PackedSize is the most values that Layer stores of the weights.
func (d Dense) PackedSize() int { return d.Inputs * roundUp(d.Outputs, widestPanel) }

// Layer returns a step that fills a row of out from each row of x.
func (s *Set) Layer(d Dense, out, x []float32) func() {
	rows := len(x) / d.Inputs
	width := roundUp(d.Outputs, block)
	inTiles := s.tile != nil && rows >= tileRows
	if inTiles {
		width = roundUp(d.Outputs, s.panelWidth)
	}
	bias := aligned(width)
	copy(bias, d.Bias)
	sums := out[:rows*d.Outputs]
	isPadded := width > d.Outputs
	if isPadded {
		sums = aligned(rows * width)
	}
	var multiply func()
	switch {
	case s.accumulate == nil:
		multiply = d.inPlace(sums, x, bias)
	case inTiles:
		multiply = s.byTiles(d, sums, x, bias)
	default:
		multiply = s.byRows(d, sums, x, bias)
	}
	outputs, activation := d.Outputs, d.Activation
	return func() {
		multiply()
		if activation != nil {
			activation(s, sums)
		}
		if !isPadded {
			return
		}
		for row := range rows {
			copy(out[row*outputs:][:outputs], sums[row*width:])
		}
	}
}

// byRows goes through the weights once for each row of x, as fast as memory gives them.
func (s *Set) byRows(d Dense, sums, x, bias []float32) func() {
	if s.accumulateCompact != nil && d.Inputs*d.Outputs >= s.leastCompacted {
		if units := d.compactUnits(); units != nil {
			return s.compactly(d, units, sums, x, bias)
		}
	}
	inputs, width, isSparse := d.Inputs, len(bias), d.Sparse
	matrix, refresh := d.pack(width)
	whole, fraction := splitBias(bias)
	hasWhole := slices.ContainsFunc(whole, func(value float32) bool { return value != 0 })
	// What fills up the last four is a factor of zero.
	factors := make([]float32, inputs+streams)
	starts := make([]uint32, inputs+streams)
	for input := range inputs {
		starts[input] = uint32(input * width)
	}
	return func() {
		refresh()
		for row := range len(x) / inputs {
			count := inputs
			if isSparse {
				count = keepNonzero(factors, starts, x[row*inputs:][:inputs], width)
			} else {
				copy(factors[:inputs], x[row*inputs:])
			}
			out := sums[row*width:][:width]
			copy(out, fraction)
			if count > 0 {
				s.accumulate(out, factors[:roundUp(count, streams)], starts, matrix)
			}
			if hasWhole {
				simd.Add.Run(out, out, whole, whole)
			}
		}
	}
}

// splitBias is exact. A sum that started with the whole part of a large bias would lose digits in each addition.
func splitBias(bias []float32) (whole, fraction []float32) {
	whole, fraction = aligned(len(bias)), aligned(len(bias))
	for i, value := range bias {
		whole[i] = float32(math.Trunc(float64(value)))
		// An infinite bias is all whole.
		if whole[i] != value {
			fraction[i] = value - whole[i]
		}
	}
	return whole, fraction
}

func keepNonzero(factors []float32, starts []uint32, x []float32, width int) (count int) {
	for input, value := range x {
		factors[count], starts[count] = value, uint32(input*width)
		// Written so, the compiler needs no branch, which would be mispredicted half of the time.
		step := 0
		if value != 0 {
			step = 1
		}
		count += step
	}
	clear(factors[count:][:streams])
	return count
}

// byTiles uses each weight for several rows while it is in a register.
func (s *Set) byTiles(d Dense, sums, x, bias []float32) func() {
	inputs, outputs, width := d.Inputs, d.Outputs, len(bias)
	rows := len(x) / inputs
	panels, refresh := d.pack(s.panelWidth)
	return func() {
		refresh()
		for column := 0; column < width; column += s.panelWidth {
			double := s.doubleTile
			if outputs-column <= s.panelWidth/2 {
				double = s.tallTile
			}
			for done := 0; done < rows; {
				tile, height := s.tile, tileRows
				if double != nil && rows >= 2*tileRows && rows-done > tileRows {
					tile, height = double, 2*tileRows
				}
				// The last tile may overlap the one before.
				row := min(done, rows-height)
				tile(&sums[row*width+column], width, &x[row*inputs], inputs, &panels[column*inputs], &bias[column])
				done += height
			}
		}
	}
}

// inPlace keeps no copy of the weights. It sums in float64, where a product is exact and so fusing it changes nothing.
func (d Dense) inPlace(sums, x, bias []float32) func() {
	stored := make([]float32, max(d.Inputs, d.Outputs))
	wide := make([]float64, len(sums))
	width := len(bias)
	rows := len(x) / d.Inputs
	addInput := func(input int) {
		d.Read(input*d.Outputs, stored[:d.Outputs])
		for row := range rows {
			factor, out := float64(x[row*d.Inputs+input]), wide[row*width:]
			for output, weight := range stored[:d.Outputs] {
				out[output] += factor * float64(weight)
			}
		}
	}
	sumOutput := func(output int) {
		d.Read(output*d.Inputs, stored[:d.Inputs])
		for row := range rows {
			sum := 0.0
			for input, factor := range x[row*d.Inputs:][:d.Inputs] {
				sum += float64(factor) * float64(stored[input])
			}
			wide[row*width+output] = sum
		}
	}
	take, storedRows := addInput, d.Inputs
	if d.Transposed {
		take, storedRows = sumOutput, d.Outputs
	}
	return func() {
		clear(wide)
		for at := range storedRows {
			take(at)
		}
		for i, sum := range wide {
			sums[i] = float32(sum + float64(bias[i%width]))
		}
	}
}
