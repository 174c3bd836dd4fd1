package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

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
		ir.Named(condition, "first_tick")
	}
	return condition
}

// delayLine remembers a vector's last few values, oldest first. All state is one: history,
// the fed-back action, filters, recurrent state and the contract's own.
type delayLine struct {
	*lowering
	slot *ir.Slot
	// fill stands in for values from before the reset. It is evaluated on the reset tick.
	fill *ir.Node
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
	filled := func(stage ir.StageID, kept *ir.Node) *ir.Node {
		if d.fill.Op == ir.Const {
			return kept
		}
		return d.b.Apply(ir.Select, d.before(stage, 1), d.b.Broadcast(d.fill, kept.Shape), kept)
	}
	if d.style != ForLoops && d.fill.Op != ir.Const {
		whole := ir.Named(filled(ir.Observe, d.b.Read(ir.Observe, d.slot)), d.slot.Name+"_filled")
		return d.b.Pick(whole, 0, rows...)
	}
	return filled(stage, d.b.Pick(d.b.Read(stage, d.slot), 0, rows...))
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
// comes first or last. The line is filled with zeros, or with that value.
func (d *delayLine) frames(now *ir.Node, ages []int) *ir.Node {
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
	window := b.Concat(0, b.Read(ir.Observe, d.slot), newest)
	if d.fill == now {
		ir.Hinted(window, name+"_extended")
		window = b.Apply(ir.Select, d.before(ir.Observe, 1), b.Broadcast(now, window.Shape), window)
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
