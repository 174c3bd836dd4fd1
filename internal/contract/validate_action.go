package contract

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) feedback(feedback *pb.Feedback, field string) {
	v.stated(feedback.Stage, finding.LastAction, field+".stage", "which stage of the action is fed back?")
	v.stated(feedback.Initial, finding.LastAction, field+".initial",
		"what is fed back after a reset, before there is a target?")
	if feedback.Age < 1 || feedback.Age > MaxTicks {
		v.Add(finding.TooLarge, field+".age", "an age is from 1 to %d ticks", MaxTicks)
	}
	beforeOffset := feedback.Stage > 0 && feedback.Stage < pb.Feedback_TARGET
	if beforeOffset && v.c.Action.Semantics == pb.Action_TARGET {
		v.Add(finding.LastAction, field+".stage",
			"the output is a final target, so there is no %s action to feed back", Word(feedback.Stage)).
			WithHint(`write "target" for the network's output, or "filtered" for what was sent`)
	} else if beforeOffset && feedback.Initial > pb.Initial_ZEROS {
		v.Add(finding.LastAction, field+".initial",
			"%q is a joint position, but the stage %q is not", Word(feedback.Initial), Word(feedback.Stage))
	}
}

func (v *validator) action() {
	action := v.c.Action
	v.stated(action.Semantics, finding.OutputSemantics, "action.semantics",
		"is the output a raw action or the final target?")
	output := ActionOutput(v.c)
	end := action.FirstColumn + int64(len(action.Joints))
	badStart := action.FirstColumn < 0 || action.FirstColumn > MaxElements
	if output == nil || badStart || len(output.Shape) > 0 && end > int64(Size(output.Shape)) {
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
	if action.Semantics == pb.Action_RAW && len(action.Joints) > 0 {
		v.stated(action.Offset, finding.ActionMode, "action.offset", "what is the scaled action added to?")
		if slices.ContainsFunc(action.Joints, func(joint *pb.DrivenJoint) bool { return joint.Scale == nil }) {
			v.Add(finding.ActionScale, "action.scale", "not stated: what is the raw action multiplied by?").
				WithHint(`write a number, or a rule such as "0.25 * effort / kp"`)
		}
	}
	switch action.Offset {
	case pb.Action_MEASURED:
		v.stated(action.MeasuredAt, finding.ActionMode, "action.measured_at",
			"when is the position measured that the action is added to?")
	case pb.Action_LAST_TARGET:
		v.stated(action.InitialTarget, finding.ActionMode, "action.initial_target",
			"what is the first action after a reset added to?")
	}
	if action.AccelLimit < 0 || action.Ema < 0 || action.Ema > 1 {
		v.Add(finding.Filter, "action", "the acceleration limit or the EMA factor is out of range")
	} else if action.MeasuredAt == pb.Action_PUBLISH && action.AccelLimit+action.Ema > 0 {
		v.Add(finding.Filter, "action.measured_at",
			"a target that changes at every publish cannot pass through the filters, which run once a tick")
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
	case len(action.Joints) == 0:
		v.Add(finding.TermSet, field, "the action drives no joints")
	case !holdsRows(shape, chunk.Horizon, action.FirstColumn+int64(len(action.Joints))):
		v.Add(finding.ChunkTiming, field+".horizon",
			"the output %q has the shape %v, and not %d rows that each hold the action",
			action.Output, shape, chunk.Horizon)
	case queue && chunk.ReplanTicks < 1:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"not stated: how many rows are played before the network runs again?")
	case queue && chunk.ReplanTicks > chunk.Horizon || !queue && chunk.ReplanTicks != 0:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"a chunk of %d rows cannot last %d ticks", chunk.Horizon, chunk.ReplanTicks)
	case chunk.K < 0 || chunk.K*float64(chunk.Horizon-1) > steepest:
		v.Add(finding.ChunkWeights, field+".k",
			"the lightest weight would be lost in float32: k times the horizon may be %d", steepest)
	case action.Offset == pb.Action_LAST_TARGET || action.MeasuredAt == pb.Action_PUBLISH:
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
