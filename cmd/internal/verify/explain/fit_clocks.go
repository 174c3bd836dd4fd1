package explain

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// turnPerTick gives the angle by which a sinusoid advances.
func (f *fitter) turnPerTick(values []float64) float64 {
	before, after := f.starts.Earlier(values, 1), f.starts.Earlier(values, -1)
	var cosines []float64
	for i, now := range values {
		if math.Abs(now) > 0.3 && now != before[i] && now != after[i] {
			cosines = append(cosines, (before[i]+after[i])/(2*now))
		}
	}
	return math.Acos(series.Median(cosines))
}

func (f *fitter) clocks() {
	clocks := f.wrongTerms()
	if f.network != nil && f.misfit == nil {
		clocks = allTerms(f.Controller)
	}
	clocks = slices.DeleteFunc(clocks, func(g *group) bool { return !f.isClock(g) })
	if len(clocks) == 0 || !f.wants(finding.Phase) {
		return
	}
	for _, threshold := range []float64{0.01, 0.1} {
		f.offer(edit(finding.Phase, 1, func(c *pb.Contract) {
			for _, g := range clocks {
				g.in(c).Formula = fmt.Sprintf("select(norm(command) < %g, 0, %s)", threshold, g.term.Formula)
			}
		}, "the clock is zero while the command is under %g", threshold))
	}
	exact := f.calls(clocks[0].term.Formula, "cycle").Args[1].Exact()
	isFitted := func(s step) bool { return s.Kind == finding.Phase && s.fitted > 0 }
	if exact == nil || slices.ContainsFunc(f.steps, isFitted) {
		return
	}
	stated := contract.Float(exact)
	byPeriod := clockFamily(exact, "*", func(period float64) float64 { return period })
	byRate := clockFamily(exact, "/", func(rate float64) float64 { return 1 / rate })
	compared, starts := clocks, f.clockStarts(clocks[0], stated)
	if f.network != nil {
		compared = f.results()
	}
	if starts == nil {
		return
	}
	start := f.nearest(compared, byPeriod, starts...)
	at := f.refine(compared, byPeriod, start, [2]float64{start[0] * 1e-3, 1e-3})
	byStart := func(start, _ float64) candidate { return byPeriod(stated, start) }
	f.offerPlainest(byStart, f.refine(compared, byStart, [2]float64{at[1]}, [2]float64{1e-3}))
	f.offerPlainest(byPeriod, at)
	f.offerPlainest(byRate, [2]float64{1 / at[0], at[1]})
	if f.has(wallClock) {
		start := f.nearest(compared, onWallClock, [][2]float64{{0}, {0.25}, {0.5}, {0.75}}...)
		f.offer(onWallClock(0, 0))
		f.offerPlainest(onWallClock, f.refine(compared, onWallClock, start, [2]float64{1e-3}))
	}
}

// wallClock is the key of the seconds that a tick's "t" is past its episode's first, in a log whose ticks are uneven.
const wallClock = "wall_clock_of_the_log"

// addWallClock gives the ticks that key, if they are uneven.
func (l *log) addWallClock() {
	times := origin.Columns(l.ticks, "t")
	if len(times) != 1 {
		return
	}
	intervals := series.Sorted(l.starts.Changes(times[0]))
	if len(intervals) == 0 || intervals[len(intervals)-1]-intervals[0] < 1e-5 {
		return
	}
	for i, tick := range l.ticks {
		l.ticks[i] = tick.With(wallClock, times[0][i]-times[0][l.starts[i]])
	}
}

// onWallClock is the family of clocks that are read from the time of day, by their start.
func onWallClock(start, _ float64) candidate {
	start -= math.Floor(start)
	change := edit(finding.Phase, 1, func(c *pb.Contract) {
		faults.InCalls("cycle", fmt.Sprintf("((%s / $2 + %.6f) %% 1)", wallClock, start))(c)
		signal := &pb.Signal{Name: wallClock, Type: pb.Signal_ARRAY, Shape: []int64{1}, Source: pb.Signal_GIVEN}
		c.Signals = append(c.Signals, signal)
	}, "the clock follows the time of day and not the count of ticks, from %.4g of a cycle", start)
	change.fix = "advance the clock by the contract's tick on each tick, from its start at each reset"
	// No contract that a user could run has that signal.
	change.Rewire = func(faults.Wiring) {}
	return change
}

// clockStarts lists periods and phases to fit a clock from. Behind a network, its period cannot be read off.
func (f *fitter) clockStarts(clock *group, stated float64) (starts [][2]float64) {
	period := stated
	if f.network != nil {
		starts = [][2]float64{{stated / 2, 0.01}, {stated * 0.75, 0.01}, {stated * 1.4, 0.01}, {stated * 2, 0.01}}
	} else {
		c := clock.newest()[0]
		period *= f.turnPerTick(c.computed) / f.turnPerTick(c.recorded)
	}
	if !(period > 0 && period < 1e3) {
		return nil
	}
	return append(starts, [][2]float64{{period, 0.01}, {period, 0.25}, {period, 0.5}, {period, 0.75}}...)
}

// clockFamily gives clocks of another period and start. The first parameter multiplies or divides a period of one
// second, as the operator says, and periodOf gives the result.
func clockFamily(stated *big.Rat, operator string, periodOf func(float64) float64) family {
	return func(value, start float64) candidate {
		call := "cycle($1, $2)"
		var wording []string
		if period := periodOf(value); math.Abs(period/contract.Float(stated)-1) > 2e-6 {
			call = fmt.Sprintf("cycle($1, $2 %s %.6g / (%s))", operator, value, stated.RatString())
			const otherPeriod = "has a period of %.4g s, and the contract says %.4g s"
			wording = append(wording, fmt.Sprintf(otherPeriod, period, contract.Float(stated)))
		}
		start -= math.Round(start)
		if start != 0 {
			call = fmt.Sprintf("(%s + %.6f)", call, start)
			wording = append(wording, fmt.Sprintf("is %+.4g of a cycle off", start))
		}
		change := faults.InCalls("cycle", call)
		return edit(finding.Phase, len(wording), change, "the clock %s", strings.Join(wording, "; and it "))
	}
}

func (f *fitter) rates() {
	if f.period > 0 {
		f.offer(edit(finding.Rate, 0, func(c *pb.Contract) {
			c.ControlHz = contract.Fraction(big.NewRat(int64(math.Round(1000/f.period)), 1000))
			c.Deployment.PublishHz = nil
		}, "the clocks follow the loop's own rate"))
	}
	hasHistory := func(g *group) bool { return g.term.History != nil }
	if f.network == nil && !slices.ContainsFunc(f.wrongTerms(), hasHistory) {
		return
	}
	for stride := int64(1); stride <= 4; stride++ {
		f.offer(edit(finding.Rate, 1, func(c *pb.Contract) {
			for _, input := range c.Inputs {
				for _, term := range input.Terms {
					if term.History != nil {
						term.History.Stride = stride
					}
				}
			}
		}, "the history's frames are %s apart", ticks(int(stride))))
	}
}
