package replay

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// deviation is a harmless way in which a loop may depart from its contract. Its variants run beside the controller.
// A value that the deviation does not affect is the same in all of them, and so is still held to the contract.
type deviation struct {
	variants []*variant
	// summedClock tells that it keeps clocks in float32, and movingEnd that its reference keeps moving past its end.
	summedClock, movingEnd bool
}

// variant is a controller whose values are kept, and not compared.
type variant struct {
	*player
	// values has what it computed on this tick.
	values map[string][]float64
}

// deviations holds those that a log may still follow. The log must follow one of them throughout, or the controller.
type deviations struct {
	live []*deviation
	// controllerIsOut tells that the log has followed some deviation where it did not follow the controller.
	controllerIsOut bool
	// reference is the controller on the interpreter, if another back end is replayed, so that no deviation excuses
	// that back end's own error.
	reference *variant
}

func startDeviations(s *source, options Options) (*deviations, error) {
	all := &deviations{}
	if options.WithoutDeviations {
		return all, nil
	}
	roundings := append([][][]lower.Feature{{nil}}, s.ClockRoundings()...)
	for _, movingEnd := range []bool{false, true} {
		for i, rounding := range roundings {
			d := &deviation{summedClock: i > 0, movingEnd: movingEnd}
			if !d.summedClock && !movingEnd || movingEnd && s.Contract.Reference == nil {
				continue
			}
			if err := d.start(s, rounding, options); err != nil {
				return nil, err
			}
			if d.variants != nil {
				all.live = append(all.live, d)
			}
		}
	}
	var err error
	if all.live != nil && options.Via != engine.Interpreter {
		all.reference, err = startVariant(s.Controller, s, options)
	}
	return all, err
}

// start leaves out a variant that cannot be lowered, as one with a term that takes only whole ticks.
func (d *deviation) start(s *source, rounding [][]lower.Feature, options Options) error {
	for _, features := range rounding {
		features = slices.Concat(s.Features, features)
		var controller *lower.Controller
		if d.movingEnd {
			controller, _ = lower.WithMovingEnd(s.Contract, features...)
		} else {
			controller, _ = lower.Lower(s.Contract, lower.ForLoops, features...)
		}
		if controller == nil {
			continue
		}
		if options.Rewire != nil {
			options.Rewire(controller)
		}
		v, err := startVariant(controller, s, options)
		if err != nil {
			return err
		}
		d.variants = append(d.variants, v)
	}
	return nil
}

// allowAnyOutputs is for a trace without outputs. Where its targets do not show them, as under a clip, they may have
// been anything from the least to the greatest that those targets allow.
func (all *deviations) allowAnyOutputs(s *source, options Options) error {
	d := &deviation{}
	for _, options.guess = range []float64{-farAction, farAction} {
		v, err := startVariant(s.Controller, s, options)
		if err != nil {
			return err
		}
		d.variants = append(d.variants, v)
	}
	all.live = append([]*deviation{d}, all.live...)
	return nil
}

func startVariant(controller *lower.Controller, s *source, options Options) (*variant, error) {
	v := &variant{values: map[string][]float64{}}
	own := *s
	own.Controller = controller
	options.Via = engine.Interpreter
	options.WithoutDeviations = true
	options.WithoutPictures = true
	options.Watch = nil
	options.isVariant = true
	options.Collect = func(pair Pair) { v.values[pair.Key()] = slices.Clone(pair.Computed) }
	var err error
	v.player, err = newPlayer(&own, options, &Report{})
	return v, err
}

// play takes each variant through a tick. One that refuses it has no values, and excuses nothing.
func (all *deviations) play(tick *trace.Tick) {
	step := func(v *variant) {
		clear(v.values)
		_ = v.play(tick)
	}
	for _, d := range all.live {
		for _, v := range d.variants {
			step(v)
		}
	}
	if all.reference != nil {
		step(all.reference)
	}
}

// affected lists, in order, the elements for which some variant has another value than the controller.
func (all *deviations) affected(key string, computed []float64) (elements []int) {
	for _, d := range all.live {
		for _, v := range d.variants {
			values := v.values[key]
			for i, value := range values[:min(len(values), len(computed))] {
				if value != computed[i] {
					elements = append(elements, i)
				}
			}
		}
	}
	slices.Sort(elements)
	return slices.Compact(elements)
}

// nearest gives the value nearest to a recorded one that lies between the variants'.
// If they have none, it gives the controller's.
func (d *deviation) nearest(key string, at int, recorded, computed float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range d.variants {
		if at >= len(v.values[key]) {
			return computed
		}
		low, high = min(low, v.values[key][at]), max(high, v.values[key][at])
	}
	// The peak of a sine may lie between the variants.
	margin := (high - low) / 4
	return min(max(recorded, low-margin), high+margin)
}

// expected gives the value to compare a recorded one with: the controller's, or a deviation's that the log follows.
func (c *comparison) expected(key string, at int, recorded, computed, tolerance float64) float64 {
	all := c.deviations
	if len(all.live) == 0 || math.IsNaN(recorded) {
		return computed
	}
	if all.reference != nil {
		if values := all.reference.values[key]; at >= len(values) || math.Abs(values[at]-computed) > tolerance {
			return computed
		}
	}
	miss := func(value float64) float64 { return math.Abs(float64(float32(recorded)) - value) }
	best := computed
	for i, d := range all.live {
		value := d.nearest(key, at, recorded, computed)
		if miss(value) < miss(best) || i == 0 && all.controllerIsOut {
			best = value
		}
	}
	// A caller that collects the values has a tolerance of its own, so nothing can be ruled out here.
	if c.options.Collect != nil {
		if miss(computed) <= tolerance {
			return computed
		}
		return best
	}
	if !all.controllerIsOut && (miss(computed) <= tolerance || !(miss(best) <= tolerance)) {
		best = computed
	}
	if miss(best) <= tolerance {
		all.live = slices.DeleteFunc(all.live, func(d *deviation) bool {
			return miss(d.nearest(key, at, recorded, computed)) > 2*tolerance
		})
		all.controllerIsOut = all.controllerIsOut || miss(computed) > 2*tolerance
		if miss(computed) > tolerance {
			c.report.DeviationError = max(c.report.DeviationError, miss(computed))
		}
	}
	return best
}

// describe says which deviation the log follows, if it needed one.
func (all *deviations) describe(report *Report) {
	if report.DeviationError > 0 && len(all.live) > 0 {
		// The first is the nearest to the contract.
		report.SummedClock, report.MovingEnd = all.live[0].summedClock, all.live[0].movingEnd
	}
}

// Excuses words the ways in which the trace departs from the contract that are no fault.
func (r *Report) Excuses() (all []string) {
	if r.SummedClock {
		const drifts = "the trace's clock was kept in float32, which drifts: its values are off by up to %.2g"
		all = append(all, fmt.Sprintf(drifts, r.DeviationError))
	}
	if r.MovingEnd {
		all = append(all, "the trace's reference keeps its velocities past its end, where the contract's rests")
	}
	return all
}
