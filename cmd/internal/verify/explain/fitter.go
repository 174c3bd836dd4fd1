package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// fitter turns what is wrong with a hypothesis into candidates. The name_ files do that from the columns' origins, and
// the fit_ files for what has parameters of its own, such as a clock.
type fitter struct {
	*search
	*hypothesis
	wrong  []*group
	wanted func(kind finding.Kind) bool
	found  []candidate
}

func (f *fitter) contract() *pb.Contract { return f.Controller.Contract }

func (f *fitter) wants(kinds ...finding.Kind) bool { return slices.ContainsFunc(kinds, f.wanted) }

func edit(kind finding.Kind, fitted int, change func(*pb.Contract), format string, args ...any) candidate {
	description := fmt.Sprintf(format, args...)
	return candidate{Change: faults.Change{Kind: kind, Description: description, Edit: change}, fitted: fitted}
}

func rewire(kind finding.Kind, fitted int, change func(faults.Wiring), format string, args ...any) candidate {
	description := fmt.Sprintf(format, args...)
	return candidate{Change: faults.Change{Kind: kind, Description: description, Rewire: change}, fitted: fitted}
}

func (f *fitter) offer(change candidate, alternatives ...finding.Kind) {
	change.alternatives = alternatives
	f.found = append(f.found, change)
}

func (g *group) in(c *pb.Contract) *pb.Term { return c.Inputs[g.input].Terms[g.index] }

func (f *fitter) wrongTerms() []*group {
	return slices.DeleteFunc(slices.Clone(f.wrong), func(g *group) bool { return g.term == nil })
}

func (f *fitter) wrongTargets() []*group {
	return slices.DeleteFunc(slices.Clone(f.wrong), func(g *group) bool { return !g.isTarget() })
}

// calls finds a call of a function in a formula, or in the values that it uses.
func (f *fitter) calls(text, function string) (call *formula.Expr) {
	contract.EachPart(text, f.contract().Values, func(part *formula.Expr) {
		if part.Kind == formula.Call && part.Text == function {
			call = part
		}
	})
	return call
}

func (f *fitter) isClock(g *group) bool {
	return g.term != nil && f.calls(g.term.Formula, "cycle") != nil
}

// probe gives what a changed controller computes for some groups, column after column, or nil.
func (f *fitter) probe(change candidate, groups []*group) (computed []float64) {
	tried := f.try(f.hypothesis, change)
	for _, g := range groups {
		if tried == nil || tried.misfit != nil {
			return nil
		}
		for _, c := range tried.groups[slices.IndexFunc(tried.groups, g.sameAs)].columns {
			computed = append(computed, c.computed...)
		}
	}
	return computed
}

func joined(groups []*group) (recorded, computed []float64) {
	for _, g := range groups {
		for _, c := range g.columns {
			recorded, computed = append(recorded, c.recorded...), append(computed, c.computed...)
		}
	}
	return recorded, computed
}

func squaredGap(a, b []float64) (sum float64) {
	for _, gap := range series.Minus(a, b) {
		if !math.IsNaN(gap) {
			sum += gap * gap
		}
	}
	return sum
}

// family gives a candidate for each value of one or two parameters.
type family func(a, b float64) candidate

// nearest gives the parameters with which a change comes nearest to some groups.
func (f *fitter) nearest(groups []*group, build family, starts ...[2]float64) (best [2]float64) {
	recorded, _ := joined(groups)
	least := math.Inf(1)
	for _, start := range starts {
		computed := f.probe(build(start[0], start[1]), groups)
		if gap := squaredGap(recorded, computed); computed != nil && gap < least {
			best, least = start, gap
		}
	}
	return best
}

// refine moves one or two parameters by Gauss-Newton steps. A nudge of 0 leaves the second as it is.
func (f *fitter) refine(groups []*group, build family, at, nudge [2]float64) [2]float64 {
	recorded, _ := joined(groups)
	for range 5 {
		// Each step chooses the readings once. If a nudge could change them, that would swamp its own effect.
		readings := f.readingsFor(build(at[0], at[1]))
		probe := func(a, b float64) []float64 {
			change := build(a, b)
			change.readings = readings
			return f.probe(change, groups)
		}
		here, first := probe(at[0], at[1]), probe(at[0]+nudge[0], at[1])
		var second []float64
		if nudge[1] != 0 {
			second = series.Minus(probe(at[0], at[1]+nudge[1]), here)
		}
		if here == nil || first == nil || second != nil && len(second) == 0 {
			break
		}
		a, b := series.Solve(series.Minus(recorded, here), series.Minus(first, here), second)
		if !series.IsFinite(a + b) {
			break
		}
		at = [2]float64{at[0] + a*nudge[0], at[1] + b*nudge[1]}
		if math.Hypot(a, b) < 1e-3 {
			break
		}
	}
	return at
}

// offerPlainest offers parameters with few digits before those with more, so that the plainest that fit are taken.
func (f *fitter) offerPlainest(build family, at [2]float64) {
	var last [2]float64
	for digits := 2; digits <= 6; digits++ {
		rounded := [2]float64{series.Significant(at[0], digits), series.RoundTo(at[1], digits)}
		if rounded != last || digits == 2 {
			f.offer(build(rounded[0], rounded[1]))
			last = rounded
		}
	}
}

// some words a list briefly.
func some(items []string, separator string) string {
	const most = 4
	if len(items) > most+1 {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
	}
	return strings.Join(items, separator)
}

// byWording words what happens to some elements, joining those to which the same happens. One with no wording is left
// out.
func byWording(labels []string, word func(i int) string) string {
	var wordings []string
	names := map[string][]string{}
	for i, label := range labels {
		wording := word(i)
		if wording == "" {
			continue
		}
		if names[wording] == nil {
			wordings = append(wordings, wording)
		}
		names[wording] = append(names[wording], label)
	}
	return some(lists.Map(wordings, func(wording string) string {
		if len(names[wording]) == len(labels) {
			return wording
		}
		return wording + " for " + some(names[wording], ", ")
	}), "; ")
}

// actionTensors names the outputs that can hold the action.
func (f *fitter) actionTensors() []string {
	return contract.OutputTensors(f.contract(), f.contract().Action.Output)
}
