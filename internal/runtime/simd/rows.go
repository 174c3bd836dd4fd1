package simd

// These are nil if the processor lacks the instructions. A reduction takes at least one vector.
var (
	vectorFill                func(out []float32, value float32)
	vectorSum, vectorGreatest func(x []float32) float32
	vectorWiden               func(out []float32, bytes []byte)
)

// Fill sets every element.
func Fill(out []float32, value float32) {
	if vectorFill != nil && len(out) >= lanes {
		vectorFill(out, value)
		return
	}
	for i := range out {
		out[i] = value
	}
}

// Widen converts bytes.
func Widen(out []float32, bytes []byte) {
	out = out[:len(bytes)]
	done := 0
	if vectorWiden != nil && len(out) >= lanes {
		done = len(out) / lanes * lanes
		vectorWiden(out[:done], bytes)
	}
	for i := done; i < len(out); i++ {
		out[i] = float32(bytes[i])
	}
}

// Sum adds in an order that is the same on every processor.
func Sum(x []float32) (sum float32) {
	whole := len(x) / lanes * lanes
	if whole > 0 && vectorSum != nil {
		sum = vectorSum(x[:whole])
	} else if whole > 0 {
		sum = plainSum(x[:whole])
	}
	for _, value := range x[whole:] {
		sum += value
	}
	return sum
}

func plainSum(x []float32) float32 {
	var s [lanes]float32
	for i, value := range x {
		s[i%lanes] += value
	}
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

// Greatest gives the maximum, or NaN if there is one.
func Greatest(x []float32) float32 {
	if vectorGreatest != nil && len(x) >= lanes {
		return vectorGreatest(x)
	}
	greatest := x[0]
	for _, value := range x {
		// Few values are greater, or NaN, so this branch is quicker than taking each maximum.
		if !(value <= greatest) {
			greatest = max(greatest, value)
		}
	}
	return greatest
}
