package explain

import (
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// chooseReadings gives some ticks with the readings that suit a controller.
func (s *search) chooseReadings(fault faults.Fault, ticks []*trace.Tick) []*trace.Tick {
	chosen := slices.Clone(ticks)
	options := s.replayOptions(fault)
	options.KeepsReadings = false
	options.Watch = func(tick *trace.Tick, _, _ map[string][]float64) { chosen[tick.Index] = tick }
	s.replay(fault, ticks, options)
	return chosen
}

// readingsFor is chooseReadings for a change to the hypothesis. It gives nil for a log that leaves no choice.
func (f *fitter) readingsFor(change candidate) []*trace.Tick {
	if !f.hasReadings || f.work > f.budget {
		return nil
	}
	changed, ok := f.With(change.Change)
	if !ok {
		return nil
	}
	return f.chooseReadings(changed, f.ticks[:len(f.chosen)])
}

// withNextReadings gives a tick the readings beside those that it has.
func withNextReadings(tick *trace.Tick) *trace.Tick {
	for _, readings := range tick.Readings() {
		at := slices.IndexFunc(readings, func(reading map[string]any) bool {
			return !slices.ContainsFunc(slices.Collect(maps.Keys(reading)), func(key string) bool {
				return !reflect.DeepEqual(reading[key], tick.Value(key))
			})
		})
		if at > 0 {
			tick = tick.WithReading(readings[at-1])
		} else {
			tick = tick.WithReading(readings[min(1, len(readings)-1)])
		}
	}
	return tick
}

// explainAmongReadings is explainFromAnyStart, for a log that may lack the very readings that its loop used, as one
// does that drops messages or records at a lower rate. Noise is what the next readings would change. An answer may
// leave errors of that size on a few ticks, and on most only a small part of what the contract leaves.
func (s *search) explainAmongReadings(whole *outcome) ([]*hypothesis, *outcome) {
	const negligible, gain = 1e-3, 20
	s.mostMiss = math.Inf(1)
	stated := s.compareOn(s.asStated, whole.chosen)
	asItIs := []*hypothesis{{Fault: s.asStated, outcome: stated}}
	if stated.cost == 0 && stated.medianMiss < negligible*stated.medianNoise {
		return asItIs, stated
	}
	s.mostMiss = stated.medianMiss / gain
	whole = s.compareOn(s.asStated, whole.chosen)
	var hypotheses []*hypothesis
	var left *outcome
	if stated.cost == 0 {
		hypotheses, left = s.explain(s.asStated, whole, 1)
	} else {
		hypotheses, left = s.explainFromAnyStart(s.asStated, whole)
	}
	if left.cost > 0 && stated.cost == 0 {
		return asItIs, stated
	}
	s.mostMiss = 0
	if exact := s.compareOn(hypotheses[0].Fault, left.chosen); exact.cost == 0 {
		return hypotheses, exact
	}
	s.mostMiss = stated.medianMiss / gain
	return hypotheses, left
}

// medianSquares gives a tensor's squared error on the median tick, and the same of what the next readings change.
func (t *tensor) medianSquares(next *tensor) (miss, change float64) {
	length := len(t.columns[0].recorded)
	misses, noise := make([]float64, length), make([]float64, length)
	for i, c := range t.columns {
		for tick := range length {
			if miss := c.recorded[tick] - c.computed[tick]; !math.IsNaN(miss) {
				change := c.computed[tick] - next.columns[i].computed[tick]
				misses[tick] += miss * miss
				noise[tick] += change * change
			}
		}
	}
	return series.Median(misses), series.Median(noise)
}
