package explain

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const longestLag = 10

// lagOf gives how many ticks ago the contract had what some columns hold, from a range, or 0.
func (f *fitter) lagOf(columns []*column, source func(*column) *column, from, to int) (lag int) {
	const some = 6
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.wrong == 0 })
	best := 0.0
	for ago := from; ago <= to; ago++ {
		sum := 0.0
		for _, c := range columns[:min(some, len(columns))] {
			sum += c.likeness(c.recorded, f.continued(source(c).computed, ago))
		}
		if sum > best+1e-9 {
			lag, best = ago, sum
		}
	}
	return lag
}

func itself(c *column) *column { return c }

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
		if lag := f.lagOf(g.newest(), itself, 0, longestLag); lag > 0 && g.term.Feedback == nil {
			lags = append(lags, lag)
		}
		// A term of several signals follows none of them alone, and a queue has no inputs on the ticks between.
		if strings.Contains(g.term.Formula, "anchor_") || contract.ReplanTicks(f.contract()) > 1 {
			lags = append(lags, 1, 2, 3)
		}
	}
	slices.Sort(lags)
	for _, lag := range slices.Compact(lags) {
		f.lateSignals(lag)
	}
	if g := f.wrongTarget(); g != nil {
		if lag := f.lagOf(g.columns, itself, 0, longestLag); lag > 0 {
			for _, start := range f.targetStarts() {
				delayed := faults.OnOutputs(ir.Act, faults.Delayed(lag, start), "position")
				f.offer(rewire(finding.Delay, 1, delayed, "the target is sent %s late", ticks(lag)))
			}
			delayed := faults.OnOutputs(ir.Act, faults.Delayed(lag, faults.Start{}))
			f.offer(rewire(finding.Delay, 1, delayed, "the command is sent %s late", ticks(lag)))
			for _, start := range []faults.Start{{}, faults.FromZero} {
				delayed := faults.OnInputs(ir.Act, faults.Delayed(lag, start), f.actionTensors()...)
				f.offer(rewire(finding.Delay, 1, delayed, "the network's output is used %s late", ticks(lag)))
			}
		}
	}
}

// otherDelays is for a term that has a delay of its own.
func (f *fitter) otherDelays(g *group) {
	for delay := range min(2*g.term.Delay+1, longestLag+1) {
		f.offer(edit(finding.Delay, 1, func(c *pb.Contract) { g.in(c).Delay = delay },
			"%s has a delay of %d, not %d", g.name, delay, g.term.Delay))
	}
}

func (f *fitter) lateSignals(lag int) {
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
		f.offerLate(names, lag)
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
func (f *fitter) offerLate(names []string, lag int) {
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
	for _, start := range []faults.Start{{}, {Carries: true}} {
		delayed := faults.OnInputs(ir.Observe, faults.Delayed(lag, start), names...)
		f.offer(rewire(kind, 2, delayed, "%s %s %s late", some(names, ", "), verb, ticks(lag)), alternatives...)
	}
}

// lookahead finds the step that each row of a reference holds.
func (f *fitter) lookahead() {
	const reach = 24
	for _, g := range f.wrongTerms() {
		if g.term.Rows == nil || !f.wants(finding.Lookahead) {
			continue
		}
		first, steps := g.newest(), slices.Clone(g.term.Rows)
		for row := range steps {
			own := slices.DeleteFunc(slices.Clone(g.columns), func(c *column) bool { return c.row != row || c.age > 0 })
			if slices.ContainsFunc(own, func(c *column) bool { return c.wrong > 0 }) {
				far := min(reach, f.length/3)
				inFirstRow := func(c *column) *column { return first[c.element] }
				steps[row] = g.term.Rows[0] - int64(f.lagOf(own, inFirstRow, -far, int(g.term.Rows[0])))
			}
		}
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
			shift := median(minus(g.columns[0].recorded, g.columns[0].computed))
			if strings.Contains(g.term.Formula, "tick") && shift == math.Round(shift) {
				f.offer(edit(finding.Lookahead, 1, func(c *pb.Contract) { faults.Shift(g.in(c), []float64{shift}) },
					"the model is asked for a frame that is %+g from the contract's", shift))
			}
		}
	}
}

// turnPerTick gives the angle by which a sinusoid advances.
func (f *fitter) turnPerTick(series []float64) float64 {
	before, after := f.continued(series, 1), f.continued(series, -1)
	var cosines []float64
	for i, now := range series {
		if math.Abs(now) > 0.3 && now != before[i] && now != after[i] {
			cosines = append(cosines, (before[i]+after[i])/(2*now))
		}
	}
	return math.Acos(median(cosines))
}

func (f *fitter) clocks() {
	clocks := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool { return !f.isClock(g) })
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
	if exact == nil {
		return
	}
	stated := contract.Float(exact)
	byPeriod := clockFamily(exact, "*", func(period float64) float64 { return period })
	byRate := clockFamily(exact, "/", func(rate float64) float64 { return 1 / rate })
	c := clocks[0].newest()[0]
	period := stated * f.turnPerTick(c.computed) / f.turnPerTick(c.recorded)
	if !(period > 0 && period < 1e3) {
		return
	}
	start := f.nearest(clocks, byPeriod, [][2]float64{{period, 0.01}, {period, 0.25}, {period, 0.5}, {period, 0.75}}...)
	at := f.refine(clocks, byPeriod, start, [2]float64{period * 1e-3, 1e-3})
	f.offerPlainest(byPeriod, at)
	f.offerPlainest(byRate, [2]float64{1 / at[0], at[1]})
	f.offerPlainest(func(start, _ float64) candidate { return byPeriod(stated, start) }, [2]float64{at[1], 0})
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
	if !slices.ContainsFunc(f.wrongTerms(), func(g *group) bool { return g.term.History != nil }) {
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

func (f *fitter) chunks() {
	chunk, g := f.contract().Action.Chunk, f.wrongTarget()
	if chunk == nil || g == nil && f.misfit == nil {
		return
	}
	f.chunkTiming(chunk)
	if g == nil || !f.wants(finding.ChunkWeights) {
		return
	}
	weighed := func(k, _ float64) candidate {
		heaviest := pb.Chunk_NEWEST
		if k > 0 {
			heaviest = pb.Chunk_OLDEST
		}
		return edit(finding.ChunkWeights, 1, func(c *pb.Contract) {
			c.Action.Chunk = &pb.Chunk{Horizon: chunk.Horizon, FirstRow: chunk.FirstRow, Mode: pb.Chunk_ENSEMBLE}
			c.Action.Chunk.K, c.Action.Chunk.Heaviest = math.Abs(k), heaviest
		}, "predictions are blended with the %s heaviest, and k = %.4g", contract.Word(heaviest), math.Abs(k))
	}
	target := []*group{g}
	start := f.nearest(target, weighed, [][2]float64{{-1.5}, {-0.4}, {-0.05}, {0.05}, {0.4}, {1.5}}...)
	f.offerPlainest(weighed, f.refine(target, weighed, start, [2]float64{1e-3, 0}))
}

func (f *fitter) chunkTiming(chunk *pb.Chunk) {
	tensors := f.actionTensors()
	output := tensors[0]
	for _, first := range []int{-1, 2, 3} {
		shifted := faults.OnInputs(ir.Act, faults.FromRow(first, int(chunk.Horizon)), tensors...)
		row := int(chunk.FirstRow) + first
		f.offer(rewire(finding.ChunkTiming, 1, shifted, "each chunk is played from its row %d", row))
	}
	// With several networks, the ticks that have outputs are not those of the chunks.
	if len(f.contract().Networks) > 0 {
		return
	}
	asked := slices.IndexFunc(f.ticks[1:], func(tick *trace.Tick) bool { return tick.Has("outputs") }) + 1
	intervals := []int{asked}
	// A log may hold a chunk on every tick, also where it was not taken.
	if asked == 1 && chunk.Mode == pb.Chunk_QUEUE {
		intervals = ir.Span(1, int(contract.PlayableRows(chunk))+1)
	}
	values, _ := f.ticks[0].Numbers("outputs", output)
	shape := contract.ByName(f.contract().Outputs)[output].Shape
	rows := int64(len(values)) / shape[len(shape)-1]
	kind := finding.ChunkTiming
	if chunk.Mode == pb.Chunk_ENSEMBLE {
		// Without a chunk for each tick there is nothing to blend.
		kind = finding.ChunkWeights
	}
	for _, interval := range intervals {
		if rows == chunk.Horizon {
			every := strings.TrimPrefix(ticks(interval), "a ")
			f.offer(edit(kind, 1, func(c *pb.Contract) {
				c.Action.Chunk = &pb.Chunk{Horizon: rows, FirstRow: chunk.FirstRow, Mode: pb.Chunk_QUEUE}
				c.Action.Chunk.ReplanTicks = int64(interval)
			}, "the network runs every %s, and its rows are played in turn", every))
			continue
		}
		f.offer(edit(finding.ChunkTiming, 1, func(c *pb.Contract) {
			c.Action.Chunk.Horizon, c.Action.Chunk.ReplanTicks = rows, min(chunk.ReplanTicks, 1)*int64(interval)
			contract.ByName(c.Outputs)[output].Shape[len(shape)-2] = rows
		}, "a chunk has %d rows, and the contract says %d", rows, chunk.Horizon))
	}
}

// headings finds, for each episode, the angle by which the reference is turned. A term is a sinusoid of it.
func (f *fitter) headings() {
	terms := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool {
		return !strings.Contains(g.term.Formula, contract.RefAnchorQuat)
	})
	if len(terms) == 0 || !f.wants(finding.Anchor) {
		return
	}
	turned := func(angles ...float64) candidate {
		degrees := lists.Map(angles, func(angle float64) string {
			return fmt.Sprintf("%.3g°", math.Remainder(angle*degree, 360))
		})
		yawed := faults.OnInputs(ir.Observe, faults.Yawed(angles, f.caller.ScalarLast), contract.RefAnchorQuat)
		return rewire(finding.Anchor, len(angles), yawed,
			"the reference is not aligned to the starting heading: it is turned by %s", some(degrees, ", "))
	}
	// A quaternion follows half the angle, and a matrix all of it.
	for _, whole := range []float64{math.Pi, 2 * math.Pi} {
		recorded, none := joined(terms)
		quarter, half := f.probe(turned(whole/2), terms), f.probe(turned(whole), terms)
		if quarter == nil || half == nil {
			return
		}
		cosine := lists.Map(minus(none, half), func(v float64) float64 { return v / 2 })
		fixed := minus(none, cosine)
		var angles []float64
		for _, start := range slices.Compact(slices.Clone(f.starts[:f.length])) {
			own := minus(recorded, fixed)
			for i := range own {
				if f.starts[i%f.length] != start {
					own[i] = math.NaN()
				}
			}
			a, b := solve(own, cosine, minus(quarter, fixed))
			angles = append(angles, math.Atan2(b, a)*whole/math.Pi)
		}
		if !slices.ContainsFunc(angles, math.IsNaN) {
			f.offer(turned(angles...))
		}
	}
}
