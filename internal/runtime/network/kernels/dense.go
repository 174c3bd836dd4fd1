package kernels

// Dense is a fully connected layer.
type Dense struct {
	Inputs, Outputs int
	// Weight gives what joins one input to one output.
	Weight func(input, output int) float32
	// Bias has a value for each output, or none.
	Bias []float32
	// Activation may be nil.
	Activation Activation
}

// PackedSize is the number of values that Pack stores.
func (d Dense) PackedSize() int { return roundUp(d.Inputs, streams) * roundUp(d.Outputs, block) }

// Pack lays the weights out for the kernels, and returns a step that fills out from each row of x.
func (s *Set) Pack(d Dense, x []float32) (out []float32, step func()) {
	matrix := aligned(d.PackedSize())
	bias := aligned(d.Outputs)
	sums := aligned(d.Outputs)
	copy(bias, d.Bias)
	for input := range d.Inputs {
		for output := range d.Outputs {
			matrix[input*len(sums)+output] = d.Weight(input, output)
		}
	}
	rows := len(x) / d.Inputs
	padded := make([]float32, roundUp(d.Inputs, streams))
	out = make([]float32, rows*d.Outputs)
	return out, func() {
		for row := range rows {
			copy(padded[:d.Inputs], x[row*d.Inputs:])
			copy(sums, bias)
			s.accumulate(sums, padded, matrix)
			if d.Activation != nil {
				d.Activation(s, sums)
			}
			copy(out[row*d.Outputs:], sums[:d.Outputs])
		}
	}
}
