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
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// lagOf gives by how many ticks most of a group's wrong columns are late, or 0.
func lagOf(g *group) (lag int) {
	votes := map[int]int{}
	for _, c := range g.wrongNewest() {
		if c.found.Fits() && c.from != nil && c.from.group == g && c.from.row == c.row {
			votes[c.lateness()]++
			if votes[c.lateness()] > votes[lag] {
				lag = c.lateness()
			}
		}
	}
	return lag
}

func ticks(count int) string {
	if count == 1 {
		return "a tick"
	}
	return fmt.Sprint(count, " ticks")
}

func (f *fitter) lags() {
	if !f.wants(finding.Delay, finding.Lookahead) {
		return
	}
	var lags []int
	for _, g := range f.wrongTerms() {
		if g.term.Delay > 0 {
			f.otherDelays(g)
		}
		if lag := lagOf(g); lag > 0 && g.term.Feedback == nil {
			lags = append(lags, lag)
		}
		// A term of several signals follows none of them alone, and a queue has no inputs on the ticks between.
		if strings.Contains(g.term.Formula, "anchor_") || contract.ReplanTicks(f.contract()) > 1 {
			lags = append(lags, 1, 2, 3)
		}
	}
	slices.Sort(lags)
	for _, lag := range slices.Compact(lags) {
		f.lateSignals(lag, faults.Start{}, faults.Start{Carries: true})
	}
	for _, g := range f.wrongTargets() {
		if lag := lagOf(g); lag > 0 {
			f.lateTargets(g, lag)
		} else if !slices.ContainsFunc(g.columns, func(c *column) bool { return c.wrong > 0 && c.found.Fits() }) {
			// Under a further fault that has no shape, no lag can be read off.
			for lag := 1; lag <= 3; lag++ {
				f.lateTargets(g, lag)
			}
		}
	}
}

func (f *fitter) lateTargets(g *group, lag int) {
	for _, start := range f.targetStarts() {
		delayed := faults.OnOutputs(ir.Act, faults.Delayed(lag, start), g.channel)
		f.offer(rewire(finding.Delay, 1, delayed, "the target is sent %s late", ticks(lag)))
	}
	delayed := faults.OnOutputs(ir.Act, faults.Delayed(lag, faults.Start{}))
	f.offer(rewire(finding.Delay, 1, delayed, "the command is sent %s late", ticks(lag)))
	for _, start := range []faults.Start{{}, faults.FromZero} {
		delayed := faults.OnInputs(ir.Act, faults.Delayed(lag, start), f.actionTensors()...)
		f.offer(rewire(finding.Delay, 1, delayed, "the network's output is used %s late", ticks(lag)))
	}
}

// otherDelays is for a term that has a delay of its own.
func (f *fitter) otherDelays(g *group) {
	for delay := range min(2*g.term.Delay+1, longestLag+1) {
		f.offer(edit(finding.Delay, 1, func(c *pb.Contract) { g.in(c).Delay = delay },
			"%s has a delay of %d, not %d", g.name, delay, g.term.Delay))
	}
}

// lateSignals takes what a late signal may hold after a reset.
func (f *fitter) lateSignals(lag int, starts ...faults.Start) {
	var all, measured, references []string
	for _, port := range f.Controller.Program.Observe().Inputs {
		all = append(all, port.Name)
		if strings.HasPrefix(port.Name, contract.RefPrefix) {
			references = append(references, port.Name)
		} else if contract.ByName(f.contract().Signals)[port.Name].Source != pb.Signal_GIVEN {
			measured = append(measured, port.Name)
		}
	}
	for _, names := range append(slices.Collect(slices.Chunk(all, 1)), measured, references, all) {
		f.offerLate(names, lag, starts)
	}
	for _, g := range f.wrongTerms() {
		if g.term.History != nil {
			continue
		}
		input := f.contract().Inputs[g.input].Name
		columns := f.tensors[key{input, true}].columns
		places := lists.Map(g.columns, func(c *column) int { return slices.Index(columns, c) })
		delayed := faults.OnOutputs(ir.Observe, faults.DelayedAt(places, lag), input)
		f.offer(rewire(finding.Delay, 2, delayed, "%s is zero at first, and then %s late", g.name, ticks(lag)))
	}
	for _, start := range []faults.Start{{}, faults.FromZero} {
		delayed := faults.OnOutputs(ir.Observe, faults.Delayed(lag, start))
		f.offer(rewire(finding.Delay, 2, delayed, "the whole observation is %s late", ticks(lag)))
	}
}

// offerLate delays some signals together. A late reference is a fault of the look-ahead.
func (f *fitter) offerLate(names []string, lag int, starts []faults.Start) {
	kind := finding.Delay
	var alternatives []finding.Kind
	notOfReference := func(name string) bool { return !strings.HasPrefix(name, contract.RefPrefix) }
	if names != nil && !slices.ContainsFunc(names, notOfReference) {
		kind, alternatives = finding.Lookahead, []finding.Kind{finding.Delay}
	}
	verb := "are"
	if len(names) == 1 {
		verb = "is"
	}
	for _, start := range starts {
		delayed := faults.OnInputs(ir.Observe, faults.Delayed(lag, start), names...)
		f.offer(rewire(kind, 2, delayed, "%s %s %s late", some(names, ", "), verb, ticks(lag)), alternatives...)
	}
}

// lookahead finds the step that each row of a reference holds.
func (f *fitter) lookahead() {
	for _, g := range f.wrongTerms() {
		if g.term.Rows == nil || !f.wants(finding.Lookahead) {
			continue
		}
		steps := f.stepsOf(g)
		f.offer(edit(finding.Lookahead, 1, func(c *pb.Contract) {
			if slices.Equal(c.FutureSteps, g.term.Rows) {
				c.FutureSteps = steps
			}
			for _, input := range c.Inputs {
				for _, term := range input.Terms {
					if slices.Equal(term.Steps, g.term.Rows) {
						term.Steps = steps
					}
				}
			}
		}, "the reference is sampled at the steps %v, and the contract says %v", steps, g.term.Rows))
		f.offer(edit(finding.Lookahead, 1, func(c *pb.Contract) { g.in(c).Steps = steps },
			"%s is sampled at the steps %v, and the contract says %v", g.name, steps, g.term.Rows))
	}
	if c := f.contract(); c.Reference != nil {
		for _, g := range f.wrongTerms() {
			shift := series.Median(series.Minus(g.columns[0].recorded, g.columns[0].computed))
			if strings.Contains(g.term.Formula, "tick") && shift == math.Round(shift) {
				f.offer(edit(finding.Lookahead, 1, func(c *pb.Contract) { faults.Shift(g.in(c), []float64{shift}) },
					"the model is asked for a frame that is %+g from the contract's", shift))
			}
		}
	}
}

// stepsOf looks for each wrong row of a reference in the first row, some ticks earlier or later.
func (f *fitter) stepsOf(g *group) []int64 {
	const mostTried = 6
	steps := slices.Clone(g.term.Rows)
	for row := range steps {
		votes := map[int64]float64{}
		columns := slices.DeleteFunc(g.wrongNewest(), func(c *column) bool { return c.row != row })
		for _, c := range columns[:min(mostTried, len(columns))] {
			library := &origin.Library{Episodes: f.starts, Sources: []*origin.Source{{Values: g.newest()[c.element].computed}}}
			library.LongestLag, library.LongestLead = int(g.term.Rows[0]), min(farthestStep, f.length/3)
			found := library.Find(c.logged())
			step := g.term.Rows[0] - int64(found.Lag)
			votes[step] += found.Share + found.Likeness
			if votes[step] > votes[steps[row]] {
				steps[row] = step
			}
		}
	}
	return steps
}

// ages is for a history whose frames repeat each other.
func (f *fitter) ages() {
	if !f.wants(finding.HistoryShift) {
		return
	}
	for i, layout := range f.Controller.Inputs[:len(f.contract().Inputs)] {
		held := map[*lower.Term][]int{}
		var names []string
		for _, g := range f.wrongTerms() {
			if frames := heldFrames(layout, g); g.input == i && frames != nil {
				held[g.term], names = frames, append(names, g.name)
			}
		}
		if names == nil {
			continue
		}
		repeated := faults.OtherFrames(layout, func(term *lower.Term, frame int) int {
			if held[term] == nil {
				return frame
			}
			return held[term][frame]
		})
		f.offer(rewire(finding.HistoryShift, 1, faults.OnOutputs(ir.Observe, repeated, layout.Name),
			"the history of %s repeats frames: counted from the newest, it holds the frames %v",
			some(names, ", "), held[contract.ByName(layout.Terms)[names[0]]]))
	}
}

// heldFrames gives the frame that each of a term's holds, counted from the newest. It is nil unless some repeat.
func heldFrames(layout lower.Layout, g *group) []int {
	ages := faults.Ages(layout, g.term)
	frames := ir.Span(0, len(ages))
	for _, c := range g.columns {
		if c.wrong > 0 && c.isOwn() && slices.Contains(ages, c.age+c.lateness()) {
			frames[slices.Index(ages, c.age)] = slices.Index(ages, c.age+c.lateness())
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(frames)))) == len(frames) {
		return nil
	}
	return frames
}
