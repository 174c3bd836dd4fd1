package vectors

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// largestValue bounds the search. Beyond it, float32 is too coarse for a replay's tolerance.
const largestValue = 1 << 14

// extremes drives each signal and output, both ways, just far enough to pass each clip and threshold in its reach.
// Those are found in the program, so those inside formulas count too.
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
			// One tick serves for every size, or chance would pass for a clip.
			probe := g.probe()
			best := g.passingSize(func(size float64) stimulus { return filled(probe, size) })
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

// passingSize gives the least size at which a tick passes the most clips and thresholds, or 0.
func (g *generator) passingSize(sized func(size float64) stimulus) (best float64) {
	// Past this, two orders of the same arithmetic may differ by more than an input may.
	const coarse = 32
	atZero := g.reach(sized(0))
	most, last := atZero.early.clipped+atZero.late.clipped, atZero
	for size := 1.0; size <= largestValue; size *= 2 {
		now := g.reach(sized(size))
		// A model's outputs pass any bound in the end, which is not worth inputs so coarse.
		if g.network != nil && now.largestInput > coarse {
			now.late = last.late
		}
		count := now.early.passedSince(atZero.early) + now.late.passedSince(atZero.late)
		if count > most {
			best, most = size, count
		}
		last = now
	}
	return best
}

// reach is how far a tick's values get.
type reach struct {
	// early is of Observe, and late of the stages that follow a network.
	early, late  bounds
	largestInput float64
}

// reach looks at the second of two such ticks, when what is fed back has arrived too.
func (g *generator) reach(now stimulus) (r reach) {
	result, err := g.try(now, 2)
	if err != nil {
		return r
	}
	for _, stage := range g.Program.Schedule {
		if stage.ID == ir.Observe {
			r.early.add(stage, g.probed.Observe)
		} else {
			r.late.add(stage, g.probed.Stage(stage.ID))
		}
	}
	for _, input := range g.Inputs {
		for _, value := range result.inputs[input.Name] {
			r.largestInput = max(r.largestInput, math.Abs(value))
		}
	}
	return r
}

// bounds is where values lie among the clips and the thresholds of some stages.
type bounds struct {
	// clipped counts the elements that a minimum or a maximum has changed.
	clipped int
	// sides has the result of each comparison with a constant.
	sides []float64
}

// add takes in a stage's last run.
func (b *bounds) add(source *ir.Stage, stage *interp.Stage) {
	isConstant := func(n *ir.Node) bool { return n.Op == ir.Const }
	for _, n := range ir.Order(source.Roots()...) {
		switch {
		case (n.Op == ir.Less || n.Op == ir.LessEqual) && slices.ContainsFunc(n.Args, isConstant):
			b.sides = append(b.sides, stage.Value(n)...)
		case (n.Op == ir.Min || n.Op == ir.Max) && slices.Equal(n.Shape, n.Args[0].Shape):
			b.clipped += countChanges(stage.Value(n.Args[0]), stage.Value(n))
		}
	}
}

// passedSince counts what is clipped, and the thresholds that lie between another tick and this one.
func (b bounds) passedSince(other bounds) int { return b.clipped + countChanges(other.sides, b.sides) }

// countChanges gives 0 if a refused tick has left either side empty.
func countChanges(before, after []float64) (count int) {
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			count++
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
