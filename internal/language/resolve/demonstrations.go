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
		State:              r.statistics(source.Get("state"), r.c.PolicyJoints),
		Action:             r.statistics(source.Get("action"), contract.Names(r.c.Action.Joints)),
		Episodes:           names(source.Get("episodes")),
		ValidationEpisodes: names(source.Get("validation_episodes")),
	}
}

func (r *resolver) statistics(source *node, joints []string) (all []*pb.Statistics) {
	if source == nil {
		return nil
	}
	var columns [][]*node
	for _, values := range []*node{source.Get("mean"), source.Get("std")} {
		column := values.Children
		if !values.Is(cuetree.List) {
			column = r.perJoint(byJointName(values, joints), values.Path, finding.Normalization, joints, everyJoint)
		} else if len(column) != len(joints) {
			r.refuse(values, finding.Normalization, "it has %d values, for %d joints", len(column), len(joints)).
				WithHint("are these the statistics of another robot, or of another column?")
			return nil
		}
		columns = append(columns, column)
	}
	for i, joint := range joints {
		all = append(all, &pb.Statistics{Name: joint, Mean: columns[0][i].Float(), Std: columns[1][i].Float()})
	}
	slices.SortFunc(all, func(a, b *pb.Statistics) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// byJointName names the values of a list of statistics that a map was laid over. One of another length gives none.
func byJointName(layer *node, joints []string) *node {
	if layer == nil || layer.Is(cuetree.List) && len(layer.Children) != len(joints) {
		return nil
	}
	named := *layer
	named.Base = byJointName(layer.Base, joints)
	if layer.Is(cuetree.List) {
		named.Kind, named.Children = cuetree.Struct, nil
		for i, item := range layer.Children {
			entry := *item
			entry.Key = joints[i]
			named.Children = append(named.Children, &entry)
		}
	}
	return &named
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
