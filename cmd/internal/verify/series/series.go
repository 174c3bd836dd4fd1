// Package series is arithmetic on the values that one quantity has over a log's ticks. NaN stands for a value that is
// not known.
package series

import (
	"math"
	"slices"
	"strconv"
)

// Moments are the count, the means and the centred sums of products of two series, where both are known.
type Moments struct{ N, X, Y, XX, YY, XY float64 }

// MomentsOf ignores what one series has more than the other.
func MomentsOf(x, y []float64) (m Moments) {
	for i := range min(len(x), len(y)) {
		if !math.IsNaN(x[i] + y[i]) {
			m.N++
			m.X += x[i]
			m.Y += y[i]
		}
	}
	m.X, m.Y = m.X/m.N, m.Y/m.N
	for i := range min(len(x), len(y)) {
		if dx, dy := x[i]-m.X, y[i]-m.Y; !math.IsNaN(dx + dy) {
			m.XX += dx * dx
			m.YY += dy * dy
			m.XY += dx * dy
		}
	}
	return m
}

// Correlation is 0 if either series stands still.
func (m Moments) Correlation() float64 {
	const still = 1e-18
	if !(m.XX > still && m.YY > still) {
		return 0
	}
	return max(-1, min(1, m.XY/math.Sqrt(m.XX*m.YY)))
}

// IsFinite is false for NaN too.
func IsFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// Unknown gives a series of which nothing is known.
func Unknown(length int) []float64 { return slices.Repeat([]float64{math.NaN()}, length) }

// Sorted gives the finite values in ascending order.
func Sorted(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !IsFinite(v) })
	slices.Sort(sorted)
	return sorted
}

// Median is that of the finite values, and NaN if there are none.
func Median(values []float64) float64 {
	sorted := Sorted(values)
	if len(sorted) == 0 {
		return math.NaN()
	}
	return sorted[len(sorted)/2]
}

// RoundTo rounds to some decimals.
func RoundTo(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}

// MostDecimals is the finest rounding that can be told from that of a float32.
const MostDecimals = 6

// Decimals gives the fewest decimals that write all of some values, or MostDecimals+1 if they need more than that.
func Decimals(values ...float64) (count int) {
	for _, v := range values {
		// A rounded value may have been through float32 since.
		for count <= MostDecimals && math.Abs(v-RoundTo(v, count)) > 1e-7*math.Abs(v) {
			count++
		}
	}
	return count
}

// Significant rounds to some significant digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it reads what it wrote
	return rounded
}

// Plainest gives the number with the fewest digits that is within a doubt of a value. The likely ones come first.
func Plainest(value, doubt float64, likely ...float64) float64 {
	if at := slices.IndexFunc(likely, func(v float64) bool { return math.Abs(v-value) <= doubt }); at >= 0 {
		return likely[at]
	}
	for digits := 1; digits < 8; digits++ {
		if plain := Significant(value, digits); math.Abs(plain-value) <= doubt {
			return plain
		}
	}
	return value
}

// Solve gives the least-squares a and b in y = a*u + b*v, over the places where all are known. b is 0 if v is nil.
func Solve(y, u, v []float64) (a, b float64) {
	var uu, uv, vv, uy, vy float64
	for i := range y {
		second := 0.0
		if v != nil {
			second = v[i]
		}
		if !math.IsNaN(y[i] + u[i] + second) {
			uu += u[i] * u[i]
			uv += u[i] * second
			vv += second * second
			uy += u[i] * y[i]
			vy += second * y[i]
		}
	}
	if v == nil {
		return uy / uu, 0
	}
	determinant := uu*vv - uv*uv
	return (uy*vv - vy*uv) / determinant, (vy*uu - uy*uv) / determinant
}

// Minus subtracts element by element, as far as both reach.
func Minus(a, b []float64) []float64 {
	difference := make([]float64, min(len(a), len(b)))
	for i := range difference {
		difference[i] = a[i] - b[i]
	}
	return difference
}

// Episodes gives, for each tick, the first tick of its episode.
type Episodes []int

// Earlier gives what a series was some ticks ago, with NaN where that is in another episode.
func (starts Episodes) Earlier(values []float64, ago int) []float64 {
	earlier := Unknown(len(values))
	for tick := range values {
		if at := tick - ago; at >= 0 && at < len(values) && starts[at] == starts[tick] {
			earlier[tick] = values[at]
		}
	}
	return earlier
}

// Changes gives by how much each value differs from that of the tick before.
func (starts Episodes) Changes(values []float64) []float64 {
	return Minus(values, starts.Earlier(values, 1))
}
