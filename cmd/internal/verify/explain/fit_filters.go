package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// smoothing gives the weight of the new value in the moving average that some columns follow, if they do: first with
// two digits, and then with all.
func smoothing(shapes []origin.Origin) []float64 {
	var weights []float64
	for _, shape := range shapes {
		if shape.Weight > 0 {
			weights = append(weights, shape.Weight)
		}
	}
	if weights == nil {
		return nil
	}
	weight := series.Median(weights)
	return slices.Compact([]float64{series.Significant(weight, 2), weight})
}

// originsOf gives that of each wrong column, whichever element it is of.
func originsOf(g *group) []origin.Origin {
	return lists.Map(g.wrongNewest(), func(c *column) origin.Origin { return c.found })
}

// targetStarts lists what a memory of the targets may hold after a reset.
func (f *fitter) targetStarts() []faults.Start {
	joints := contract.ByName(f.contract().Robot.Joints)
	q0 := lists.Map(f.caller.Joints, func(name string) float64 { return joints[name].Q0 })
	return []faults.Start{{}, {Values: q0}, faults.FromZero, {Carries: true}}
}

func (f *fitter) filters() {
	if !f.wants(finding.Filter) {
		return
	}
	for _, g := range f.wrongTerms() {
		for _, share := range smoothing(originsOf(g)) {
			f.smoothedSignals(g, share)
		}
	}
	for _, g := range f.wrongTargets() {
		f.targetFilters(g)
	}
}

// contractFilter has a moving average unless share is 1, and a limit on acceleration unless that is 0.
func contractFilter(share, limit float64) candidate {
	limited := fmt.Sprintf("the target's acceleration is limited to %.4g a tick squared", limit)
	wording := fmt.Sprintf("%s, and it is then smoothed with a weight of %.4g", limited, share)
	if share >= 1 {
		share, wording = 0, limited
	} else if limit <= 0 {
		wording = fmt.Sprintf("the target is smoothed by a moving average, with a weight of %.4g", share)
	}
	return edit(finding.Filter, 2, func(c *pb.Contract) {
		c.Action.Ema, c.Action.AccelLimit = share, max(limit, 0)
	}, "%s", wording)
}

func (f *fitter) targetFilters(g *group) {
	shapes := originsOf(g)
	if unfiltered := f.probe(contractFilter(1, 0), []*group{g}); unfiltered != nil {
		library := &origin.Library{Episodes: f.starts}
		shapes = lists.Map(g.wrongNewest(), func(c *column) origin.Origin {
			plain := &origin.Source{Values: unfiltered[c.element*f.length:][:f.length]}
			return library.Fit(c.logged(), origin.Place{Source: plain})
		})
	}
	for _, share := range smoothing(shapes) {
		f.offerPlainest(contractFilter, [2]float64{share, 0})
		for _, start := range f.targetStarts() {
			smoothed := faults.OnOutputs(ir.Act, faults.Smoothed(share, 0, start), g.channel)
			f.offer(rewire(finding.Filter, 3, smoothed,
				"the target is smoothed on its way to the motors, with a weight of %.4g", share))
		}
		smoothed := faults.OnInputs(ir.Act, faults.Smoothed(share, 0, faults.FromZero), f.actionTensors()...)
		f.offer(rewire(finding.Filter, 3, smoothed, "the action is smoothed, with a weight of %.4g", share))
	}
	if share, limit := f.accelerationLimit(g); limit > 0 {
		f.offerPlainest(contractFilter, [2]float64{share, limit})
	}
	var steps []float64
	for _, c := range g.columns {
		steps = append(steps, series.Minus(c.recorded, f.starts.Earlier(c.recorded, 1))...)
	}
	if step, count := pileAtTheTop(steps, 2*g.columns[0].slack); count > 3 {
		for _, start := range f.targetStarts() {
			limited := faults.OnOutputs(ir.Act, faults.Smoothed(1, step, start), g.channel)
			f.offer(rewire(finding.Filter, 2, limited, "the target moves by at most %.4g a tick", step))
		}
	}
}

func (f *fitter) smoothedSignals(g *group, share float64) {
	for _, port := range f.Controller.Program.Observe().Inputs {
		for _, start := range []faults.Start{{}, faults.FromZero} {
			if strings.Contains(g.term.Formula, port.Name) {
				smoothed := faults.OnInputs(ir.Observe, faults.Smoothed(share, 0, start), port.Name)
				f.offer(rewire(finding.Filter, 2, smoothed, "%s is smoothed, with a weight of %.4g", port.Name, share))
			}
		}
	}
}

// pileAtTheTop gives the largest magnitude among some values, and how many have it.
func pileAtTheTop(values []float64, slack float64) (top float64, count int) {
	for _, v := range values {
		if math.Abs(v) > top {
			top = math.Abs(v)
		}
	}
	pile := slices.DeleteFunc(lists.Map(values, math.Abs), func(v float64) bool { return !(v > top-slack) })
	if top < 10*slack {
		return 0, 0
	}
	return series.Plainest(series.Median(pile), slack/8), len(pile)
}

// accelerationLimit undoes each moving average in turn, and takes the one that leaves the most second differences at
// their largest.
func (f *fitter) accelerationLimit(g *group) (share, limit float64) {
	most := 3
	var bends [2][]float64
	for _, c := range g.columns {
		// A target that is sent late jumps where it starts to move.
		const latest = 3
		recorded := f.starts.Earlier(c.recorded, -latest)
		for i, values := range [][]float64{f.starts.Changes(recorded), f.starts.Earlier(recorded, 1)} {
			bends[i] = append(bends[i], f.starts.Changes(f.starts.Changes(values))...)
		}
	}
	undone := make([]float64, len(bends[0]))
	for percent := 100.0; percent >= 5; percent-- {
		for i := range undone {
			undone[i] = bends[0][i]*100/percent + bends[1][i]
		}
		if top, count := pileAtTheTop(undone, 4*f.halfUnit["target"]*200/percent+1e-5); count > most {
			share, limit, most = percent/100, top, count
		}
	}
	return share, limit
}
