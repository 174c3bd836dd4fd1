package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unmapped reports whether the network's output is sent as it is.
func unmapped(action *pb.Action) bool {
	return action.Semantics == pb.Action_TARGET ||
		action.Offset == pb.Action_NONE && !slices.ContainsFunc(action.Joints, func(joint *pb.DrivenJoint) bool { return joint.GetScale() != 1 })
}

func (d *differ) action() {
	older, newer, p := d.old.Action, d.new.Action, at("action")
	remapped := older.Semantics != newer.Semantics || older.Offset != newer.Offset && unmapped(older) != unmapped(newer) && differs(older, newer, "joints")
	switch {
	case remapped && unmapped(newer):
		d.add(finding.OutputSemantics, Behavior, p.field("semantics"), "", "the output is now sent as the target: a raw action would reach the motors with no scale or offset")
	case remapped:
		d.add(finding.OutputSemantics, Behavior, p.field("semantics"), "", "the output is now scaled and offset: a network that has done that already would have it done twice")
	case older.Offset != newer.Offset:
		c := d.add(finding.ActionMode, Behavior, p.field("offset"), "", "offset %s to %s: the same action gives another target", contract.Word(older.Offset), contract.Word(newer.Offset))
		// With a scale of 1, the offset is all that tells a raw action from a target.
		if unmapped(older) != unmapped(newer) {
			c.alternatives = []finding.Kind{finding.OutputSemantics}
		}
	}
	if remapped || older.Offset != newer.Offset {
		older.MeasuredAt, older.InitialTarget = newer.MeasuredAt, newer.InitialTarget
	}
	d.apply(older, newer, p, "", Behavior, "semantics offset joints ema accel_limit channels chunk",
		rule{"output", finding.TermSet, Weights, "the action is read from another tensor"},
		rule{"first_column", finding.TermOrder, "", "the action is read from other columns"},
		rule{"measured_at", finding.ActionMode, "", "the action is added to a position of another age"},
		rule{"initial_target", finding.ActionMode, "", "the first target after a reset starts elsewhere"})
	d.timed(finding.Filter, Behavior, p.field("ema"), "", "EMA factor", retime.Average, older.Ema, newer.Ema)
	d.timed(finding.Filter, Behavior, p.field("accel_limit"), "", "acceleration limit", retime.Squared, older.AccelLimit, newer.AccelLimit)
	d.order(finding.JointOrder, p.field("joints"), "the action", contract.Names(older.Joints), contract.Names(newer.Joints))
	d.drivenJoints(remapped)
	removed, added := paired(older.Channels, newer.Channels, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		d.formula(at(finding.Path("action.channels", b.Name)), b.Name, a.Formula, b.Formula, false)
	})
	if removed != nil || added != nil {
		d.formulas = cmp.Or(d.formulas, d.add(finding.TermSet, Callers, p.field("channels"), "", "the command %s", comings(removed, added)))
	}
}

func (d *differ) drivenJoints(remapped bool) {
	var scales shifts
	clips := map[string][][2]string{}
	paired(d.old.Action.Joints, d.new.Action.Joints, (*pb.DrivenJoint).GetName, func(a, b *pb.DrivenJoint) {
		if !remapped && !d.follows(a, b) {
			scales.note(b.Name, known(a.Scale), known(b.Scale))
		}
		// A clip to the joint's limits moves with them, and they have a finding of their own.
		own := func(joint *pb.DrivenJoint, s *side) bool {
			limits := s.loaded.Contract.Robot.Joints[s.places[joint.Name]].Limits
			return limits != nil && joint.TargetClip != nil && contract.Digest(joint.TargetClip) == contract.Digest(limits)
		}
		if own(a, d.old) && own(b, d.new) {
			a.TargetClip = b.TargetClip
		}
		for _, field := range []string{"clip", "target_clip"} {
			if differs(a, b, field) {
				clips[field] = append(clips[field], [2]string{b.Name, valueText(a, field) + " to " + valueText(b, field)})
			}
		}
		d.unknown(a, b, at("action"), Behavior, "scale clip target_clip")
	})
	d.clips("clip", "large actions", clips["clip"])
	d.clips("target_clip", "targets", clips["target_clip"])
	for _, c := range d.report(perJoint{"action.scale", "action scale", finding.ActionScale, Behavior, d.scaleEffect}, scales) {
		if !slices.ContainsFunc(d.new.Action.Joints, func(joint *pb.DrivenJoint) bool { return joint.GetScale() != 1 }) {
			if c.alternatives = []finding.Kind{finding.MetadataGap}; unmapped(d.new.Action) {
				c.alternatives = append(c.alternatives, finding.OutputSemantics)
			}
		}
	}
}

// clips takes pairs of a joint and what becomes of its clip.
func (d *differ) clips(field, what string, list [][2]string) {
	if list == nil {
		return
	}
	parts := lists.Map(groupBy(list, func(pair [2]string) string { return pair[1] }), func(group [][2]string) string {
		return d.groupName(lists.Map(group, func(pair [2]string) string { return pair[0] })) + " " + field + " " + group[0][1]
	})
	d.add(finding.Clip, Behavior, at(finding.Item("action."+field, list[0][0])), "", "%s: %s are cut off elsewhere", some(parts, "; "), what)
}

// follows reports whether a joint's scale changed only because the gains that its rule uses did.
func (d *differ) follows(a, b *pb.DrivenJoint) bool {
	older, newer := d.old.joints[a.Name], d.new.joints[b.Name]
	if older == nil || newer == nil {
		return false
	}
	follows := false
	scale := shifts{{b.Name, known(a.Scale), known(b.Scale)}}
	gains := shifts{
		{"kp", known(older.Kp), known(newer.Kp)},
		{"kd", known(older.Kd), known(newer.Kd)},
		{"effort", known(older.Effort), known(newer.Effort)},
	}
	for _, gain := range gains {
		name := gain.name
		if a.ScaleRule != b.ScaleRule || !parse(a.ScaleRule).Mentions(name) || !differs(older, newer, name) {
			continue
		}
		// A gain's last digits do not account for more of the scale.
		if (shifts{gain}).rounded() && !scale.within(0.02) || (shifts{gain}).negligible() && !scale.within(1e-5) {
			continue
		}
		follows = true
		if differs(a, b, "scale") {
			d.derived[name+" "+b.Name] = ", and its derived action scale goes from " + fromTo(known(a.Scale), known(b.Scale))
		}
	}
	return follows
}

func (d *differ) scaleEffect(s shift) string {
	older, newer := d.old.joints[s.name], d.new.joints[s.name]
	switch {
	case s.old == 0 || s.new == 0:
		return ": on one side the target never moves"
	case s.ratio() < 0:
		return ": targets move the other way"
	}
	text := ": targets move " + times(s.ratio(), "more", "less")
	if newer.Mode == pb.Joint_POSITION && older.Kp != nil && newer.Kp != nil && unit(newer) == "rad" {
		text += fmt.Sprintf(", %s to %s N·m per unit action", number(math.Abs(s.old**older.Kp)), number(math.Abs(s.new**newer.Kp)))
	}
	return text
}

func (d *differ) outputs() {
	recurrent := func(s *side) (names []string) {
		for _, link := range s.Recurrent {
			names = append(names, link.Output)
		}
		return names
	}
	lost, gained := paired(d.old.Recurrent, d.new.Recurrent, (*pb.Recurrent).GetInput, func(a, b *pb.Recurrent) {
		p := at(finding.Path("recurrent", b.Input))
		if a.Output != b.Output {
			d.add(finding.RecurrentState, Behavior, p, b.Input, "fed from another output, so the network's memory is crossed")
		}
		d.apply(a, b, p, b.Input, Weights, "output", rule{"shape", finding.RecurrentState, "", "the network's memory has another size"})
	})
	if lost != nil || gained != nil {
		d.add(finding.RecurrentState, Weights, at("recurrent"), "", "the recurrent state %s", comings(lost, gained))
	}
	removed, added := paired(d.old.Outputs, d.new.Outputs, (*pb.Output).GetName, func(a, b *pb.Output) {
		rowsChanged := b.Name == d.new.Action.Output && d.old.Action.Chunk.GetHorizon() != d.new.Action.Chunk.GetHorizon()
		if rowsChanged || slices.Contains(recurrent(d.new), b.Name) || len(d.old.Action.Joints) != len(d.new.Action.Joints) && (b.PerJoint || b.Name == d.new.Action.Output) {
			a.Shape = b.Shape
		}
		d.apply(a, b, at(finding.Path("outputs", b.Name)), b.Name, Behavior, "",
			rule{"shape", finding.TermSet, Weights, "the old network does not give it"}, rule{"per_joint", finding.JointOrder, "", "its values are reordered on one side only"})
	})
	others := func(names []string, s *side) []string {
		names = slices.DeleteFunc(names, func(name string) bool {
			return name == s.loaded.Contract.Action.Output || (lost != nil || gained != nil) && slices.Contains(recurrent(s), name)
		})
		return append([]string(nil), names...)
	}
	if removed, added = others(removed, d.old), others(added, d.new); removed != nil || added != nil {
		d.add(finding.TermSet, Weights, at("outputs"), "", "the list of the network's outputs %s", comings(removed, added))
	}
}
