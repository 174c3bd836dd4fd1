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
		Offset:        word[pb.Action_Offset](source.Get("offset")),
		MeasuredAt:    word[pb.Action_MeasuredAt](source.Get("measured_at")),
		InitialTarget: word[pb.Initial](source.Get("initial_target")),
		AccelLimit:    source.Get("accel_limit").Float(),
		Ema:           source.Get("ema").Float(),
		Channels:      r.namedFormulas(source.Get("channels")),
		Chunk:         r.chunk(source.Get("chunk")),
	}
	r.c.Action = action
	if action.Ema == 1 {
		action.Ema = 0
	}
	if action.Offset != pb.Action_MEASURED {
		r.idle(source.Get("measured_at"), finding.ActionMode, `the offset is not "measured"`)
	}
	if action.Offset != pb.Action_LAST_TARGET {
		r.idle(source.Get("initial_target"), finding.ActionMode, `the offset is not "last_target"`)
	}
	scaleKey := "scale"
	if action.Semantics == pb.Action_RAW {
		r.idle(source.Get("scale_in_network"), finding.OutputSemantics, "a raw action has not been scaled yet")
	} else {
		scaleKey = "scale_in_network"
		if mapping := firstStated(source, "scale", "offset", "clip"); mapping != nil {
			r.refuse(mapping, finding.OutputSemantics, "the output is the final target, so this would map it twice").
				WithHint("remove scale, offset and clip. " +
					"scale_in_network records a scale without applying it, and target_clip limits a target")
		}
	}
	driven := r.c.PolicyJoints
	if own := source.Get("joints"); own != nil {
		driven = names(own)
		r.List = append(r.List, contract.JointList(driven, contract.Names(r.c.Robot.Joints), own.Path)...)
	}
	if r.List == nil {
		r.drivenJoints(source, scaleKey, driven)
		r.commands(source, driven)
	}
}

func (r *resolver) drivenJoints(source *node, scaleKey string, driven []string) {
	scale := r.perJoint(source.Get(scaleKey), "action.scale", finding.ActionScale, driven, everyJoint)
	clip := r.perJoint(source.Get("clip"), "action.clip", finding.Clip, driven, someJoints)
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
	quantities := map[string]*float64{"effort": joint.Effort, "kp": joint.Kp, "kd": joint.Kd}
	scale := expr.Substitute(func(name string) *formula.Expr {
		value, valid := quantities[name]
		if value != nil {
			decimal, _ := new(big.Rat).SetString(contract.Number(*value))
			return formula.Literal(decimal)
		}
		if valid {
			r.refuse(rule, finding.ActionScale, "the rule needs the %s of %q, which is unknown", name, joint.Name)
		}
		return nil
	}).Exact()
	if scale != nil {
		return new(contract.Float(scale)), expr.String()
	}
	if len(r.List) == before {
		r.refuse(rule, finding.ActionScale, "%s has no value for %q", expr, joint.Name).
			WithHint("a rule uses numbers, effort, kp, kd and + - * /, and does not divide by zero")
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
		Stage:   word[pb.Feedback_Stage](term.Get("stage")),
		Age:     cmp.Or(term.Get("age").Int(), 1),
		Initial: word[pb.Initial](term.Get("initial")),
	}
	if feedback.Stage < pb.Feedback_TARGET {
		feedback.Initial = cmp.Or(feedback.Initial, pb.Initial_ZEROS)
	}
	return feedback
}
