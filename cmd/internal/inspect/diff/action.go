package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unmapped reports whether the network's output is sent as it is.
func unmapped(action *pb.Action) bool {
	return action.Semantics == pb.Action_TARGET || action.Offset == pb.Action_NONE && !isScaled(action)
}

func isScaled(action *pb.Action) bool {
	return slices.ContainsFunc(action.Joints, func(joint *pb.DrivenJoint) bool { return joint.GetScale() != 1 })
}

func (d *differ) action() {
	older, newer := d.old.Action, d.new.Action
	p := at("action")
	remapped := d.mapping(p)
	d.drivenTexts(remapped)
	d.fields(older, newer, p, "").
		except("semantics", "offset", "joints", "channels", "chunk", "from_row", "empty_columns").
		rest()
	d.emptyColumns(p.field("joints"))
	d.rowValues(p.field("from_row"))
	oldJoints, newJoints := contract.Names(older.Joints), contract.Names(newer.Joints)
	d.order(finding.JointOrder, p.field("joints"), "the action", oldJoints, newJoints)
	d.drivenJoints(remapped)
	channels := paired(older.Channels, newer.Channels, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		d.formula(at(finding.Path("action.channels", b.Name)), b.Name, a.Formula, b.Formula, false)
	})
	if channels.any() {
		d.noteFormulas(d.add(finding.TermSet, Callers, p.field("channels"), "", "the command %s", channels))
	}
}

// mapping compares how the output becomes a target. remapped tells that only one side scales and offsets it.
func (d *differ) mapping(p place) (remapped bool) {
	older, newer := d.old.Action, d.new.Action
	offsetChanges := older.Offset != newer.Offset && !hasOwnOffsets(older) && !hasOwnOffsets(newer)
	oneUnmapped := unmapped(older) != unmapped(newer)
	remapped = older.Semantics != newer.Semantics || offsetChanges && oneUnmapped && differs(older, newer, "joints")
	switch {
	case remapped && unmapped(newer):
		d.add(finding.OutputSemantics, Behavior, p.field("semantics"), "",
			"the output is now sent as the target: a raw action would reach the motors with no scale or offset")
	case remapped:
		d.add(finding.OutputSemantics, Behavior, p.field("semantics"), "",
			"the output is now scaled and offset: a network that has done that already would have it done twice")
	case offsetChanges:
		c := d.add(finding.ActionMode, Behavior, p.field("offset"), "",
			"offset %s to %s: the same action gives another target",
			contract.Word(older.Offset), contract.Word(newer.Offset))
		// With a scale of 1, the offset is all that tells a raw action from a target.
		if oneUnmapped {
			c.alternatives = []finding.Kind{finding.OutputSemantics}
		}
	}
	if remapped || offsetChanges {
		older.MeasuredAt = newer.MeasuredAt
		older.InitialTarget = newer.InitialTarget
	}
	return remapped
}

func hasOwnOffsets(action *pb.Action) bool {
	return slices.ContainsFunc(action.Joints, func(joint *pb.DrivenJoint) bool { return joint.Offset != "" })
}

func (d *differ) emptyColumns(p place) {
	older, newer := d.old.Action, d.new.Action
	oldPositions, newPositions := contract.EmptyPositions(older), contract.EmptyPositions(newer)
	if !slices.Equal(oldPositions, newPositions) {
		d.add(finding.JointOrder, Weights, p, "",
			"the columns that drive no joint go from %v to %v: joints read other columns", oldPositions, newPositions)
	} else if differs(older, newer, "empty_columns") {
		d.add(finding.LastAction, Behavior, p, "",
			"the columns that drive no joint have another clip or scale, which shows where they are fed back")
	}
}

// feedback compares what previous_action means in a term.
func (d *differ) feedback(p place, subject string, a, b *pb.Feedback) {
	fields := d.fields(a, b, p, subject).timedAs("age", "age", p.field("age"))
	if differs(a, b, "initial_by_joint") {
		fields.except("initial", "initial_by_joint")
		d.noteFormulas(d.add(finding.LastAction, Behavior, p.field("initial"), subject,
			"initial %s to %s: the first ticks after a reset differ",
			contract.FeedbackStartText(a), contract.FeedbackStartText(b)))
	}
	fields.rest()
}

func (d *differ) emptySlots(p place, a, b *pb.Term) {
	if !differs(a, b, "empty_slots") {
		return
	}
	class := Behavior
	if len(a.EmptySlots.GetPositions()) != len(b.EmptySlots.GetPositions()) {
		class = Weights
	}
	d.add(finding.TermSet, class, p.field("empty_slots"), b.Name,
		"empty slots %s to %s: the network reads other values there",
		contract.EmptySlotsText(a.EmptySlots), contract.EmptySlotsText(b.EmptySlots))
}

func (d *differ) rowValues(p place) {
	older, newer := d.old.Action.FromRow, d.new.Action.FromRow
	values := paired(older, newer, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		d.formula(at(finding.Path("action.from_row", b.Name)), b.Name, a.Formula, b.Formula, false)
	})
	if values.any() {
		d.noteFormulas(d.add(finding.ActionMode, Behavior, p, "",
			"the list of values from a row %s: the same output gives another command", values))
	}
}

const firstTargetsDiffer = "the first targets after a reset differ"

// drivenTexts compares the fields that give each joint a word or a formula.
func (d *differ) drivenTexts(remapped bool) {
	older, newer := d.old.Action, d.new.Action
	compare := func(key string, kind finding.Kind, effect string, of func(*pb.Action, *pb.DrivenJoint) string) {
		var changes []jointChange
		paired(older.Joints, newer.Joints, (*pb.DrivenJoint).GetName, func(a, b *pb.DrivenJoint) {
			changes = noteText(changes, b.Name, of(older, a), of(newer, b))
		})
		d.jointChanges(kind, Behavior, "action."+key, effect, changes)
	}
	start := func(key string, kind finding.Kind, of func(*pb.DrivenJoint) string) {
		compare(key, kind, firstTargetsDiffer, func(_ *pb.Action, joint *pb.DrivenJoint) string { return of(joint) })
	}
	if !remapped && (hasOwnOffsets(older) || hasOwnOffsets(newer)) {
		compare("offset", finding.ActionMode, "the same action gives another target", contract.OffsetOf)
	}
	start("initial_target", finding.ActionMode, (*pb.DrivenJoint).GetInitialTarget)
	// A start comes and goes with what it starts, and that has a finding of its own.
	if (older.Delay == 0) == (newer.Delay == 0) {
		start("delay_initial", finding.Delay, (*pb.DrivenJoint).GetDelayInitial)
	}
	if (older.AccelLimit == 0) == (newer.AccelLimit == 0) {
		start("accel_limit_initial", finding.Filter, (*pb.DrivenJoint).GetAccelLimitInitial)
	}
	if (older.Ema == 0) == (newer.Ema == 0) {
		start("ema_initial", finding.Filter, (*pb.DrivenJoint).GetEmaInitial)
	}
	for _, stage := range contract.FormulaStages {
		formula := func(_ *pb.Action, joint *pb.DrivenJoint) string { return contract.StageFormula(joint, stage) }
		compare("formulas."+contract.Word(stage), finding.ActionMode, "the same output gives another target", formula)
	}
}

func noteText(changes []jointChange, joint, older, newer string) []jointChange {
	if older == newer {
		return changes
	}
	return append(changes, jointChange{joint, cmp.Or(older, "unstated") + " to " + cmp.Or(newer, "unstated")})
}

func (d *differ) drivenJoints(remapped bool) {
	var scales shifts
	clips := map[string][]jointChange{}
	paired(d.old.Action.Joints, d.new.Action.Joints, (*pb.DrivenJoint).GetName, func(a, b *pb.DrivenJoint) {
		if !remapped && !d.follows(a, b) {
			scales.note(b.Name, known(a.Scale), known(b.Scale))
		}
		// A clip to the joint's limits moves with them, and they have a finding of their own.
		if d.old.clipsToLimits(a) && d.new.clipsToLimits(b) {
			a.TargetClip = b.TargetClip
		}
		for _, field := range []string{"clip", "target_clip"} {
			if differs(a, b, field) {
				clips[field] = append(clips[field], jointChange{joint: b.Name, text: valuesText(a, b, field)})
			}
		}
		d.fields(a, b, at("action"), b.Name).
			except("scale", "clip", "target_clip", "offset", "formulas").
			except("initial_target", "delay_initial", "accel_limit_initial", "ema_initial").
			rest()
	})
	d.jointChanges(finding.Clip, Behavior, "action.clip", "large actions are cut off elsewhere", clips["clip"])
	d.jointChanges(finding.Clip, Behavior, "action.target_clip", "targets are cut off elsewhere", clips["target_clip"])
	scale := perJoint{"action.scale", "action scale", finding.ActionScale, Behavior, d.scaleEffect}
	for _, c := range d.report(scale, scales) {
		// A scale of 1 on every joint may be a default that took over.
		if !isScaled(d.new.Action) {
			c.alternatives = []finding.Kind{finding.MetadataGap}
			if unmapped(d.new.Action) {
				c.alternatives = append(c.alternatives, finding.OutputSemantics)
			}
		}
	}
}

// jointChange words what becomes of one joint's value in some field.
type jointChange struct{ joint, text string }

// jointChanges gives one finding for a field.
func (d *differ) jointChanges(kind finding.Kind, class, field, effect string, changes []jointChange) {
	if changes == nil {
		return
	}
	_, key, _ := strings.Cut(field, ".")
	var parts []string
	for _, group := range groupBy(changes, func(c jointChange) string { return c.text }) {
		joints := lists.Map(group, func(c jointChange) string { return c.joint })
		parts = append(parts, d.groupName(joints)+" "+key+" "+group[0].text)
	}
	p := at(finding.Item(field, changes[0].joint))
	d.noteFormulas(d.add(kind, class, p, "", "%s: %s", some(parts, "; "), effect))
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
		if (shifts{gain}).rounded() && !scale.within(0.02) {
			continue
		}
		follows = true
		if differs(a, b, "scale") {
			d.derived[name+" "+b.Name] = ", and its derived action scale goes from " + scale[0].text()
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
		oldTorque, newTorque := math.Abs(s.old*older.GetKp()), math.Abs(s.new*newer.GetKp())
		text += fmt.Sprintf(", %s to %s N·m per unit action", number(oldTorque), number(newTorque))
	}
	return text
}
