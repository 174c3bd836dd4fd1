package contract

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// TermField is the path of a term in the source.
func TermField(input *pb.Input, index int) string {
	return finding.Item(finding.Path("inputs", input.Name)+".terms", index)
}

func (v *validator) inputs() {
	if len(v.c.Inputs)+len(v.c.Images)+len(v.c.Networks) == 0 {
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
		v.normalizer(input.Normalize, field+".normalize", true)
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
	v.normalizer(term.Normalize, field+".normalize", true)
	v.normalizer(term.Denormalize, field+".denormalize", false)
	if term.Normalize != nil && term.Denormalize != nil {
		v.Add(finding.Normalization, field+".denormalize", "a term has normalize or denormalize, and not both").
			WithHint("move normalize to the term's tensor")
	}
	if term.Feedback != nil {
		v.feedback(term.Feedback, field)
	}
	v.emptySlots(term, field)
}

func (v *validator) history(history *pb.History, field string) {
	v.stated(history.Layout, finding.HistoryLayout, field+".layout",
		"do each term's frames stay together, or each frame's terms?")
	v.stated(history.Order, finding.HistoryOrder, field+".order", "which end is the oldest frame at?")
	if history.FillValue == "" {
		v.stated(history.Fill, finding.HistoryFill, field+".fill", "what stands in for frames from before the reset?")
	} else if history.Fill != pb.History_FILL_UNSTATED {
		v.Add(finding.HistoryFill, field+".fill_value", "a history has fill or fill_value, and not both")
	}
	isInRange := func(ticks int64) bool { return 0 <= ticks && ticks <= MaxTicks }
	counts := append([]int64{history.Frames, history.Stride, history.NewestAge, history.SkipTicks}, history.Ages...)
	switch {
	case slices.ContainsFunc(counts, func(ticks int64) bool { return !isInRange(ticks) }),
		!isInRange(history.NewestAge + history.Frames*history.Stride):
		v.Add(finding.TooLarge, field, "a history spans at most %d ticks", MaxTicks)
	case !hasDistinctAges(history):
		v.Add(finding.Invalid, field, "a history has at least one frame, and each has an age of its own")
	default:
		v.historyStart(history, field)
	}
}

func hasDistinctAges(history *pb.History) bool {
	ages := history.Ages
	if len(ages) == 0 {
		return history.Frames == 1 || history.Frames > 1 && history.Stride > 0
	}
	isAlone := history.Stride == 0 && history.NewestAge == 0 && history.Frames == int64(len(ages))
	return isAlone && slices.IsSorted(ages) && len(slices.Compact(slices.Clone(ages))) == len(ages)
}

// historyStart refuses the ways to start an episode that do not go together.
func (v *validator) historyStart(history *pb.History, field string) {
	fill, skips := history.Fill, history.SkipTicks > 0
	needsReset := fill == pb.History_BEFORE_RESET || fill == pb.History_ZEROS_THEN_FIRST_FRAME
	switch {
	case history.KeepOnReset && needsReset:
		v.Add(finding.HistoryFill, field+".keep_on_reset",
			"the fill %q starts the history anew at each reset", Word(fill))
	case skips && fill == pb.History_BEFORE_RESET:
		v.Add(finding.HistoryFill, field+".skip_ticks", "a history that starts before the reset can skip no tick")
	case skips && history.KeepOnReset && fill == pb.History_FIRST_FRAME:
		v.Add(finding.HistoryFill, field+".skip_ticks", "the history is kept, so what do the skipped ticks record?").
			WithHint(`write fill: "zeros", or a fill_value`)
	case OldestAge(history) > 0:
	case !skips || fill == pb.History_FIRST_FRAME || history.KeepOnReset:
		v.Add(finding.HistoryFill, field, "has no effect: its one frame is this tick's")
	}
}

// normalizer checks statistics, if there are any. divides is false where their normalisation is undone.
func (v *validator) normalizer(n *pb.Normalizer, field string, divides bool) {
	if n == nil {
		return
	}
	v.interval(n.Clip, finding.Clip, field+".clip")
	pair := StatedStatistics(n)
	var names []string
	for _, statistic := range pair {
		names = append(names, statistic.Name)
	}
	if !slices.Contains([]string{"mean std", "mean variance", "min max", "q01 q99"}, strings.Join(names, " ")) {
		v.Add(finding.Normalization, field, "give mean and std, mean and variance, min and max, or q01 and q99")
		return
	}
	first, second := len(pair[0].Values), len(pair[1].Values)
	switch {
	case first != second && min(first, second) > 1:
		v.Add(finding.Normalization, field+"."+names[1], "has %d entries, and %s has %d", second, names[0], first)
	case len(n.Mean) > 0 && slices.Min(pair[1].Values) < 0:
		v.Add(finding.Normalization, field+"."+names[1], "cannot be negative")
	case len(n.Mean) == 0 && n.EpsilonOn != pb.Normalizer_EPSILON_ON_UNSTATED:
		v.Add(finding.Normalization, field+".epsilon_on", "has no effect: the epsilon is added to %s - %s",
			names[1], names[0])
	case len(n.Variance) > 0 && n.Epsilon > 0 && n.EpsilonOn == pb.Normalizer_EPSILON_ON_UNSTATED:
		v.stated(n.EpsilonOn, finding.Normalization, field+".epsilon_on",
			"is the epsilon added to the variance, or to its root?")
	default:
		v.spreads(n, field+"."+names[1], divides)
	}
}

// spreads refuses the first element whose statistics cannot be applied.
func (v *validator) spreads(n *pb.Normalizer, field string, divides bool) {
	centers, spreads := CenterAndSpread(n)
	for i, spread := range spreads {
		switch {
		case !(math.Abs(centers[i])+math.Abs(spread) <= math.MaxFloat32):
			v.Add(finding.Normalization, field, "the statistics of element %d are too large for float32", i)
		case spread < 0:
			v.Add(finding.Normalization, field, "the upper end of element %d is below its lower end", i)
		case divides && float32(spread) == 0:
			v.Add(finding.Normalization, field, "element %d never varied, so normalising it divides by zero", i).
				WithHint("state the epsilon that training used")
		default:
			continue
		}
		return
	}
}
