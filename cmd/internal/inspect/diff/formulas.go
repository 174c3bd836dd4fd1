package diff

import (
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
)

// mismatch is a smallest part in which two formulas differ.
type mismatch struct {
	old, new *formula.Expr
	// parent is the old formula's part around it, or nil, and index its place there.
	parent *formula.Expr
	index  int
}

func same(a, b *formula.Expr) bool {
	return a.Kind == b.Kind && a.Text == b.Text && (a.Value == nil || a.Value.Cmp(b.Value) == 0) &&
		slices.EqualFunc(a.Args, b.Args, same)
}

func contains(whole, part *formula.Expr) bool {
	return same(whole, part) ||
		slices.ContainsFunc(whole.Args, func(arg *formula.Expr) bool { return contains(arg, part) })
}

func mismatches(here mismatch) (all []mismatch) {
	a, b := here.old, here.new
	switch {
	case same(a, b):
		return nil
	case a.Kind != b.Kind || a.Text != b.Text || len(a.Args) != len(b.Args) || len(a.Args) == 0,
		contains(a, b) || contains(b, a):
		return []mismatch{here}
	}
	for i := range a.Args {
		all = append(all, mismatches(mismatch{a.Args[i], b.Args[i], a, i})...)
	}
	return all
}

// namesIn counts the names and functions in a formula.
func namesIn(e *formula.Expr) map[string]int { return countNames(e, map[string]int{}, 1) }

// countNames adds step to the count of each name and function in a formula.
func countNames(e *formula.Expr, counts map[string]int, step int) map[string]int {
	if e.Kind == formula.Name || e.Kind == formula.Call || e.Kind == formula.Field {
		counts[e.Text] += step
	}
	for _, arg := range e.Args {
		countNames(arg, counts, step)
	}
	return counts
}

func anyOf(counts map[string]int, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return counts[name] != 0 })
}

// linearIn finds whether one formula is slope * the other + offset.
func linearIn(outer, inner *formula.Expr) (slope, offset float64, ok bool) {
	var values [3]float64
	for x := range values {
		exact := outer.Rewrite(func(part *formula.Expr) *formula.Expr {
			if same(part, inner) {
				return formula.Literal(big.NewRat(int64(x), 1))
			}
			return nil
		}).Exact()
		if exact == nil || inner.Exact() != nil {
			return 0, 0, false
		}
		values[x] = contract.Float(exact)
	}
	slope = values[1] - values[0]
	return slope, values[0], slope != 0 && near(values[2]-values[1], slope)
}

// kindOf names the fault that a mismatch would be. inClock is true in a formula that has to do with a clock.
func (d *differ) kindOf(p mismatch, wholeTerm, inClock bool) (kind finding.Kind, effect string) {
	changed := countNames(p.new, namesIn(p.old), -1)
	around := ""
	if p.parent != nil && p.parent.Kind == formula.Call {
		around = p.parent.Text
	}
	slope, offset, linear := linearIn(p.new, p.old)
	if !linear {
		slope, offset, linear = linearIn(p.old, p.new)
	}
	isFactor := linear && offset == 0
	wholeTerm = wholeTerm && p.parent == nil
	onlyConstants := contains(p.new, p.old) || contains(p.old, p.new)
	for name, count := range changed {
		onlyConstants = onlyConstants && (count == 0 || d.constants[name])
	}
	switch {
	case isFactor && (p.old.String() == "dt" || p.new.String() == "dt"):
		return finding.Rate, "it advances by another length of tick"
	case anyOf(changed, "wxyz", "xyzw"):
		return finding.QuatOrder, "the scalar part moves to the other end"
	case around == "rot6d" && (p.index == 1 || anyOf(changed, "conj")):
		return finding.Rot6dLayout, "the six entries are others, or in another order"
	case isFactor && near(slope, -1):
		return finding.Sign, "it runs the other way"
	case isFactor && isDegrees(slope):
		return finding.Units, "degrees and radians change places"
	case isFactor && wholeTerm:
		return finding.TermScale, "the network sees values of another size"
	case onlyConstants && wholeTerm:
		return finding.Normalization, "the network sees another mean and spread"
	case anyOf(changed, "q0"):
		return finding.DefaultPose, "each joint's value is offset by its default"
	case anyOf(changed, "clip") && !anyOf(changed, "select") || around == "clip" && p.index > 0:
		return finding.Clip, "large values are cut off elsewhere"
	case inClock:
		return finding.Phase, "the clock keeps another period, start or standing rule"
	case anyOf(changed, "rotate", "rotate_inverse"):
		return finding.Frame, "a vector is in other axes, which shows only when the robot turns"
	case anyOf(changed, "body_quat") && anyOf(changed, contract.RootQuat):
		return finding.Frame, "an orientation is another body's, which shows when the joints between the two move"
	case anyOf(countNames(p.new, namesIn(p.old), 1), "anchor_quat", "anchor_pos"):
		return finding.Anchor, "a pose is taken from another body, or aligned otherwise"
	}
	return finding.Changed, unknownEffect
}

func parse(text string) *formula.Expr {
	if expr, err := formula.Parse(text); err == nil {
		return expr
	}
	return &formula.Expr{Kind: formula.Name, Text: text} // an empty one, or none of a valid contract
}

// formula reports how two formulas differ.
func (d *differ) formula(p place, subject, older, newer string, isTerm bool) (made []*change) {
	if older == newer {
		return nil
	}
	a := parse(older)
	inClock := d.clocks[subject] && !isTerm
	for name := range namesIn(a) {
		inClock = inClock || d.clocks[name]
	}
	for _, part := range joinList(mismatches(mismatch{old: a, new: parse(newer)})) {
		kind, effect := d.kindOf(part, isTerm, inClock)
		// A lone number means little without what is around it.
		from, to := part.old.String(), part.new.String()
		if part.parent != nil && part.old.Exact() != nil {
			to += " in " + part.parent.String()
		}
		c := d.add(kind, Behavior, p, subject, "%s becomes %s: %s", from, to, effect)
		c.subjects = slices.Compact(c.subjects)
		d.noteFormulas(c)
		made = append(made, c)
	}
	return made
}

// joinList makes one mismatch of several that are all items of one list.
func joinList(parts []mismatch) []mismatch {
	if len(parts) < 2 {
		return parts
	}
	parent := parts[0].parent
	if parent.Text != "vec" || slices.ContainsFunc(parts, func(part mismatch) bool { return part.parent != parent }) {
		return parts
	}
	list := &formula.Expr{Kind: formula.Call, Text: "vec", Args: slices.Clone(parent.Args)}
	for _, part := range parts {
		list.Args[part.index] = part.new
	}
	return []mismatch{{old: parent, new: list, parent: &formula.Expr{}}}
}

// clockNames finds what reads the time, and the values, constants and state that those are made from or go into.
func clockNames(s *side) map[string]bool {
	uses := map[string]map[string]int{}
	for _, value := range s.Values {
		uses[value.Name] = namesIn(parse(value.Formula))
	}
	for _, state := range s.State {
		uses[state.Name] = namesIn(parse(state.Update))
	}
	reads := map[string]bool{"cycle": true, "time": true, "dt": true}
	var readsTime func(name string) bool
	readsTime = func(name string) bool {
		if _, visited := reads[name]; !visited {
			reads[name] = false
			for used := range uses[name] {
				reads[name] = readsTime(used) || reads[name]
			}
		}
		return reads[name]
	}
	clocks := map[string]bool{}
	constants := contract.ByName(s.Constants)
	for name, own := range uses {
		for used := range own {
			_, declared := uses[used]
			clocks[used] = clocks[used] || readsTime(name) && (declared || constants[used] != nil)
		}
	}
	for name, isClock := range reads {
		clocks[name] = clocks[name] || isClock
	}
	return clocks
}
