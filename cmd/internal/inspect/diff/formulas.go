package diff

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
)

// departure is a smallest part in which two formulas differ.
type departure struct {
	old, new *formula.Expr
	// parent is the old formula's part around it, or nil, and index its place there.
	parent *formula.Expr
	index  int
}

func same(a, b *formula.Expr) bool {
	return a.Kind == b.Kind && a.Text == b.Text && (a.Value == nil || a.Value.Cmp(b.Value) == 0) && slices.EqualFunc(a.Args, b.Args, same)
}

func holds(whole, part *formula.Expr) bool {
	return same(whole, part) || slices.ContainsFunc(whole.Args, func(arg *formula.Expr) bool { return holds(arg, part) })
}

func departures(here departure) (all []departure) {
	a, b := here.old, here.new
	switch {
	case same(a, b):
		return nil
	case a.Kind != b.Kind || a.Text != b.Text || len(a.Args) != len(b.Args) || len(a.Args) == 0 || holds(a, b) || holds(b, a):
		return []departure{here}
	}
	for i := range a.Args {
		all = append(all, departures(departure{a.Args[i], b.Args[i], a, i})...)
	}
	return all
}

// countNames counts the names and functions in a formula.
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

// line finds whether one formula is slope * the other + offset.
func line(outer, inner *formula.Expr) (slope, offset float64, ok bool) {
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
	return values[1] - values[0], values[0], values[1] != values[0] && near(values[2]-values[1], values[1]-values[0])
}

// kindOf names the fault that a departure would be. inClock is true in a formula that has to do with a clock.
func (d *differ) kindOf(p departure, wholeTerm, inClock bool) (kind finding.Kind, effect string) {
	changed, around := countNames(p.new, countNames(p.old, map[string]int{}, 1), -1), ""
	if p.parent != nil && p.parent.Kind == formula.Call {
		around = p.parent.Text
	}
	slope, offset, linear := line(p.new, p.old)
	if !linear {
		slope, offset, linear = line(p.old, p.new)
	}
	wholeTerm = wholeTerm && p.parent == nil
	onlyConstants := holds(p.new, p.old) || holds(p.old, p.new)
	for name, count := range changed {
		onlyConstants = onlyConstants && (count == 0 || d.constants[name])
	}
	switch {
	case linear && offset == 0 && (p.old.String() == "dt" || p.new.String() == "dt"):
		return finding.Rate, "it advances by another length of tick"
	case anyOf(changed, "wxyz", "xyzw"):
		return finding.QuatOrder, "the scalar part moves to the other end"
	case around == "rot6d" && (p.index == 1 || anyOf(changed, "conj")):
		return finding.Rot6dLayout, "the six entries are others, or in another order"
	case linear && offset == 0 && near(slope, -1):
		return finding.Sign, "it runs the other way"
	case linear && offset == 0 && isDegrees(slope):
		return finding.Units, "degrees and radians change places"
	case linear && offset == 0 && wholeTerm:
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
	case anyOf(countNames(p.new, countNames(p.old, map[string]int{}, 1), 1), "anchor_quat", "anchor_pos"):
		return finding.Anchor, "a pose is taken from another body, or aligned otherwise"
	}
	return finding.Changed, "no rule knows the effect: do not take it for safe"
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
	a, inClock := parse(older), d.clocks[subject] && !isTerm
	for name := range countNames(a, map[string]int{}, 1) {
		inClock = inClock || d.clocks[name]
	}
	parts := departures(departure{old: a, new: parse(newer)})
	// Several changes in one list are one.
	if len(parts) > 1 && !slices.ContainsFunc(parts, func(part departure) bool { return part.parent != parts[0].parent }) && parts[0].parent.Text == "vec" {
		list := &formula.Expr{Kind: formula.Call, Text: "vec", Args: slices.Clone(parts[0].parent.Args)}
		for _, part := range parts {
			list.Args[part.index] = part.new
		}
		parts = []departure{{old: parts[0].parent, new: list, parent: &formula.Expr{}}}
	}
	for _, part := range parts {
		kind, effect := d.kindOf(part, isTerm, inClock)
		// A lone number means little without what is around it.
		from, to := part.old.String(), part.new.String()
		if part.parent != nil && part.old.Exact() != nil {
			to += " in " + part.parent.String()
		}
		c := d.add(kind, Behavior, p, subject, "%s becomes %s: %s", from, to, effect)
		c.subjects, d.formulas, made = slices.Compact(c.subjects), cmp.Or(d.formulas, c), append(made, c)
	}
	return made
}

// clockNames finds what reads the time, and the values, constants and state that those are made from or go into.
func clockNames(s *side) map[string]bool {
	uses := map[string]map[string]int{}
	for _, value := range s.Values {
		uses[value.Name] = countNames(parse(value.Formula), map[string]int{}, 1)
	}
	for _, state := range s.State {
		uses[state.Name] = countNames(parse(state.Update), map[string]int{}, 1)
	}
	reads, clocks := map[string]bool{"cycle": true, "time": true, "dt": true}, map[string]bool{}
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
	for name, own := range uses {
		for used := range own {
			_, declared := uses[used]
			clocks[used] = clocks[used] || readsTime(name) && (declared || slices.Contains(contract.Names(s.Constants), used))
		}
	}
	for name, isClock := range reads {
		clocks[name] = clocks[name] || isClock
	}
	return clocks
}
