package logs

import (
	"math"
	"slices"
)

// quantile gives 0 for no values.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1)+0.5)]
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func intervals(times []float64) (gaps []float64) {
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i]-times[i-1])
	}
	return gaps
}

// usualInterval is the mean of those that are no gap, so that jitter cancels. It is 0 for fewer than two times.
func usualInterval(times []float64) float64 {
	gaps := intervals(times)
	usual := median(gaps)
	for _, longest := range []float64{2.5, 1.6} {
		var sum, count float64
		for _, gap := range gaps {
			if gap <= longest*usual {
				sum += gap
				count++
			}
		}
		usual = sum / max(count, 1)
	}
	return usual
}

func minus(a, b []float64) []float64 { return along(a, b, -1) }

// along gives a point that has moved by a multiple of a direction.
func along(point, direction []float64, multiple float64) []float64 {
	moved := make([]float64, len(point))
	for i := range moved {
		moved[i] = point[i] + multiple*direction[i]
	}
	return moved
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func length(a []float64) float64 { return math.Sqrt(dot(a, a)) }

// ratio is 0 where it is not defined.
func ratio(a, b float64) float64 {
	if !isFinite(a / b) {
		return 0
	}
	return a / b
}

func cosine(a, b []float64) float64 { return ratio(dot(a, b), length(a)*length(b)) }

// across gives the part of a vector that is at right angles to a direction.
func across(vector, direction []float64) []float64 {
	return along(vector, direction, -ratio(dot(vector, direction), dot(direction, direction)))
}

func countFunc(values []float64, counts func(float64) bool) (count int) {
	for _, value := range values {
		if counts(value) {
			count++
		}
	}
	return count
}
