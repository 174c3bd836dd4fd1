package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// isPermutation reports whether the new values are the old ones, each on another joint.
func (list shifts) isPermutation() bool {
	older := lists.Map(list, func(s shift) float64 { return s.old })
	newer := lists.Map(list, func(s shift) float64 { return s.new })
	slices.Sort(older)
	slices.Sort(newer)
	return slices.EqualFunc(older, newer, func(a, b float64) bool { return contract.SameNumber(a, b) || isRounding(a, b) })
}

// permutedNumbers is the one finding for all the lists of a class that are in another order.
type permutedNumbers struct {
	*change
	names, examples []string
	// causes are the mix-ups of two orders that would give all of them.
	causes []string
}

func (d *differ) permutation(q perJoint, list shifts) {
	p := d.permuted[q.class]
	causes := d.mixUps(list)
	if p == nil {
		c := d.add(q.kind, q.class, at(finding.Item(q.field, list[0].name)), "", "%s is permuted", q.name)
		if c.class == "" {
			return // one side does not know it
		}
		p = &permutedNumbers{change: c, causes: causes}
		p.alternatives = []finding.Kind{finding.JointOrder}
		d.permuted[q.class] = p
	}
	if q.kind != p.kind && !slices.Contains(p.alternatives, q.kind) {
		p.alternatives = append(p.alternatives, q.kind)
	}
	p.names = append(p.names, q.name)
	p.causes = slices.DeleteFunc(p.causes, func(cause string) bool { return !slices.Contains(causes, cause) })
	p.examples = append(p.examples, fmt.Sprintf("%s differs on %d joints, first %s %s",
		q.name, len(list), list[0].name, list[0].text()))
	cause := "in another order of the joints"
	if len(p.causes) > 0 {
		cause = p.causes[0]
	}
	p.text = fmt.Sprintf("%s: a permutation of the old values, as if they were %s; %s",
		few(p.names), cause, strings.Join(p.examples, "; "))
}

// mixUps words each way of listing values in one known order and reading them in another, that gives some shifts.
func (d *differ) mixUps(list shifts) (causes []string) {
	orders := []struct {
		name   string
		joints []string
	}{
		{"the motors' order", contract.MotorOrder(d.old.Contract)},
		{"the policy's order", d.old.PolicyJoints},
		{"the new policy's order", d.new.PolicyJoints},
	}
	for _, listed := range orders {
		for _, read := range orders {
			if list.followFrom(listed.joints, read.joints) {
				causes = append(causes, "listed in "+listed.name+" and read in "+read.name)
			}
		}
	}
	return causes
}

// followFrom reports whether the shifts come of giving each joint of one order the value of its match in another.
// A joint that has no shift has a value that is not known here, and may stand in for any other.
func (list shifts) followFrom(listed, read []string) bool {
	if len(listed) != len(read) {
		return false
	}
	byJoint := map[string]shift{}
	for _, s := range list {
		byJoint[s.name] = s
	}
	confirmed := 0
	for i, joint := range read {
		to, isChanged := byJoint[joint]
		from, isKnown := byJoint[listed[i]]
		if isChanged && isKnown && !near(to.new, from.old) {
			return false
		} else if isChanged && isKnown {
			confirmed++
		}
	}
	return 2*confirmed >= len(list)
}
