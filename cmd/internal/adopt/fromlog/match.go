package fromlog

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// searched gives a column as package origin should see it. Of a long log it keeps short stretches from all over.
func (l *log) searched(values []float64) origin.Column {
	const stretch, stretches = 10, 16
	if period := len(values) / stretches; period > stretch {
		thinned := where(values, func(tick int) bool { return tick%period < stretch })
		// A command that seldom changes needs all of its ticks.
		if l.isRich(thinned) {
			values = thinned
		}
	}
	return origin.Column{Values: values, Slack: l.slack}
}

// isRich reports whether a series has enough values, far enough apart, to prove any line through them.
func (l *log) isRich(values []float64) bool {
	const fewest = 4
	return origin.Column{Values: values, Slack: 5 * l.slack}.Levels(fewest) == fewest
}

// valueOf gives what an origin makes of a value of its source.
func valueOf(o origin.Origin, x float64) float64 {
	low, high := contract.Bounds(o.Clip)
	return max(low, min(high, o.At(x)))
}

// holds reports whether an origin makes a column of x, on each tick where both are known.
func (l *log) holds(values, x []float64, o origin.Origin) bool {
	compared := 0
	for tick, y := range values {
		if !math.IsNaN(y + x[tick]) {
			if !l.agrees(y, valueOf(o, x[tick]), o.Line) {
				return false
			}
			compared++
		}
	}
	return compared >= fewestTicks
}

// candidates gives the origins that account for all of a column. It also gives the best of the others.
func (l *log) candidates(library *origin.Library, values []float64) (found []origin.Origin, nearest origin.Origin) {
	for i, o := range library.FindAll(l.searched(values)) {
		if proven, ok := l.proven(values, o); ok {
			found = append(found, proven)
		} else if i == 0 {
			nearest = o
		}
	}
	return found, nearest
}

// proven holds an origin to the whole log, and gives it the plainest numbers that do as well.
func (l *log) proven(values []float64, o origin.Origin) (origin.Origin, bool) {
	if !o.Fits() || o.Slope == 0 || o.Turn != 0 || o.Step != 0 || o.Weight != 0 {
		return o, false
	}
	x := l.Earlier(o.Values, o.Lag)
	compared := where(values, func(tick int) bool { return !math.IsNaN(x[tick]) })
	o.Clip = l.clipOf(compared, x, o.Line)
	o.Line = l.plainLine(compared, x, o)
	if !l.holds(values, x, o) || l.isQuiet(compared) || !l.restsAtFirst(values, o.Lag) {
		return o, false
	}
	// Any two levels lie on some line, so few levels prove only a plain scale, or a flag.
	onLine := where(compared, func(tick int) bool { return l.agrees(compared[tick], o.At(x[tick]), o.Line) })
	isFlag := !slices.ContainsFunc(x, func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) })
	isScale := o.Offset == 0 && series.Significant(o.Slope, 2) == o.Slope && (o.Clip == nil || o.Slope == 1)
	// Among many sources and lags, one would share a few ticks by chance.
	count := len(series.Sorted(onLine))
	if o.Lag > recentTicks {
		return o, l.isRich(onLine) && count >= 2*fewestTicks
	}
	return o, l.isRich(onLine) || count >= fewestTicks && (isScale || isFlag && o.Clip == nil)
}

// restsAtFirst reports whether the ticks after each reset that a lag leaves unexplained look like a fill: they hold
// at most two values, that of a history and that of the term itself.
func (l *log) restsAtFirst(values []float64, lag int) bool {
	const most = 2
	for _, reset := range l.resets() {
		end := reset
		for end < len(values) && l.Episodes[end] == reset && end < reset+lag {
			end++
		}
		if (origin.Column{Values: values[reset:end], Slack: l.slack}).Levels(most+1) > most {
			return false
		}
	}
	return true
}

// clipOf gives the extremes of a column at which it stays while a line passes them, or nil.
func (l *log) clipOf(values, x []float64, line origin.Line) *pb.Range {
	low, high := extent(values)
	clip := &pb.Range{}
	for tick, y := range values {
		// A line that is a little off must not pass for a clip.
		excess := line.At(x[tick]) - y
		if !(math.Abs(excess) > 10*l.slack*max(1, math.Abs(line.Slope))+10*origin.RelativeSlack*math.Abs(y)) {
			continue
		}
		if excess > 0 && y == high {
			clip.Max = new(series.Plainest(high, l.slack/2))
		}
		if excess < 0 && y == low {
			clip.Min = new(series.Plainest(low, l.slack/2))
		}
	}
	if clip.Min == nil && clip.Max == nil {
		return nil
	}
	return clip
}

// plainLine gives the line with the fewest digits that misses a column by hardly more than the best line does.
func (l *log) plainLine(values, x []float64, o origin.Origin) origin.Line {
	values = where(values, func(tick int) bool { return valueOf(o, x[tick]) == o.At(x[tick]) })
	m := series.MomentsOf(x, values)
	if !(m.XX > 0) {
		return o.Line
	}
	best := m.XY / m.XX
	miss := func(line origin.Line) (sum float64) {
		for tick, y := range values {
			if d := y - line.At(x[tick]); !math.IsNaN(d) {
				sum += d * d
			}
		}
		return math.Sqrt(sum / m.N)
	}
	allowed := 1.3*miss(origin.Line{Slope: best, Offset: m.Y - best*m.X}) + floatSlack/20
	const mostDigits = 8
	var lines []origin.Line
	scale, _ := series.Solve(values, x, nil)
	for digits := 1; digits <= mostDigits; digits++ {
		lines = append(lines, origin.Line{Slope: series.Significant(scale, digits)})
	}
	for digits := 1; digits <= mostDigits; digits++ {
		slope := series.Significant(best, digits)
		for decimals := range mostDigits {
			lines = append(lines, origin.Line{Slope: slope, Offset: series.RoundTo(m.Y-slope*m.X, decimals)})
		}
	}
	if at := slices.IndexFunc(lines, func(line origin.Line) bool { return miss(line) <= allowed }); at >= 0 {
		return lines[at]
	}
	return o.Line
}

const noSource = "no signal of the log accounts for it. Record what it is computed from, under a key of its own"

// resemblance words an origin that does not account for a column.
func resemblance(o origin.Origin) string {
	const alike = 0.99
	if !o.Fits() && (o.Likeness < alike || o.Lag > 1) || o.Fits() && o.Slope == 0 {
		return noSource
	}
	name := nameOf(o.Source)
	switch {
	case !o.Fits():
		return fmt.Sprintf("it resembles %s, with a correlation of %.3f, but is not that. "+
			"If the log has noise or a filter, record without it, or record the value that the controller read",
			name, o.Likeness)
	case o.Weight != 0:
		return fmt.Sprintf("it seems to be a moving average of %s, with a weight of %g for the new value", name, o.Weight)
	case o.Turn != 0:
		return "it seems to be " + name + ", wrapped to another range"
	case o.Step != 0:
		return fmt.Sprintf("it seems to be %s, rounded to steps of %g", name, o.Step)
	case o.Share == 1:
		return "it may be " + name + ", but takes too few values to show that. Record a run in which it varies more"
	}
	return fmt.Sprintf("it follows %s on only %.0f%% of the ticks", name, 100*o.Share)
}
