package vectors

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// largestValue bounds the search. Beyond it, float32 is too coarse for a replay's tolerance.
const largestValue = 1 << 14

// extremes drives each signal and output, both ways, just far enough to pass every clip that it can reach.
// The clips are found in the program, so those inside formulas count too.
func (m *maker) extremes() []func() moment {
	var ticks []func() moment
	push := func(of func(moment) []float64) {
		for _, direction := range []float64{1, -1} {
			filled := func(base moment, size float64) moment {
				for i := range of(base) {
					of(base)[i] = direction * short(size*(1+0.25*float64(i%7)/7))
				}
				return base
			}
			best, most := 0.0, m.saturated(filled(m.probe(), 0))
			for size := 1.0; size <= largestValue; size *= 2 {
				if count := m.saturated(filled(m.probe(), size)); count > most {
					best, most = size, count
				}
			}
			// A little further, so that a limit which is a little off shows as well.
			if best > 0 {
				ticks = append(ticks, func() moment { return filled(m.moving(), 1.25*best) })
			}
		}
	}
	for _, port := range m.Program.Observe.Inputs {
		if m.signal(port).Type != pb.Signal_QUATERNION {
			push(func(now moment) []float64 { return now.signals[port.Name] })
		}
	}
	for _, port := range m.Program.Act.Inputs {
		push(func(now moment) []float64 { return now.outputs[port.Name] })
	}
	return ticks
}

// probe is a tick that the controller accepts, to vary one value of.
func (m *maker) probe() moment {
	m.probed.Reset()
	if standing := m.standing(); m.run(m.probed, standing) == nil {
		return standing
	}
	return m.moving()
}

// saturated counts the elements that a clip has changed on the second of two such ticks, when what is fed back has arrived too.
func (m *maker) saturated(now moment) (count int) {
	machine := m.probed
	machine.Reset()
	for range 2 {
		if m.run(machine, now) != nil {
			return 0
		}
	}
	for source, stage := range map[*ir.Stage]*interp.Stage{m.Program.Observe: machine.Observe, m.Program.Act: machine.Act} {
		for _, n := range ir.Order(source.Roots()...) {
			if (n.Op != ir.Min && n.Op != ir.Max) || !slices.Equal(n.Shape, n.Args[0].Shape) {
				continue
			}
			for i, limited := range stage.Value(n) {
				if limited != stage.Value(n.Args[0])[i] {
					count++
				}
			}
		}
	}
	return count
}

// runaway starts an episode, before any filter acts, with outputs past 100, the clip that many ports have and a contract may not.
// They are fed back only if they come back as they are: arithmetic on them would round by more than an input may differ.
func (m *maker) runaway() []func() moment {
	ticks := []func() moment{func() moment {
		now := m.moving()
		for i := range now.outputs[m.Contract.Action.Output] {
			now.outputs[m.Contract.Action.Output][i] = float64(120 - 240*(i%2))
		}
		return now
	}}
	for _, input := range m.Contract.Inputs {
		for _, term := range input.Terms {
			if term.Feedback != nil && (term.Feedback.Stage > pb.Feedback_CLIPPED || term.Formula != "previous_action" || term.Scale != nil) {
				return ticks
			}
		}
	}
	return append(ticks, m.moving)
}
