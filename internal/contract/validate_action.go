package contract

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) feedback(feedback *pb.Feedback, field string) {
	v.stated(feedback.Stage, finding.LastAction, field+".stage", "which stage of the action is fed back?")
	if feedback.InitialByJoint == nil {
		v.stated(feedback.Initial, finding.LastAction, field+".initial",
			"what is fed back after a reset, before there is a target?")
	} else if !sameNames(Names(feedback.InitialByJoint), Names(v.c.Action.Joints)) {
		v.Add(finding.LastAction, field+".initial", "it needs one value for each of the action's joints")
	}
	initial := feedback.Initial
	for _, start := range feedback.InitialByJoint {
		initial = max(initial, AsWord[pb.Initial](start.Formula))
	}
	if feedback.Age < 1 || feedback.Age > MaxTicks {
		v.Add(finding.TooLarge, field+".age", "an age is from 1 to %d ticks", MaxTicks)
	}
	beforeOffset := feedback.Stage > 0 && feedback.Stage < pb.Feedback_TARGET
	if beforeOffset && v.c.Action.Semantics == pb.Action_TARGET {
		v.Add(finding.LastAction, field+".stage",
			"the output is a final target, so there is no %s action to feed back", Word(feedback.Stage)).
			WithHint(`write "target" for the network's output, or "filtered" for what was sent`)
	} else if beforeOffset && initial > pb.Initial_ZEROS {
		v.Add(finding.LastAction, field+".initial",
			"%q is a joint position, but the stage %q is not", Word(initial), Word(feedback.Stage))
	}
}

// emptySlots checks those of a term.
func (v *validator) emptySlots(term *pb.Term, field string) {
	slots, action := term.EmptySlots, v.c.Action
	if slots == nil {
		return
	}
	field += ".empty_slots"
	joints := cmp.Or(len(term.Joints), len(v.c.PolicyJoints))
	switch {
	case !arePositions(slots.Positions, joints) || len(slots.Positions) == 0:
		v.Add(finding.TermSet, field, "the empty slots do not lie among the term's joints")
	case !slots.HoldAction && len(slots.Values) != len(slots.Positions):
		v.Add(finding.TermSet, field, "has %d entries, for %d empty slots", len(slots.Values), len(slots.Positions))
	case !slots.HoldAction:
	case term.Formula != PreviousAction || term.Feedback == nil:
		v.Add(finding.LastAction, field, `"action" is for a term whose formula is previous_action and no more`).
			WithHint("write a number")
	case len(slots.Positions) != len(action.EmptyColumns):
		v.Add(finding.LastAction, field, "the term has %d empty slots, and the action %d",
			len(slots.Positions), len(action.EmptyColumns))
	case action.Chunk != nil:
		v.Add(finding.LastAction, field, "a chunk has many actions for each empty slot").WithHint("write a number")
	case action.Semantics == pb.Action_RAW && term.Feedback.Stage > pb.Feedback_SCALED:
		v.Add(finding.LastAction, field, "an empty slot has no joint, and so no target").WithHint("write a number")
	case term.Feedback.Stage == pb.Feedback_SCALED && action.EmptyColumns[0].Scale == nil:
		v.Add(finding.ActionScale, "action.scale", "it has no value for the empty slots, which are fed back scaled").
			WithHint(`add one under the key "-"`)
	}
}

// arePositions reports whether some empty slots can be put among so many joints.
func arePositions(positions []int64, joints int) bool {
	last := int64(-1)
	for _, position := range positions {
		if position <= last {
			return false
		}
		last = position
	}
	return len(positions) <= MaxJoints && last < int64(joints+len(positions))
}

func (v *validator) action() {
	action := v.c.Action
	if !arePositions(EmptyPositions(action), len(action.Joints)) {
		v.Add(finding.TermSet, "action.joints", "the empty slots do not lie among the action's joints")
		return
	}
	if len(action.Joints) == 0 && len(action.EmptyColumns) > 0 {
		v.Add(finding.TermSet, "action.joints", "the list has only empty slots").WithHint("write []")
		return
	}
	output := ActionOutput(v.c)
	end := action.FirstColumn + int64(ActionWidth(action))
	badStart := action.FirstColumn < 0 || action.FirstColumn > MaxElements
	if output == nil && len(action.Joints) == 0 {
		v.Add(finding.TermSet, "action.output", "the action drives no joints, so the shape of %q is unknown",
			action.Output).
			WithHint("state it under outputs")
	} else if output == nil || badStart || len(output.Shape) > 0 && end > int64(Size(output.Shape)) {
		v.Add(finding.TermSet, "action.output", "the action takes columns %d to %d, which the output %q does not have",
			action.FirstColumn, end-1, action.Output).
			WithHint("state its shape under outputs")
	}
	if !v.jointList(Names(action.Joints), "action.joints") {
		return
	}
	for _, joint := range action.Joints {
		v.interval(joint.Clip, finding.Clip, finding.Item("action.clip", joint.Name))
		v.interval(joint.TargetClip, finding.Clip, finding.Item("action.target_clip", joint.Name))
		if joint.Scale != nil && math.Abs(*joint.Scale) > math.MaxFloat32 {
			v.Add(finding.ActionScale, finding.Item("action.scale", joint.Name), "the scale does not fit in float32")
		}
	}
	v.mapping()
	v.stageFormulas()
	v.rowValues()
	v.actionDelay()
	v.filters()
	v.effortLimit()
}

// someJoint reports whether a joint of the action has a value in some field.
func (v *validator) someJoint(field func(*pb.DrivenJoint) string) bool {
	return slices.ContainsFunc(v.c.Action.Joints, func(joint *pb.DrivenJoint) bool { return field(joint) != "" })
}

func (v *validator) everyJoint(field func(*pb.DrivenJoint) string) bool {
	return !slices.ContainsFunc(v.c.Action.Joints, func(joint *pb.DrivenJoint) bool { return field(joint) == "" })
}

func (v *validator) mapping() {
	action := v.c.Action
	if len(action.Joints) > 0 {
		v.stated(action.Semantics, finding.OutputSemantics, "action.semantics",
			"is the output a raw action or the final target?")
	}
	if action.Semantics == pb.Action_RAW && len(action.Joints) > 0 {
		if !v.everyJoint((*pb.DrivenJoint).GetOffset) {
			v.stated(action.Offset, finding.ActionMode, "action.offset", "what is the scaled action added to?")
		}
		if slices.ContainsFunc(action.Joints, func(joint *pb.DrivenJoint) bool { return joint.Scale == nil }) {
			v.Add(finding.ActionScale, "action.scale", "not stated: what is the raw action multiplied by?").
				WithHint(`write a number, or a rule such as "0.25 * effort / kp"`)
		}
	}
	if HasOffset(action, pb.Action_MEASURED) {
		v.stated(action.MeasuredAt, finding.ActionMode, "action.measured_at",
			"when is the position measured that the action is added to?")
	}
	switch {
	case len(action.Joints) > 0 && v.everyJoint((*pb.DrivenJoint).GetInitialTarget):
	case HasOffset(action, pb.Action_LAST_TARGET):
		v.stated(action.InitialTarget, finding.ActionMode, "action.initial_target",
			"what is the first action after a reset added to?")
	case RemembersAction(v.c, pb.Feedback_TARGET):
		v.stated(action.InitialTarget, finding.ActionMode, "action.initial_target",
			"what is previous_action in formulas.target after a reset?")
	}
}

func (v *validator) stageFormulas() {
	action := v.c.Action
	for _, stage := range FormulaStages {
		field := "action.formulas." + Word(stage)
		switch {
		case !v.someJoint(func(joint *pb.DrivenJoint) string { return StageFormula(joint, stage) }):
		case stage == pb.Feedback_TARGET && action.MeasuredAt == pb.Action_PUBLISH:
			v.Add(finding.ActionMode, field, "the target changes at every publish, and this formula runs once a tick").
				WithHint("use action.command, or the formula of an earlier stage")
		case stage != pb.Feedback_TARGET && action.Semantics == pb.Action_TARGET:
			v.Add(finding.OutputSemantics, field,
				"the output is a final target, so there is no %s action", Word(stage)).
				WithHint("use formulas.target")
		case stage != pb.Feedback_TARGET && action.Chunk != nil && RemembersAction(v.c, stage):
			v.Add(finding.LastAction, field, "a chunk has many %s actions, so there is no previous one", Word(stage)).
				WithHint("use formulas.target, which runs on every tick")
		}
	}
}

// actionMembers are the built-in names that start with "action.".
var actionMembers = []string{"raw", "clipped", "scaled", "target", "scale", "row"}

func (v *validator) rowValues() {
	names := Names(v.c.Action.FromRow)
	v.distinct(entries("action.from_row", names))
	for _, name := range names {
		field := finding.Path("action.from_row", name)
		if !formula.IsName(name) {
			v.Add(finding.Invalid, field, "a formula could not refer to %q", name).
				WithHint("use letters, digits and underscores")
		} else if slices.Contains(actionMembers, name) {
			v.Add(finding.Invalid, field, "the name action.%s is built in", name).WithHint("choose another")
		}
	}
}

func (v *validator) actionDelay() {
	const field = "action.delay_initial"
	action := v.c.Action
	switch {
	case action.Delay == 0:
		return
	case action.Delay < 0 || action.Delay > MaxTicks:
		v.Add(finding.TooLarge, "action.delay", "a delay is from 0 to %d ticks", MaxTicks)
	case len(action.Joints) == 0:
		v.Add(finding.Delay, "action.delay", "has no effect: the action drives no joints")
	case len(action.FromRow) > 0:
		v.Add(finding.Delay, "action.delay", "only the joints' targets would be late, and not the values of from_row").
			WithHint("remove it, and delay each of them with past() in action.channels")
	case !v.everyJoint((*pb.DrivenJoint).GetDelayInitial):
		hint := `write "zeros" for an action of 0, or "first" to repeat the first one`
		if DelaysTarget(action) {
			hint = `write "measured", "q0", or "first" to repeat the first target`
		}
		v.Add(finding.Delay, field, "not stated: what takes effect until the first action does?").WithHint(hint)
	}
	for _, joint := range action.Joints {
		start := AsWord[pb.Initial](joint.DelayInitial)
		if !DelaysTarget(action) && start > pb.Initial_ZEROS {
			v.Add(finding.Delay, finding.Item(field, joint.Name),
				"%q is a joint position, but what is delayed is the scaled action", Word(start)).
				WithHint(`"zeros" makes the target equal to the offset`)
			return
		}
		if DelaysTarget(action) && start == pb.Initial_ZEROS && v.joints[joint.Name].Mode == pb.Joint_POSITION {
			v.Add(finding.Delay, finding.Item(field, joint.Name),
				"what is delayed is the target, so this would send %q to position 0", joint.Name).
				WithHint(`write "measured", "q0" or "first", or the number 0 if that is meant`)
			return
		}
	}
}

func (v *validator) filters() {
	action := v.c.Action
	if action.AccelLimit < 0 || action.Ema < 0 || action.Ema > 1 {
		v.Add(finding.Filter, "action", "the acceleration limit or the EMA factor is out of range")
	} else if action.MeasuredAt == pb.Action_PUBLISH && action.AccelLimit+action.Ema > 0 {
		v.Add(finding.Filter, "action.measured_at",
			"a target that changes at every publish cannot pass through the filters, which run once a tick")
	}
	check := func(key string, start func(*pb.DrivenJoint) string) {
		if v.someJoint(start) && !v.everyJoint(start) {
			v.Add(finding.Filter, "action."+key, "it needs one value for each of the action's joints")
		}
	}
	check("accel_limit_initial", (*pb.DrivenJoint).GetAccelLimitInitial)
	check("ema_initial", (*pb.DrivenJoint).GetEmaInitial)
}

func (v *validator) effortLimit() {
	const field = "action.limit_by_effort"
	action := v.c.Action
	if action.LimitByEffort == pb.Action_MEASURED_AT_UNSTATED {
		return
	}
	if action.LimitByEffort == pb.Action_OBSERVE && action.MeasuredAt == pb.Action_PUBLISH {
		v.Add(finding.Clip, field,
			"the target changes at every publish, so a limit from the observation would not hold").
			WithHint(`write "publish"`)
	}
	for _, driven := range action.Joints {
		joint := v.joints[driven.Name]
		if joint.Effort == nil || joint.Kp == nil || joint.Kd == nil {
			v.Add(finding.MetadataGap, field, "this needs the effort, Kp and Kd of %q, and one is unknown", joint.Name).
				WithHint("state them in actuators")
			return
		}
	}
}

func (v *validator) chunk() {
	const field = "action.chunk"
	// The ratio of the heaviest weight to the lightest may be e to this power.
	const steepest = 60
	action := v.c.Action
	chunk := action.Chunk
	if chunk == nil {
		return
	}
	v.stated(chunk.Mode, finding.ChunkWeights, field+".mode", "are the rows played in turn, or blended?")
	if chunk.K > 0 {
		v.stated(chunk.Heaviest, finding.ChunkWeights, field+".heaviest",
			"does the oldest prediction weigh most, as in ACT and LeRobot, or the newest?")
	}
	shape := ActionOutput(v.c).GetShape()
	queue := chunk.Mode == pb.Chunk_QUEUE
	switch {
	case chunk.Horizon < 1 || chunk.Horizon > MaxTicks:
		v.Add(finding.TooLarge, field+".horizon", "a chunk has from 1 to %d rows", MaxTicks)
	case chunk.FirstRow < 0 || chunk.FirstRow >= chunk.Horizon:
		v.Add(finding.ChunkTiming, field+".first_row", "the rows are numbered from 0 to %d", chunk.Horizon-1)
	case !holdsRows(shape, chunk.Horizon, action.FirstColumn+int64(ActionWidth(action))):
		v.Add(finding.ChunkTiming, field+".horizon",
			"the output %q has the shape %v, and not %d rows that each hold the action",
			action.Output, shape, chunk.Horizon)
	case queue && chunk.ReplanTicks < 1:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"not stated: how many rows are played before the network runs again?")
	case chunk.FirstRow > 0 && chunk.ReplanTicks > PlayableRows(chunk):
		v.Add(finding.ChunkTiming, field+".replan_ticks", "the %d rows from row %d on cannot last %d ticks",
			PlayableRows(chunk), chunk.FirstRow, chunk.ReplanTicks)
	case queue && chunk.ReplanTicks > chunk.Horizon || !queue && chunk.ReplanTicks != 0:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"a chunk of %d rows cannot last %d ticks", chunk.Horizon, chunk.ReplanTicks)
	case chunk.K < 0 || chunk.K*float64(chunk.Horizon-1) > steepest:
		v.Add(finding.ChunkWeights, field+".k",
			"the lightest weight would be lost in float32: k times the horizon may be %d", steepest)
	case HasOffset(action, pb.Action_LAST_TARGET) || action.MeasuredAt == pb.Action_PUBLISH:
		v.Add(finding.ActionMode, "action.offset",
			"a chunk's rows are added to what is known when it is observed: q0, the measured position, or nothing")
	case v.c.Reference != nil:
		v.Add(finding.ChunkTiming, field,
			"the model's other outputs would be stale on the ticks without a run of the network")
	}
	if action.Semantics == pb.Action_RAW {
		v.chunkFeedback()
	}
}

// holdsRows reports whether a tensor is one matrix of some rows, with at least some columns.
func holdsRows(shape []int64, rows, columns int64) bool {
	rank := len(shape)
	return rank >= 2 && Size(shape[:rank-2]) == 1 && shape[rank-2] == rows && shape[rank-1] >= columns
}

func (v *validator) chunkFeedback() {
	for _, input := range v.c.Inputs {
		for i, term := range input.Terms {
			if stage := term.Feedback.GetStage(); stage > 0 && stage < pb.Feedback_TARGET {
				v.Add(finding.LastAction, TermField(input, i)+".stage", "a chunk has many %s actions", Word(stage)).
					WithHint(`feed back "target" or "filtered"`)
			}
		}
	}
}
