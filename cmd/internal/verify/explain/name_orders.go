package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// likeness is 3 if a column's origin is another column. Failing that, it is near 2 if it equals the other, as one that
// stands still may, and near 1 if it follows the other in part.
func likeness(to, from *column) float64 {
	if to.found.Fits() && to.from != nil && to.from.group == from.group && to.from.element == from.element {
		return 3
	}
	m := series.MomentsOf(from.computed, to.recorded)
	equal := 0.0
	for tick, v := range to.recorded {
		if to.near(v, from.computed[tick]) {
			equal++
		}
	}
	return math.Abs(m.Correlation()) + equal/max(1, m.N)
}

// orderOf finds, for each of some columns, the one whose values it holds. It is nil if they are not each other's.
func orderOf(columns []*column) []int {
	type match struct {
		to, from int
		likeness float64
	}
	var matches []match
	for i, to := range columns {
		for j, from := range columns {
			if to.wrong > 0 && from.wrong > 0 {
				matches = append(matches, match{i, j, likeness(to, from)})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	order, filled, taken := ir.Span(0, len(columns)), map[int]bool{}, map[int]bool{}
	var moved []float64
	for _, m := range matches {
		if !filled[m.to] && !taken[m.from] {
			order[m.to] = m.from
			filled[m.to], taken[m.from] = true, true
			if m.to != m.from {
				moved = append(moved, m.likeness)
			}
		}
	}
	if !(series.Median(moved) > 0.8) {
		return nil
	}
	return order
}

func inverse(order []int) []int {
	places := make([]int, len(order))
	for to, from := range order {
		places[from] = to
	}
	return places
}

// carried gives the same moves of joints for a list of them in another order. It is nil if that lacks one.
func carried(order []int, labels, list []string) []int {
	moved, places := ir.Span(0, len(list)), contract.Positions(list)
	for to, from := range order {
		at, hasTo := places[labels[to]]
		source, hasFrom := places[labels[from]]
		if to != from && (!hasTo || !hasFrom) {
			return nil
		} else if to != from {
			moved[at] = source
		}
	}
	return moved
}

// wordMoves has an entry for each element that is not in its place.
func wordMoves(order []int, labels []string) (moves []string) {
	for to, from := range order {
		if to != from {
			moves = append(moves, labels[to]+" has that of "+labels[from])
		}
	}
	return moves
}

func (f *fitter) orders() {
	if !f.wants(finding.JointOrder, finding.DoubleMapping, finding.LastAction, finding.TermOrder, finding.Phase) {
		return
	}
	seen := map[string]bool{}
	for _, g := range f.wrong {
		if g.term == nil && !g.isTarget() {
			continue
		}
		order := orderOf(g.newest())
		if order == nil {
			continue
		}
		moves := wordMoves(order, g.labels)
		if g.term != nil && !g.term.PerJoint {
			f.elementOrder(g, order, moves)
		} else {
			f.jointOrders(g, order, moves, seen)
		}
	}
}

// elementOrder is for a term whose elements are not joints.
func (f *fitter) elementOrder(g *group, order []int, moves []string) {
	kind := finding.TermOrder
	if f.isClock(g) {
		kind = finding.Phase
	}
	parts := lists.Map(order, func(from int) string { return element(g.term.Formula, from) })
	f.offer(edit(kind, len(moves), func(c *pb.Contract) {
		g.in(c).Formula = "vec(" + strings.Join(parts, ", ") + ")"
	}, "in %s, %s", g.name, some(moves, ", ")))
}

// mixUp is joints that have changed places, wherever in the loop that happened.
type mixUp struct {
	*fitter
	kind         finding.Kind
	alternatives []finding.Kind
	moves        []string
	// cause words how such an order comes about, or is "".
	cause string
}

// newMixUp recognises the usual causes from the order of the policy's joints, which is nil if it is not known.
func (f *fitter) newMixUp(inPolicy []int, moves []string) mixUp {
	m := mixUp{fitter: f, kind: finding.JointOrder, moves: moves}
	c := f.contract()
	twice, backwards := contract.WrongMaps(c)
	switch {
	case inPolicy == nil:
	case slices.Equal(inPolicy, twice):
		m.kind, m.cause = finding.DoubleMapping, ", as the joint map is applied twice"
	case slices.Equal(inPolicy, backwards):
		m.kind, m.cause = finding.DoubleMapping, ", as the joint map is applied backwards"
	case slices.Equal(faults.Permuted(c.PolicyJoints, inPolicy), contract.MotorOrder(c)):
		m.cause = ", as the motors' order is taken for the policy's"
	}
	if m.kind == finding.DoubleMapping {
		m.alternatives = []finding.Kind{finding.JointOrder}
	}
	return m
}

func (m mixUp) offerEdit(where string, change func(*pb.Contract)) {
	m.offer(edit(m.kind, len(m.moves), change, "%s, %s%s", where, some(m.moves, ", "), m.cause), m.alternatives...)
}

func (m mixUp) offerRewiring(where string, change func(faults.Wiring)) {
	m.offer(rewire(m.kind, len(m.moves), change, "%s, %s%s", where, some(m.moves, ", "), m.cause), m.alternatives...)
}

// jointOrders offers each place in a loop at which the joints may have been mixed up.
func (f *fitter) jointOrders(g *group, order []int, moves []string, seen map[string]bool) {
	inPolicy := carried(order, g.labels, f.contract().PolicyJoints)
	if g.isTarget() && inPolicy != nil {
		inPolicy = inverse(inPolicy)
	}
	m := f.newMixUp(inPolicy, moves)
	if key := fmt.Sprint(inPolicy); inPolicy != nil && !seen[key] {
		seen[key] = true
		m.offerEdit("the joints are in another order throughout: in "+g.name, faults.Reorder(f.Controller, inPolicy))
	}
	if g.isTarget() {
		m.inTarget(g, order)
	} else {
		m.inTerm(g, order, seen)
	}
}

func (m mixUp) inTarget(g *group, order []int) {
	action := m.contract().Action
	if inAction := carried(order, g.labels, contract.Names(action.Joints)); inAction != nil {
		if action.Chunk == nil && action.FirstColumn == 0 && action.EmptyColumns == nil {
			m.offerRewiring("in the action", faults.OnInputs(ir.Act, faults.Reordered(inAction...), m.actionTensors()...))
		}
		m.offerEdit("in the action", func(c *pb.Contract) {
			c.Action.Joints = faults.Permuted(c.Action.Joints, inverse(inAction))
		})
		// A loop feeds the output back as it is, whichever joints it takes that for.
		m.offerEdit("in the action", func(c *pb.Contract) {
			c.Action.Joints = faults.Permuted(c.Action.Joints, inverse(inAction))
			for _, g := range allTerms(m.Controller) {
				if g.term.Feedback != nil && slices.Equal(g.labels, contract.Names(action.Joints)) {
					faults.ReorderTerm(g.in(c), g.term, inverse(inAction))
				}
			}
		})
	}
	m.offerRewiring("in the target", faults.OnOutputs(ir.Act, faults.Reordered(order...), g.channel))
	m.offerRewiring("in the command", faults.OnOutputs(ir.Act, faults.Reordered(order...), contract.Channels...))
}

func (m mixUp) inTerm(g *group, order []int, seen map[string]bool) {
	reorder := func(c *pb.Contract) { faults.ReorderTerm(g.in(c), g.term, order) }
	m.offerEdit("in "+g.name, reorder)
	if g.term.Feedback != nil {
		change := edit(finding.LastAction, len(m.moves)-1, reorder, "in %s, %s", g.name, some(m.moves, ", "))
		m.offer(change, finding.JointOrder)
	}
	inCaller := carried(order, g.labels, m.caller.Joints)
	if inCaller == nil {
		return
	}
	read := faults.Reordered(inCaller...)
	if key := fmt.Sprint("motors", inCaller); g.term.Feedback == nil && !seen[key] {
		seen[key] = true
		m.atTheMotors(g, inCaller)
	}
	for _, signal := range m.contract().Signals {
		if signal.Type == pb.Signal_PER_JOINT && strings.Contains(g.term.Formula, signal.Name) {
			m.offerRewiring("in "+signal.Name, faults.OnInputs(ir.Observe, read, signal.Name))
		}
	}
}

// atTheMotors has the joints read in another order, and their targets sent back in that order or its inverse.
func (m mixUp) atTheMotors(g *group, order []int) {
	for _, back := range [][]int{inverse(order), order} {
		m.offerRewiring("the motors are read and driven in another order: in "+g.name, func(w faults.Wiring) {
			faults.OnInputs(ir.Observe, faults.Reordered(order...), contract.JointPos, contract.JointVel, "torque")(w)
			faults.OnOutputs(ir.Act, faults.Reordered(back...), "position")(w)
		})
	}
}
