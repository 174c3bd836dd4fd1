package report

import (
	"cmp"
	"math"
	"slices"
)

// point is a curve's value at a time. A value of NaN breaks the curve.
type point struct{ seconds, value float64 }

// extremes are the lowest and the highest point of a stretch of ticks, so that thinning hides no spike or chatter.
type extremes struct{ low, high point }

func (e extremes) with(other extremes) extremes {
	if math.IsNaN(e.low.value) {
		return other
	}
	if other.low.value < e.low.value {
		e.low = other.low
	}
	// Of equal values, the first is low and the last is high, so a level line keeps its ends.
	if other.high.value >= e.high.value {
		e.high = other.high
	}
	return e
}

// row has each curve's value on one tick.
type row struct {
	tick    int
	seconds float64
	values  []float64
}

// closeUpTicks is how many ticks a close-up has, and ticksAfter how many of those follow its event.
const closeUpTicks, ticksAfter = 400, 75

// curves keeps some curves in bounded memory: the whole run in outline, and some parts of it tick by tick.
type curves struct {
	// outline has, for each stretch of ticks, the extremes of each curve. The stretches grow as the run does.
	outline [][]extremes
	// doublings says how many ticks a stretch has, as a power of two.
	doublings int
	// recent has the last ticks, and closeUps those that were kept.
	recent   []row
	closeUps [][]row
}

func merge(into, other []extremes) []extremes {
	for i := range into {
		into[i] = into[i].with(other[i])
	}
	return into
}

func (c *curves) add(r row) {
	const mostStretches = 600
	if r.tick>>c.doublings == mostStretches {
		var halved [][]extremes
		for pair := range slices.Chunk(c.outline, 2) {
			halved = append(halved, merge(pair[0], pair[1]))
		}
		c.outline = halved
		c.doublings++
	}
	stretch := make([]extremes, len(r.values))
	for i, value := range r.values {
		stretch[i] = extremes{point{r.seconds, value}, point{r.seconds, value}}
	}
	if at := r.tick >> c.doublings; at < len(c.outline) {
		merge(c.outline[at], stretch)
	} else {
		c.outline = append(c.outline, stretch)
	}
	c.recent = append(c.recent, r)
	c.recent = c.recent[max(0, len(c.recent)-closeUpTicks):]
}

// keepRecent makes a close-up of the last ticks.
func (c *curves) keepRecent() { c.closeUps = append(c.closeUps, slices.Clone(c.recent)) }

// closeUpSpans gives the times that the close-ups cover, with those that overlap as one.
func (c *curves) closeUpSpans() (spans []axis) {
	for _, closeUp := range c.closeUps {
		next := axis{closeUp[0].seconds, closeUp[len(closeUp)-1].seconds}
		if last := len(spans) - 1; last >= 0 && spans[last].Has(next.Low) {
			spans[last].High = next.High
		} else {
			spans = append(spans, next)
		}
	}
	return spans
}

// thinning is how many ticks share two points, outside the close-ups. Up to 2, nothing is lost.
func (c *curves) thinning() int { return 1 << c.doublings }

// points gives one curve, or nil if it has no value at all.
func (c *curves) points(curve int) (points []point) {
	for _, closeUp := range c.closeUps {
		for _, r := range closeUp {
			points = append(points, point{r.seconds, r.values[curve]})
		}
	}
	for _, stretch := range c.outline {
		points = append(points, stretch[curve].low, stretch[curve].high)
	}
	if !slices.ContainsFunc(points, func(p point) bool { return !math.IsNaN(p.value) }) {
		return nil
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.seconds, b.seconds) })
	return slices.CompactFunc(points, func(a, b point) bool { return a.seconds == b.seconds })
}
