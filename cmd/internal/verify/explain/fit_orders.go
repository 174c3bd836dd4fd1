package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// orderOf finds, for each element, the one whose values it holds. It is nil if they are not each other's.
func orderOf(g *group) []int {
	type match struct {
		to, from int
		likeness float64
	}
	columns := g.newest()
	var matches []match
	for _, to := range columns {
		for _, from := range columns {
			if to.wrong > 0 && from.wrong > 0 {
				matches = append(matches, match{to.element, from.element, to.likeness(to.recorded, from.computed)})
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
	if !(median(moved) > 0.8) {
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
func wordMoves(order []int, word func(to, from int) string) (moves []string) {
	for to, from := range order {
		if to != from {
			moves = append(moves, word(to, from))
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
		order := orderOf(g)
		if order == nil {
			continue
		}
		moves := wordMoves(order, func(to, from int) string { return g.labels[to] + " has that of " + g.labels[from] })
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
	parts := lists.Map(order, func(from int) string { return fmt.Sprintf("vec(%s)[%d]", g.term.Formula, from) })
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
	}
	m.offerRewiring("in the target", faults.OnOutputs(ir.Act, faults.Reordered(order...), "position"))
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
		for _, back := range [][]int{inverse(inCaller), inCaller} {
			m.offerRewiring("the motors are read and driven in another order: in "+g.name, func(w faults.Wiring) {
				faults.OnInputs(ir.Observe, read, contract.JointPos, contract.JointVel, "torque")(w)
				faults.OnOutputs(ir.Act, faults.Reordered(back...), "position")(w)
			})
		}
	}
	for _, signal := range m.contract().Signals {
		if signal.Type == pb.Signal_PER_JOINT && strings.Contains(g.term.Formula, signal.Name) {
			m.offerRewiring("in "+signal.Name, faults.OnInputs(ir.Observe, read, signal.Name))
		}
	}
}

// termOrder looks for each term among the recorded columns, and sorts the terms by where they are.
func (f *fitter) termOrder() {
	for i, input := range f.contract().Inputs {
		terms := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool { return g.input != i })
		if len(terms) < 2 || !f.wants(finding.TermOrder) {
			continue
		}
		all, places := f.tensors[key{input.Name, true}].columns, map[int]int{}
		f.mixedTerms(input.Name, all)
		var found, lost []int
		for _, g := range f.groups {
			if g.term == nil || g.input != i {
				continue
			} else if place, likeness := findAmong(all, g); likeness > 0.9 {
				found, places[g.index] = append(found, g.index), place
			} else {
				lost = append(lost, g.index)
			}
		}
		slices.SortStableFunc(found, func(a, b int) int { return places[a] - places[b] })
		// Terms that have another fault too may be anywhere.
		for at := 0; at == 0 || lost != nil && at <= len(found); at++ {
			if order := slices.Insert(slices.Clone(found), at, lost...); len(order) == len(input.Terms) {
				names := strings.Join(contract.Names(faults.Permuted(input.Terms, order)), ", ")
				f.offer(edit(finding.TermOrder, 1, func(c *pb.Contract) {
					c.Inputs[i].Terms = faults.Permuted(c.Inputs[i].Terms, order)
				}, "the terms of %s are in the order %s", input.Name, names))
			}
		}
	}
}

// mixedTerms is for a few columns that have changed places between terms, as sines and cosines do that are written leg
// by leg.
func (f *fitter) mixedTerms(input string, all []*column) {
	const most = 12
	whole, wrong := &group{}, 0
	for i, c := range all {
		wrong += min(1, c.wrong)
		if c.wrong > 0 && c.age+c.row > 0 || wrong > most {
			return
		}
		own := &column{recorded: c.recorded, computed: c.computed, element: i, slack: c.slack, wrong: c.wrong}
		whole.columns = append(whole.columns, own)
	}
	if order := orderOf(whole); order != nil {
		moves := wordMoves(order, func(to, from int) string {
			return fmt.Sprintf("%s[%d] has that of [%d]", input, to, from)
		})
		reordered := faults.OnOutputs(ir.Observe, faults.Reordered(order...), input)
		f.offer(rewire(finding.TermOrder, len(moves)+1, reordered, "%s", some(moves, ", ")))
	}
}

// findAmong gives where a term's newest frame is most like the recorded columns, by its first few elements.
func findAmong(all []*column, g *group) (place int, likeness float64) {
	own := g.newest()
	place = slices.Index(all, own[0])
	if g.wrong == 0 {
		return place, 2
	}
	own = own[:min(len(own), 4)]
	for at := 0; at+len(g.labels) <= len(all); at++ {
		sum := 0.0
		for i, c := range own {
			sum += c.likeness(all[at+i].recorded, c.computed)
		}
		if mean := sum / float64(len(own)); mean > likeness && all[at].wrong+all[at+len(g.labels)-1].wrong > 0 {
			place, likeness = at, mean
		}
	}
	return place, likeness
}

// widths explains an input that has more columns than the contract's, or fewer.
func (f *fitter) widths() {
	for i, input := range f.contract().Inputs {
		t := f.tensors[key{input.Name, true}]
		if t == nil || t.recorded == t.computed || f.misfit != nil {
			continue
		}
		change := func(change func(*pb.Input), format string, args ...any) {
			f.offer(edit(finding.TermSet, 1, func(c *pb.Contract) {
				c.Inputs[i].Shape = nil
				change(c.Inputs[i])
			}, format, args...))
		}
		history := input.Terms[0].History
		frames := max(1, int(history.GetFrames()))
		if count := t.recorded * frames / t.computed; history != nil && t.recorded*frames%t.computed == 0 {
			change(func(input *pb.Input) {
				for _, term := range input.Terms {
					if term.History.GetFrames() > 0 && count == 1 {
						term.History = nil
					} else if term.History != nil {
						term.History.Frames = int64(count)
					}
				}
			}, "the history of %s has %d frames, and the contract says %d", input.Name, count, frames)
		}
		for j := 0; j <= len(input.Terms); j++ {
			if extra := (t.recorded - t.computed) / frames; extra > 0 {
				zeros := "vec(0" + strings.Repeat(", 0", extra-1) + ")"
				unknown := &pb.Term{Name: unknownTerm, Formula: zeros, History: history}
				change(func(input *pb.Input) { input.Terms = slices.Insert(input.Terms, j, unknown) },
					"%s has %d values that the contract lacks, after %d of its terms", input.Name, extra, j)
			} else if j < len(input.Terms) {
				change(func(input *pb.Input) { input.Terms = slices.Delete(input.Terms, j, j+1) },
					"%s lacks %s", input.Name, input.Terms[j].Name)
			}
		}
		f.missingJoints(i, (t.computed-t.recorded)/frames)
	}
}

// missingJoints finds, in the first per-joint term that is wrong, the joints that it skips, and takes them out of it
// and the later ones.
func (f *fitter) missingJoints(input, lacking int) {
	terms := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool { return g.input != input || !g.term.PerJoint })
	if len(terms) == 0 || lacking < 1 {
		return
	}
	var gone []string
	columns, at := terms[0].newest(), 0
	for _, c := range columns {
		if c.likeness(columns[at].recorded, c.computed) > 0.999 {
			at++
		} else {
			gone = append(gone, terms[0].labels[c.element])
		}
	}
	isGone := func(joint string) bool { return slices.Contains(gone, joint) }
	for count := range terms {
		f.offer(edit(finding.TermSet, len(gone), func(c *pb.Contract) {
			c.Inputs[input].Shape = nil
			for _, g := range terms[:count+1] {
				g.in(c).Joints = slices.DeleteFunc(slices.Clone(g.labels), isGone)
			}
		}, "%s leaves out %s", f.contract().Inputs[input].Name, some(gone, ", ")))
	}
}
