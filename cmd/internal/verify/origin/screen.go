package origin

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
)

// view is the part of a column that should follow its source in a straight line, whatever is done to the rest.
type view struct {
	values []float64
	// last, unless it is nil, is the column on the tick before, whose share in a moving average is taken out first.
	last []float64
}

// views lists the ways to look at a column, the commonest first.
func (l *Library) views(column Column) []view {
	return []view{
		{values: column.insideItsBounds()},
		{values: column.largerBranch()},
		{values: column.Values, last: l.Earlier(column.Values, 1)},
	}
}

// insideItsBounds leaves out the least and the greatest value, which a clip may have made, if enough others remain.
func (c Column) insideItsBounds() []float64 {
	sorted := series.Sorted(c.Values)
	inside := c.where(func(v float64) bool { return !c.Near(v, sorted[0]) && !c.Near(v, sorted[len(sorted)-1]) })
	if (Column{Values: inside, Slack: c.Slack}).Levels(fewestPoints) < fewestPoints {
		return c.Values
	}
	return inside
}

// largerBranch keeps the values on one side of the widest gap between them, which a wrap may have made.
func (c Column) largerBranch() []float64 {
	sorted := series.Sorted(c.Values)
	if len(sorted) < 2 {
		return c.Values
	}
	gaps := series.Minus(sorted[1:], sorted)
	at := slices.Index(gaps, slices.Max(gaps))
	keepsLower := 2*at >= len(gaps)
	return c.where(func(v float64) bool { return v <= sorted[at] == keepsLower })
}

// where forgets the values that fail a test.
func (c Column) where(keep func(float64) bool) []float64 {
	kept := slices.Clone(c.Values)
	for tick, v := range kept {
		if !math.IsNaN(v) && !keep(v) {
			kept[tick] = math.NaN()
		}
	}
	return kept
}

// screen gives the places that correlate best with a view, in the library's order, and the next few.
// Few ticks pick a short list, and all ticks rank it.
func (l *Library) screen(v view) (likeliest, others []Place) {
	const fewTicks, shortList, kept = 20, 40, 6
	type scored struct {
		Place
		score float64
	}
	byScore := func(a, b scored) int { return cmp.Compare(b.score, a.score) }
	var best []scored
	usable := map[int][]int{}
	for lag := -l.LongestLead; lag <= l.LongestLag; lag++ {
		usable[lag] = l.usableTicks(v, lag)
		few := v.sample(usable[lag], fewTicks)
		for _, source := range l.Sources {
			next := scored{Place{source, lag}, few.correlation(source.Values, lag)}
			if len(best) < shortList || next.score > best[shortList-1].score {
				at, _ := slices.BinarySearchFunc(best, next, func(a, b scored) int { return cmp.Or(byScore(a, b), -1) })
				best = slices.Insert(best, at, next)[:min(len(best)+1, shortList)]
			}
		}
	}
	for i, s := range best {
		best[i].score = v.sample(usable[s.Lag], len(v.values)).correlation(s.Values, s.Lag)
	}
	slices.SortStableFunc(best, byScore)
	for _, s := range best {
		// Places that are each other's copy all stay, as only the caller can choose among them.
		if s.score > 0 && s.score > best[0].score-1e-7 {
			likeliest = append(likeliest, s.Place)
		} else if s.score > 0 && len(likeliest)+len(others) < kept {
			others = append(others, s.Place)
		}
	}
	slices.SortFunc(likeliest, func(a, b Place) int {
		return cmp.Or(a.Lag*a.Lag-b.Lag*b.Lag, slices.Index(l.Sources, a.Source)-slices.Index(l.Sources, b.Source))
	})
	return likeliest, others
}

// usableTicks lists those on which a view is known, and whose episode reaches back by a lag.
func (l *Library) usableTicks(v view, lag int) (ticks []int) {
	for tick, value := range v.values {
		at := tick - lag
		isInEpisode := at >= 0 && at < len(v.values) && l.Episodes[at] == l.Episodes[tick]
		if !math.IsNaN(value) && isInEpisode && (v.last == nil || !math.IsNaN(v.last[tick])) {
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// sample is a view on some ticks. Its values have a mean of 0 and a length of 1, and so has last, to which they are
// perpendicular.
type sample struct {
	ticks        []int
	values, last []float64
}

// sample spreads so many ticks evenly.
func (v view) sample(ticks []int, count int) (s sample) {
	count = min(count, len(ticks))
	s.last = make([]float64, count)
	for i := range count {
		tick := ticks[i*len(ticks)/count]
		s.ticks = append(s.ticks, tick)
		s.values = append(s.values, v.values[tick])
		if v.last != nil {
			s.last[i] = v.last[tick]
		}
	}
	standardize(s.last)
	shared := dot(s.values, s.last)
	for i := range s.values {
		s.values[i] -= shared * s.last[i]
	}
	standardize(s.values)
	return s
}

func standardize(values []float64) {
	m := series.MomentsOf(values, values)
	for i, v := range values {
		values[i] = 0
		if m.XX > 0 {
			values[i] = (v - m.X) / math.Sqrt(m.XX)
		}
	}
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// correlation gives its square. It is 0 for a source that stands still, and takes an unknown value for the middle one.
func (s sample) correlation(source []float64, lag int) float64 {
	if len(s.ticks) < fewestPoints {
		return 0
	}
	var sum, squares, withValues, withLast float64
	middle := source[s.ticks[len(s.ticks)/2]-lag]
	for i, tick := range s.ticks {
		if x := source[tick-lag] - middle; !math.IsNaN(x) {
			sum += x
			squares += x * x
			withValues += x * s.values[i]
			withLast += x * s.last[i]
		}
	}
	spread := squares - sum*sum/float64(len(s.ticks)) - withLast*withLast
	if !(spread > 1e-9*squares) {
		return 0
	}
	return withValues * withValues / spread
}
