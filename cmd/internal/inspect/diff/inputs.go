package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) inputs() {
	removed, added := paired(d.old.Inputs, d.new.Inputs, (*pb.Input).GetName, d.input)
	if removed == nil && added == nil {
		return
	}
	if len(removed) == 1 && len(added) == 1 {
		a, b := contract.ByName(d.old.Inputs)[removed[0]], contract.ByName(d.new.Inputs)[added[0]]
		d.add(finding.TermSet, Weights, place{finding.Path("inputs", a.Name), finding.Path("inputs", b.Name)}, "", "the input %s is now called %s: the old network has no such tensor", a.Name, b.Name)
		d.input(a, b)
		return
	}
	d.formulas = cmp.Or(d.formulas, d.add(finding.TermSet, Weights, at("inputs"), "", "the list of the network's inputs %s", comings(removed, added)))
}

// match gives, for each new term, the index of the old one that it continues, or -1. Names only describe, so what a term computes counts first.
func (d *differ) match(older, newer []*pb.Term) []int {
	from, taken := slices.Repeat([]int{-1}, len(newer)), make([]bool, len(older))
	for _, key := range []func(s *side, term *pb.Term, index int) string{
		func(_ *side, term *pb.Term, index int) string { return fmt.Sprint(index, contract.Digest(term)) },
		func(_ *side, term *pb.Term, _ int) string { return contract.Digest(term) },
		func(_ *side, term *pb.Term, _ int) string { return term.Formula + "\n" + term.Name },
		func(_ *side, term *pb.Term, _ int) string { return term.Formula },
		func(_ *side, term *pb.Term, _ int) string { return term.Name },
		func(s *side, term *pb.Term, index int) string { return fmt.Sprint(index, s.terms[term].Width) },
	} {
		free := map[string][]int{}
		for i, term := range older {
			if k := key(d.old, term, i); !taken[i] {
				free[k] = append(free[k], i)
			}
		}
		for j, term := range newer {
			if k := key(d.new, term, j); from[j] < 0 && len(free[k]) > 0 {
				from[j], free[k] = free[k][0], free[k][1:]
				taken[from[j]] = true
			}
		}
	}
	return from
}

func (d *differ) input(a, b *pb.Input) {
	p, from := place{finding.Path("inputs", a.Name), finding.Path("inputs", b.Name)}, d.match(a.Terms, b.Terms)
	var removed, added []string
	var kept []int
	for j, i := range from {
		if i < 0 {
			added = append(added, b.Terms[j].Name)
			continue
		}
		kept = append(kept, i)
		d.term(a.Terms[i], b.Terms[j])
	}
	inOrder := slices.Sorted(slices.Values(kept))
	for i, term := range a.Terms {
		if _, found := slices.BinarySearch(inOrder, i); !found {
			removed = append(removed, term.Name)
		}
	}
	resized := differs(a, b, "shape")
	if removed != nil || added != nil {
		c := d.add(finding.TermSet, Behavior, p.field("terms"), "", "%s %s", b.Name, comings(removed, added))
		if d.formulas = cmp.Or(d.formulas, c); resized {
			c.class, c.text = Weights, fmt.Sprintf("%s: %d values become %d", c.text, contract.Size(a.Shape), contract.Size(b.Shape))
		}
		if removed != nil && added != nil {
			c.text += "; what came is not compared with what went"
		}
		a.StepLayout = cmp.Or(a.StepLayout, b.StepLayout)
		b.StepLayout = cmp.Or(b.StepLayout, a.StepLayout)
	}
	if !slices.Equal(kept, inOrder) {
		names := func(order []int) []string { return lists.Map(order, func(i int) string { return a.Terms[i].Name }) }
		d.add(finding.TermOrder, Behavior, p.field("terms"), "", "the terms of %s run %s, and were %s: the network reads each where another was", b.Name, few(moved(names(kept), kept, inOrder)), few(moved(names(inOrder), kept, inOrder)))
	}
	// With a single step there is no layout of steps.
	if len(d.old.FutureSteps) != len(d.new.FutureSteps) && a.StepLayout*b.StepLayout == 0 {
		a.StepLayout = b.StepLayout
	}
	d.apply(a, b, p, b.Name, Behavior, "name terms shape",
		rule{"step_layout", finding.Lookahead, "", "the same values of the reference arrive in other places"},
		rule{"clip", finding.Clip, "", "large values are cut off elsewhere"})
}

// shapes comes last, as whatever else changes a size has said so.
func (d *differ) shapes() {
	explained := slices.ContainsFunc(d.changes, func(c *change) bool { return c.class == Weights })
	paired(d.old.Inputs, d.new.Inputs, (*pb.Input).GetName, func(a, b *pb.Input) {
		if differs(a, b, "shape") && (!explained || !d.resized(b)) {
			d.add(finding.TermSet, Weights, at(finding.Path("inputs", b.Name)+".shape"), b.Name, "shape %v to %v: the old network does not take it", a.Shape, b.Shape)
		}
	})
}

// moved keeps the names at the places where two orders differ.
func moved(names []string, a, b []int) (kept []string) {
	for i, name := range names {
		if a[i] != b[i] {
			kept = append(kept, name)
		}
	}
	return kept
}

func (d *differ) term(a, b *pb.Term) {
	older, newer := d.old.terms[a], d.new.terms[b]
	p := place{older.Field, newer.Field}
	for _, c := range d.formula(p, b.Name, a.Formula, b.Formula, true) {
		if c.kind == finding.Changed {
			c.kind = finding.TermSet
		}
		if older.Width != newer.Width && len(d.cameOrWent) == 0 {
			c.class = Weights
		}
	}
	order := finding.JointOrder
	if a.Feedback != nil && b.Feedback != nil {
		order = finding.LastAction
		d.timed(order, Behavior, p.field("age"), b.Name, "age", retime.Ticks, float64(a.Feedback.Age), float64(b.Feedback.Age))
		d.apply(a.Feedback, b.Feedback, p, b.Name, Behavior, "age",
			rule{"stage", order, "", "another stage of the action is fed back"}, rule{"initial", order, "", "the first ticks after a reset differ"})
	}
	// A term that takes the action's joints changes with them.
	asAction := func(term *pb.Term, s *side) bool {
		return term.Feedback != nil && slices.Equal(orElse(term.Joints, s.PolicyJoints), contract.Names(s.Action.Joints))
	}
	if !asAction(a, d.old) || !asAction(b, d.new) {
		d.order(order, p.field("joints"), b.Name, a.Joints, b.Joints)
	}
	if !slices.Equal(a.Steps, b.Steps) {
		d.steps(p.field("steps"), b.Name, orElse(a.Steps, d.old.FutureSteps), orElse(b.Steps, d.new.FutureSteps))
	}
	d.history(p.field("history"), b.Name, a.History, b.History)
	d.timed(finding.Delay, Behavior, p.field("delay"), b.Name, "delay", retime.Ticks, float64(a.Delay), float64(b.Delay))
	d.scaleAndClip(p, a, b, older, newer)
	d.noise(p, a, b)
	d.unknown(a, b, p, Behavior, "formula joints steps scale clip order history feedback noise delay")
}

func (d *differ) history(p place, subject string, a, b *pb.History) {
	if frames, now := max(1, a.GetFrames()), max(1, b.GetFrames()); frames != now {
		span := func(h *pb.History, s *side) string {
			return retime.Duration(float64(max(0, h.GetFrames()-1)*h.GetStride()) * s.dt())
		}
		d.add(finding.TermSet, Weights, p.field("frames"), subject, "frames of history %d to %d: its span goes from %s to %s", frames, now, span(a, d.old), span(b, d.new))
	}
	if a != nil && b != nil {
		d.timed(finding.Rate, Behavior, p.field("stride"), subject, "history stride", retime.Ticks, float64(a.Stride), float64(b.Stride))
		d.apply(a, b, p, subject, Behavior, "frames stride",
			rule{"layout", finding.HistoryLayout, "", "every value arrives, most in another place"},
			rule{"order", finding.HistoryOrder, "", "time runs backwards for the network, which shows only in motion"},
			rule{"fill", finding.HistoryFill, "", "the first ticks after a reset differ"})
	}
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
	label := func(term *lower.Term, i int) string { return element(term.Labels, i, strconv.Itoa(i)) }
	inOld := contract.Positions(lists.Map(older.Labels, d.newName))
	var scales shifts
	var clips []string
	shared := 0
	for j := range newer.Width {
		i, ok := j, j < older.Width
		if older.PerJoint && newer.PerJoint {
			i, ok = inOld[newer.Labels[j]]
		}
		if !ok {
			continue
		}
		shared++
		scales.note(label(newer, j), element(a.Scale, i, 1), element(b.Scale, j, 1))
		if from, to := rangeText(element(a.Clip, i, nil)), rangeText(element(b.Clip, j, nil)); from != to {
			clips = append(clips, map[bool]string{false: label(newer, j) + " "}[len(a.Clip) < 2 && len(b.Clip) < 2]+from+" to "+to)
		}
	}
	if clips != nil {
		d.add(finding.Clip, Behavior, p.field("clip"), b.Name, "clip %s: large values are cut off elsewhere", few(slices.Compact(clips)))
	}
	if a.Order != b.Order && a.Scale != nil && b.Scale != nil && a.Clip != nil && b.Clip != nil {
		d.add(finding.Clip, Behavior, p.field("order"), b.Name, "%s to %s: the limit is in other units", contract.Word(a.Order), contract.Word(b.Order))
	}
	if scales == nil {
		return
	}
	kind, effect := scales.kind(finding.TermScale), "the network sees values that it was not trained on"
	switch {
	case scales.all(func(s shift) bool { return s.new == 0 }):
		kind, effect = finding.TermSet, "the network sees only zeros"
	case kind == finding.Sign:
		effect = "the network sees it negated"
	case a.Formula != b.Formula:
		effect = "its formula changes too"
	case scales.oneRatio() && scales[0].ratio() > 0:
		effect = "the network sees values " + times(scales[0].ratio(), "larger", "smaller")
	}
	d.add(kind, Behavior, p.field("scale"), b.Name, "scale %s: %s", few(lists.Map(groupBy(scales, func(s shift) string { return fromTo(s.old, s.new) }), func(group []shift) string {
		text := fromTo(group[0].old, group[0].new)
		if len(group) < shared {
			text += " for " + few(lists.Map(group, func(s shift) string { return s.name }))
		}
		return text
	})), effect)
}

func (d *differ) reference() {
	older, newer, p := d.old.Reference, d.new.Reference, at("reference")
	if (older == nil) != (newer == nil) {
		d.formulas = cmp.Or(d.formulas, d.add(finding.Lookahead, Behavior, p, "", "the reference %s comes out of the model", map[bool]string{true: "now", false: "no longer"}[older == nil]))
	}
	if older == nil || newer == nil {
		return
	}
	removed, added := paired(older.Signals, newer.Signals, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		d.formula(at(finding.Path("reference.from_model", b.Name)), contract.RefPrefix+b.Name, a.Formula, b.Formula, false)
	})
	if removed != nil || added != nil {
		d.add(finding.TermSet, Behavior, p.field("from_model"), "", "the reference from the model %s", comings(removed, added))
	}
	if differs(older, newer, "priming") {
		d.add(finding.Lookahead, Behavior, p.field("priming"), "", "the priming run has other inputs: an episode starts from another frame")
	}
	d.apply(older, newer, p, "", Behavior, "signals priming", rule{"align", finding.Anchor, "", "the robot follows the motion in another direction"})
}
