package explain

import (
	"fmt"
	"maps"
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

// sighting is where a tensor holds a term.
type sighting struct {
	*group
	// shift is how far the term is from its place, and place is where its newest frame starts.
	shift, place int
	// isCertain tells that some column is the term's, and does not just resemble it.
	isCertain bool
}

// sightings gives the terms of an input that its columns hold, in their order there, and the indices of the others.
func (f *fitter) sightings(input int, t *tensor) (seen []sighting, lost []int) {
	places := map[*column]int{}
	for i, c := range t.columns {
		places[c] = i
	}
	for _, g := range f.groups {
		if g.term == nil || g.input != input {
			continue
		}
		// The first list that has any entry counts.
		var certain, late, alike []float64
		for i, c := range t.columns[:t.recorded] {
			if c.from == nil || c.from.group != g || c.logged().Levels(2) < 2 {
				continue
			}
			shift := float64(i - places[c.from])
			switch {
			case c.found.Fits() && c.found.Lag == 0:
				certain = append(certain, shift)
			case c.found.Fits():
				late = append(late, shift)
			case c.found.Likeness > 0.9:
				alike = append(alike, shift)
			}
		}
		if g.wrong == 0 && g.compared > 0 {
			certain = []float64{0}
		}
		shifts := slices.DeleteFunc([][]float64{certain, late, alike}, func(list []float64) bool { return list == nil })
		if len(shifts) == 0 {
			lost = append(lost, g.index)
			continue
		}
		shift := int(series.Median(shifts[0]))
		seen = append(seen, sighting{g, shift, places[g.newest()[0]] + shift, certain != nil || late != nil})
	}
	slices.SortStableFunc(seen, func(a, b sighting) int { return a.place - b.place })
	return seen, lost
}

// termOrder sorts the terms of each input by where they are.
func (f *fitter) termOrder() {
	for i, input := range f.contract().Inputs {
		terms := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool { return g.input != i })
		if len(terms) < 2 || !f.wants(finding.TermOrder) {
			continue
		}
		t := f.tensors[key{input.Name, true}]
		f.mixedTerms(input.Name, t.columns)
		seen, lost := f.sightings(i, t)
		found := lists.Map(seen, func(s sighting) int { return s.index })
		for _, order := range placings(found, lost) {
			if len(order) == len(input.Terms) {
				f.offerTermOrder(i, order)
			}
		}
	}
}

func (f *fitter) offerTermOrder(index int, order []int) {
	input := f.contract().Inputs[index]
	names := strings.Join(contract.Names(faults.Permuted(input.Terms, order)), ", ")
	f.offer(edit(finding.TermOrder, 1, func(c *pb.Contract) {
		c.Inputs[index].Terms = faults.Permuted(c.Inputs[index].Terms, order)
	}, "the terms of %s are in the order %s", input.Name, names))
}

// placings lists the orders that some terms may have among those that were found. They stand still or have another
// fault too, and so may be anywhere. More than two are kept together.
func placings(found, lost []int) (orders [][]int) {
	if len(lost) == 0 {
		return [][]int{found}
	}
	together, apart := lost, []int(nil)
	if len(lost) == 2 {
		together, apart = lost[:1], lost[1:]
	}
	for at := range len(found) + 1 {
		orders = append(orders, placings(slices.Insert(slices.Clone(found), at, together...), apart)...)
	}
	return orders
}

// mixedTerms is for a few columns that have changed places between terms, as sines and cosines do that are written leg
// by leg.
func (f *fitter) mixedTerms(input string, all []*column) {
	const most = 12
	wrong := slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c.wrong == 0 })
	if len(wrong) > most || slices.ContainsFunc(wrong, func(c *column) bool { return c.age+c.row > 0 }) {
		return
	}
	if order := orderOf(all); order != nil {
		moves := wordMoves(order, lists.Map(ir.Span(0, len(all)), func(i int) string { return finding.Item(input, i) }))
		reordered := faults.OnOutputs(ir.Observe, faults.Reordered(order...), input)
		f.offer(rewire(finding.TermOrder, len(moves)+1, reordered, "%s", some(moves, ", ")))
	}
}

// resizing is an input that has more columns than the contract's, or fewer.
type resizing struct {
	*fitter
	*tensor
	input *pb.Input
	index int
	// frames is that of the history of the input's first term.
	frames int
}

func (f *fitter) widths() {
	for i, input := range f.contract().Inputs {
		t := f.tensors[key{input.Name, true}]
		if t == nil || t.recorded == t.computed || f.misfit != nil || !f.wants(finding.TermSet) {
			continue
		}
		r := resizing{f, t, input, i, max(1, int(input.Terms[0].History.GetFrames()))}
		r.otherFrames()
		seen, _ := f.sightings(i, t)
		if t.recorded > t.computed {
			r.extraTerms(seen)
		} else {
			r.missingTerms(seen)
			r.missingJoints()
		}
	}
}

func (r resizing) change(fitted int, change func(*pb.Input), format string, args ...any) {
	r.offer(edit(finding.TermSet, fitted, func(c *pb.Contract) {
		c.Inputs[r.index].Shape = nil
		change(c.Inputs[r.index])
	}, format, args...))
}

func (r resizing) otherFrames() {
	count := r.recorded * r.frames / r.computed
	if r.input.Terms[0].History == nil || r.recorded*r.frames%r.computed != 0 {
		return
	}
	r.change(1, func(input *pb.Input) {
		for _, term := range input.Terms {
			if term.History.GetFrames() > 0 && count == 1 {
				term.History = nil
			} else if term.History != nil {
				term.History.Frames = int64(count)
			}
		}
	}, "the history of %s has %d frames, and the contract says %d", r.input.Name, count, r.frames)
}

// missingTerms takes out each set of the terms that no column holds which has the width that is lacking. A single term
// may also be part of that, beside another fault.
func (r resizing) missingTerms(seen []sighting) {
	const mostUnseen = 10
	isSeen := func(g *group) bool {
		return slices.ContainsFunc(seen, func(s sighting) bool { return s.group == g && s.isCertain })
	}
	unseen := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool {
		return g.term == nil || g.input != r.index || isSeen(g)
	})
	unseen = unseen[:min(mostUnseen, len(unseen))]
	for set := 1; set < 1<<len(unseen); set++ {
		var names []string
		width := 0
		for i, g := range unseen {
			if set>>i&1 == 1 {
				names, width = append(names, g.name), width+len(g.columns)
			}
		}
		if width == r.computed-r.recorded || len(names) == 1 && width < r.computed-r.recorded {
			r.change(len(names), func(input *pb.Input) {
				input.Terms = slices.DeleteFunc(input.Terms, func(t *pb.Term) bool { return slices.Contains(names, t.Name) })
			}, "%s lacks %s", r.input.Name, strings.Join(names, " and "))
		}
	}
}

// extraTerms puts in the columns that the contract lacks: all in one place, or wherever the terms move further on.
func (r resizing) extraTerms(seen []sighting) {
	extra := (r.recorded - r.computed) / r.frames
	for at := 0; at <= len(r.input.Terms) && extra > 0; at++ {
		r.insert(map[int]int{at: extra})
	}
	gaps, shift := map[int]int{}, 0
	for _, s := range seen {
		if s.shift > shift && r.frames == 1 {
			gaps[s.index], shift = s.shift-shift, s.shift
		}
	}
	if shift < extra {
		gaps[len(r.input.Terms)] = extra - shift
	}
	if len(gaps) > 1 {
		r.insert(gaps)
	}
}

// insert takes the width of what comes before each of some terms, by their indices.
func (r resizing) insert(gaps map[int]int) {
	places := slices.Sorted(maps.Keys(gaps))
	wordings := lists.Map(places, func(at int) string {
		where := "at its start"
		if at > 0 {
			where = "after " + r.input.Terms[at-1].Name
		}
		return fmt.Sprintf("%d values that the contract lacks, %s", gaps[at], where)
	})
	r.change(len(gaps), func(input *pb.Input) {
		for _, at := range slices.Backward(places) {
			unknown := &pb.Term{Name: fmt.Sprint(unknownTerm, at), History: r.input.Terms[0].History}
			unknown.Formula = fmt.Sprintf("zeros(%d)", gaps[at])
			input.Terms = slices.Insert(input.Terms, at, unknown)
		}
	}, "%s has %s%s", r.input.Name, strings.Join(wordings, ", and "), r.wordStrangers())
}

// wordStrangers says which signals the tensor holds beside the contract's terms.
func (r resizing) wordStrangers() string {
	var names []string
	for _, c := range r.columns {
		if c.found.Fits() && c.from == nil && !slices.Contains(names, c.found.Wording) {
			names = append(names, c.found.Wording)
		}
	}
	if names == nil {
		return ""
	}
	return ": it holds " + some(names, ", ")
}

// missingJoints finds the joints that no column holds of the first wrong per-joint term, and takes them out of it and
// the later ones.
func (r resizing) missingJoints() {
	terms := slices.DeleteFunc(r.wrongTerms(), func(g *group) bool { return g.input != r.index || !g.term.PerJoint })
	if len(terms) == 0 {
		return
	}
	gone := slices.Clone(terms[0].labels)
	for _, c := range r.columns[:r.recorded] {
		if c.found.Fits() && c.from != nil && c.from.group == terms[0] && c.found.Slope != 0 {
			gone = slices.DeleteFunc(gone, func(joint string) bool { return joint == c.found.Label() })
		}
	}
	isGone := func(joint string) bool { return slices.Contains(gone, joint) }
	for count := range terms {
		r.change(len(gone), func(input *pb.Input) {
			for _, g := range terms[:count+1] {
				input.Terms[g.index].Joints = slices.DeleteFunc(slices.Clone(g.labels), isGone)
			}
		}, "%s leaves out %s", r.input.Name, some(gone, ", "))
	}
}
