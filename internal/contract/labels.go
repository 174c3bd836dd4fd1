package contract

import (
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Label says how a recorded command becomes one column of the network's output, before normalisation:
// (action[Action] - Offset - state[State]) / Scale. State is -1 unless the action is relative.
type Label struct {
	Joint         string
	Action, State int
	Offset, Scale float64
}

// DataJoints names the elements of the demonstrations' two columns.
func DataJoints(c *pb.Contract) (state, action []string) {
	if joints := c.Training.Data.GetJoints(); len(joints) > 0 {
		return joints, joints
	}
	return c.PolicyJoints, Names(c.Action.Joints)
}

// Labels inverts the action's mapping. If a recording does not hold enough to do that for some joint,
// it returns the first such joint as lacking.
func Labels(c *pb.Contract) (labels []Label, lacking string) {
	state, action := DataJoints(c)
	inState, inAction := Positions(state), Positions(action)
	joints := ByName(c.Robot.Joints)
	offset := c.Action.Offset
	for _, driven := range c.Action.Joints {
		label := Label{Joint: driven.Name, Action: inAction[driven.Name], State: -1, Scale: 1}
		if c.Action.Semantics == pb.Action_RAW {
			label.Scale = driven.GetScale()
		}
		place, measured := inState[driven.Name]
		switch {
		case label.Scale == 0:
			return nil, driven.Name
		case joints[driven.Name].Mode != pb.Joint_POSITION:
		case offset == pb.Action_Q0:
			label.Offset = joints[driven.Name].Q0
		case offset == pb.Action_MEASURED && measured:
			label.State = place
		case offset == pb.Action_MEASURED || offset == pb.Action_LAST_TARGET:
			return nil, driven.Name
		}
		labels = append(labels, label)
	}
	return labels, ""
}
