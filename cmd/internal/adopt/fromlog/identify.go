package fromlog

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
)

// identify finds what the columns of all inputs are.
func (r *recovery) identify() {
	var blocks []*block
	for _, t := range r.inputs {
		r.findMemory(t)
		if len(series.Sorted(t.columns[0].values)) < fewestTicks {
			t.addPlain(t.columns...)
			for _, c := range t.columns {
				c.forget("the network ran on too few ticks of the log. Record a longer run")
			}
		} else if t.memory == nil {
			r.findBlocks(t)
			blocks = append(blocks, t.blocks...)
		}
	}
	for _, b := range blocks {
		r.searchFrame(b)
	}
	for _, t := range r.inputs {
		r.findNewestAges(t)
	}
	for _, b := range blocks {
		r.inventSources(b)
		r.choose(b)
	}
	for _, b := range blocks {
		r.settleVectors(b)
	}
	r.settleJoints(blocks)
	for _, t := range r.inputs {
		r.settleConstants(t)
	}
}

// shown gives the values of a column on the ticks where it holds a frame, and not a fill.
func (r *recovery) shown(b *block, c *column) []float64 {
	return r.after(max(b.blank, b.newest), c.values)
}

func (r *recovery) searchFrame(b *block) {
	// In a long stretch that has no source, as a picture is, only a few columns are tried.
	const patience, everyNth = 48, 32
	misses := 0
	for i, c := range b.frame {
		values := r.shown(b, c)
		if r.isQuiet(values) {
			continue
		}
		if misses > patience && i%everyNth != 0 {
			c.why = noSource
			continue
		}
		misses++
		if i == 0 || !r.continueArray(c, values, b.frame[i-1]) && !r.repeatEarlier(c, values, b.frame[:i]) {
			r.searchColumn(c, values, misses < patience/4 || i%everyNth == 0)
		}
		if c.candidates != nil {
			misses = 0
		}
	}
	r.followNeighbours(b)
}

// continueArray saves the search in a long array that an input holds as it is, such as a height scan or noise.
func (r *recovery) continueArray(c *column, values []float64, before *column) bool {
	const long = 64
	if len(before.candidates) != 1 {
		return false
	}
	o := before.candidates[0]
	if o.PerJoint || len(o.Labels) < long {
		return false
	}
	o.Source = r.sibling(o.Source, o.Element+1)
	if o.Source == nil || !r.holds(values, r.Earlier(o.Values, o.Lag), o) {
		return false
	}
	c.candidates = []origin.Origin{o}
	return true
}

// repeatEarlier saves the search far back in a history whose frames are no copies, as each has its own statistics.
// It tries the source that came next when the last column's source was seen before.
func (r *recovery) repeatEarlier(c *column, values []float64, before []*column) bool {
	last := before[len(before)-1].candidates
	if len(last) != 1 || last[0].Lag <= recentTicks {
		return false
	}
	for i := len(before) - 2; i >= 0; i-- {
		seen, next := before[i].candidates, before[i+1].candidates
		if len(seen) == 1 && seen[0].Source == last[0].Source && len(next) == 1 {
			place := origin.Place{Source: next[0].Source, Lag: next[0].Lag + last[0].Lag - seen[0].Lag}
			o, ok := r.fit(values, place)
			if ok {
				c.candidates = []origin.Origin{o}
			}
			return ok
		}
	}
	return false
}

// fit reports whether one place accounts for a column.
func (l *log) fit(values []float64, place origin.Place) (origin.Origin, bool) {
	library := &origin.Library{Episodes: l.Episodes}
	return l.proven(values, library.Fit(l.searched(values), place))
}

// recentTicks is how far back every column is looked for.
const recentTicks = 3

// searchColumn looks far back only for a column that the last few ticks do not account for.
func (r *recovery) searchColumn(c *column, values []float64, looksFar bool) {
	library := &origin.Library{Episodes: r.Episodes, Sources: r.sources, LongestLag: recentTicks}
	found, nearest := r.candidates(library, values)
	if at := slices.IndexFunc(found, r.isImplausible); at >= 0 {
		nearest = found[at]
	}
	found = slices.DeleteFunc(found, r.isImplausible)
	if len(found) == 0 && looksFar {
		library.LongestLag = longestStride
		found, _ = r.candidates(library, values)
		found = slices.DeleteFunc(found, r.isImplausible)
	}
	c.nearest, c.why = nearest, noSource
	if nearest.Source != nil && !r.isImplausible(nearest) {
		c.why = resemblance(nearest)
	}
	if len(found) > 0 {
		c.candidates = r.plainestTime(found)
	}
}

// plainestTime keeps one way to write a column that grows with time: a scale turns ticks into seconds, and an offset
// passes for a lag.
func (r *recovery) plainestTime(found []origin.Origin) []origin.Origin {
	isTime := func(o origin.Origin) bool { return o.Formula == "time" || o.Formula == "tick" }
	times := slices.DeleteFunc(slices.Clone(found), func(o origin.Origin) bool { return !isTime(o) })
	if len(times) == 0 {
		return found
	}
	cost := func(o origin.Origin) (cost int) {
		for _, isWorse := range []bool{o.Offset != 0, o.Slope != 1, o.Formula == "tick"} {
			cost *= 2
			if isWorse {
				cost++
			}
		}
		return cost
	}
	plainest := slices.MinFunc(times, func(a, b origin.Origin) int { return cmp.Or(cost(a)-cost(b), a.Lag-b.Lag) })
	return append(slices.DeleteFunc(found, isTime), plainest)
}

// isImplausible reports whether an origin reads what the last network has yet to compute, or could as well be a
// command on its way to a new value, or a nearer step of the reference.
func (r *recovery) isImplausible(o origin.Origin) bool {
	role := r.roles[o.Quantity]
	if role.needsReset && role.kind == standardKind && o.Clip != nil {
		return r.has(commandKey)
	}
	isNearerStep := o.Lag > 0 && o.Steps != nil && slices.Contains(o.Steps, o.Steps[o.Row]-int64(o.Lag))
	return r.surplusLag(o) < 0 || isNearerStep
}

// followNeighbours tries, for each column, the elements beside those that its neighbours may be.
func (r *recovery) followNeighbours(b *block) {
	follow := func(c, neighbour *column, step int) {
		values := r.shown(b, c)
		if r.isQuiet(values) {
			return
		}
		for _, beside := range neighbour.candidates {
			place := origin.Place{Source: r.sibling(beside.Source, beside.Element+step), Lag: beside.Lag}
			isTried := func(o origin.Origin) bool { return o.Place == place }
			if place.Source == nil || slices.ContainsFunc(c.candidates, isTried) {
				continue
			}
			// The neighbour's own scale also suits a column that is nearly always at a clip.
			asBeside := origin.Origin{Place: place, Line: origin.Line{Slope: beside.Slope}, Share: 1}
			o, ok := r.proven(values, asBeside)
			if !ok {
				o, ok = r.fit(values, place)
			}
			if ok {
				c.candidates = append(c.candidates, o)
			}
		}
	}
	for i := 1; i < len(b.frame); i++ {
		follow(b.frame[i], b.frame[i-1], 1)
	}
	for i := len(b.frame) - 2; i >= 0; i-- {
		follow(b.frame[i], b.frame[i+1], -1)
	}
}

// findNewestAges moves into each history the lag that all of its columns share. One that has no signal to go by, such
// as that of an older action or of a clock, follows a history of the tensor that has the same ages.
func (r *recovery) findNewestAges(t *tensor) {
	const unknown = math.MaxInt
	ofSignals, ofAny := map[*block]int{}, map[*block]int{}
	for _, b := range t.blocks {
		ofSignals[b], ofAny[b] = unknown, unknown
		for _, c := range b.frame {
			for _, o := range c.candidates {
				ofAny[b] = min(ofAny[b], r.surplusLag(o))
				if r.naturalLag(o.Source) == 0 {
					ofSignals[b] = min(ofSignals[b], o.Lag)
				}
			}
		}
	}
	for _, b := range t.blocks {
		newest := ofAny[b]
		for _, other := range t.blocks {
			if ofSignals[b] == unknown && slices.Equal(other.ages, b.ages) {
				newest = min(newest, ofSignals[other])
			}
		}
		if len(b.ages) == 1 || newest == unknown {
			continue
		}
		b.newest = newest
		// A constant seemed to move while its fill was taken for a part of it.
		for _, c := range b.frame {
			if r.isOpen(b, c) {
				c.why = ""
			}
		}
	}
}

func (r *recovery) surplusLag(o origin.Origin) int { return o.Lag - r.naturalLag(o.Source) }

// inventSources tries clocks and ramps on the columns that no source accounts for.
func (r *recovery) inventSources(b *block) {
	const mostTried = 100
	tried := 0
	for _, c := range b.frame {
		values := r.shown(b, c)
		if c.candidates != nil || r.isQuiet(values) || tried == mostTried {
			continue
		}
		tried++
		present := r.Earlier(values, -b.newest)
		if o, ok := r.addClock(present); ok {
			o.Lag = b.newest
			c.candidates = []origin.Origin{o}
		} else if r.addRamp(present) {
			r.searchColumn(c, values, false)
			r.followNeighbours(b)
		}
	}
}
