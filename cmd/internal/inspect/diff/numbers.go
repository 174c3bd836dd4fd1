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

func (s shift) text() string { return fromTo(s.old, s.new) }

type shifts []shift

func (list shifts) names() []string { return lists.Map(list, func(s shift) string { return s.name }) }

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

func (list shifts) within(share float64) bool {
	return list.all(func(s shift) bool { return math.Abs(s.new-s.old) <= share*math.Abs(s.old) })
}

// rounded reports whether one side is the other with fewer decimals, and still much the same.
// So 0.0014 and 0.001 do not count.
func (list shifts) rounded() bool {
	if list.within(float32Share) {
		return true
	}
	if !list.within(0.01) {
		return false
	}
	for unit := 1e3; unit <= 1e9; unit *= 10 {
		// One value with a digit or two more is likelier an edit, unless it is cut to the usual three decimals.
		couldBe := func(long float64) bool {
			return len(list) > 1 || !contract.SameNumber(long, math.Round(long*unit*100)/unit/100)
		}
		forwards := func(s shift) bool { return (couldBe(s.old) || unit == 1e3) && roundsTo(s.old, s.new, unit) }
		backwards := func(s shift) bool { return couldBe(s.new) && roundsTo(s.new, s.old, unit) }
		if list.all(forwards) || list.all(backwards) {
			return true
		}
	}
	return false
}

// roundsTo reports whether short is long, rounded to a multiple of 1/unit.
func roundsTo(long, short, unit float64) bool {
	return math.Abs(short-math.Round(long*unit)/unit) < 1e-13*max(1, math.Abs(long))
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
	field := func(s shift) string { return finding.Item(q.field, s.name) }
	if q.kind != finding.Sign && list.isPermutation() && list.kind(q.kind) == q.kind {
		d.permutation(q, list)
		return nil
	}
	causes := [][]shift{list}
	if !list.rounded() && !list.oneRatio() {
		causes = groupBy(list, func(s shift) finding.Position { return d.new.loaded.Sources.Find(field(s)).Position })
	}
	for _, cause := range causes {
		kind := shifts(cause).kind(q.kind)
		var parts []string
		for _, group := range groupBy(cause, shift.text) {
			part := d.groupName(shifts(group).names()) + " " + q.name + " " + group[0].text()
			if kind != finding.Precision {
				part += q.groupEffect(group)
			}
			parts = append(parts, part)
		}
		text := some(parts, "; ")
		if kind == finding.Precision {
			text += ": only the last digits differ"
		}
		made = append(made, d.add(kind, q.class, at(field(cause[0])), "", "%s", text))
	}
	return made
}

// groupEffect words what one shift does to some joints. Where that varies, it speaks of the first.
func (q perJoint) groupEffect(group shifts) string {
	first := group[0]
	if math.IsNaN(first.old + first.new) {
		return ": the two cannot be compared"
	}
	effect := q.effect(first)
	if !group.all(func(s shift) bool { return q.effect(s) == effect }) {
		return effect + " on " + first.name
	}
	return effect
}
