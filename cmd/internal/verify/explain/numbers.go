package explain

import (
	"math"
	"slices"
	"strconv"
)

// moments are the means and the centred sums of products of two series, where both are known.
type moments struct{ n, x, y, xx, yy, xy float64 }

func momentsOf(x, y []float64) (m moments) {
	for i := range min(len(x), len(y)) {
		if !math.IsNaN(x[i] + y[i]) {
			m.n++
			m.x += x[i]
			m.y += y[i]
		}
	}
	m.x, m.y = m.x/m.n, m.y/m.n
	for i := range min(len(x), len(y)) {
		if dx, dy := x[i]-m.x, y[i]-m.y; !math.IsNaN(dx + dy) {
			m.xx += dx * dx
			m.yy += dy * dy
			m.xy += dx * dy
		}
	}
	return m
}

// correlation is 0 if either series stands still.
func (m moments) correlation() float64 {
	const still = 1e-18
	if !(m.xx > still && m.yy > still) {
		return 0
	}
	return max(-1, min(1, m.xy/math.Sqrt(m.xx*m.yy)))
}

// likeness is near 2 for a recorded column that equals a series, and near 1 for one that follows it with another slope
// or offset.
func (c *column) likeness(recorded, series []float64) float64 {
	m := momentsOf(series, recorded)
	equal := 0.0
	for i := range min(len(recorded), len(series)) {
		if c.near(recorded[i], series[i]) {
			equal++
		}
	}
	return math.Abs(m.correlation()) + equal/max(1, m.n)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func roundTo(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}

// median is that of the finite values, and NaN if there are none.
func median(values []float64) float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !isFinite(v) })
	slices.Sort(sorted)
	if len(sorted) == 0 {
		return math.NaN()
	}
	return sorted[len(sorted)/2]
}

func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it reads what it wrote
	return rounded
}

// plainest gives the number with the fewest digits that is within a doubt of a value. The likely ones come first.
func plainest(value, doubt float64, likely ...float64) float64 {
	for digits := 1; digits < 8; digits++ {
		likely = append(likely, significant(value, digits))
	}
	if at := slices.IndexFunc(likely, func(v float64) bool { return math.Abs(v-value) <= doubt }); at >= 0 {
		return likely[at]
	}
	return value
}

// solve gives the least-squares a and b in y = a*u + b*v, over the places where all are known. b is 0 if v is nil.
func solve(y, u, v []float64) (a, b float64) {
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

func minus(a, b []float64) []float64 {
	difference := make([]float64, min(len(a), len(b)))
	for i := range difference {
		difference[i] = a[i] - b[i]
	}
	return difference
}
