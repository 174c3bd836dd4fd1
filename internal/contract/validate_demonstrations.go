package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) normalization() {
	n := v.c.Normalization
	if n == nil {
		return
	}
	v.stated(n.AppliedBy, finding.Normalization, "normalization.applied_by",
		"does the controller apply the statistics, or does the model do that inside?")
	if len(n.State)+len(n.Action) == 0 {
		v.Add(finding.Normalization, "normalization", "not stated: the statistics of the state and of the action").
			WithHint("lockstep data stats writes a contract that extends this one with them")
	}
	v.statistics("normalization.state", n.State, v.c.PolicyJoints)
	v.statistics("normalization.action", n.Action, Names(v.c.Action.Joints))
}

func (v *validator) statistics(field string, all []*pb.Statistics, joints []string) {
	if len(all) > 0 && !sameNames(Names(all), joints) {
		v.Add(finding.Normalization, field,
			"it has %d joints, which are not the %d that it applies to", len(all), len(joints))
	}
	for _, s := range all {
		if s.Std < 0 || float32(s.Std+v.c.Normalization.Epsilon) <= 0 {
			v.Add(finding.Normalization, field+".std", "that of %q is 0, and is divided by", s.Name).
				WithHint("state the epsilon that training added, or the floor that it raised a deviation to")
			return
		}
	}
}

func (v *validator) data() {
	data := v.c.Training.Data
	if data == nil {
		return
	}
	offset := data.GetLabelOffset()
	if min(data.Hz.GetNumerator(), data.Hz.GetDenominator()) < 1 || max(offset, -offset) > MaxTicks {
		v.Add(finding.Rate, "training.data", "it needs a rate, and a label offset of at most %d ticks", MaxTicks)
	}
	listsValid := v.jointList(data.Grippers, "training.data.grippers") &&
		v.jointList(data.Joints, "training.data.joints")
	if listsValid && len(data.Joints) > 0 {
		for _, joint := range slices.Concat(v.c.PolicyJoints, Names(v.c.Action.Joints)) {
			if !slices.Contains(data.Joints, joint) {
				v.Add(finding.JointOrder, "training.data.joints",
					"it leaves out %q, which the policy reads or drives", joint)
				return
			}
		}
	}
	if v.List == nil {
		v.columns(data)
	}
}

// columns checks that the recordings hold what the labels and the grippers need.
func (v *validator) columns(data *pb.Data) {
	if _, lacking := Labels(v.c); lacking != "" {
		v.Add(finding.ActionMode, "training.data", "no label follows from a recording for %q: "+
			"its scale is 0, or its offset is the last target or a position that is not recorded", lacking)
		return
	}
	state, action := DataJoints(v.c)
	for _, gripper := range data.Grippers {
		if !slices.Contains(state, gripper) || !slices.Contains(action, gripper) {
			v.Add(finding.JointOrder, "training.data.grippers", "%q is not in both columns", gripper)
			return
		}
	}
}
