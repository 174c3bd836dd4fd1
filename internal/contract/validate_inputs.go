package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// TermField is the path of a term in the source.
func TermField(input *pb.Input, index int) string {
	return finding.Item(finding.Path("inputs", input.Name)+".terms", index)
}

func (v *validator) inputs() {
	if len(v.c.Inputs)+len(v.c.Networks) == 0 {
		v.Add(finding.TermSet, "inputs", "the network needs at least one input")
	}
	for _, input := range v.c.Inputs {
		field := finding.Path("inputs", input.Name)
		v.shape(input.Shape, field+".shape")
		v.interval(input.Clip, finding.Clip, field+".clip")
		if len(input.Terms) == 0 {
			v.Add(finding.TermSet, field+".terms", "an input needs at least one term")
		}
		v.typedInput(input)
		seen := map[string]bool{}
		for i, term := range input.Terms {
			if seen[term.Name] {
				v.Add(finding.TermSet, TermField(input, i), "%q is in this tensor twice", term.Name).
					WithHint("if that is meant, give one of them another name")
			}
			seen[term.Name] = true
			v.term(term, TermField(input, i))
		}
	}
}

func (v *validator) term(term *pb.Term, field string) {
	v.jointList(term.Joints, field+".joints")
	v.steps(term.Steps, field+".steps")
	v.bodyList(term.Bodies, v.c.Training.Bodies, field+".bodies", "training.bodies")
	noise := term.Noise
	if noise != nil && (noise.Distribution == pb.Noise_DISTRIBUTION_UNSTATED || len(noise.Size) == 0) {
		v.Add(finding.Invalid, field+".noise", "noise needs its distribution and its size")
	}
	for _, clip := range term.Clip {
		v.interval(clip, finding.Clip, field+".clip")
	}
	if len(term.Scale) > 0 && len(term.Clip) > 0 {
		v.stated(term.Order, finding.Clip, field+".order", "the term has a scale and a clip, so which comes first?")
	}
	if term.History != nil {
		v.history(term.History, field+".history")
	}
	if term.Delay < 0 || term.Delay > MaxTicks {
		v.Add(finding.TooLarge, field+".delay", "a delay is at most %d ticks", MaxTicks)
	}
	if term.Feedback != nil {
		v.feedback(term.Feedback, field)
	}
}

func (v *validator) history(history *pb.History, field string) {
	v.stated(history.Layout, finding.HistoryLayout, field+".layout",
		"do each term's frames stay together, or each frame's terms?")
	v.stated(history.Order, finding.HistoryOrder, field+".order", "which end is the oldest frame at?")
	v.stated(history.Fill, finding.HistoryFill, field+".fill", "what stands in for frames from before the reset?")
	if history.Frames < 2 || history.Stride < 1 || history.Frames > MaxTicks/history.Stride {
		v.Add(finding.TooLarge, field, "a history has at least 2 frames, and spans at most %d ticks", MaxTicks)
	}
}
