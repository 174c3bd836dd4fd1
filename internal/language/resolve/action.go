package resolve

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) action(source *node) {
	action := &pb.Action{
		Output:        source.Get("output").String(),
		FirstColumn:   source.Get("first_column").Int(),
		Semantics:     word[pb.Action_Semantics](source.Get("semantics")),
		MeasuredAt:    word[pb.Action_MeasuredAt](source.Get("measured_at")),
		Delay:         source.Get("delay").Int(),
		AccelLimit:    source.Get("accel_limit").Float(),
		Ema:           source.Get("ema").Float(),
		LimitByEffort: word[pb.Action_MeasuredAt](source.Get("limit_by_effort")),
		FromRow:       r.namedFormulas(source.Get("from_row")),
		Channels:      r.namedFormulas(source.Get("channels")),
		Chunk:         r.chunk(source.Get("chunk")),
	}
	r.c.Action = action
	if action.Ema == 1 {
		action.Ema = 0
	}
	scaleKey := "scale"
	switch action.Semantics {
	case pb.Action_RAW:
		r.idle(source.Get("scale_in_network"), finding.OutputSemantics, "a raw action has not been scaled yet")
	case pb.Action_TARGET:
		scaleKey = "scale_in_network"
		if mapping := firstStated(source, "scale", "offset", "clip"); mapping != nil {
			r.refuse(mapping, finding.OutputSemantics, "the output is the final target, so this would map it twice").
				WithHint("remove scale, offset and clip. " +
					"scale_in_network records a scale without applying it, and target_clip limits a target")
		}
	}
	list := r.actionJoints()
	driven := r.withoutSlots(list)
	r.List = append(r.List, contract.JointList(driven, contract.Names(r.c.Robot.Joints), list.Path)...)
	if r.List != nil {
		return
	}
	r.drivenJoints(source, scaleKey, driven)
	r.offsets(source.Get("offset"))
	r.stageFormulas(source.Get("formulas"))
	r.starts(source)
	r.commands(source, driven)
	if r.List == nil {
		r.refuseIdleActionFields(source)
	}
}

// actionJoints is the list of the action's joints as it was written.
func (r *resolver) actionJoints() *node {
	return cmp.Or(r.root.Get("action").Get("joints"), r.root.Get("joints"))
}

func (r *resolver) refuseIdleActionFields(source *node) {
	action := r.c.Action
	if !contract.HasOffset(action, pb.Action_MEASURED) {
		r.idle(source.Get("measured_at"), finding.ActionMode, `the offset is not "measured"`)
	}
	if !contract.HasOffset(action, pb.Action_LAST_TARGET) && !contract.RemembersAction(r.c, pb.Feedback_TARGET) {
		r.idle(source.Get("initial_target"), finding.ActionMode, `the offset is not "last_target"`)
	}
	if action.Delay == 0 {
		r.idle(source.Get("delay_initial"), finding.Delay, "there is no delay")
		r.idle(r.root.Get("deployment").Get("action_delay"), finding.Delay, "the action has no delay")
	}
	if action.AccelLimit == 0 {
		r.idle(source.Get("accel_limit_initial"), finding.Filter, "there is no accel_limit")
	}
	if action.Ema == 0 {
		r.idle(source.Get("ema_initial"), finding.Filter, "there is no ema")
	}
	if len(action.Joints) == 0 {
		ofJoints := firstStated(source, "formulas", "limit_by_effort", "accel_limit_initial", "ema_initial")
		r.idle(ofJoints, finding.Invalid, "the action drives no joints")
	}
}

func (r *resolver) drivenJoints(source *node, scaleKey string, driven []string) {
	empty := r.slotPositions(r.actionJoints())
	withEmpty := driven
	if empty != nil {
		withEmpty = append(slices.Clone(driven), contract.EmptySlot)
	}
	scale := r.perJoint(source.Get(scaleKey), "action.scale", finding.ActionScale, withEmpty, everyJoint)
	clip := r.perJoint(source.Get("clip"), "action.clip", finding.Clip, withEmpty, someJoints)
	targetClip := r.perJoint(source.Get("target_clip"), "action.target_clip", finding.Clip, driven, someJoints)
	joints := contract.ByName(r.c.Robot.Joints)
	for i, name := range driven {
		joint := &pb.DrivenJoint{
			Name:       name,
			Scale:      optional(scale[i]),
			Clip:       interval(clip[i]),
			TargetClip: interval(targetClip[i]),
		}
		if scale[i].Is(cuetree.String) {
			joint.Scale, joint.ScaleRule = r.derivedScale(scale[i], joints[name])
		}
		if targetClip[i].String() == "limits" {
			joint.TargetClip = r.ownLimits(targetClip[i], joints[name])
		}
		r.c.Action.Joints = append(r.c.Action.Joints, joint)
	}
	for _, position := range empty {
		column := &pb.EmptyColumn{
			Position: position,
			Clip:     interval(clip[len(driven)]),
			Scale:    optional(scale[len(driven)]),
		}
		r.c.Action.EmptyColumns = append(r.c.Action.EmptyColumns, column)
	}
}

// stageFormulas leaves out a formula that only names its own stage.
func (r *resolver) stageFormulas(source *node) {
	joints := r.c.Action.Joints
	for s, stage := range contract.FormulaStages {
		key := contract.Word(stage)
		own := r.perJoint(source.Get(key), "action.formulas."+key, finding.Invalid, contract.Names(joints), someJoints)
		for i, joint := range joints {
			if text := r.formulaText(own[i]); text != "" && text != "action."+key {
				joint.Formulas = cmp.Or(joint.Formulas, &pb.StageFormulas{})
				*contract.StageFormulas(joint.Formulas)[s] = text
			}
		}
	}
}

// ownLimits reads the target_clip "limits". It is nil for a joint that turns freely.
func (r *resolver) ownLimits(at *node, joint *pb.Joint) *pb.Range {
	switch {
	case joint.Limits == nil:
		r.refuse(at, finding.Clip, "the limits of %q are unknown", joint.Name)
	case joint.Mode != pb.Joint_POSITION:
		mode := contract.Word(joint.Mode)
		r.refuse(at, finding.Clip, "%q is a %s joint, and its limits are positions", joint.Name, mode)
	case joint.Limits.Min != nil:
		return joint.Limits
	}
	return nil
}

func (r *resolver) derivedScale(rule *node, joint *pb.Joint) (*float64, string) {
	before := len(r.List)
	expr := r.formula(rule)
	quantities := map[string]*float64{
		"effort": joint.Effort, "kp": joint.Kp, "kd": joint.Kd,
		"lower": contract.LowerLimit(joint), "upper": contract.UpperLimit(joint),
	}
	var varying string
	scale := expr.Substitute(func(name string) *formula.Expr {
		value, valid := quantities[name]
		if value != nil {
			decimal, _ := new(big.Rat).SetString(contract.Number(*value))
			return formula.Literal(decimal)
		}
		if valid {
			r.refuse(rule, finding.ActionScale, "the rule needs the %s of %q, which is unknown", name, joint.Name)
		} else {
			varying = cmp.Or(varying, name)
		}
		return nil
	}).Exact()
	if scale != nil {
		return new(contract.Float(scale)), expr.String()
	}
	switch {
	case len(r.List) > before:
	case varying != "":
		r.refuse(rule, finding.ActionScale, "a scale is a constant, so its rule cannot read %s", varying).
			WithHint("a rule uses numbers, effort, kp, kd, lower and upper. For any other factor, " +
				`write scale: 1 and formulas: scaled: "action.scaled * FACTOR"`)
	default:
		r.refuse(rule, finding.ActionScale, "%s cannot be worked out for %q", expr, joint.Name).
			WithHint("a rule uses only + - * /, and does not divide by zero")
	}
	return nil, ""
}

// others reads the target of each joint that the action does not drive.
func (r *resolver) others(source *node, driven []string) map[string]*node {
	isDriven := func(joint string) bool { return slices.Contains(driven, joint) }
	rest := slices.DeleteFunc(contract.Names(r.c.Robot.Joints), isDriven)
	targets := map[string]*node{}
	switch {
	case len(rest) == 0:
		r.idle(source, finding.Invalid, "the output drives every joint")
	case source == nil:
		r.Add(finding.TermSet, "action.others",
			"not stated: the output does not drive %s, so what do they do?", finding.Some(rest, 3)).
			WithHint(`write "q0" to hold the default pose, or a formula`)
	default:
		for i, target := range r.perJoint(source, "action.others", finding.TermSet, rest, everyJoint) {
			targets[rest[i]] = target
		}
	}
	return targets
}

// commands gives each joint the five formulas of its mode, or the author's own.
func (r *resolver) commands(source *node, driven []string) {
	all := contract.Names(r.c.Robot.Joints)
	others := r.others(source.Get("others"), driven)
	for _, joint := range r.c.Robot.Joints {
		joint.Command = &pb.Command{}
	}
	for c, channel := range contract.Channels {
		field := "action.command." + channel
		own := r.perJoint(source.Get("command").Get(channel), field, finding.Invalid, all, someJoints)
		for i, joint := range r.c.Robot.Joints {
			if own[i] == nil && (channel == "kp" && joint.Kp == nil || channel == "kd" && joint.Kd == nil) {
				continue
			}
			expr := r.formula(cmp.Or(own[i], Standard().Get("modes").Get(contract.Word(joint.Mode)).Get(channel)))
			if other := others[joint.Name]; other != nil && expr.Mentions("target") {
				targets := map[string]*formula.Expr{"target": r.formula(other)}
				expr = expr.Substitute(func(name string) *formula.Expr { return targets[name] })
				cmp.Or(own[i], other).RecordAs(finding.Item(field, joint.Name), r.sources)
			}
			*contract.ChannelFormulas(joint.Command)[c] = expr.String()
		}
	}
}

func (r *resolver) chunk(source *node) *pb.Chunk {
	if source == nil {
		return nil
	}
	chunk := &pb.Chunk{
		Horizon:     source.Get("horizon").Int(),
		FirstRow:    source.Get("first_row").Int(),
		Mode:        word[pb.Chunk_Mode](source.Get("mode")),
		ReplanTicks: source.Get("replan_ticks").Int(),
		K:           source.Get("k").Float(),
	}
	if chunk.K > 0 {
		chunk.Heaviest = word[pb.Chunk_Heaviest](source.Get("heaviest"))
	}
	if chunk.Mode == pb.Chunk_QUEUE {
		r.idle(firstStated(source, "k", "heaviest"), finding.ChunkWeights, "a queue blends nothing")
		return chunk
	}
	r.idle(source.Get("replan_ticks"), finding.ChunkTiming, "an ensemble runs the network on every tick")
	if source.Get("k") == nil {
		r.Add(finding.ChunkWeights, "action.chunk.k",
			"not stated: how quickly does a prediction's weight change with its age?").WithHint("ACT has 0.01")
	}
	return chunk
}

func (r *resolver) feedback(term *node) *pb.Feedback {
	if firstStated(term, "stage", "age", "initial") == nil {
		return nil
	}
	feedback := &pb.Feedback{
		Stage: word[pb.Feedback_Stage](term.Get("stage")),
		Age:   cmp.Or(term.Get("age").Int(), 1),
	}
	if initial := term.Get("initial"); initial != nil {
		r.feedbackStart(feedback, initial)
	} else if feedback.Stage < pb.Feedback_TARGET {
		feedback.Initial = pb.Initial_ZEROS
	}
	return feedback
}
