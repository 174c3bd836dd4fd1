package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) normalization(source *node) {
	if source == nil || r.List != nil {
		return
	}
	r.c.Normalization = &pb.Normalization{
		AppliedBy:          word[pb.Side](source.Get("applied_by")),
		Epsilon:            source.Get("epsilon").Float(),
		Method:             source.Get("method").String(),
		AlwaysAddEpsilon:   source.Get("always_add_epsilon").True(),
		State:              r.statistics(source.Get("state"), r.root.Get("joints")),
		Action:             r.statistics(source.Get("action"), r.actionJoints()),
		Episodes:           names(source.Get("episodes")),
		ValidationEpisodes: names(source.Get("validation_episodes")),
	}
	if source.Get("always_add_epsilon").True() && r.c.Normalization.Epsilon == 0 {
		r.idle(source.Get("always_add_epsilon"), finding.Normalization, "epsilon is 0")
	}
}

// statistics reads those of a list of joints.
func (r *resolver) statistics(source, list *node) (all []*pb.Statistics) {
	if source == nil || r.isFragment && len(source.Children) < 2 {
		return nil
	}
	keys := r.statedPair(source)
	if keys == nil {
		return nil
	}
	first, second := r.statistic(source.Get(keys[0]), list), r.statistic(source.Get(keys[1]), list)
	if r.List != nil {
		return nil
	}
	for i, joint := range r.withoutSlots(list) {
		of := &pb.Statistics{Name: joint, Quantiles: keys[0] == "q01"}
		if keys[0] == "mean" {
			of.Mean, of.Std = first[i].Float(), second[i].Float()
		} else {
			of.Range = &pb.Range{Min: new(first[i].Float()), Max: new(second[i].Float())}
		}
		all = append(all, of)
	}
	slices.SortFunc(all, func(a, b *pb.Statistics) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// statedPair gives the keys of the one pair that some statistics have, or nil after a mistake.
func (r *resolver) statedPair(source *node) (stated []string) {
	for _, keys := range contract.StatisticsPairs {
		given := firstStated(source, keys...)
		if given != nil && stated != nil {
			r.refuse(given, finding.Normalization, "%s is stated too, and only one kind can be applied", stated[0]).
				WithHint("keep the pair that the policy was trained with")
			return nil
		}
		if given != nil {
			stated = keys
		}
	}
	if stated == nil {
		r.refuse(source, finding.Normalization, "not stated: write mean and std, min and max, or q01 and q99")
	}
	for i, key := range stated {
		if source.Get(key) == nil {
			r.Add(finding.Normalization, source.Path+"."+key, "not stated: it goes with %s", stated[1-i])
			return nil
		}
	}
	return stated
}

// statistic gives one field's value for each joint. A list may have entries for the empty slots too.
func (r *resolver) statistic(values, list *node) []*node {
	joints := r.withoutSlots(list)
	switch {
	case !values.Is(cuetree.List):
		return r.perJoint(byJointName(values, joints), values.Path, finding.Normalization, joints, everyJoint)
	case len(values.Children) == len(joints):
		return values.Children
	case len(values.Children) == len(list.Children):
		var ofJoints []*node
		for i, item := range list.Children {
			if !r.isSlot(item.Text) {
				ofJoints = append(ofJoints, values.Children[i])
			}
		}
		return ofJoints
	case r.List == nil && len(joints) == 0:
		r.refuse(values, finding.Normalization, "these statistics are those of joints, and there are none").
			WithHint("for an input, use normalize. For the action, put them in constants, and apply them to action.row")
	case r.List == nil:
		r.refuse(values, finding.Normalization, "it has %d values, for %d joints", len(values.Children), len(joints)).
			WithHint("are these the statistics of another robot, or of another column?")
	}
	return nil
}

func (r *resolver) data(source *node) *pb.Data {
	if source == nil {
		return nil
	}
	if state, action := source.Get("state_column"), source.Get("action_column"); state.String() == action.String() {
		r.refuse(action, finding.Invalid, "the state and the action are one column")
	}
	return &pb.Data{
		Hz:           contract.Fraction(r.rate(source.Get("hz"))),
		LabelOffset:  new(source.Get("label_offset").Int()),
		StateColumn:  source.Get("state_column").String(),
		ActionColumn: source.Get("action_column").String(),
		TimeColumn:   source.Get("time_column").String(),
		Joints:       names(source.Get("joints")),
		Grippers:     names(source.Get("grippers")),
	}
}
