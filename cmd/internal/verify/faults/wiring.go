package faults

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Wiring is a program that is being changed. Changes find their places by name, so that they outlast an edit of the
// contract.
type Wiring struct {
	*ir.Program
	b *ir.Builder
}

// Transform is what happens to a value on its way into a stage, or out of it.
type Transform func(w Wiring, stage *ir.Stage, value *ir.Node) *ir.Node

func (w Wiring) copier(stage *ir.Stage, replace map[*ir.Port]*ir.Node) *ir.Rebuilder {
	replacement := func(n *ir.Node, _ []*ir.Node) *ir.Node { return replace[n.Port] }
	return &ir.Rebuilder{Builder: w.b, Stage: stage.ID, Replace: replacement}
}

// withFeeds gives a stage and, if it is the one that shares its job with the feeds, those too.
func (w Wiring) withFeeds(id, shared ir.StageID) []*ir.Stage {
	if id == shared {
		return append([]*ir.Stage{w.Stage(id)}, w.Feeds()...)
	}
	return []*ir.Stage{w.Stage(id)}
}

// OnInputs changes some of a stage's inputs of floats. Those of Act include the outputs that a feed takes.
func OnInputs(id ir.StageID, change Transform, names ...string) func(Wiring) {
	return func(w Wiring) {
		for _, stage := range w.withFeeds(id, ir.Act) {
			w.changeInputs(stage, change, names)
		}
	}
}

func (w Wiring) changeInputs(stage *ir.Stage, change Transform, names []string) {
	// A change may add writes of its own, which take the input as it is.
	writes := len(stage.Writes)
	changed := map[*ir.Port]*ir.Node{}
	for _, port := range stage.Inputs {
		if slices.Contains(names, port.Name) && port.DType != ir.Int64 && port.DType != ir.Bool {
			changed[port] = change(w, stage, w.b.Input(stage.ID, port))
		}
	}
	copier := w.copier(stage, changed)
	for i := range stage.Outputs {
		stage.Outputs[i].Value = copier.Copy(stage.Outputs[i].Value)
	}
	for i := range writes {
		stage.Writes[i].Value = copier.Copy(stage.Writes[i].Value)
	}
}

// OnOutputs changes some of a stage's outputs of floats, or all if none is named. Those of Observe include the inputs
// that a feed gives.
func OnOutputs(id ir.StageID, change Transform, names ...string) func(Wiring) {
	return func(w Wiring) {
		for _, stage := range w.withFeeds(id, ir.Observe) {
			copier := w.copier(stage, nil)
			for i, output := range stage.Outputs {
				if (names == nil || slices.Contains(names, output.Port.Name)) && output.Port.DType == ir.Float32 {
					stage.Outputs[i].Value = change(w, stage, copier.Copy(output.Value))
				}
			}
		}
	}
}

// Start is what a memory holds on an episode's first tick. The zero value stands for that tick's own value.
type Start struct {
	// Values, unless it is nil, gives the first elements, and the rest are zero.
	Values []float64
	// Carries keeps what the last episode left.
	Carries bool
}

// FromZero starts a memory with zeros.
var FromZero = Start{Values: []float64{}}

// recurrence gives a tick's result, and the value to keep for the next tick, from the value that the last tick kept.
type recurrence func(last *ir.Node) (result, kept *ir.Node)

// remember adds the state for a recurrence on values shaped like now, and gives its result.
func (w Wiring) remember(stage *ir.Stage, now *ir.Node, start Start, next recurrence) *ir.Node {
	last := &ir.Slot{Name: "last", DType: now.DType, Shape: now.Shape, Lasts: true}
	started := &ir.Slot{Name: "started", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true}
	if !start.Carries {
		started.Initial = []float64{0}
	}
	if start.Values != nil {
		values := make([]float64, now.Shape.Size())
		copy(values, start.Values)
		now = w.b.Const(now.DType, now.Shape, values)
	}
	result, kept := next(w.b.Apply(ir.Select, w.b.Read(stage.ID, started), w.b.Read(stage.ID, last), now))
	w.Slots = append(w.Slots, last, started)
	stage.Writes = append(stage.Writes,
		ir.Write{Slot: last, Value: kept},
		ir.Write{Slot: started, Value: w.b.Const(ir.Bool, started.Shape, []float64{1})})
	return result
}

// Delayed delays a value.
func Delayed(ticks int, start Start) Transform {
	return func(w Wiring, stage *ir.Stage, value *ir.Node) *ir.Node {
		for range ticks {
			value = w.remember(stage, value, start, func(last *ir.Node) (_, _ *ir.Node) { return last, value })
		}
		return value
	}
}

// DelayedAt delays some elements of a value, which are zero until then.
func DelayedAt(places []int, ticks int) Transform { return onlyAt(places, Delayed(ticks, FromZero)) }

// onlyAt changes some elements of a value.
func onlyAt(places []int, change Transform) Transform {
	return func(w Wiring, stage *ir.Stage, value *ir.Node) *ir.Node {
		chosen := make([]float64, value.Shape.Size())
		for _, place := range places {
			if place < len(chosen) {
				chosen[place] = 1
			}
		}
		return w.b.Apply(ir.Select, w.b.Const(ir.Bool, value.Shape, chosen), change(w, stage, value), value)
	}
}

// Smoothed moves a share of the way to a value on each tick, and by at most a step, unless that is 0.
func Smoothed(share, step float64, start Start) Transform {
	return func(w Wiring, stage *ir.Stage, value *ir.Node) *ir.Node {
		return w.remember(stage, value, start, func(last *ir.Node) (_, _ *ir.Node) {
			move := w.b.Apply(ir.Mul, w.b.Apply(ir.Sub, value, last), w.b.Floats(share))
			if step > 0 {
				move = w.b.Apply(ir.Min, w.b.Apply(ir.Max, move, w.b.Floats(-step)), w.b.Floats(step))
			}
			next := w.b.Apply(ir.Add, last, move)
			return next, next
		})
	}
}

// Reordered takes the first elements of each row from other places.
func Reordered(order ...int) Transform {
	return func(w Wiring, _ *ir.Stage, value *ir.Node) *ir.Node {
		axis := len(value.Shape) - 1
		if len(order) > value.Shape[axis] {
			return value
		}
		return w.b.Pick(value, axis, append(slices.Clone(order), ir.Span(len(order), value.Shape[axis])...)...)
	}
}

// Times scales a value.
func Times(factor float64) Transform {
	return func(w Wiring, _ *ir.Stage, value *ir.Node) *ir.Node {
		return w.b.Apply(ir.Mul, value, w.b.Floats(factor))
	}
}

// Yawed rotates quaternions about the vertical, by an angle for each episode. The last angle holds from then on.
func Yawed(angles []float64, scalarLast bool) Transform {
	return func(w Wiring, stage *ir.Stage, q *ir.Node) *ir.Node {
		b := w.b
		episode := w.episodeNumber(stage)
		half := b.Floats(angles[0] / 2)
		for i, angle := range angles {
			half = b.Apply(ir.Select, b.Apply(ir.Less, b.Floats(float64(i)), episode), b.Floats(angle/2), half)
		}
		// This is the product of (0, 0, 0, 1) and q.
		order, signs := []int{3, 2, 1, 0}, b.Floats(-1, -1, 1, 1)
		if scalarLast {
			order, signs = []int{1, 0, 3, 2}, b.Floats(-1, 1, 1, -1)
		}
		across := b.Apply(ir.Mul, Reordered(order...)(w, stage, q), signs)
		cosine, sine := b.Apply(ir.Cos, half), b.Apply(ir.Sin, half)
		return b.Apply(ir.Add, b.Apply(ir.Mul, q, cosine), b.Apply(ir.Mul, across, sine))
	}
}

// episodeNumber counts from 1.
func (w Wiring) episodeNumber(stage *ir.Stage) *ir.Node {
	one := w.b.Floats(1)
	isFirstTick := w.remember(stage, one, Start{}, func(last *ir.Node) (_, _ *ir.Node) { return last, w.b.Floats(0) })
	return w.remember(stage, one, Start{Values: []float64{0}, Carries: true}, func(last *ir.Node) (_, _ *ir.Node) {
		count := w.b.Apply(ir.Add, last, isFirstTick)
		return count, count
	})
}
