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
		_, divisor, _ := Moments(v.c.Normalization, s)
		lowKey, highKey := StatisticsKeys(s)
		low, high := StatisticsValues(s)
		switch {
		case (s.Range == nil) != (all[0].Range == nil):
			v.Add(finding.Normalization, field, "some joints have a mean and a deviation, and others a range")
		case s.Range == nil && (s.Std < 0 || float32(divisor) <= 0):
			v.Add(finding.Normalization, field+".std", "that of %q is 0, and is divided by", s.Name).
				WithHint("state the epsilon that training added, or the floor that it raised a deviation to")
		case s.Range != nil && high < low:
			v.Add(finding.Normalization, field+"."+highKey, "that of %q is %s, which is below its %s of %s",
				s.Name, Number(high), lowKey, Number(low))
		case float32(divisor) <= 0:
			v.Add(finding.Normalization, field+"."+highKey,
				"that of %q equals its %s, and their difference is divided by", s.Name, lowKey).
				WithHint("state the epsilon that training used")
		default:
			continue
		}
		return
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
	if len(v.c.Action.FromRow) > 0 || len(v.c.Action.Joints) == 0 && v.c.Action.Chunk != nil {
		v.Add(finding.ActionMode, "training.data", "labels follow from a recording only for an action of joints alone").
			WithHint("remove this section, and make the labels in your trainer")
		return
	}
	if _, lacking := Labels(v.c); lacking != "" {
		v.Add(finding.ActionMode, "training.data", "no label follows from a recording for %q: "+
			"its scale is 0, its offset is neither a constant nor a recorded position, "+
			"or action.formulas changes its action", lacking)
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
