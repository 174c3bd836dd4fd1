package logs

import "slices"

// withoutJitter gives the times at which a topic's messages would have arrived if each had come at once.
// The stamps may be on another clock, or NaN.
func withoutJitter(received, stamps []float64) []float64 {
	const widestSpread = 0.05
	delays := minus(received, stamps)
	least := quantile(delays, 0.05)
	areStampsFine := !slices.ContainsFunc(intervals(stamps), func(gap float64) bool { return !(gap > 0) })
	if len(stamps) < 2 || !areStampsFine || quantile(delays, 0.95)-least > widestSpread {
		return rising(earliest(received, usualInterval(received)))
	}
	times := slices.Clone(stamps)
	for i := range times {
		times[i] += least
	}
	return times
}

// earliest moves each time of a periodic sequence back to where the next few put it. Jitter only ever delays, and so
// does a message that is lost, so the earliest estimate is the best. A sequence that is not periodic stays as it is.
func earliest(times []float64, period float64) []float64 {
	const ahead = 8
	moved := slices.Clone(times)
	isNear := func(gap float64) bool { return gap > 0.4*period && gap < 1.6*period }
	if 3*countFunc(intervals(times), isNear) < 2*len(times) {
		return moved
	}
	for i := range moved {
		for k, later := range times[i:min(len(times), i+ahead)] {
			moved[i] = min(moved[i], later-float64(k)*period)
		}
		moved[i] = max(moved[i], times[i]-period)
	}
	return moved
}

// rising parts equal times, in place, so that a time names one row.
func rising(times []float64) []float64 {
	const nanosecond = 1e-9
	for i := 1; i < len(times); i++ {
		times[i] = max(times[i], times[i-1]+nanosecond)
	}
	return times
}
