package logs

import (
	"math"
	"slices"
)

// settle gives each beat of a smoothed pulse the values that the pulse moves towards.
func (l *Log) settle() {
	r := l.rhythm
	if r.manner != smoothed || l.filtersPublishes() {
		return
	}
	var jumps, decays []float64
	for _, b := range r.beats {
		if b.row > 0 && b.end-b.row >= 3 {
			second := r.step(b.row + 1)
			jumps = append(jumps, ratio(length(second), length(r.step(b.row))))
			decays = append(decays, ratio(dot(r.step(b.row+2), second), dot(second, second)))
		}
	}
	const leastSmoothing, leastRamp = 0.1, 0.97
	decay := median(decays)
	switch {
	case median(jumps) < leastSmoothing || decay <= 0:
		l.note("%s also moves a little between ticks. Each tick has its first value", r.pulse.key)
	case decay < leastRamp:
		l.note("%s is filtered between ticks, with a weight of %.3g that the contract does not state. "+
			"Each tick has the value that the filter moves towards", r.pulse.key, 1-decay)
		r.replaceValues(func(b beat) []float64 { return r.asymptote(b, decay) })
	default:
		l.note("%s is interpolated between ticks. Each tick has the value at the end of its ramp", r.pulse.key)
		r.replaceValues(r.rampEnd)
	}
}

// filtersPublishes reports whether a replay applies the deployment's own filter, and so needs the first command sent.
func (l *Log) filtersPublishes() bool {
	return l.header.MotorSpace && l.contract.GetDeployment().GetPublishEma() != 0
}

// replaceValues leaves out each beat whose values cannot be told, and counts it as dropped.
func (r *rhythm) replaceValues(valuesOf func(beat) []float64) {
	for i := range r.beats {
		r.beats[i].values = valuesOf(r.beats[i])
		if r.beats[i].values == nil && i > 0 && i+1 < len(r.beats) && !r.beats[i+1].isReset {
			r.beats[i+1].dropped += r.beats[i].dropped + 1
		}
	}
	r.beats = slices.DeleteFunc(r.beats, func(b beat) bool { return b.values == nil })
}

func (r *rhythm) asymptote(b beat, decay float64) []float64 {
	// The longest stretch that has lost no row shows it best.
	var from, to int
	first := b.row
	for row := b.row + 1; row < b.end; row++ {
		if math.Abs(ratio(length(r.step(row)), length(r.step(max(1, row-1))))/decay-1) > 0.2 {
			first = row
		} else if row-first > to-from {
			from, to = first, row
		}
	}
	if to == 0 && b.end-b.row < 2 {
		return nil
	} else if to == 0 {
		from, to = b.row, b.end-1
	}
	values := r.pulse.values
	return along(values[from], minus(values[to], values[from]), 1/(1-math.Pow(decay, float64(to-from))))
}

// rampEnd gives where a beat's ramp meets the next, which may be between two rows.
func (r *rhythm) rampEnd(b beat) []float64 {
	values := r.pulse.values
	last := values[b.end-1]
	if b.end-b.row >= 2 && !r.pulse.changesAt(b.end-1) {
		return last
	}
	if b.end == len(values) || r.idle[b.end] || r.endOf(b.end)-b.end < 2 {
		return nil
	}
	own := minus(last, values[b.row])
	next := minus(values[r.endOf(b.end)-1], values[b.end])
	slant := across(own, next)
	beyond := ratio(dot(minus(values[b.end], last), slant), dot(own, slant))
	if math.Abs(beyond)*float64(b.end-b.row) < 0.02 {
		return last
	}
	return along(last, own, beyond)
}
