package lower

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const firstTick = "first_tick"

// tick counts the ticks since the reset.
func (l *lowering) tick(stage ir.StageID) *ir.Node {
	if l.tickSlot == nil {
		l.tickSlot = &ir.Slot{Name: "tick", DType: ir.Int64, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{0}}
	}
	return l.b.Read(stage, l.tickSlot)
}

// before reports whether fewer than count ticks have passed since the reset.
func (l *lowering) before(stage ir.StageID, count int) *ir.Node {
	condition := l.b.Apply(ir.Less, l.tick(stage), l.b.Ints(count))
	if count == 1 {
		ir.Named(condition, firstTick)
	}
	return condition
}

// IsFirstTick reports whether a condition is sure to hold on no tick but the reset tick.
func IsFirstTick(condition *ir.Node) bool {
	switch condition.Op {
	case ir.And:
		return slices.ContainsFunc(condition.Args, IsFirstTick)
	case ir.Or:
		return IsFirstTick(condition.Args[0]) && IsFirstTick(condition.Args[1])
	}
	return condition.Name == firstTick && condition.Op == ir.Less
}

// delayLine remembers a vector's last few values, oldest first. All state is one: history,
// the fed-back action, filters, recurrent state and the contract's own.
type delayLine struct {
	*lowering
	slot *ir.Slot
	// fill stands in for values from before the reset. It is evaluated on the reset tick.
	fill *ir.Node
	// isEmpty is nil unless the fill is evaluated on another tick. It then holds on that one.
	isEmpty *ir.Node
	// restarts is nil unless the line is filled anew on each of its first few ticks. It then holds on those.
	restarts *ir.Node
}

func (l *lowering) newDelayLine(name string, depth int, fill *ir.Node) *delayLine {
	slot := &ir.Slot{Name: name, DType: fill.DType, Shape: ir.Shape{depth, fill.Shape.Size()}, Lasts: true}
	if fill.Op == ir.Const {
		slot.Initial = slices.Repeat(fill.Data, depth)
	}
	return &delayLine{lowering: l, slot: slot, fill: l.b.Flatten(fill)}
}

func (l *lowering) zeros(width int) *ir.Node { return l.b.Floats(make([]float64, width)...) }

// past gives one row for each age, in ticks from 1 to the line's depth.
func (d *delayLine) past(stage ir.StageID, ages ...int) *ir.Node {
	rows := make([]int, len(ages))
	for i, age := range ages {
		rows[i] = d.slot.Shape[0] - age
	}
	if d.style != ForLoops && !d.startsFilled() {
		return d.b.Pick(d.whole(), 0, rows...)
	}
	return d.filled(stage, d.b.Pick(d.b.Read(stage, d.slot), 0, rows...))
}

// startsFilled reports whether the slot holds the fill from the start, so that no tick needs to put it there.
func (d *delayLine) startsFilled() bool { return d.fill.Op == ir.Const && d.isEmpty == nil }

// takesFill holds on the ticks where the fill takes the place of what the slot holds.
func (d *delayLine) takesFill(stage ir.StageID) *ir.Node {
	if condition := cmp.Or(d.restarts, d.isEmpty); condition != nil {
		return condition
	}
	return d.before(stage, 1)
}

// filled gives rows of the slot, or the fill in their place.
func (d *delayLine) filled(stage ir.StageID, kept *ir.Node) *ir.Node {
	if d.startsFilled() {
		return kept
	}
	return d.b.Apply(ir.Select, d.takesFill(stage), d.b.Broadcast(d.fill, kept.Shape), kept)
}

// whole gives all rows.
func (d *delayLine) whole() *ir.Node {
	kept := d.b.Read(ir.Observe, d.slot)
	if d.startsFilled() {
		return kept
	}
	return ir.Named(d.filled(ir.Observe, kept), d.slot.Name+"_filled")
}

// at gives the vector of one age.
func (d *delayLine) at(stage ir.StageID, age int) *ir.Node { return d.b.Flatten(d.past(stage, age)) }

// push has the tick end by recording a value.
func (d *delayLine) push(now *ir.Node) {
	next := d.b.Reshape(now, 1, d.slot.Shape[1])
	if depth := d.slot.Shape[0]; depth > 1 {
		ages := ir.Span(1, depth)
		slices.Reverse(ages)
		next = ir.Named(d.b.Concat(0, d.past(ir.Act, ages...), next), "next_"+d.slot.Name)
	}
	d.Program.Act().Write(d.slot, next)
}

// frames records a value, and gives it and its past as one vector with a frame for each age. Age 0, which is now,
// comes first or last, if at all.
func (d *delayLine) frames(now *ir.Node, ages []int) *ir.Node {
	if slices.Min(ages) > 0 {
		d.push(now)
		// These frames are read before the tick's own is recorded, and so before it fills the line anew.
		reader := *d
		reader.restarts = nil
		return d.b.Flatten(ir.Hinted(reader.past(ir.Observe, ages...), d.slot.Name+"_frames"))
	}
	if d.style != ForLoops {
		return d.framesFromWindow(now, ages)
	}
	b := d.b
	d.push(now)
	if ages[0] == 0 {
		return b.Concat(0, now, b.Flatten(d.past(ir.Observe, ages[1:]...)))
	}
	return b.Concat(0, b.Flatten(d.past(ir.Observe, ages[:len(ages)-1]...)), now)
}

// framesFromWindow joins the past and the present once, and takes both the frames and the next state from that.
func (d *delayLine) framesFromWindow(now *ir.Node, ages []int) *ir.Node {
	b, name := d.b, d.slot.Name
	depth, width := d.slot.Shape[0], d.slot.Shape[1]
	newest := ir.Hinted(b.Reshape(now, 1, width), name+"_newest")
	var window *ir.Node
	if d.fill == now {
		window = ir.Hinted(b.Concat(0, b.Read(ir.Observe, d.slot), newest), name+"_extended")
		window = b.Apply(ir.Select, d.takesFill(ir.Observe), b.Broadcast(now, window.Shape), window)
	} else {
		window = b.Concat(0, d.whole(), newest)
	}
	ir.Named(window, name+"_window")
	next := ir.Named(b.Pick(window, 0, ir.Span(1, depth+1)...), "next_"+name)
	d.Program.Act().Write(d.slot, next)
	rows := make([]int, len(ages))
	for i, age := range ages {
		rows[i] = depth - age
	}
	return ir.Hinted(b.Flatten(b.Pick(window, 0, rows...)), name+"_frames")
}
