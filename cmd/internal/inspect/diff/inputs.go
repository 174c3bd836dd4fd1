package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) inputs() {
	inputs := paired(d.old.Inputs, d.new.Inputs, (*pb.Input).GetName, d.input)
	if len(inputs.removed) == 1 && len(inputs.added) == 1 {
		a := contract.ByName(d.old.Inputs)[inputs.removed[0]]
		b := contract.ByName(d.new.Inputs)[inputs.added[0]]
		d.add(finding.TermSet, Weights, inputPlace(a, b), "",
			"the input %s is now called %s: the old network has no such tensor", a.Name, b.Name)
		d.input(a, b)
	} else if inputs.any() {
		d.noteFormulas(d.add(finding.TermSet, Weights, at("inputs"), "", "the list of the network's inputs %s", inputs))
	}
}

func inputPlace(a, b *pb.Input) place {
	return place{finding.Path("inputs", a.Name), finding.Path("inputs", b.Name)}
}

// match gives, for each new term, the index of the old one that it continues, or -1.
// Names only describe, so what a term computes counts first. byPlace lets the place and the size count last.
func (d *differ) match(older, newer []*pb.Term, byPlace bool) []int {
	from := slices.Repeat([]int{-1}, len(newer))
	taken := make([]bool, len(older))
	for _, key := range []func(s *side, term *pb.Term, index int) string{
		func(_ *side, term *pb.Term, index int) string { return fmt.Sprint(index, contract.Digest(term)) },
		func(_ *side, term *pb.Term, _ int) string { return contract.Digest(term) },
		func(_ *side, term *pb.Term, _ int) string { return term.Formula + "\n" + term.Name },
		func(_ *side, term *pb.Term, _ int) string { return term.Formula },
		func(_ *side, term *pb.Term, _ int) string { return term.Name },
		func(s *side, term *pb.Term, index int) string {
			if s.terms[term].Width == 0 || !byPlace {
				return fmt.Sprint(s == d.old) // which pairs nothing
			}
			return fmt.Sprint(index, s.terms[term].Width)
		},
	} {
		free := map[string][]int{}
		for i, term := range older {
			if k := key(d.old, term, i); !taken[i] {
				free[k] = append(free[k], i)
			}
		}
		for j, term := range newer {
			if k := key(d.new, term, j); from[j] < 0 && len(free[k]) > 0 {
				from[j] = free[k][0]
				free[k] = free[k][1:]
				taken[from[j]] = true
			}
		}
	}
	return from
}

func (d *differ) input(a, b *pb.Input) {
	var terms unpaired
	// kept holds the old index of each term that stays, in the new order.
	var kept []int
	oldHasMore, newHasMore := d.old.mayHaveMoreTerms(a, d.new), d.new.mayHaveMoreTerms(b, d.old)
	for j, i := range d.match(a.Terms, b.Terms, !oldHasMore && !newHasMore) {
		if i < 0 {
			terms.added = append(terms.added, b.Terms[j].Name)
			continue
		}
		kept = append(kept, i)
		d.term(a.Terms[i], b.Terms[j])
	}
	inOrder := slices.Sorted(slices.Values(kept))
	for i, term := range a.Terms {
		if _, found := slices.BinarySearch(inOrder, i); !found {
			terms.removed = append(terms.removed, term.Name)
		}
	}
	// A term that only one side describes may be one that the other does not.
	if oldHasMore {
		d.unmatchedTerms(InOld, terms.added)
		terms.added = nil
	}
	if newHasMore {
		d.unmatchedTerms(InNew, terms.removed)
		terms.removed = nil
	}
	if terms.any() {
		d.termSet(a, b, terms)
	}
	p := inputPlace(a, b)
	if !slices.Equal(kept, inOrder) {
		var now, before []string
		for i := range kept {
			if kept[i] != inOrder[i] {
				now = append(now, a.Terms[kept[i]].Name)
				before = append(before, a.Terms[inOrder[i]].Name)
			}
		}
		d.add(finding.TermOrder, Behavior, p.field("terms"), "",
			"the terms of %s run %s, and were %s: the network reads each where another was",
			b.Name, few(now), few(before))
	}
	// With a single step there is no layout of steps.
	mayHaveOneStep := len(d.old.FutureSteps) != len(d.new.FutureSteps) || d.eitherIsUncompiled()
	if mayHaveOneStep && (a.StepLayout == 0 || b.StepLayout == 0) {
		a.StepLayout = b.StepLayout
	}
	d.fields(a, b, p, b.Name).except("name", "terms", "shape", "normalize").rest()
	// Statistics for each element change with the tensor's size.
	if !differs(a, b, "shape") || d.eitherIsUncompiled() || a.Normalize == nil || b.Normalize == nil {
		d.normalizer(p.field("normalize"), b.Name, a.Normalize, b.Normalize)
	}
}

// termSet reports the terms that an input gains and loses.
func (d *differ) termSet(a, b *pb.Input, terms unpaired) {
	c := d.add(finding.TermSet, Behavior, inputPlace(a, b).field("terms"), "", "%s %s", b.Name, terms)
	d.noteFormulas(c)
	if a.Shape == nil || b.Shape == nil {
		c.class = classBySize(terms.removed != nil && terms.added != nil)
	} else if differs(a, b, "shape") {
		c.class = Weights
		c.text += fmt.Sprintf(": %d values become %d", contract.Size(a.Shape), contract.Size(b.Shape))
	}
	if terms.removed != nil && terms.added != nil {
		c.text += "; the new terms are not compared with the old ones"
	}
	// The layout of steps comes and goes with the terms that need one.
	a.StepLayout = cmp.Or(a.StepLayout, b.StepLayout)
	b.StepLayout = cmp.Or(b.StepLayout, a.StepLayout)
}

// shapes comes last, as whatever else changes a size has said so.
func (d *differ) shapes() {
	explained := slices.ContainsFunc(d.changes, func(c *change) bool { return c.class == Weights })
	paired(d.old.Inputs, d.new.Inputs, (*pb.Input).GetName, func(a, b *pb.Input) {
		if a.Shape != nil && b.Shape != nil && differs(a, b, "shape") && (!explained || !d.resized(b)) {
			d.add(finding.TermSet, Weights, at(finding.Path("inputs", b.Name)+".shape"), b.Name,
				"shape %v to %v: the old network does not take it", a.Shape, b.Shape)
		}
	})
}
