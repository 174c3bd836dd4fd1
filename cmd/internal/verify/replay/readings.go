package replay

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// agreement is how near a controller comes to a tick.
type agreement struct {
	// misses counts the values that differ, where each value follows from few signals. Under a fault of the loop's
	// that says more than the sum of squares does.
	misses  int
	squares float64
	isExact bool
}

func (a agreement) isBetterThan(other agreement) bool {
	return cmp.Or(cmp.Compare(a.misses, other.misses), cmp.Compare(a.squares, other.squares)) < 0
}

// chooseReadings gives a tick from a log at the publish rate the readings that its loop seems to have used: those under
// which the controller comes nearest to the tick's inputs, or else to its outputs or its targets.
func (p *player) chooseReadings(tick *trace.Tick) (*trace.Tick, error) {
	clocks := tick.Readings()
	if clocks == nil || p.options.KeepsReadings {
		return tick, nil
	} else if !engine.CanRehearse(p.running) {
		const needsInterpreter = "%s: only the interpreter can find which readings the loop used: leave out --via"
		return nil, fmt.Errorf(needsInterpreter, tick.Position)
	}
	best, isKnown := p.rehearse(tick)
	// One clock's error may hide which of another's readings is right, so there is a second round.
	for round, isImproved := 0, isKnown; round < 2 && isImproved; round++ {
		isImproved = false
		for _, readings := range clocks {
			for i := len(readings) - 1; i >= 0 && !best.isExact; i-- {
				other := tick
				for key, value := range readings[i] {
					other = other.With(key, value)
				}
				if a, ok := p.rehearse(other); ok && a.isBetterThan(best) {
					tick, best = other, a
					isImproved = true
				}
			}
		}
	}
	return tick, nil
}

// rehearse takes a tick as far as there is something to compare, and leaves the controller's state as it is.
func (p *player) rehearse(tick *trace.Tick) (a agreement, ok bool) {
	stage := p.Program.Observe()
	signals, err := p.signals(tick, stage.Inputs)
	if err != nil {
		return a, false
	}
	observed, err := engine.Rehearse(p.running, ir.Observe, signals)
	if err != nil {
		return a, false
	}
	inputs := tensors{}
	inputs.add(stage, observed)
	if tick.Has("inputs") {
		return agreementOf(tick, "inputs", inputs, p.options.InputTolerance), true
	}
	n := p.model(tick, "")
	if n == nil || len(p.Contract.Networks) > 0 {
		return a, false
	}
	if lacking, err := p.feed(n, "", tick, inputs); lacking != "" || err != nil || n.Run("") != nil {
		return a, false
	}
	outputs := tensors{}
	for _, output := range n.Outputs {
		outputs[output.Name] = output.Values()
	}
	if tick.Has("outputs") {
		a = agreementOf(tick, "outputs", outputs, p.options.OutputTolerance)
	} else {
		a.add(p.recordedTargets(tick), p.rehearseTargets(outputs), p.options.CommandTolerance/10)
	}
	return agreement{squares: a.squares, isExact: a.misses == 0}, true
}

func agreementOf(tick *trace.Tick, section string, computed tensors, tolerance float64) (a agreement) {
	for _, name := range tick.Keys(section) {
		recorded, _ := tick.Numbers(section, name)
		a.add(recorded, computed[name], tolerance)
	}
	a.isExact = a.misses == 0
	return a
}

func (a *agreement) add(recorded, computed []float64, tolerance float64) {
	for _, miss := range series.Minus(recorded, computed) {
		if !math.IsNaN(miss) {
			a.squares += miss * miss
		}
		if math.Abs(miss) > tolerance {
			a.misses++
		}
	}
}
