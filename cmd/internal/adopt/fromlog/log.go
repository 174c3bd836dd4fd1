package fromlog

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

const (
	// A log is read up to so many ticks, or so many values of inputs.
	mostTicks, mostValues = 6000, 1_500_000
	// fewestTicks is how many must agree before anything is believed.
	fewestTicks = 6
	shortestLog = 20
	// floatSlack is the error of a value that has all the digits of a float32.
	floatSlack = 4e-6
)

// log is the ticks that are searched. A gap or a stop ends an episode, as the controller's state is then unknown.
type log struct {
	header trace.Header
	ticks  []*trace.Tick
	series.Episodes
	// sawReset tells for each tick whether its episode is in the log from its reset on.
	sawReset []bool
	slack    float64
	// doubtfulKeys have several readings on some tick, and missed has the ticks that lack the one that the loop used.
	doubtfulKeys []string
	missed       map[int]bool
	// byJoint keeps what perJoint has read.
	byJoint map[string]map[string][]float64
	// isCut tells that the file has further ticks, isRaw that it is in motor space, and isGuarded that it has guards.
	isCut, isRaw, isGuarded bool
}

func read(reader *trace.Reader) (*log, error) {
	l := &log{header: reader.Header, isRaw: reader.Header.MotorSpace, isGuarded: reader.Header.Guards}
	l.header.MotorSpace, l.header.Guards, l.header.LateChunks = false, false, false
	l.byJoint = map[string]map[string][]float64{}
	values, followsGap := 0, false
	for !l.isCut {
		tick, err := reader.NextWhole()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		dropped, err := tick.Dropped()
		if err != nil {
			return nil, err
		}
		if tick.Stop != "" {
			followsGap = true
			continue
		}
		count, err := countInputs(tick)
		if err != nil {
			return nil, err
		}
		l.add(tick, followsGap || dropped > 0)
		followsGap = false
		values += count
		l.isCut = len(l.ticks) >= mostTicks || values >= mostValues
	}
	file := l.header.Position.File
	switch {
	case values == 0:
		return nil, fmt.Errorf(`%s: the log does not have the network's inputs, so it cannot show what the policy `+
			`observes. On each tick, record them under "inputs" and its results under "outputs", beside the `+
			`sensors, the command and the targets`, file)
	case len(l.ticks) < shortestLog:
		return nil, fmt.Errorf("%s: the log has too few ticks to recover a contract from. "+
			"Record some seconds of motion", file)
	case len(l.header.Joints) == 0:
		return nil, fmt.Errorf(`%s: the header names no joints. List them under "joints"`, file)
	}
	if l.isGuarded {
		l.forgetBlends()
	}
	l.slack = max(floatSlack, l.lastDecimal())
	l.doubtfulKeys = l.findDoubtfulKeys()
	return l, nil
}

func countInputs(tick *trace.Tick) (count int, _ error) {
	for _, name := range tick.Keys("inputs") {
		values, err := tick.Numbers("inputs", name)
		if err != nil {
			return 0, err
		}
		count += len(values)
	}
	return count, nil
}

func (l *log) add(tick *trace.Tick, followsGap bool) {
	at := len(l.ticks)
	start, sawReset := at, tick.Reset
	if at > 0 && !tick.Reset && !followsGap {
		start, sawReset = l.Episodes[at-1], l.sawReset[at-1]
	}
	// A first tick counts as a reset in a trace, but this one says that it is none.
	if stated, isStated := tick.Value("reset").(bool); isStated && !stated && start == at {
		sawReset = false
	}
	tick = tick.With(trace.DroppedKey, nil)
	tick.Index, tick.Reset = at, start == at
	l.ticks = append(l.ticks, tick)
	l.Episodes = append(l.Episodes, start)
	l.sawReset = append(l.sawReset, sawReset)
}

// age counts the ticks of a tick's episode that came before it.
func (l *log) age(tick int) int { return tick - l.Episodes[tick] }

// resets lists the ticks on which the controller was seen to start.
func (l *log) resets() (ticks []int) {
	for tick, saw := range l.sawReset {
		if saw && l.age(tick) == 0 {
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// resetsOnlyAtFirst reports whether the one reset is the first tick, which counts as that in any trace.
func (l *log) resetsOnlyAtFirst() bool { return slices.Equal(l.resets(), []int{0}) }

func (l *log) has(path ...string) bool { return l.ticks[0].Has(path...) }

// keys lists those that any tick has in a section.
func (l *log) keys(section string) (names []string) {
	for _, tick := range l.ticks {
		names = append(names, tick.Keys(section)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// perJoint gives the series under a key by the joints' names. It is empty if the log lacks the key.
func (l *log) perJoint(key string) map[string][]float64 {
	if byName, isRead := l.byJoint[key]; isRead {
		return byName
	}
	byName := map[string][]float64{}
	l.byJoint[key] = byName
	if columns := origin.Columns(l.ticks, key); len(columns) == len(l.header.Joints) {
		for i, name := range l.header.Joints {
			byName[name] = columns[i]
		}
	}
	return byName
}

// lastDecimal gives the unit to which the most coarsely written of the moving keys is rounded, or 0.
func (l *log) lastDecimal() (unit float64) {
	const coarsest, fewestLevels = 2, 20
	paths := [][]string{{contract.JointPos}, {contract.JointVel}, {contract.RootQuat}, {"target"}}
	for _, section := range []string{"inputs", "outputs"} {
		for _, name := range l.keys(section) {
			paths = append(paths, []string{section, name})
		}
	}
	const sampled = 300
	for _, path := range paths {
		levels := slices.Compact(series.Sorted(slices.Concat(origin.Columns(spread(l.ticks, sampled), path...)...)))
		decimals := series.Decimals(levels...)
		if len(levels) >= fewestLevels && decimals >= coarsest && decimals <= series.MostDecimals {
			unit = max(unit, math.Pow10(-decimals))
		}
	}
	return unit
}

// spread picks at most so many items, evenly.
func spread[T any](items []T, count int) (picked []T) {
	count = min(count, len(items))
	for i := range count {
		picked = append(picked, items[i*len(items)/count])
	}
	return picked
}

// agrees reports whether a logged value is one that was computed along a line, as far as their rounding can tell.
func (l *log) agrees(logged, computed float64, line origin.Line) bool {
	size := math.Abs(logged) + math.Abs(logged-line.Offset)
	return math.Abs(logged-computed) <= 3*l.slack*max(1, math.Abs(line.Slope))+origin.RelativeSlack*size
}

// same is agrees for a value that should be a copy.
func (l *log) same(logged, other float64) bool { return l.agrees(logged, other, origin.Identity) }

// where forgets the values of the ticks that fail a test.
func where(values []float64, keep func(tick int) bool) []float64 {
	kept := slices.Clone(values)
	for tick := range kept {
		if !keep(tick) {
			kept[tick] = math.NaN()
		}
	}
	return kept
}

// after forgets the first ticks of each episode.
func (l *log) after(ticks int, values []float64) []float64 {
	return where(values, func(tick int) bool { return l.age(tick) >= ticks })
}

// sinceReset forgets the episodes whose start is not in the log.
func (l *log) sinceReset(values []float64) []float64 {
	return where(values, func(tick int) bool { return l.sawReset[tick] })
}

// leading counts the first ticks that pass a test in every episode that starts in the log.
func (l *log) leading(passes func(tick int) bool) int {
	count := len(l.ticks)
	for tick, saw := range l.sawReset {
		if saw && l.age(tick) < count && !passes(tick) {
			count = l.age(tick)
		}
	}
	return count % len(l.ticks)
}

// extent gives the least and the greatest known value. The least is the greater if none is known.
func extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// isStill reports whether a series keeps one value.
func (l *log) isStill(values []float64) bool {
	low, high := extent(values)
	return high-low <= l.slack/2
}

// isQuiet reports whether a series moves too little to tell one source from another.
func (l *log) isQuiet(values []float64) bool {
	low, high := extent(values)
	return high-low <= 30*l.slack
}

// level gives the value of a still series.
func (l *log) level(values []float64) float64 {
	return series.Plainest(series.Median(values), min(l.slack/2, 1e-6), 0)
}
