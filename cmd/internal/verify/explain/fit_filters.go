package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// continued gives a series of an earlier tick, with NaN where that is in another episode.
func (l *log) continued(series []float64, ago int) []float64 {
	earlier := slices.Repeat([]float64{math.NaN()}, len(series))
	for tick := range series {
		if at := tick - ago; at >= 0 && at < len(series) && l.starts[at] == l.starts[tick] {
			earlier[tick] = series[at]
		}
	}
	return earlier
}

// smoothing gives the weight of the new value in a moving average that a group follows, or 0. Another slope or offset
// does not hide it.
func (f *fitter) smoothing(g *group, plain []float64) float64 {
	var shares []float64
	for i, c := range g.columns {
		if c.age == 0 && c.wrong > 0 {
			change := func(series []float64) []float64 { return minus(series, f.continued(series, 1)) }
			last := f.continued(c.recorded, 1)
			_, kept := solve(change(c.recorded), change(plain[i*f.length:][:f.length]), change(last))
			shares = append(shares, 1-kept)
		}
	}
	if share := median(shares); share > 0.005 && share < 0.99 {
		return share
	}
	return 0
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
		_, plain := joined([]*group{g})
		if share := f.smoothing(g, plain); share > 0 && g.term.Feedback == nil {
			f.smoothedSignals(g, share)
		}
	}
	if g := f.wrongTarget(); g != nil {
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
	_, plain := joined([]*group{g})
	if unfiltered := f.probe(contractFilter(1, 0), []*group{g}); unfiltered != nil {
		plain = unfiltered
	}
	if share := f.smoothing(g, plain); share > 0 {
		f.offerPlainest(contractFilter, [2]float64{share, 0})
		for _, start := range f.targetStarts() {
			smoothed := faults.OnOutputs(ir.Act, movingAverage(share, start), "position")
			f.offer(rewire(finding.Filter, 3, smoothed,
				"the target is smoothed on its way to the motors, with a weight of %.4g", share))
		}
		smoothed := faults.OnInputs(ir.Act, movingAverage(share, faults.FromZero), f.actionTensors()...)
		f.offer(rewire(finding.Filter, 3, smoothed, "the action is smoothed, with a weight of %.4g", share))
	}
	if share, limit := f.accelerationLimit(g); limit > 0 {
		f.offerPlainest(contractFilter, [2]float64{share, limit})
	}
	var steps []float64
	for _, c := range g.columns {
		steps = append(steps, minus(c.recorded, f.continued(c.recorded, 1))...)
	}
	if step, count := pileAtTheTop(steps, 2*g.columns[0].slack); count > 3 {
		for _, start := range f.targetStarts() {
			limited := faults.OnOutputs(ir.Act, faults.Smoothed(1, step, start), "position")
			f.offer(rewire(finding.Filter, 2, limited, "the target moves by at most %.4g a tick", step))
		}
	}
}

func movingAverage(share float64, start faults.Start) faults.Transform {
	return faults.Smoothed(plainest(share, 2e-4), 0, start)
}

func (f *fitter) smoothedSignals(g *group, share float64) {
	for _, port := range f.Controller.Program.Observe().Inputs {
		for _, start := range []faults.Start{{}, faults.FromZero} {
			if strings.Contains(g.term.Formula, port.Name) {
				smoothed := faults.OnInputs(ir.Observe, movingAverage(share, start), port.Name)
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
	return plainest(median(pile), slack/8), len(pile)
}

// accelerationLimit undoes each moving average in turn, and takes the one that leaves the most second differences at
// their largest.
func (f *fitter) accelerationLimit(g *group) (share, limit float64) {
	most := 3
	var bends [2][]float64
	for _, c := range g.columns {
		last := f.continued(c.recorded, 1)
		for i, series := range [][]float64{minus(c.recorded, last), last} {
			change := minus(series, f.continued(series, 1))
			bends[i] = append(bends[i], minus(change, f.continued(change, 1))...)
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
