package vectors

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// largestValue bounds the search. Beyond it, float32 is too coarse for a replay's tolerance.
const largestValue = 1 << 14

// extremes drives each signal and output, both ways, just far enough to pass every clip that it can reach.
// The clips are found in the program, so those inside formulas count too.
func (g *generator) extremes() []draw {
	var ticks []draw
	push := func(of func(stimulus) []float64) {
		for _, direction := range []float64{1, -1} {
			filled := func(base stimulus, size float64) stimulus {
				for i := range of(base) {
					of(base)[i] = direction * short(size*(1+0.25*float64(i%7)/7))
				}
				return base
			}
			best, most := 0.0, g.saturated(filled(g.probe(), 0))
			for size := 1.0; size <= largestValue; size *= 2 {
				if count := g.saturated(filled(g.probe(), size)); count > most {
					best, most = size, count
				}
			}
			// A little further, so that a limit which is a little off shows as well.
			if best > 0 {
				ticks = append(ticks, func() stimulus { return filled(g.moving(), 1.25*best) })
			}
		}
	}
	for _, port := range g.Program.Observe().Inputs {
		if g.signal(port).Type != pb.Signal_QUATERNION && port.DType == ir.Float32 && port.Random == "" {
			push(func(now stimulus) []float64 { return now.signals[port.Name] })
		}
	}
	for _, port := range g.Program.FromNetworks() {
		push(func(now stimulus) []float64 { return now.outputs[port.Name] })
	}
	return ticks
}

// probe is a tick that the controller accepts, to vary one value of.
func (g *generator) probe() stimulus {
	standing := g.standing()
	if _, err := g.try(standing, 1); err != nil {
		return g.moving()
	}
	return standing
}

// try starts an episode with some ticks that are all alike, and gives the result of the last. It records nothing.
func (g *generator) try(now stimulus, ticks int) (r result, err error) {
	_, err = g.restart(g.probed)
	for tick := 0; tick < ticks && err == nil; tick++ {
		r, err = g.interpret(g.probed, now)
	}
	return r, err
}

// saturated counts the elements that a clip has changed on the second of two such ticks, when what is fed back has
// arrived too.
func (g *generator) saturated(now stimulus) int {
	if _, err := g.try(now, 2); err != nil {
		return 0
	}
	count := 0
	for _, stage := range g.Program.Schedule {
		count += countClipped(stage, g.probed.Stage(stage.ID))
	}
	return count
}

// countClipped counts the elements that a minimum or a maximum has changed in a stage's last run.
func countClipped(source *ir.Stage, stage *interp.Stage) (count int) {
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
	return count
}

// runaway starts an episode, before any filter acts, with outputs past 100, the clip that many ports have and a
// contract may not. They are fed back only if they come back as they are: arithmetic on them would round by more than
// an input may differ.
func (g *generator) runaway() []draw {
	ticks := []draw{func() stimulus {
		now := g.moving()
		for _, tensor := range contract.OutputTensors(g.Contract, g.Contract.Action.Output) {
			for i := range now.outputs[tensor] {
				now.outputs[tensor][i] = float64(120 - 240*(i%2))
			}
		}
		return now
	}}
	for _, input := range g.Contract.Inputs {
		for _, term := range input.Terms {
			isComputed := term.Formula != "previous_action" || term.Scale != nil
			if term.Feedback != nil && (term.Feedback.Stage > pb.Feedback_CLIPPED || isComputed) {
				return ticks
			}
		}
	}
	return append(ticks, g.moving)
}
