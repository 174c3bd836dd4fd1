package diff

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) term(a, b *pb.Term) {
	older, newer := d.old.terms[a], d.new.terms[b]
	p := place{older.Field, newer.Field}
	for _, c := range d.formula(p, b.Name, a.Formula, b.Formula, true) {
		if c.kind == finding.Changed {
			c.kind = finding.TermSet
		}
		if older.Width != newer.Width && older.Width*newer.Width > 0 && len(d.cameOrWent) == 0 {
			c.class = Weights
		}
	}
	orderKind := finding.JointOrder
	if a.Feedback != nil && b.Feedback != nil {
		orderKind = finding.LastAction
		d.feedback(p, b.Name, a.Feedback, b.Feedback)
	}
	// A term that takes the action's joints changes with them.
	if !d.old.takesActionJoints(a) || !d.new.takesActionJoints(b) {
		d.order(orderKind, p.field("joints"), b.Name, a.Joints, b.Joints)
	}
	if !slices.Equal(a.Steps, b.Steps) {
		d.steps(p.field("steps"), b.Name, orElse(a.Steps, d.old.FutureSteps), orElse(b.Steps, d.new.FutureSteps))
	}
	d.history(p.field("history"), b.Name, a.History, b.History)
	d.fields(a, b, p, b.Name).
		except("formula", "joints", "steps", "scale", "clip", "order", "history", "feedback", "noise").
		except("normalize", "denormalize", "empty_slots").
		rest()
	d.emptySlots(p, a, b)
	d.normalizer(p.field("normalize"), b.Name, a.Normalize, b.Normalize)
	d.normalizer(p.field("denormalize"), b.Name, a.Denormalize, b.Denormalize)
	d.scaleAndClip(p, a, b, older, newer)
	d.noise(p, a, b)
}

func (s *side) takesActionJoints(term *pb.Term) bool {
	return term.Feedback != nil && slices.Equal(orElse(term.Joints, s.PolicyJoints), contract.Names(s.Action.Joints))
}

func (d *differ) history(p place, subject string, a, b *pb.History) {
	oldFrames, newFrames := max(1, a.GetFrames()), max(1, b.GetFrames())
	if oldFrames != newFrames {
		span := func(h *pb.History, s *side) string {
			return retime.Duration(float64(contract.OldestAge(h)-slices.Min(contract.Ages(h))) * s.dt())
		}
		d.add(finding.TermSet, Weights, p.field("frames"), subject,
			"frames of history %d to %d: its span goes from %s to %s",
			oldFrames, newFrames, span(a, d.old), span(b, d.new))
	}
	if a == nil || b == nil {
		if a != b && oldFrames == newFrames {
			// The other side has this tick's frame alone.
			plain := &pb.History{}
			d.fields(cmp.Or(a, plain), cmp.Or(b, plain), p, subject).
				except("frames", "layout", "order", "fill", "fill_value", "keep_on_reset").
				rest()
		}
		return
	}
	fields := d.fields(a, b, p, subject).except("frames", "ages")
	if len(a.Ages)+len(b.Ages) > 0 {
		fields.except("stride", "newest_age")
		older, newer := slices.Sorted(slices.Values(contract.Ages(a))), slices.Sorted(slices.Values(contract.Ages(b)))
		if oldFrames == newFrames && !slices.Equal(older, newer) {
			d.add(finding.Delay, Behavior, p.field("ages"), subject,
				"the ages of the frames %v to %v: the network sees other moments", older, newer)
		}
	}
	if (oldFrames == 1) != (newFrames == 1) {
		fields.except("stride", "layout", "order")
	}
	fields.timed().rest()
}

func (d *differ) normalizer(p place, subject string, a, b *pb.Normalizer) {
	const effect = "the network sees values that it was not trained on"
	if a == nil || b == nil {
		if a != b {
			d.add(finding.Normalization, Behavior, p, subject,
				"statistics are %s applied: %s", comesOrGoes(b != nil), effect)
		}
		return
	}
	fields := d.fields(a, b, p, subject)
	older, newer := contract.StatedStatistics(a), contract.StatedStatistics(b)
	for i, now := range newer {
		before := older[i]
		fields.except(before.Name, now.Name)
		var list shifts
		for j := range max(len(before.Values), len(now.Values)) {
			list.note(strconv.Itoa(j), element(before.Values, j, 0), element(now.Values, j, 0))
		}
		switch {
		case before.Name != now.Name:
			d.add(finding.Normalization, Behavior, p.field(now.Name), subject,
				"the statistic %s gives way to %s: %s", before.Name, now.Name, effect)
		case list != nil:
			values := lists.Map(list, func(s shift) string { return "element " + s.name + " " + s.text() })
			d.add(finding.Normalization, Behavior, p.field(now.Name), subject,
				"%s of %s: %s", now.Name, few(values), effect)
		case len(before.Values) != len(now.Values):
			d.add(finding.Normalization, Behavior, p.field(now.Name), subject,
				"%s has %d entries, and had %d: %s", now.Name, len(now.Values), len(before.Values), effect)
		}
	}
	fields.rest()
}

// element gives a term's scale or clip for one element, of none, one for all, or one each.
func element[T any](values []T, index int, neutral T) T {
	if len(values) == 0 {
		return neutral
	}
	return values[min(index, len(values)-1)]
}

// scaleAndClip compares element by element, and joints by name.
func (d *differ) scaleAndClip(p place, a, b *pb.Term, older, newer *lower.Term) {
	// A term whose size is not known has one value for all of its elements, and so fits the other's.
	if older.Width == 0 {
		older = newer
	} else if newer.Width == 0 {
		newer = &lower.Term{Width: older.Width, PerJoint: older.PerJoint, Labels: lists.Map(older.Labels, d.renamed.of)}
	}
	inOld := contract.Positions(lists.Map(older.Labels, d.renamed.of))
	clipPerElement := len(a.Clip) > 1 || len(b.Clip) > 1
	var scales shifts
	var clips []string
	shared := 0
	for j := range max(1, newer.Width) {
		i, ok := j, j < max(1, older.Width)
		if older.PerJoint && newer.PerJoint {
			i, ok = inOld[newer.Labels[j]]
		}
		if !ok {
			continue
		}
		shared++
		label := element(newer.Labels, j, strconv.Itoa(j))
		scales.note(label, element(a.Scale, i, 1), element(b.Scale, j, 1))
		from, to := rangeText(element(a.Clip, i, nil)), rangeText(element(b.Clip, j, nil))
		if from != to && clipPerElement {
			clips = append(clips, label+" "+from+" to "+to)
		} else if from != to {
			clips = append(clips, from+" to "+to)
		}
	}
	if clips != nil {
		d.add(finding.Clip, Behavior, p.field("clip"), b.Name,
			"clip %s: large values are cut off elsewhere", few(slices.Compact(clips)))
	}
	if a.Order != b.Order && a.Scale != nil && b.Scale != nil && a.Clip != nil && b.Clip != nil {
		d.add(finding.Clip, Behavior, p.field("order"), b.Name,
			"%s to %s: the limit is in other units", contract.Word(a.Order), contract.Word(b.Order))
	}
	if scales != nil {
		d.termScale(p.field("scale"), a, b, scales, shared)
	}
}

// termScale reports the scales that have changed. shared is the number of elements that both terms have.
func (d *differ) termScale(p place, a, b *pb.Term, scales shifts, shared int) {
	kind := scales.kind(finding.TermScale)
	effect := "the network sees values that it was not trained on"
	switch {
	case scales.all(func(s shift) bool { return s.new == 0 }):
		kind = finding.TermSet
		effect = "the network sees only zeros"
	case kind == finding.Sign:
		effect = "the network sees it negated"
	case scales.isPermutation():
		effect = "a permutation of the old scales, as if they were in another order"
	case a.Formula != b.Formula:
		effect = "its formula changes too"
	case scales.oneRatio() && scales[0].ratio() > 0:
		effect = "the network sees values " + times(scales[0].ratio(), "larger", "smaller")
	}
	var parts []string
	for _, group := range groupBy(scales, shift.text) {
		text := group[0].text()
		if len(group) < shared {
			text += " for " + few(shifts(group).names())
		}
		parts = append(parts, text)
	}
	d.add(kind, Behavior, p, b.Name, "scale %s: %s", few(parts), effect)
}
