package fromlog

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// tensor is one input of a network.
type tensor struct {
	name    string
	columns []*column
	blocks  []*block
	// every is how many ticks pass between the runs of its network.
	every int
	// memory is the output that it repeats, if it is recurrent state.
	memory *output
}

// column is one value of an input. It is a source's, a constant, or else unknown.
type column struct {
	index  int
	values []float64
	// candidates are the origins that account for all of it.
	candidates []origin.Origin
	// nearest is the best of the other origins.
	nearest  origin.Origin
	origin   *origin.Origin
	constant *float64
	// why says what keeps an unknown column from being identified.
	why string
	// isSettled tells that the column is quiet, and was identified by its neighbours.
	isSettled bool
}

func (c *column) isKnown() bool { return c.origin != nil || c.constant != nil }

func (c *column) forget(why string) {
	c.origin, c.constant, c.why = nil, nil, why
}

// output is one result of a network.
type output struct {
	name string
	// columns are unknown on the ticks where the network did not run.
	columns [][]float64
	every   int
}

func (r *recovery) readTensors() {
	for _, name := range r.keys("outputs") {
		if columns := origin.Columns(r.ticks, "outputs", name); columns != nil {
			r.outputs = append(r.outputs, &output{name, columns, r.interval(columns[0])})
		}
	}
	for _, name := range r.keys("inputs") {
		t := &tensor{name: name}
		for index, values := range origin.Columns(r.ticks, "inputs", name) {
			t.columns = append(t.columns, &column{index: index, values: values})
		}
		if t.columns != nil {
			t.every = r.interval(t.columns[0].values)
			r.inputs = append(r.inputs, t)
		}
	}
}

// interval gives the usual count of ticks from one known value to the next.
func (l *log) interval(values []float64) int {
	var gaps []float64
	last := -1
	for tick, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if last >= l.Episodes[tick] {
			gaps = append(gaps, float64(tick-last))
		}
		last = tick
	}
	if gaps == nil {
		return 1
	}
	return int(series.Median(gaps))
}

// held repeats each known value until the next.
func (l *log) held(values []float64) []float64 {
	held := slices.Clone(values)
	for tick, v := range held {
		if math.IsNaN(v) && l.age(tick) > 0 {
			held[tick] = held[tick-1]
		}
	}
	return held
}

// findMemory recognises an input that is a whole output of the run before, and zeros after a reset.
func (r *recovery) findMemory(t *tensor) {
	for _, o := range r.outputs {
		isAction := r.action != nil && r.action.output == o
		// Only a network with a further output can have one to spare for its memory.
		if len(o.columns) == len(t.columns) && !isAction && len(r.outputs) > 1 && r.repeats(t, o) {
			t.memory = o
		}
	}
}

func (r *recovery) repeats(t *tensor, o *output) bool {
	moves := false
	for i, c := range t.columns {
		last := r.Earlier(r.held(o.columns[i]), 1)
		for _, tick := range r.resets() {
			last[tick] = 0
		}
		if !r.holds(c.values, last, origin.Origin{Line: origin.Identity}) {
			return false
		}
		moves = moves || !r.isQuiet(c.values)
	}
	return moves
}

// doubtFirstReset finds out whether the log starts in mid-episode, as its first tick counts as a reset in any case.
// A column that repeats an output or another column of the tick before then starts with a value of its own.
func (r *recovery) doubtFirstReset() {
	const enough = 20
	var all [][]float64
	for _, t := range r.inputs {
		all = append(all, lists.Map(t.columns, func(c *column) []float64 { return c.values })...)
	}
	earlier := slices.Clone(all)
	for _, o := range r.outputs {
		earlier = append(earlier, o.columns...)
	}
	votes := 0
	for _, values := range spread(all, 10*enough) {
		if votes >= enough || r.isQuiet(r.after(2, values)) {
			continue
		}
		at := slices.IndexFunc(earlier, func(other []float64) bool { return r.isCopy(values, other, 1) })
		switch {
		case at < 0 || values[0] == 0 && earlier[at][0] == 0:
		case values[0] == earlier[at][0] || r.isUsualStart(values[0]):
			votes--
		case r.bestWave(values) == nil && !r.isStep(values):
			votes++
		}
	}
	for tick := 0; votes > 0 && tick < len(r.ticks) && r.Episodes[tick] == 0; tick++ {
		r.sawReset[tick] = false
	}
}

// isUsualStart reports whether a value is a plain number, as a default pose has, or a joint's first position.
func (l *log) isUsualStart(value float64) bool {
	positions, _ := l.ticks[0].Numbers(contract.JointPos)
	isNear := func(other float64) bool { return math.Abs(value-other) <= floatSlack/4 }
	return isNear(series.RoundTo(value, 2)) || slices.ContainsFunc(positions, isNear)
}
