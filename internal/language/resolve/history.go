package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// evenAges are the fields of a history that a list of ages takes the place of.
var evenAges = []string{"frames", "stride", "newest_age"}

// rivals gives the inherited fields of a history that a field displaces, besides its namesake.
var rivals = map[string][]string{
	"ages":       append([]string{"order"}, evenAges...),
	"frames":     {"ages"},
	"fill":       {"fill_value"},
	"fill_value": {"fill"},
}

// inheritHistory lays a term's history over that of its group or its tensor.
func inheritHistory(outer, own *node) *node {
	turnsOff := len(own.Items()) == 1 && own.Get("frames").Int() == 1
	if own == nil || turnsOff {
		return cmp.Or(own, outer)
	}
	for _, field := range own.Children {
		outer = outer.Without(rivals[field.Key]...)
	}
	return overlaid(outer, own)
}

// overlaid copies a struct, and adds the fields that it lacks from another.
func overlaid(base, own *node) *node {
	merged := own.Without()
	for _, field := range base.Items() {
		if own.Get(field.Key) == nil {
			merged.Children = append(merged.Children, field)
		}
	}
	return merged
}

func (r *resolver) history(term, input *node) *pb.History {
	source := inheritHistory(input.Get("history"), term.Get("history"))
	if source == nil {
		return nil
	}
	field := termPath(term, input) + ".history"
	source.RecordAs(field, r.sources)
	return r.historyOf(source, field)
}

// historyOf gives nil for a history that is only this tick's frame. field is its path in the resolved contract.
func (r *resolver) historyOf(source *node, field string) *pb.History {
	history := &pb.History{
		Frames:      source.Get("frames").Int(),
		Stride:      cmp.Or(source.Get("stride").Int(), 1),
		NewestAge:   source.Get("newest_age").Int(),
		Layout:      word[pb.History_Layout](source.Get("layout")),
		Order:       word[pb.History_Order](source.Get("order")),
		Fill:        word[pb.History_Fill](source.Get("fill")),
		SkipTicks:   source.Get("skip_ticks").Int(),
		KeepOnReset: source.Get("keep_on_reset").True(),
	}
	if value := source.Get("fill_value"); value.Is(cuetree.List) && len(value.Children) == 0 {
		r.refuse(value, finding.HistoryFill, "the list is empty")
	} else if value != nil {
		history.FillValue = r.formula(value).String()
	}
	if source.Get("ages") != nil {
		r.ages(source, history)
	} else if history.Frames == 0 {
		r.Add(finding.Invalid, field+".frames", "not stated: how many frames does the network see?")
	}
	if history.Frames > 1 {
		return history
	}
	if history.NewestAge == 0 && history.SkipTicks == 0 {
		return nil
	}
	// One frame has the same place in every layout and order.
	history.Stride, history.Layout, history.Order = 0, pb.History_PER_FRAME, pb.History_OLDEST_FIRST
	return history
}

// ages reads a list of ages. One that is evenly spaced resolves as it would with frames and a stride.
func (r *resolver) ages(source *node, history *pb.History) {
	for _, key := range evenAges {
		r.idle(source.Get(key), finding.Invalid, "ages lists the frames")
	}
	ages := integers(source.Get("ages"))
	order := pb.History_NEWEST_FIRST
	if !slices.IsSorted(ages) {
		order = pb.History_OLDEST_FIRST
		slices.Reverse(ages)
	}
	if ages == nil || !slices.IsSorted(ages) || len(slices.Compact(slices.Clone(ages))) < len(ages) {
		r.refuse(source.Get("ages"), finding.HistoryOrder, "list each age once, from the oldest or from the newest").
			WithHint("for any other order, give the tensor the term several times, each with its own ages")
		return
	}
	if len(ages) > 1 && source.Get("order") != nil && history.Order != order {
		r.refuse(source.Get("order"), finding.HistoryOrder, "the list of ages is %s", contract.Word(order))
	}
	history.Frames, history.Order = int64(len(ages)), order
	history.NewestAge, history.Stride = ages[0], ages[min(1, len(ages)-1)]-ages[0]
	for i, age := range ages {
		if age != ages[0]+int64(i)*history.Stride {
			history.NewestAge, history.Stride, history.Ages = 0, 0, ages
			return
		}
	}
}

func (r *resolver) delayFill(term *node) pb.Term_DelayFill {
	if term.Get("delay").Int() == 0 {
		r.idle(term.Get("delay_fill"), finding.Delay, "the term has no delay")
	}
	return word[pb.Term_DelayFill](term.Get("delay_fill"))
}

// separateBlocks marks the terms that start a block of frames, where they would otherwise join the one before.
func (r *resolver) separateBlocks(sources []*node, terms []*pb.Term) {
	for i, source := range sources {
		stated := source.Get("new_block")
		if i > 0 && contract.Interleave(terms[i-1].History, terms[i].History) {
			terms[i].NewBlock = stated.True() || source.Get(edgeOfGroup) != nil
		} else if stated.True() {
			r.idle(stated, finding.HistoryLayout, `the term before it does not have the same "per_frame" history`)
		}
	}
}
