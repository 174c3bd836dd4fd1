package contract

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) signals() {
	for _, signal := range v.c.Signals {
		field := finding.Path("signals", signal.Name)
		v.stated(signal.Type, finding.Invalid, field+".type", "what does the signal hold?")
		v.stated(signal.Source, finding.Invalid, field+".source", "how does a robot come by the signal?")
		spatial := signal.Type == pb.Signal_VECTOR || signal.Type == pb.Signal_QUATERNION
		switch {
		case signal.Type == pb.Signal_TYPE_UNSTATED:
		case signal.PerBody && (signal.PerStep || signal.Type == pb.Signal_PER_JOINT):
			v.Add(finding.Invalid, field+".per_body",
				"a signal with a row per body cannot also be per step or per joint")
		case spatial && signal.Frame == "":
			v.Add(finding.Frame, field+".frame", "not stated: which frame is the %s in?", Word(signal.Type)).
				WithHint(`write "world", "root", "anchor" or a body's name`)
		case !spatial && signal.Frame != "":
			v.Add(finding.Frame, field+".frame", "only a vector or a quaternion has a frame")
		case signal.Type == pb.Signal_VECTOR && signal.Frame != World &&
			!v.body(signal.Frame, finding.Frame, field+".frame"):
		case signal.Type != pb.Signal_ARRAY && len(signal.Shape)+len(signal.Names) > 0:
			v.Add(finding.Invalid, field, "only an array has a shape or names")
		case signal.Type == pb.Signal_ARRAY && len(signal.Shape) == 0:
			v.Add(finding.Invalid, field, "an array needs its shape, or the names of its elements")
		case !v.shape(signal.Shape, field+".shape"):
		case len(signal.Names) > 0 && len(Positions(signal.Names)) != Size(signal.Shape):
			v.Add(finding.Invalid, field+".names", "the array needs %d different names", Size(signal.Shape))
		}
	}
}

func (v *validator) declarations() {
	for _, constant := range v.c.Constants {
		if len(constant.Values) == 0 || constant.PerJoint && len(constant.Values) != len(v.c.PolicyJoints) {
			v.Add(finding.Invalid, finding.Path("constants", constant.Name), "a constant needs its values")
		}
	}
	for _, state := range v.c.State {
		field := finding.Path("state", state.Name)
		v.jointList(state.Joints, field+".joints")
		v.stated(state.When, finding.Phase, field+".when", "does the update come before the read or after it?")
	}
}

// TermField is the path of a term in the source.
func TermField(input *pb.Input, index int) string {
	return finding.Item(finding.Path("inputs", input.Name)+".terms", index)
}

func (v *validator) inputs() {
	if len(v.c.Inputs) == 0 {
		v.Add(finding.TermSet, "inputs", "the network needs at least one input")
	}
	for _, input := range v.c.Inputs {
		field := finding.Path("inputs", input.Name)
		v.shape(input.Shape, field+".shape")
		v.interval(input.Clip, finding.Clip, field+".clip")
		if len(input.Terms) == 0 {
			v.Add(finding.TermSet, field+".terms", "an input needs at least one term")
		}
		seen := map[string]bool{}
		for i, term := range input.Terms {
			if seen[term.Name] {
				v.Add(finding.TermSet, TermField(input, i), "%q is in this tensor twice", term.Name).
					WithHint("if that is meant, give one of them another name")
			}
			seen[term.Name] = true
			v.term(term, TermField(input, i))
		}
	}
}

func (v *validator) term(term *pb.Term, field string) {
	v.jointList(term.Joints, field+".joints")
	v.steps(term.Steps, field+".steps")
	v.bodyList(term.Bodies, v.c.Training.Bodies, field+".bodies", "training.bodies")
	noise := term.Noise
	if noise != nil && (noise.Distribution == pb.Noise_DISTRIBUTION_UNSTATED || len(noise.Size) == 0) {
		v.Add(finding.Invalid, field+".noise", "noise needs its distribution and its size")
	}
	for _, clip := range term.Clip {
		v.interval(clip, finding.Clip, field+".clip")
	}
	if len(term.Scale) > 0 && len(term.Clip) > 0 {
		v.stated(term.Order, finding.Clip, field+".order", "the term has a scale and a clip, so which comes first?")
	}
	if term.History != nil {
		v.history(term.History, field+".history")
	}
	if term.Delay < 0 || term.Delay > MaxTicks {
		v.Add(finding.TooLarge, field+".delay", "a delay is at most %d ticks", MaxTicks)
	}
	if term.Feedback != nil {
		v.feedback(term.Feedback, field)
	}
}

func (v *validator) history(history *pb.History, field string) {
	v.stated(history.Layout, finding.HistoryLayout, field+".layout",
		"do each term's frames stay together, or each frame's terms?")
	v.stated(history.Order, finding.HistoryOrder, field+".order", "which end is the oldest frame at?")
	v.stated(history.Fill, finding.HistoryFill, field+".fill", "what stands in for frames from before the reset?")
	if history.Frames < 2 || history.Stride < 1 || history.Frames > MaxTicks/history.Stride {
		v.Add(finding.TooLarge, field, "a history has at least 2 frames, and spans at most %d ticks", MaxTicks)
	}
}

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

func (v *validator) outputs() {
	driven := len(v.c.Action.Joints)
	for _, output := range v.c.Outputs {
		field := finding.Path("outputs", output.Name)
		if len(output.Shape) == 0 {
			v.Add(finding.Invalid, field, "an output needs its shape, or per_joint: true")
		} else if v.shape(output.Shape, field+".shape") && output.PerJoint && Size(output.Shape) != driven {
			v.Add(finding.TermSet, field+".shape",
				"the shape has %d elements, but the action drives %d joints", Size(output.Shape), driven)
		}
	}
	outputs := ByName(v.c.Outputs)
	for _, link := range v.c.Recurrent {
		field := finding.Path("recurrent", link.Input)
		if !v.shape(link.Shape, field+".shape") {
			continue
		}
		if output := outputs[link.Output]; output == nil || Size(output.Shape) != Size(link.Shape) {
			v.Add(finding.RecurrentState, field, "the output %q does not have the size of this input", link.Output)
		}
	}
}

func (v *validator) reference() {
	reference := v.c.Reference
	if reference == nil {
		return
	}
	v.stated(reference.Align, finding.Anchor, "reference.align",
		"is the reference turned to the robot's heading at a reset?")
	for _, input := range reference.Priming {
		if ByName(v.c.Inputs)[input.Name] == nil || len(input.Values) != 1 {
			v.Add(finding.UnknownName, finding.Path("reference.priming", input.Name),
				"the network has no input %q", input.Name).
				WithHint(finding.Suggest(input.Name, Names(v.c.Inputs)))
		}
	}
}

func (v *validator) action() {
	action := v.c.Action
	v.stated(action.Semantics, finding.OutputSemantics, "action.semantics",
		"is the output a raw action or the final target?")
	output := ByName(v.c.Outputs)[action.Output]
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
