package fromlog

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// addRamp reports whether a column is an element of the command whose change in a tick is limited, and adds the
// sources of that ramp.
func (r *recovery) addRamp(values []float64) bool {
	command := origin.Columns(r.ticks, commandKey)
	changes := r.Changes(values)
	low, high := extent(changes)
	for _, element := range command {
		// Where the column rests, it has reached the command, and so shows its scale.
		ratios := make([]float64, len(values))
		for tick, v := range values {
			ratios[tick] = v / element[tick]
		}
		resting := series.Median(where(ratios, func(tick int) bool { return changes[tick] == 0 }))
		for _, scale := range []float64{1, series.Significant(resting, 3)} {
			rate := series.Significant(max(-low, high)/math.Abs(scale)/r.header.Dt, 2)
			if !r.holds(values, r.ramp(element, rate), origin.Origin{Line: origin.Line{Slope: scale}}) {
				continue
			}
			if slices.Contains(r.rampRates, rate) {
				return true
			}
			r.rampRates = append(r.rampRates, rate)
			name := r.freeName("ramped_command")
			update := fmt.Sprintf("%[1]s + clip(command - %[1]s, -%[2]g * dt, %[2]g * dt)", name, rate)
			initial := fmt.Sprintf("zeros(%d)", len(command))
			state := &pb.State{Name: name, Initial: initial, Update: update, When: pb.State_BEFORE_READ}
			ramps := lists.Map(command, func(element []float64) []float64 { return r.ramp(element, rate) })
			r.add(name, role{kind: stateKind, needsReset: true, state: state}, ramps...)
			return true
		}
	}
	return false
}

// ramp follows a series from 0, by at most so much in a second.
func (l *log) ramp(goal []float64, rate float64) []float64 {
	ramp := make([]float64, len(goal))
	step, value := rate*l.header.Dt, 0.0
	for tick := range ramp {
		if l.age(tick) == 0 {
			value = 0
		}
		value += max(-step, min(step, goal[tick]-value))
		ramp[tick] = value
	}
	return l.sinceReset(ramp)
}

// freeName numbers a name, if a source has it already.
func (r *recovery) freeName(stem string) string {
	return unique(stem, func(name string) bool {
		return slices.ContainsFunc(r.sources, func(s *origin.Source) bool { return s.Formula == name })
	})
}

func unique(stem string, isTaken func(string) bool) string {
	name := stem
	for count := 2; isTaken(name); count++ {
		name = fmt.Sprint(stem, "_", count)
	}
	return name
}
