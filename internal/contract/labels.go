package contract

import (
	"github.com/lockstep/lockstep/internal/contract/formula"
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

// FirstLabel is added to a frame's index to find the action for row 0 of its label.
func FirstLabel(c *pb.Contract) int64 {
	return c.Training.Data.GetLabelOffset() - c.Action.Chunk.GetFirstRow()
}

// Labels inverts the action's mapping. If a recording does not hold enough to do that for some joint,
// it returns the first such joint as lacking.
func Labels(c *pb.Contract) (labels []Label, lacking string) {
	state, action := DataJoints(c)
	inState, inAction := Positions(state), Positions(action)
	joints := ByName(c.Robot.Joints)
	for _, driven := range c.Action.Joints {
		label := Label{Joint: driven.Name, Action: inAction[driven.Name], State: -1, Scale: 1}
		if c.Action.Semantics == pb.Action_RAW {
			label.Scale = driven.GetScale()
		}
		place, measured := inState[driven.Name]
		text := OffsetOf(c.Action, driven)
		offset := AsWord[pb.Action_Offset](text)
		switch {
		case label.Scale == 0, driven.Formulas != nil:
			return nil, driven.Name
		case text != Word(offset):
			expr, err := formula.Parse(text)
			if err != nil || expr.Exact() == nil {
				return nil, driven.Name
			}
			label.Offset = Float(expr.Exact())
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
