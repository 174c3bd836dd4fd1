package explain

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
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
// does that drops messages or records at a lower rate. It asks for exact agreement first, which shows smaller faults.
// Failing that, it allows each value as much error as the next readings would give it.
func (s *search) explainAmongReadings(whole *outcome) ([]*hypothesis, *outcome) {
	s.doubtsReadings = true
	doubted := s.compareOn(s.asStated, whole.chosen)
	if isMostlyExact := 2*whole.wrongTicks() < len(s.ticks); doubted.cost == 0 && isMostlyExact {
		return []*hypothesis{{Fault: s.asStated, outcome: doubted}}, doubted
	}
	s.doubtsReadings = false
	if hypotheses, left := s.explain(s.asStated, whole, 1); left.cost == 0 {
		return hypotheses, left
	}
	s.doubtsReadings = true
	return s.explainFromAnyStart(s.asStated, doubted)
}

// readingsOmission words the errors that the doubt about the readings has hidden.
func readingsOmission(left *outcome) string {
	const wording = "errors of up to %.2g, as the log lacks some of the readings that the loop used"
	return fmt.Sprintf(wording, largestGap(joined(left.groups)))
}
