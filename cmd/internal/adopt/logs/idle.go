package logs

import (
	"math"
	"slices"
)

// idleRows marks the rows of the pulse that are no policy's: the motors are limp, or move straight to a pose.
func (l *Log) idleRows(pulse *series) []bool {
	idle := make([]bool, len(pulse.values))
	isStiff := func(gains []float64) bool { return slices.ContainsFunc(gains, isNonZero) }
	if kp := l.find(kpKey); kp != nil && slices.ContainsFunc(kp.values, isStiff) {
		for row, time := range pulse.times {
			// Gains on a topic of their own may come a moment after their target.
			idle[row] = !isStiff(kp.at(time)) && (kp.clock == pulse.clock || !isStiff(kp.at(time+pulse.spacing/2)))
		}
	}
	if !isTensor(pulse.key) {
		l.markRamps(pulse, idle)
	}
	return idle
}

// markRamps marks each long stretch in which several joints' targets keep to one straight line, as no network's do.
func (l *Log) markRamps(pulse *series, idle []bool) {
	const leastPoints, leastSeconds, leastLength = 10, 0.25, 0.02
	rows := slices.DeleteFunc(pulse.changes(), func(row int) bool { return idle[row] })
	noise := pulse.resolution()*math.Sqrt(float64(pulse.width())) + 1e-6
	point := func(i int) []float64 { return pulse.values[rows[i]] }
	isOnLine := func(i, from, to int) bool {
		line := minus(point(to), point(from))
		return length(across(minus(point(i), point(from)), line)) <= 0.002*length(line)+noise
	}
	for first := 0; first+leastPoints <= len(rows); {
		last := first + 1
		for last+1 < len(rows) && isOnLine(last+1, first, last) {
			last++
		}
		line := minus(point(last), point(first))
		start, end := pulse.times[rows[first+1]], pulse.times[rows[last]]
		isLong := last-first >= leastPoints && end-start >= max(leastSeconds, 3*l.contractDt())
		// A policy that settles does so along a line too, but a short one, and not before it has run.
		isFar := length(line) >= leastLength || first < 3
		if isLong && isFar && countFunc(line, isNonZero) >= 3 && isOnLine((first+last)/2, first, last) &&
			!l.networkRuns(start+(end-start)/4, end-(end-start)/4) {
			for row := rows[first+1]; row < len(idle) && (last+1 == len(rows) || row < rows[last+1]); row++ {
				idle[row] = true
			}
		}
		first = last
	}
}

// resolution is the smallest step of any value, which shows the rounding of a text file.
func (s *series) resolution() float64 {
	const coarsest = 1e-3
	smallest := coarsest
	for row := 1; row < len(s.values); row++ {
		for i, value := range s.values[row] {
			if step := math.Abs(value - s.values[row-1][i]); step > 0 {
				smallest = min(smallest, step)
			}
		}
	}
	return smallest
}

// networkRuns reports whether a logged tensor changes between two times.
func (l *Log) networkRuns(start, end float64) bool {
	changes := func(s *series) bool { return isOutput(s.key) && !slices.Equal(s.at(start), s.at(end)) }
	return start < end && l.findFunc(changes) != nil
}
