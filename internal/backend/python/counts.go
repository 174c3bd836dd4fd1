package python

import (
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// JAX has integers of 32 bits unless a program asks for more, and a program's counts have 64. This file finds for how
// long 32 bits will do.

// span holds every value of an integer node.
type span struct{ low, high float64 }

func spanOf(values ...float64) span { return span{slices.Min(values), slices.Max(values)} }

func (s span) join(other span) span { return spanOf(s.low, s.high, other.low, other.high) }

func (s span) size() float64 { return max(-s.low, s.high) }

// spans evaluates a program's integers from the spans of its slots.
type spans struct {
	program *ir.Program
	bound   map[*ir.Slot]bool
	slots   map[*ir.Slot]span
	// largest is the size of the largest node so far.
	largest float64
}

// tick widens each slot by what one tick may write to it.
func (s *spans) tick() {
	for _, stage := range s.program.Stages()[1:] {
		nodes := map[*ir.Node]span{}
		for _, n := range ir.Order(stage.Roots()...) {
			if n.DType == ir.Int64 {
				nodes[n] = s.node(n, nodes)
				s.largest = max(s.largest, nodes[n].size())
			}
		}
		for _, write := range stage.Writes {
			if write.Slot.DType == ir.Int64 {
				s.slots[write.Slot] = s.slots[write.Slot].join(nodes[write.Value])
			}
		}
	}
}

func (s *spans) node(n *ir.Node, known map[*ir.Node]span) span {
	// A bound slot holds places in an array.
	const mostPlaces = 1 << 16
	switch {
	case n.Op == ir.Const:
		return spanOf(n.Data...)
	case n.Op == ir.Input:
		return span{-math.MaxInt32, math.MaxInt32}
	case n.Op == ir.Read && s.bound[n.Slot]:
		return span{0, mostPlaces}
	case n.Op == ir.Read:
		return s.slots[n.Slot]
	}
	a, b := known[n.Args[0]], known[n.Args[len(n.Args)-1]]
	switch n.Op {
	case ir.Neg, ir.Abs:
		return span{-a.size(), a.size()}
	case ir.Add:
		return span{a.low + b.low, a.high + b.high}
	case ir.Sub:
		return span{a.low - b.high, a.high - b.low}
	case ir.Mul:
		return spanOf(a.low*b.low, a.low*b.high, a.high*b.low, a.high*b.high)
	case ir.Mod:
		return span{0, b.high - 1}
	case ir.Min:
		return span{min(a.low, b.low), min(a.high, b.high)}
	case ir.Max:
		return span{max(a.low, b.low), max(a.high, b.high)}
	case ir.Sum:
		count := float64(n.Args[0].Shape[n.Axis])
		return span{count * a.low, count * a.high}
	case ir.Gather:
		return a
	}
	// The rest only move or choose values.
	for _, arg := range n.Args {
		if arg.DType == ir.Int64 {
			b = b.join(known[arg])
		}
	}
	return b
}

// countLimits gives the size that each slot which grows with the ticks may reach, so that every integer fits in 32
// bits. It reports false if that would be reached within about a million ticks.
func countLimits(program *ir.Program, bound map[*ir.Slot]bool) (limits map[*ir.Slot]int64, fits bool) {
	const settling, mostTicks, fewestTicks = 4, 1 << 30, 1 << 20
	settled := &spans{program: program, bound: bound, slots: map[*ir.Slot]span{}}
	for _, slot := range program.Slots {
		if slot.DType == ir.Int64 && slot.Initial != nil {
			settled.slots[slot] = spanOf(slot.Initial...)
		}
	}
	var before map[*ir.Slot]span
	for range settling {
		before = maps.Clone(settled.slots)
		settled.tick()
	}
	for ticks := float64(mostTicks); ticks >= fewestTicks; ticks /= 2 {
		later := &spans{program: program, bound: bound, slots: map[*ir.Slot]span{}}
		limits = map[*ir.Slot]int64{}
		for slot, now := range settled.slots {
			later.slots[slot] = span{now.low + ticks*(now.low-before[slot].low), now.high + ticks*(now.high-before[slot].high)}
			if now != before[slot] && slot.Lasts {
				limits[slot] = int64(min(later.slots[slot].size(), math.MaxInt32))
			}
		}
		later.tick()
		if later.largest <= math.MaxInt32 {
			return limits, true
		}
	}
	return nil, false
}
