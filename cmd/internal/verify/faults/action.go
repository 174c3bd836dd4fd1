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
	stageFormulas(c)
	offsets(c)
}

func stageFormulas(c *catalogue) {
	for i, stage := range contract.FormulaStages {
		description := "the formula for the " + contract.Word(stage) + " stage of the action is left out"
		c.inEachDrivenJoint(description, func(joint *pb.DrivenJoint) {
			if joint.Formulas != nil {
				*contract.StageFormulas(joint.Formulas)[i] = ""
			}
		})
	}
}

// inEachDrivenJoint offers one fault that is made on all of them.
func (c *catalogue) inEachDrivenJoint(description string, edit func(*pb.DrivenJoint)) {
	c.inContract(description, func(edited *pb.Contract) {
		for _, joint := range edited.Action.Joints {
			edit(joint)
		}
	})
}

// otherStarts offers each word in place of a starting value that is stated.
func (c *catalogue) otherStarts(what string, start func(*pb.DrivenJoint) *string, words ...string) {
	for _, word := range words {
		description := what + " starts from " + word
		if word == "" {
			description = what + " has no starting value"
		}
		c.inEachDrivenJoint(description, func(joint *pb.DrivenJoint) {
			if *start(joint) != "" {
				*start(joint) = word
			}
		})
	}
}

func offsets(c *catalogue) {
	joints := contract.ByName(c.Contract.Robot.Joints)
	// Only a position joint has an offset.
	hasOffset := func(joint *pb.DrivenJoint) bool { return joints[joint.Name].Mode == pb.Joint_POSITION }
	if !slices.ContainsFunc(c.Contract.Action.Joints, hasOffset) {
		return
	}
	stated := cmp.Or(contract.Word(c.Contract.Action.Offset), "an offset for each joint")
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
	for _, joint := range action.Joints {
		joint.Offset, joint.InitialTarget = "", ""
	}
	switch offset {
	case pb.Action_MEASURED:
		action.MeasuredAt = pb.Action_OBSERVE
	case pb.Action_LAST_TARGET:
		action.InitialTarget = pb.Initial_Q0
	}
}

// isSameStage reports whether no step of the action lies between two of its stages.
func isSameStage(action *pb.Action, a, b pb.Feedback_Stage) bool {
	for stage := min(a, b) + 1; stage <= max(a, b); stage++ {
		if hasStepBefore(action, stage) {
			return false
		}
	}
	return true
}

func hasStepBefore(action *pb.Action, stage pb.Feedback_Stage) bool {
	if stage == pb.Feedback_FILTERED {
		return action.AccelLimit+action.Ema > 0 || action.LimitByEffort != pb.Action_MEASURED_AT_UNSTATED
	}
	changes := func(joint *pb.DrivenJoint) bool {
		return contract.StageFormula(joint, stage) != "" ||
			stage == pb.Feedback_CLIPPED && joint.Clip != nil ||
			stage == pb.Feedback_SCALED && joint.GetScale() != 1
	}
	return stage == pb.Feedback_TARGET || slices.ContainsFunc(action.Joints, changes)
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
			if !isSameStage(c.Contract.Action, term.Feedback.Stage, stage) {
				term.Feedback.Stage = stage
			}
		})
	}
	for initial := pb.Initial_ZEROS; initial <= pb.Initial_MEASURED; initial++ {
		inEachFeedback("starts as "+contract.Word(initial), func(term *pb.Term, _ *lower.Term) {
			term.Feedback.Initial, term.Feedback.InitialByJoint = initial, nil
		})
	}
	for age := int64(1); age <= 4; age++ {
		inEachFeedback(fmt.Sprintf("is that of %d ticks ago", age), func(term *pb.Term, _ *lower.Term) {
			term.Feedback.Age = age
		})
	}
	inEachFeedback("has zeros for the columns that drive no joint", func(term *pb.Term, _ *lower.Term) {
		if slots := term.EmptySlots; slots.GetHoldAction() {
			slots.HoldAction, slots.Values = false, make([]float64, len(slots.Positions))
		}
	})
	inEachFeedback("has the action for the columns that drive no joint", func(term *pb.Term, _ *lower.Term) {
		if slots := term.EmptySlots; slots != nil {
			slots.HoldAction, slots.Values = true, nil
		}
	})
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
	c.otherStarts("the average of the target", func(joint *pb.DrivenJoint) *string { return &joint.EmaInitial },
		"", "zeros", "q0", "measured")
	c.otherStarts("the acceleration limit", func(joint *pb.DrivenJoint) *string { return &joint.AccelLimitInitial },
		"", "zeros", "q0", "measured")
}

// actionDelay lists the mistakes of the kind Delay that are made in the action.
func actionDelay(c *catalogue) {
	if c.Contract.Action.Delay == 0 {
		return
	}
	c.inContract("the action is not delayed", func(edited *pb.Contract) { edited.Action.Delay = 0 })
	c.inContract("the action is delayed by a tick more", func(edited *pb.Contract) { edited.Action.Delay++ })
	c.otherStarts("the action's delay", func(joint *pb.DrivenJoint) *string { return &joint.DelayInitial },
		"zeros", "q0", "measured", contract.FirstAction)
}

// effortLimit lists the mistakes of the kind Clip that are made in the limit on effort.
func effortLimit(c *catalogue) {
	if c.Contract.Action.LimitByEffort == pb.Action_MEASURED_AT_UNSTATED {
		return
	}
	c.inContract("the target is not limited by the effort", func(edited *pb.Contract) {
		edited.Action.LimitByEffort = pb.Action_MEASURED_AT_UNSTATED
	})
	inFirstAndLast(c, "has an effort that is 1% too large", robotJoints, func(joint *pb.Joint) {
		if joint.Effort != nil {
			*joint.Effort *= 1.01
		}
	})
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
