package faults

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func actionScale(c *catalogue) {
	inFirstAndLast(c, "has a scale that is 1% too large", drivenJoints, func(joint *pb.DrivenJoint) {
		joint.Scale = new(1.01 * joint.GetScale())
	})
	c.inContract("one scale replaces the list", func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			joint.Scale = edited.Action.Joints[0].Scale
		}
	})
}

func outputSemantics(c *catalogue) {
	description := "the output is sent as the target, with no scale or offset"
	if c.Contract.Action.Semantics == pb.Action_TARGET {
		description = "the output, which is a target already, is scaled and offset again"
	}
	c.inContract(description, func(edited *pb.Contract) {
		action := edited.Action
		if action.Semantics == pb.Action_TARGET {
			action.Semantics, action.Offset = pb.Action_RAW, pb.Action_Q0
			for _, joint := range action.Joints {
				joint.Scale = cmp.Or(joint.Scale, new(0.25))
			}
			return
		}
		// A contract with a final target could not feed back the raw action, as this port still does.
		setOffset(action, pb.Action_NONE)
		for _, joint := range action.Joints {
			joint.Scale = new(1.0)
		}
	})
}

func actionMode(c *catalogue) {
	joints := contract.ByName(c.Contract.Robot.Joints)
	// Only a position joint has an offset.
	hasOffset := func(joint *pb.DrivenJoint) bool { return joints[joint.Name].Mode == pb.Joint_POSITION }
	if !slices.ContainsFunc(c.Contract.Action.Joints, hasOffset) {
		return
	}
	stated := contract.Word(c.Contract.Action.Offset)
	for _, offset := range []pb.Action_Offset{pb.Action_NONE, pb.Action_Q0, pb.Action_MEASURED, pb.Action_LAST_TARGET} {
		description := "the action is added to " + contract.Word(offset) + ", and the contract says " + stated
		c.inContract(description, func(edited *pb.Contract) {
			if action := edited.Action; action.Semantics == pb.Action_RAW && action.Offset != offset {
				setOffset(action, offset)
			}
		})
	}
}

// setOffset also sets the field that goes with the offset, and clears that of any other.
func setOffset(action *pb.Action, offset pb.Action_Offset) {
	action.Offset = offset
	action.MeasuredAt, action.InitialTarget = 0, 0
	switch offset {
	case pb.Action_MEASURED:
		action.MeasuredAt = pb.Action_OBSERVE
	case pb.Action_LAST_TARGET:
		action.InitialTarget = pb.Initial_Q0
	}
}

func lastAction(c *catalogue) {
	inEachFeedback := func(description string, edit func(*pb.Term, *lower.Term)) {
		c.inEachTerm(description, func(term *pb.Term, known *lower.Term) {
			if term.Feedback != nil {
				edit(term, known)
			}
		})
	}
	for stage := pb.Feedback_RAW; stage <= pb.Feedback_FILTERED; stage++ {
		inEachFeedback("is the action at the stage "+contract.Word(stage), func(term *pb.Term, _ *lower.Term) {
			term.Feedback.Stage = stage
		})
	}
	for initial := pb.Initial_ZEROS; initial <= pb.Initial_MEASURED; initial++ {
		inEachFeedback("starts as "+contract.Word(initial), func(term *pb.Term, _ *lower.Term) {
			term.Feedback.Initial = initial
		})
	}
	for age := int64(1); age <= 4; age++ {
		inEachFeedback(fmt.Sprintf("is that of %d ticks ago", age), func(term *pb.Term, _ *lower.Term) {
			term.Feedback.Age = age
		})
	}
	c.probes(func() {
		inEachFeedback("is in another joint order", swapJoints)
	})
}

func filter(c *catalogue) {
	c.probes(func() {
		c.inContract("the target is smoothed more", func(edited *pb.Contract) {
			edited.Action.Ema = 0.95 * cmp.Or(edited.Action.Ema, 1)
		})
	})
	c.inContract("the target is not smoothed", func(edited *pb.Contract) { edited.Action.Ema = 0 })
	c.probes(func() {
		c.inContract("the acceleration is limited more", func(edited *pb.Contract) {
			edited.Action.AccelLimit = 0.95 * cmp.Or(edited.Action.AccelLimit, 0.05)
		})
	})
	c.inContract("the acceleration is not limited", func(edited *pb.Contract) { edited.Action.AccelLimit = 0 })
}

func gains(c *catalogue) {
	raised := func(gain *float64) {
		if gain != nil {
			*gain *= 1.01
		}
	}
	inFirstAndLast(c, "has a Kp that is 1% too large", robotJoints, func(joint *pb.Joint) { raised(joint.Kp) })
	inFirstAndLast(c, "has a Kd that is 1% too large", robotJoints, func(joint *pb.Joint) { raised(joint.Kd) })
}
