package fromlog

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// clock is a count of time that some columns share.
type clock struct {
	counter
	period float64
	// frequency names the signal that the period is divided by, if there is one.
	frequency string
	// gate is nil unless the clock's columns do something else while the command is small.
	gate *gate
	// isDoubtful tells that another counter fits as well, and isAdrift that no reset shows the phase.
	isDoubtful, isAdrift bool
}

// wave is a column that is sin(2 pi (time / period + phase)).
type wave struct {
	*clock
	phase float64
	// rest is its value while the robot stands, or nil if it still follows the clock.
	rest *float64
}

// counter is a way to keep a gait's time. In its update, %[1]s is that time, and %[2]s whether the robot stands.
type counter struct {
	update string
	when   pb.State_When
	step   func(count float64, stands, stood bool) float64
}

func runOn(count float64, _, _ bool) float64 { return count + 1 }

func pause(count float64, stands, _ bool) float64 {
	if stands {
		return count
	}
	return count + 1
}

func restart(count float64, stands, _ bool) float64 {
	if stands {
		return 0
	}
	return count + 1
}

func restartLate(count float64, stands, stood bool) float64 {
	return restart(count, stands || stood, false)
}

// lateUpdate is that of a clock which stays at its start for two ticks, as a trainer observes before it advances it.
const lateUpdate = "select(tick > 0, %[1]s + dt, %[1]s)"

// ungated counts the first counters.
const ungated = 3

// counters starts with those that need no gate. The first is the time since the reset.
var counters = []counter{
	{"%[1]s + dt", pb.State_AFTER_READ, runOn},
	{"%[1]s + dt", pb.State_BEFORE_READ, runOn},
	{lateUpdate, pb.State_AFTER_READ, runOn},
	{"select(%[2]s, %[1]s, %[1]s + dt)", pb.State_AFTER_READ, pause},
	{"select(%[2]s, %[1]s, %[1]s + dt)", pb.State_BEFORE_READ, pause},
	{"select(%[2]s, 0, %[1]s + dt)", pb.State_AFTER_READ, restart},
	{"select(%[2]s, 0, %[1]s + dt)", pb.State_BEFORE_READ, restart},
	{"select(%[2]s || past(%[2]s, 1, false), 0, %[1]s + dt)", pb.State_BEFORE_READ, restartLate},
}

// gate tells on which ticks the robot stands: those where a measure of the command is at most below.
type gate struct {
	measure string
	// above is the least measure on the other ticks.
	below, above float64
	stands       []bool
}

func (g *gate) isShut(tick int) bool { return g != nil && g.stands[tick] }

// gates lists the different sets of ticks that the usual thresholds give.
func (l *log) gates() (gates []*gate) {
	command := origin.Columns(l.ticks, commandKey)
	for width := min(3, len(command)); width >= 1; width-- {
		sizes := make([]float64, len(l.ticks))
		for tick := range sizes {
			for _, element := range command[:width] {
				sizes[tick] = math.Hypot(sizes[tick], element[tick])
			}
		}
		for _, threshold := range []float64{1e-6, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5} {
			g := &gate{measure: fmt.Sprintf("norm(command[0:%d])", width)}
			g.stands = lists.Map(sizes, func(size float64) bool { return size < threshold })
			_, g.below = extent(where(sizes, g.isShut))
			g.above, _ = extent(where(sizes, func(tick int) bool { return !g.stands[tick] }))
			isKnown := slices.ContainsFunc(gates, func(other *gate) bool { return slices.Equal(other.stands, g.stands) })
			if series.IsFinite(g.below+g.above) && !isKnown {
				gates = append(gates, g)
			}
		}
	}
	return gates
}

// counts gives a counter's value on each tick, in ticks.
func (l *log) counts(c counter, g *gate) []float64 {
	counts := make([]float64, len(l.ticks))
	count := 0.0
	for tick := range counts {
		if l.age(tick) == 0 {
			count = 0
		}
		counts[tick] = count
		if c.update != lateUpdate || l.age(tick) > 0 {
			count = c.step(count, g.isShut(tick), l.age(tick) > 0 && g.isShut(tick-1))
		}
		if c.when == pb.State_BEFORE_READ {
			counts[tick] = count
		}
	}
	return counts
}

// addClock makes a source of a column that is a wave, and gives the column's origin.
func (r *recovery) addClock(values []float64) (origin.Origin, bool) {
	w := r.bestWave(values)
	if w == nil {
		w = r.pacedWave(values)
	}
	if w == nil {
		return origin.Origin{}, false
	}
	at := slices.IndexFunc(r.clocks, func(c *clock) bool { return c.isLike(w.clock) })
	if at >= 0 {
		w.clock = r.clocks[at]
	} else {
		r.clocks = append(r.clocks, w.clock)
	}
	// The logged values stand for the source, as they have any drift of a float32 clock.
	q := r.add("clock", role{kind: clockKind, needsReset: true, wave: w}, values)
	q.Wording = fmt.Sprintf("a clock with a period of %.6g s", w.period)
	if w.frequency != "" {
		q.Wording = "a clock at the frequency " + w.frequency
	}
	place := origin.Place{Source: r.sources[len(r.sources)-1]}
	return origin.Origin{Place: place, Line: origin.Identity, Share: 1}, true
}

func (c *clock) isLike(other *clock) bool {
	hasSameGate := (c.gate == nil) == (other.gate == nil) &&
		(c.gate == nil || slices.Equal(c.gate.stands, other.gate.stands))
	hasSameRate := c.period == other.period && c.frequency == other.frequency
	return hasSameRate && c.update == other.update && c.when == other.when && hasSameGate
}

// bestWave tries each gate and each counter. Among counters that fit, it prefers one with a plain phase.
func (l *log) bestWave(values []float64) *wave {
	for _, g := range append([]*gate{nil}, l.gates()...) {
		tried := counters
		if g == nil {
			tried = counters[:ungated]
		}
		var waves []*wave
		for _, c := range tried {
			if w := l.findWave(values, g, c); w != nil {
				waves = append(waves, w)
			}
		}
		if waves == nil {
			continue
		}
		best := waves[max(0, slices.IndexFunc(waves, func(w *wave) bool { return math.Mod(w.phase, 0.25) == 0 }))]
		best.isDoubtful = slices.ContainsFunc(waves, func(w *wave) bool { return w.update != best.update })
		return best
	}
	return nil
}

// findWave gives the wave that a column is on every tick, under one gate and one counter, or nil.
func (l *log) findWave(values []float64, g *gate, c counter) *wave {
	w := &wave{clock: &clock{counter: c, gate: g, isAdrift: l.resets() == nil}}
	if w.isAdrift {
		values = where(values, func(tick int) bool { return l.Episodes[tick] == 0 })
	} else {
		values = l.sinceReset(values)
	}
	moving := where(values, func(tick int) bool { return !g.isShut(tick) })
	turn := l.turnPerTick(moving)
	if c.update == lateUpdate {
		turn = l.turnPerTick(l.after(1, moving))
	}
	if !(turn > 0) || !l.isRich(moving) {
		return nil
	}
	counts := l.counts(c, g)
	turn = refineTurn(moving, counts, turn)
	period := 2 * math.Pi / turn * l.header.Dt
	const mostDigits = 7
	for digits := 1; digits <= mostDigits; digits++ {
		for _, w.period = range []float64{series.Significant(period, digits), 1 / series.Significant(1/period, digits)} {
			if w.period > 2*l.header.Dt && l.fitPhase(w, moving, counts) {
				return l.withRest(w, values, counts)
			}
		}
	}
	return nil
}

// turnPerTick gives the angle by which a sine advances, from the rule that its neighbours sum to 2 cos(angle) times it.
// It gives NaN for a series that does not keep that rule.
func (l *log) turnPerTick(values []float64) float64 {
	before, after := l.Earlier(values, 1), l.Earlier(values, -1)
	sums := make([]float64, len(values))
	for tick := range sums {
		sums[tick] = before[tick] + after[tick]
	}
	factor, _ := series.Solve(sums, values, nil)
	const drift = 1e-3
	for tick, sum := range sums {
		if math.Abs(sum-factor*values[tick]) > 4*l.slack+drift {
			return math.NaN()
		}
	}
	return math.Acos(factor / 2)
}

// components gives the least-squares parts of the sine and of the cosine in a series.
func components(values, counts []float64, turn float64) (ofSine, ofCosine float64) {
	sines := lists.Map(counts, func(count float64) float64 { return math.Sin(turn * count) })
	cosines := lists.Map(counts, func(count float64) float64 { return math.Cos(turn * count) })
	return series.Solve(values, sines, cosines)
}

// refineTurn takes Gauss-Newton steps over ever longer times, so that it never slips by a cycle.
func refineTurn(values, counts []float64, turn float64) float64 {
	for _, longest := range []float64{50, 50, 400, 400, 400} {
		part := where(values, func(tick int) bool { return counts[tick] <= longest })
		a, b := components(part, counts, turn)
		misses, byPhase, byTurn := slices.Clone(part), slices.Clone(part), slices.Clone(part)
		for tick, count := range counts {
			sin, cos := math.Sincos(turn * count)
			misses[tick] -= a*sin + b*cos
			byPhase[tick] = a*cos - b*sin
			byTurn[tick] = count * byPhase[tick]
		}
		if change, _ := series.Solve(misses, byTurn, byPhase); series.IsFinite(change) {
			turn += change
		}
	}
	return turn
}

// fitPhase gives a wave the plainest phase that fits, and reports whether one does.
func (l *log) fitPhase(w *wave, values, counts []float64) bool {
	const early = 400
	part := where(values, func(tick int) bool { return counts[tick] <= early })
	a, b := components(part, counts, 2*math.Pi*l.header.Dt/w.period)
	phase := math.Atan2(b, a)/(2*math.Pi) + 1
	for decimals := 2; decimals <= 7; decimals++ {
		w.phase = series.RoundTo(math.Mod(series.RoundTo(phase, decimals), 1), decimals)
		if l.isWave(w, values, counts) {
			return true
		}
	}
	return false
}

// isWave allows for a time that is summed in float32, whose error grows with the square of the count.
func (l *log) isWave(w *wave, values, counts []float64) bool {
	turn := 2 * math.Pi * l.header.Dt / w.period
	for tick, count := range counts {
		miss := values[tick] - math.Sin(turn*count+2*math.Pi*w.phase)
		if !(math.Abs(miss) <= 3*l.slack+turn*count*count*3e-8) && !math.IsNaN(values[tick]) {
			return false
		}
	}
	return true
}

// withRest finds what a wave does while the robot stands. It gives nil if that is neither the clock nor a constant.
func (l *log) withRest(w *wave, values, counts []float64) *wave {
	standing := where(values, w.gate.isShut)
	switch {
	case l.isWave(w, standing, counts):
		return w
	case l.isStill(standing):
		w.rest = new(l.level(standing))
		return w
	}
	return nil
}
