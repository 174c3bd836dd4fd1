package origin

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Fit says how a column follows from one place, if it does.
func (l *Library) Fit(column Column, place Place) Origin {
	x := place.Values
	if place.Lag != 0 {
		x = l.Earlier(x, place.Lag)
	}
	p := pairing{Column: column, x: x, episodes: l.Episodes}
	best := p.straight()
	for _, shape := range []func() Origin{p.clipped, p.wrapped, p.rounded, p.smoothed} {
		if best.Share == 1 {
			break
		}
		// A shape has numbers of its own, and so must account for half of what the line leaves.
		if o := shape(); o.Fits() && 1-o.Share <= (1-best.Share)/2 {
			best = o
		}
	}
	best.Place = place
	best.Likeness = math.Abs(series.MomentsOf(x, column.Values).Correlation())
	if best.Share == 0 {
		best.Line = Identity
	}
	return best
}

// pairing is a column, and the series x that it may follow.
type pairing struct {
	Column
	x        []float64
	episodes series.Episodes
}

// share gives that of the compared ticks on which the column is what a function makes of x.
func (p pairing) share(line Line, model func(onLine, logged float64) float64) float64 {
	var compared, right float64
	for tick, y := range p.Values {
		if !math.IsNaN(y + p.x[tick]) {
			compared++
			if isWithin(y, model(line.At(p.x[tick]), y), p.Slack, line.Slope) {
				right++
			}
		}
	}
	if compared < fewestPoints {
		return 0
	}
	return right / compared
}

func asItIs(onLine, _ float64) float64 { return onLine }

// lineOf fits some values in the column's place.
func (p pairing) lineOf(values []float64) (Line, bool) {
	return fitLine(p.x, values, p.Slack, p.PrefersShift)
}

func (p pairing) straight() Origin {
	if p.share(Identity, asItIs) == 1 {
		return Origin{Line: Identity, Share: 1}
	}
	line, ok := p.lineOf(p.Values)
	if !ok {
		return Origin{}
	}
	return Origin{Line: line, Share: p.share(line, asItIs)}
}

func (p pairing) clipped() Origin {
	line, ok := p.lineOf(p.insideItsBounds())
	if !ok || line.Slope == 0 {
		// A column that is nearly always at a bound shows no line of its own.
		line = Identity
	}
	sorted := series.Sorted(p.Values)
	if len(sorted) == 0 {
		return Origin{}
	}
	low, high := sorted[0], sorted[len(sorted)-1]
	clip := &pb.Range{}
	for tick, y := range p.Values {
		switch onLine := line.At(p.x[tick]); {
		case isWithin(y, onLine, p.Slack, line.Slope):
		case onLine > high && p.Near(y, high) && clip.Max == nil:
			clip.Max = new(series.Plainest(high, p.Slack/4))
		case onLine < low && p.Near(y, low) && clip.Min == nil:
			clip.Min = new(series.Plainest(low, p.Slack/4))
		}
	}
	if clip.Min == nil && clip.Max == nil || p.Near(low, high) {
		return Origin{}
	}
	limit := func(onLine, _ float64) float64 { return max(low, min(high, onLine)) }
	return Origin{Line: line, Clip: clip, Share: p.share(line, limit)}
}

func (p pairing) wrapped() Origin {
	// Most changes from one tick to the next do not cross the seam.
	changes := pairing{Column: p.Column, x: p.episodes.Changes(p.x)}
	changes.Slack *= 2
	changes.PrefersShift = false
	line, ok := changes.lineOf(p.episodes.Changes(p.Values))
	turn := 2 * math.Pi * math.Abs(line.Slope)
	if !ok || line.Offset != 0 || turn < 100*p.Slack {
		return Origin{}
	}
	offsets := make([]float64, len(p.x))
	for tick, y := range p.Values {
		offsets[tick] = math.Remainder(y-line.Slope*p.x[tick], turn)
	}
	line.Offset = series.Plainest(series.Median(offsets), p.Slack, 0)
	nearestTurn := func(onLine, logged float64) float64 { return logged - math.Remainder(logged-onLine, turn) }
	return Origin{Line: line, Turn: turn, Share: p.share(line, nearestTurn)}
}

// rounded allows an error of a whole step, as a cast to an integer makes.
func (p pairing) rounded() Origin {
	step := p.Grid()
	if step == 0 {
		return Origin{}
	}
	coarse := p
	coarse.Slack = step / 2
	if coarse.share(Identity, asItIs) == 1 {
		return Origin{Line: Identity, Step: step, Share: 1}
	}
	// Over a few steps, any source would do.
	const fewestSteps = 8
	o := coarse.straight()
	if p.Levels(fewestSteps) < fewestSteps || o.Slope == 0 || math.Abs(o.Slope) > 1 {
		return Origin{}
	}
	o.Step = step
	return o
}

// Grid gives the step of which all of a column's values are multiples, or 0.
func (c Column) Grid() float64 {
	const fewestLevels, finest = 3, 8
	levels := slices.CompactFunc(series.Sorted(c.Values), func(a, b float64) bool { return c.Near(a, b) })
	if len(levels) < fewestLevels {
		return 0
	}
	step := levels[1] - levels[0]
	for _, gap := range series.Minus(levels[1:], levels) {
		// This is Euclid's algorithm, for numbers that have an error.
		for rest := math.Abs(math.Remainder(gap, step)); rest > step/20 && step > finest*c.Slack; {
			step, rest = rest, math.Abs(math.Remainder(step, rest))
		}
	}
	span := levels[len(levels)-1] - levels[0]
	step = span / math.Round(span/step)
	far := max(-levels[0], levels[len(levels)-1])
	step = series.Plainest(far/math.Round(far/step), c.Slack*step/far/4, 1/Degree)
	isOff := func(v float64) bool { return !c.Near(v, step*math.Round(v/step)) }
	if !(step > finest*c.Slack) || slices.ContainsFunc(levels, isOff) {
		return 0
	}
	return step
}

// smoothed tries the weight of an average of x itself, and then that of one of any line of x. The changes give the
// second, as an offset leaves them alone.
func (p pairing) smoothed() Origin {
	last := p.episodes.Earlier(p.Values, 1)
	changes := series.Minus(p.Values, last)
	plain, _ := series.Solve(changes, series.Minus(p.x, last), nil)
	if o := p.unsmoothed(plain, last); o.Fits() {
		return o
	}
	_, kept := series.Solve(changes, p.episodes.Changes(p.x), p.episodes.Changes(last))
	return p.unsmoothed(1-kept, last)
}

// unsmoothed undoes a moving average, and fits a line to the result.
func (p pairing) unsmoothed(weight float64, last []float64) Origin {
	if !(weight > 0.02 && weight < 0.99) {
		return Origin{}
	}
	weight = series.Plainest(weight, min(2e-4, 10*p.Slack))
	undone := p
	undone.Values, undone.Slack = make([]float64, len(last)), p.Slack/weight
	for tick, y := range p.Values {
		undone.Values[tick] = last[tick] + (y-last[tick])/weight
	}
	o := undone.straight()
	if o.Slope == 0 {
		return Origin{}
	}
	o.Weight = weight
	return o
}
