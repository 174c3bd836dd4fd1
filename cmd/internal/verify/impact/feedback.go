package impact

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// translation gives the action that means to the new side what another meant to the old.
type translation func(action []float64) []float64

// translationOf is nil if the two actions cannot be told in each other's terms.
func translationOf(older, newer Side, sameWeights bool) translation {
	from, to := affineJoints(older.Contract), affineJoints(newer.Contract)
	// To one network an action means one thing, whatever a contract makes of it.
	if sameWeights || from == nil && actionDigest(older.Contract) == actionDigest(newer.Contract) {
		return slices.Clone
	}
	places := contract.Positions(contract.Names(older.Contract.Action.Joints))
	isNew := func(joint *pb.DrivenJoint) bool {
		_, isOld := places[joint.Name]
		return !isOld
	}
	if from == nil || to == nil || slices.ContainsFunc(newer.Contract.Action.Joints, isNew) {
		return nil
	}
	return func(action []float64) []float64 {
		translated := make([]float64, len(to))
		for i, joint := range newer.Contract.Action.Joints {
			place := places[joint.Name]
			target := from[place].offset + from[place].scale*action[place]
			translated[i] = (target - to[i].offset) / to[i].scale
		}
		return translated
	}
}

// affine takes one joint's action to its target.
type affine struct{ scale, offset float64 }

// affineJoints is nil unless an output holds one action for each joint, whose target has a fixed scale and offset.
func affineJoints(c *pb.Contract) (joints []affine) {
	action := c.Action
	isFixed := action.Offset == pb.Action_NONE || action.Offset == pb.Action_Q0
	size := contract.Size(contract.FindOutput(c, action.Output).GetShape())
	if !isFixed || action.Chunk != nil || c.Normalization != nil || size != len(action.Joints) {
		return nil
	}
	robot := contract.ByName(c.Robot.Joints)
	for _, joint := range action.Joints {
		mapping := affine{scale: 1}
		if action.Semantics == pb.Action_RAW {
			mapping.scale = joint.GetScale()
		}
		if action.Semantics == pb.Action_RAW && action.Offset == pb.Action_Q0 {
			mapping.offset = robot[joint.Name].Q0
		}
		if mapping.scale == 0 || joint.Formulas != nil {
			return nil
		}
		joints = append(joints, mapping)
	}
	return joints
}

func actionDigest(c *pb.Contract) string {
	return contract.Digest(&pb.Contract{Action: c.Action, Outputs: c.Outputs, Normalization: c.Normalization})
}

// toOld feeds back the recorded action, so that the old side stays on the recorded run.
func (c *comparison) toOld(own, recorded []float64) []float64 {
	if recorded == nil || c.translate == nil {
		return own
	}
	return recorded
}

// toNew feeds back what the old side was fed.
func (c *comparison) toNew(own, _ []float64) []float64 {
	if c.translate != nil && c.old.step.FedBack != nil {
		if translated := c.translate(c.old.step.FedBack); len(translated) == len(own) {
			return translated
		}
	}
	c.OwnActions = true
	return own
}
