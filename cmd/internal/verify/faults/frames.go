package faults

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
)

// historyShift offers the mistakes of a loop that does not move its history on by one frame a tick.
func historyShift(c *catalogue) {
	for _, layout := range c.Inputs {
		older := olderPlaces(layout)
		if older == nil {
			continue
		}
		inTensor := func(description string, change Transform) {
			c.inProgram("in "+layout.Name+", "+description, OnOutputs(ir.Observe, change, layout.Name))
		}
		for i, often := range []string{"twice", "three times"} {
			inTensor("each frame enters the history "+often,
				OtherFrames(layout, func(_ *lower.Term, frame int) int { return frame / (i + 2) }))
		}
		inTensor("the history never shifts: each frame repeats the newest",
			OtherFrames(layout, func(*lower.Term, int) int { return 0 }))
		inTensor("the history never shifts: its older frames stay as the reset left them", heldAt(older, Start{}))
		inTensor("the history never shifts: its older frames stay zero", heldAt(older, FromZero))
	}
}

// Ages lists those of a term's frames, the newest first.
func Ages(layout lower.Layout, term *lower.Term) (ages []int) {
	for _, block := range layout.Blocks {
		if block.Term == term {
			ages = append(ages, block.Age)
		}
	}
	slices.Sort(ages)
	return slices.Compact(ages)
}

// olderPlaces lists the elements of a tensor that are not of their term's newest frame.
func olderPlaces(layout lower.Layout) (places []int) {
	newest := map[*lower.Term]int{}
	for _, term := range layout.Terms {
		newest[term] = Ages(layout, term)[0]
	}
	for _, block := range layout.Blocks {
		if block.Age > newest[block.Term] {
			places = append(places, ir.Span(block.Offset, block.Offset+block.Width)...)
		}
	}
	return places
}

// OtherFrames fills each frame of a tensor from another of its term's. Frames count from the newest.
func OtherFrames(layout lower.Layout, source func(term *lower.Term, frame int) int) Transform {
	type place struct {
		term     *lower.Term
		age, row int
	}
	offsets, ages := map[place]int{}, map[*lower.Term][]int{}
	for _, block := range layout.Blocks {
		offsets[place{block.Term, block.Age, block.Row}] = block.Offset
	}
	for _, term := range layout.Terms {
		ages[term] = Ages(layout, term)
	}
	var order []int
	for _, block := range layout.Blocks {
		own := ages[block.Term]
		frame, _ := slices.BinarySearch(own, block.Age)
		from := offsets[place{block.Term, own[source(block.Term, frame)], block.Row}]
		order = append(order, ir.Span(from, from+block.Width)...)
	}
	return Reordered(order...)
}

// heldAt keeps some elements of a value as they start.
func heldAt(places []int, start Start) Transform {
	return onlyAt(places, func(w Wiring, stage *ir.Stage, value *ir.Node) *ir.Node {
		return w.remember(stage, value, start, func(last *ir.Node) (_, _ *ir.Node) { return last, last })
	})
}
