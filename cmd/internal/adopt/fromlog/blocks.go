package fromlog

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// longestStride is the most ticks by which two neighbouring frames of a history may differ.
const longestStride = 32

// block is a stretch of a tensor that holds one frame at some ages. A stretch without a history has one age.
type block struct {
	start int
	// frame has the columns of the newest frame.
	frame []*column
	// ages gives, in the order of the tensor, how much older each frame is than the newest, which is newest ticks old.
	ages   []int
	newest int
	// blank counts the first ticks of an episode on which the newest frame is all zeros.
	blank int
	// fill is nil while it is not known what stands in for the frames from before a reset.
	fill *fill
}

func (b *block) hasHistory() bool { return len(b.ages) > 1 || b.newest > 0 }

// oldest gives the index at which the oldest frame starts.
func (b *block) oldest() int { return b.start + slices.Index(b.ages, slices.Max(b.ages))*len(b.frame) }

// each visits each column of the tensor that is in the block, with its place in the frame and its further age.
func (b *block) each(visit func(index int, c *column, age int)) {
	for row, age := range b.ages {
		for i, c := range b.frame {
			visit(b.start+row*len(b.frame)+i, c, age)
		}
	}
}

// isCopy reports whether one series is another of some ticks ago. An episode's first frame may have been left out.
func (l *log) isCopy(older, newer []float64, lag int) bool {
	compared := 0
	for tick := lag + 1; tick < len(older); tick++ {
		if difference := older[tick] - newer[tick-lag]; l.age(tick) > lag && !math.IsNaN(difference) {
			if math.Abs(difference) > floatSlack/4 {
				return false
			}
			compared++
		}
	}
	return compared >= fewestTicks
}

// lagBetween gives by how many ticks the second series is older than the first, or else 0. It may be negative.
func (l *log) lagBetween(first, second []float64) int {
	for lag := 1; lag <= longestStride; lag++ {
		// Two series that stand still where they overlap are copies at any lag.
		if l.isCopy(second, first, lag) && !l.isStill(l.after(lag+1, second)) {
			return lag
		}
		if l.isCopy(first, second, lag) && !l.isStill(l.after(lag+1, first)) {
			return -lag
		}
	}
	return 0
}

// layout splits one tensor into blocks.
type layout struct {
	*recovery
	columns []*column
	// moving gives, for each column, the first one from there on that moves.
	moving []int
	links  map[int][]link
}

// link says that a column is repeated so many columns further on, and so many ticks older.
type link struct{ width, lag int }

func (r *recovery) findBlocks(t *tensor) {
	// The frames of a network that runs less often are not each other's copies.
	if t.every > 1 {
		t.addPlain(t.columns...)
		return
	}
	l := layout{recovery: r, columns: t.columns, moving: make([]int, len(t.columns)), links: map[int][]link{}}
	next := len(t.columns)
	for i, c := range slices.Backward(t.columns) {
		if !r.isStill(r.after(2, c.values)) {
			next = i
		}
		l.moving[i] = next
	}
	for at := 0; at < len(t.columns); {
		b := l.historyAt(at)
		if b == nil {
			t.addPlain(t.columns[at])
			at++
			continue
		}
		// The present frame just before a history of the earlier ones looks like the start of a short history.
		if longer := l.historyAt(at + len(b.frame)); len(b.ages) == 2 && longer != nil && len(longer.ages) > 2 {
			t.addPlain(t.columns[at : at+len(b.frame)]...)
			b = longer
		}
		t.blocks = append(t.blocks, b)
		at = b.start + len(b.ages)*len(b.frame)
	}
	r.dissolveWeak(t)
	r.findBlank(t)
}

// dissolveWeak undoes a history of clocks or of columns with few values, unless another of the tensor has the same
// ages. A cosine is an earlier sine, and the feet's contacts can be each other's copy by chance.
func (r *recovery) dissolveWeak(t *tensor) {
	isStrong := func(b *block) bool {
		oldest := t.columns[b.oldest():][:len(b.frame)]
		return slices.ContainsFunc(oldest, func(c *column) bool { return r.bestWave(c.values) == nil }) &&
			slices.ContainsFunc(b.frame, func(c *column) bool { return r.isRich(c.values) })
	}
	blocks := t.blocks
	t.blocks = nil
	for _, b := range blocks {
		vouches := func(other *block) bool { return slices.Equal(other.ages, b.ages) && isStrong(other) }
		if b.hasHistory() && slices.ContainsFunc(blocks, vouches) {
			t.blocks = append(t.blocks, b)
		} else {
			t.addPlain(t.columns[b.start : b.start+len(b.ages)*len(b.frame)]...)
		}
	}
}

func (t *tensor) addPlain(columns ...*column) {
	if len(t.blocks) == 0 || t.blocks[len(t.blocks)-1].hasHistory() {
		t.blocks = append(t.blocks, &block{start: columns[0].index, ages: []int{0}})
	}
	last := t.blocks[len(t.blocks)-1]
	last.frame = append(last.frame, columns...)
}

// linksOf gives the nearest repeats of a column. There are several where a frame has the same value more than once.
func (l layout) linksOf(at int) []link {
	const widest, most = 1024, 3
	links, isKnown := l.links[at]
	for width := 1; !isKnown && width <= widest && at+width < len(l.columns) && len(links) < most; width++ {
		if other := at + width; l.moving[other] == other {
			if lag := l.lagBetween(l.columns[at].values, l.columns[other].values); lag != 0 {
				links = append(links, link{width, lag})
			}
		}
	}
	l.links[at] = links
	return links
}

// historyAt gives the history that starts at a column, or nil.
func (l layout) historyAt(start int) *block {
	// Pictures and noise are large and have no history, so the search is not repeated for each of their columns.
	const mostTried = 1500
	if start >= len(l.columns) || l.moving[start] == len(l.columns) || len(l.links) > mostTried {
		return nil
	}
	first := l.moving[start]
	for _, link := range l.linksOf(first) {
		if link.width <= first-start {
			continue
		}
		ages := l.framesFrom(start, link)
		if len(ages) == 1 {
			continue
		}
		least := slices.Min(ages)
		// Of the earlier frames, the most recent has the most ticks to be judged by.
		earlier := first + slices.Index(ages, slices.Sorted(slices.Values(ages))[1])*link.width
		frame := l.columns[earlier : earlier+link.width-(first-start)]
		// A nearer step of the reference looks like an earlier frame of a farther one.
		const tried = 6
		sample := slices.Concat(frame[:min(tried, len(frame))], spread(frame, tried))
		if slices.ContainsFunc(sample, func(c *column) bool { return l.isStep(c.values) }) {
			return nil
		}
		newest := start + slices.Index(ages, least)*link.width
		ages = lists.Map(ages, func(age int) int { return age - least })
		return &block{start: start, frame: l.columns[newest : newest+link.width], ages: ages}
	}
	return nil
}

// framesFrom gives the ages of as many frames as follow from one another, counted from the first.
func (l layout) framesFrom(start int, step link) []int {
	ages := []int{0}
	first := l.moving[start] - start
	for at := start; at+2*step.width <= len(l.columns); at += step.width {
		if !l.isRepeated(at, step) {
			lag := l.lagBetween(l.columns[at+first].values, l.columns[at+first+step.width].values)
			if lag*step.lag <= 0 || !l.isRepeated(at, link{step.width, lag}) {
				break
			}
			step.lag = lag
		}
		ages = append(ages, ages[len(ages)-1]+step.lag)
	}
	return ages
}

func (l layout) isRepeated(start int, step link) bool {
	for at := start; at < start+step.width; at++ {
		older, newer := l.columns[at+step.width].values, l.columns[at].values
		if step.lag < 0 {
			older, newer = newer, older
		}
		if !l.isCopy(older, newer, max(step.lag, -step.lag)) {
			return false
		}
	}
	return true
}

// isStep reports whether a column follows this tick's reference.
func (r *recovery) isStep(values []float64) bool {
	isPresent := func(s *origin.Source) bool { return s.Steps == nil }
	library := &origin.Library{Episodes: r.Episodes, Sources: slices.DeleteFunc(slices.Clone(r.sources), isPresent)}
	found, _ := r.candidates(library, values)
	return found != nil
}

// findBlank counts the ticks on which every history of a tensor records zeros.
func (r *recovery) findBlank(t *tensor) {
	histories := slices.DeleteFunc(slices.Clone(t.blocks), func(b *block) bool { return !b.hasHistory() })
	blank := r.leading(func(tick int) bool {
		isSet := func(c *column) bool { return c.values[tick] != 0 }
		return !slices.ContainsFunc(histories, func(b *block) bool { return slices.ContainsFunc(b.frame, isSet) })
	})
	for _, b := range histories {
		b.blank = blank
	}
}
