package fromlog

import (
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
)

// pacedWave finds a clock whose frequency is a signal of one number, as a trainer draws anew for each episode.
func (r *recovery) pacedWave(values []float64) *wave {
	values = r.sinceReset(values)
	if !r.isRich(values) {
		return nil
	}
	for _, signal := range r.signals {
		frequencies := origin.Columns(r.ticks, signal.Name)
		if len(frequencies) != 1 || !r.holdsThroughEpisodes(frequencies[0]) {
			continue
		}
		for _, c := range counters[:ungated] {
			counts := r.counts(c, nil)
			for tick, frequency := range frequencies[0] {
				counts[tick] *= frequency
			}
			w := &wave{clock: &clock{counter: c, period: 1, frequency: signal.Name}}
			if r.fitPhase(w, values, counts) {
				return w
			}
		}
	}
	return nil
}

// holdsThroughEpisodes reports whether a series is above 0, and changes only at a reset.
func (l *log) holdsThroughEpisodes(values []float64) bool {
	for tick, value := range values {
		if value <= 0 || value != values[l.Episodes[tick]] {
			return false
		}
	}
	return true
}
