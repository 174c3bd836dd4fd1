package replay

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// mostCombinations bounds the choices among a tick's readings that are weighed.
const mostCombinations = 5000

// misses is by how much a controller misses each value that a tick has.
type misses struct {
	values    []float64
	tolerance float64
	// areOfInputs tells that each follows from few signals. Under a fault of the loop's, the count of those that agree
	// then says more than the sum of squares does.
	areOfInputs bool
}

func (m misses) weigh() (count int, squares float64) {
	for _, miss := range m.values {
		if math.Abs(miss) > m.tolerance {
			count++
		}
		if !math.IsNaN(miss) {
			squares += miss * miss
		}
	}
	return count, squares
}

func (m misses) isExact() bool {
	count, _ := m.weigh()
	return count == 0
}

func (m misses) isLessThan(other misses) bool {
	count, squares := m.weigh()
	otherCount, otherSquares := other.weigh()
	if m.areOfInputs && count != otherCount {
		return count < otherCount
	}
	return squares < otherSquares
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
	own, isKnown := p.rehearse(tick)
	for isKnown && !own.isExact() {
		next := p.betterReadings(tick, clocks, own)
		left, ok := p.rehearse(next)
		if !ok || !left.isLessThan(own) {
			break
		}
		// Where a robot flails, the effects add up only roughly. A great gain is then worth another round.
		const greatGain = 4
		_, before := own.weigh()
		_, after := left.weigh()
		tick, own = next, left
		if greatGain*after > before {
			break
		}
	}
	return tick, nil
}

// betterReadings tries each reading alone, as they lie so close together that their effects add up.
func (p *player) betterReadings(tick *trace.Tick, clocks [][]map[string]any, own misses) *trace.Tick {
	effects := make([][][]float64, len(clocks))
	for i, readings := range clocks {
		for _, reading := range readings {
			other, ok := p.rehearse(tick.WithReading(reading))
			if !ok || len(other.values) != len(own.values) {
				other = own
			}
			effects[i] = append(effects[i], series.Minus(other.values, own.values))
		}
	}
	for i, choice := range bestCombination(own, effects) {
		tick = tick.WithReading(clocks[i][choice])
	}
	return tick
}

// bestCombination chooses one effect for each clock, so that the least is missed. It is nil if none helps.
func bestCombination(own misses, effects [][][]float64) (choices []int) {
	count := 1
	for _, ofClock := range effects {
		count = min(count*len(ofClock), mostCombinations)
	}
	best, sum := own, own
	for combination := range count {
		sum.values = slices.Clone(own.values)
		var chosen []int
		for _, ofClock := range effects {
			chosen = append(chosen, combination%len(ofClock))
			floats.Add(sum.values, ofClock[combination%len(ofClock)])
			combination /= len(ofClock)
		}
		if sum.isLessThan(best) {
			best, choices = sum, chosen
		}
	}
	return choices
}

// rehearse takes a tick as far as there is something to compare, and leaves the controller's state as it is.
func (p *player) rehearse(tick *trace.Tick) (_ misses, ok bool) {
	stage := p.Program.Observe()
	signals, err := p.signals(tick, stage.Inputs)
	if err != nil {
		return misses{}, false
	}
	observed, err := engine.Rehearse(p.running, ir.Observe, signals)
	if err != nil {
		return misses{}, false
	}
	inputs := tensors{}
	inputs.add(stage, observed)
	if tick.Has("inputs") {
		return misses{missesIn(tick, "inputs", inputs), p.options.InputTolerance, true}, true
	}
	n := p.model(tick, "")
	if n == nil || len(p.Contract.Networks) > 0 {
		return misses{}, false
	}
	if lacking, err := p.feed(n, "", tick, inputs); lacking != "" || err != nil || n.Run("") != nil {
		return misses{}, false
	}
	outputs := tensors{}
	for _, output := range n.Outputs {
		outputs[output.Name] = output.Values()
	}
	// A reading that only just passes could still fail a later tick, whose history holds it.
	const margin = 10
	if tick.Has("outputs") {
		return misses{values: missesIn(tick, "outputs", outputs), tolerance: p.options.OutputTolerance / margin}, true
	}
	values := series.Minus(p.recordedTargets(tick), p.rehearseTargets(outputs))
	return misses{values: values, tolerance: p.options.CommandTolerance / margin}, true
}

func missesIn(tick *trace.Tick, section string, computed tensors) (all []float64) {
	for _, name := range tick.Keys(section) {
		recorded, _ := tick.Numbers(section, name)
		all = append(all, series.Minus(recorded, computed[name])...)
	}
	return all
}
