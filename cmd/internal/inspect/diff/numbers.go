package diff

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// shift is a number of one joint or element that has changed. NaN stands for an unknown value.
type shift struct {
	name     string
	old, new float64
}

func (s shift) ratio() float64 { return s.new / s.old }

type shifts []shift

func known(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

func (list *shifts) note(name string, a, b float64) {
	if !contract.SameNumber(a, b) {
		*list = append(*list, shift{name, a, b})
	}
}

func (list shifts) all(holds func(shift) bool) bool {
	return !slices.ContainsFunc(list, func(s shift) bool { return !holds(s) })
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b) }

func (list shifts) oneRatio() bool {
	return list.all(func(s shift) bool { return s.new != 0 && near(s.ratio(), list[0].ratio()) })
}

// negligible reports whether float32 hardly tells the two sides apart.
func (list shifts) negligible() bool { return list.within(1e-6) }

func (list shifts) within(share float64) bool {
	return list.all(func(s shift) bool { return math.Abs(s.new-s.old) <= share*math.Abs(s.old) })
}

// rounded reports whether one side is the other with fewer decimals, and still much the same.
// Those that 0.0014 loses to become 0.001 are not its last digits.
func (list shifts) rounded() bool {
	if list.negligible() {
		return true
	}
	if !list.within(0.01) {
		return false
	}
	for unit := 1e3; unit <= 1e9; unit *= 10 {
		for _, forwards := range []bool{true, false} {
			if list.all(func(s shift) bool {
				if !forwards {
					s.old, s.new = s.new, s.old
				}
				// One value with a single digit more is likelier an edit.
				long := len(list) > 1 || !contract.SameNumber(s.old, math.Round(s.old*unit*100)/unit/100) || unit == 1e3 && forwards
				return long && math.Abs(s.new-math.Round(s.old*unit)/unit) < 1e-13*max(1, math.Abs(s.old))
			}) {
				return true
			}
		}
	}
	return false
}

func isDegrees(ratio float64) bool {
	return math.Abs(math.Abs(math.Log(ratio))-math.Log(180/math.Pi)) < 0.01
}

// kind gives the most specific kind that fits all the shifts.
func (list shifts) kind(usual finding.Kind) finding.Kind {
	switch {
	case !list.all(func(s shift) bool { return !math.IsNaN(s.old + s.new) }):
		return finding.MetadataGap
	case list.rounded():
		return finding.Precision
	case list.all(func(s shift) bool { return isDegrees(s.ratio()) }):
		return finding.Units
	case usual != finding.DefaultPose && list.all(func(s shift) bool { return near(s.new, -s.old) }):
		return finding.Sign
	}
	return usual
}

// groupBy keeps the order in which the groups first appear.
func groupBy[T any, Key comparable](items []T, key func(T) Key) (groups [][]T) {
	places := map[Key]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// perJoint is a number that each joint has.
type perJoint struct {
	field, name string
	kind        finding.Kind
	class       string
	// effect words what the same shift of some joints does.
	effect func(shift) string
}

// report gives one finding for each cause: a rounding, one factor on all, or else each entry that the author wrote.
func (d *differ) report(q perJoint, list shifts) (made []*change) {
	if list == nil {
		return nil
	}
	if list.negligible() && q.class == Behavior {
		d.lastDigits(at(finding.Item(q.field, list[0].name)), q.name, 0)
		return nil
	}
	field := func(s shift) string { return finding.Item(q.field, s.name) }
	causes := [][]shift{list}
	if !list.rounded() && !list.oneRatio() {
		causes = groupBy(list, func(s shift) finding.Position { return d.new.loaded.Sources.Find(field(s)).Position })
	}
	for _, cause := range causes {
		kind := shifts(cause).kind(q.kind)
		parts := lists.Map(groupBy(cause, func(s shift) string { return fromTo(s.old, s.new) }), func(group []shift) string {
			s := group[0]
			text := d.groupName(lists.Map(group, func(s shift) string { return s.name })) + " " + q.name + " " + fromTo(s.old, s.new)
			switch {
			case kind == finding.Precision:
				return text
			case math.IsNaN(s.old + s.new):
				return text + ": the two cannot be compared"
			case !shifts(group).all(func(other shift) bool { return q.effect(other) == q.effect(s) }):
				return text + q.effect(s) + " on " + s.name
			}
			return text + q.effect(s)
		})
		made = append(made, d.add(kind, q.class, at(field(cause[0])), "", "%s%s", some(parts, "; "), map[finding.Kind]string{finding.Precision: ": only the last digits differ"}[kind]))
	}
	return made
}
