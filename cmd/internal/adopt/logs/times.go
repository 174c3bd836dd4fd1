package logs

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
)

// timeName matches a name's words: what the time is of, and its unit.
var timeName = regexp.MustCompile(
	`^(?:(.*) )??(?:t|ts|time|times|timestamp|timestamps|stamp|elapsed)(?: stamp)?(?: (?:in )?(\pL+))?(?: 0)?$`)

var unitNames = map[string]string{
	"s": "s", "sec": "s", "secs": "s", "seconds": "s", "ms": "ms", "msec": "ms", "millis": "ms", "milliseconds": "ms",
	"us": "us", "µs": "us", "μs": "us", "usec": "us", "micros": "us", "microseconds": "us",
	"ns": "ns", "nsec": "ns", "nanos": "ns", "nanoseconds": "ns",
}

func unitSeconds(unit string) float64 { return math.Pow(1000, -float64(slices.Index(timeUnits, unit))) }

// timeColumn gives the likeliest column of a stream, and the unit in its name.
// A duration, which does not rise, is no time.
func timeColumn(s *stream) (name, unit string) {
	for _, isPlain := range []bool{true, false} {
		for i, name := range s.names {
			parts := timeName.FindStringSubmatch(strings.Join(wordsOf(name), " "))
			if parts == nil || isPlain != (parts[1] == "") || parts[2] != "" && unitNames[parts[2]] == "" {
				continue
			}
			falls := countFunc(intervals(s.columns[i]), func(gap float64) bool { return gap < 0 })
			if isPlain || 20*falls < s.rows() && s.columns[i][0] < s.columns[i][s.rows()-1] {
				return name, unitNames[parts[2]]
			}
		}
	}
	return "", ""
}

// setTimes gives times to the streams of a table or an archive. One that has none is not used, unless it is the first.
func (b *binder) setTimes() error {
	if formatOf(b.path) == bagFormat {
		if b.given.time != "" || b.given.dt != 0 || b.given.timeUnit != "" {
			return b.errorAt(0, `a bag has its own times, so its map takes no "time", "time_unit" or "dt"`)
		}
		return nil
	}
	main := b.file.streams[0]
	name, unit := timeColumn(main)
	if b.given.time != "" && b.given.time != name {
		name, unit = b.given.time, ""
	}
	if name == "" || name == none || b.given.time == "" && b.given.dt != 0 {
		b.countRows(main)
		return nil
	}
	if b.columns[name].stream == nil {
		return b.errorAt(0, "the map's time: %v", b.noColumn(name))
	}
	column := b.columns[name].values
	b.set("time", yamlText(name), "")
	unit = b.settleTimeUnit(name, cmp.Or(b.given.timeUnit, unit))
	for _, s := range b.file.streams {
		own, ownUnit := name, unit
		if s != b.columns[name].stream {
			own, ownUnit = timeColumn(s)
		}
		if own == "" {
			continue
		}
		if err := b.takeTimes(s, own, column[0]*unitSeconds(unit), unitSeconds(cmp.Or(ownUnit, unit))); err != nil {
			return err
		}
	}
	return nil
}

// settleTimeUnit takes seconds for a name without a unit, unless no control loop is that slow.
func (b *binder) settleTimeUnit(name, unit string) string {
	const slowest = 0.5
	doubt := ""
	if unit == "" {
		step := median(intervals(b.columns[name].values))
		at := slices.IndexFunc(timeUnits, func(unit string) bool { return !(step*unitSeconds(unit) > slowest) })
		unit = timeUnits[max(0, at)]
		if at != 0 {
			doubt = name + " rises by " + contract.Number(step) + " in a row: is that in s, ms, us or ns? " +
				`If it only counts the rows, write "time: none" and give dt`
		}
	}
	b.set("time_unit", unit, doubt)
	return unit
}

func (b *binder) countRows(s *stream) {
	const usualDt = 0.02
	dt := cmp.Or(b.given.dt, b.file.dt)
	switch {
	case dt != 0:
		b.set("dt", contract.Number(dt), "")
	case b.contract == nil:
		dt = usualDt
		b.set("dt", contract.Number(dt), "it has no column of times: how many seconds are between two rows?")
	default:
		dt = b.contractDt()
		b.isTimed = false
		b.note("it has no column of times, so its rate is not compared")
	}
	for row := range s.rows() {
		s.times = append(s.times, float64(row)*dt)
	}
}

// takeTimes makes them start at an origin and rise. A time that falls back to its start marks a reset.
func (b *binder) takeTimes(s *stream, name string, origin, unit float64) error {
	b.used[name] = true
	column := s.column(name)
	if row := slices.IndexFunc(column, func(time float64) bool { return !isFinite(time) }); row >= 0 {
		return b.errorAt(s.line(row), "row %d has no time in %s", row+1, name)
	}
	step := max(0, median(intervals(column))) * unit
	shift := -origin
	for row, time := range column {
		time = time*unit + shift
		if row > 0 && time < s.times[row-1]-1.5*step {
			if column[row] > column[0]+2*step/unit {
				return b.errorAt(s.line(row), "%s goes back from %g to %g", name, column[row-1], column[row])
			}
			shift += s.times[row-1] + step - time
			time = s.times[row-1] + step
			b.resets = append(b.resets, time)
			b.note("%s starts anew, which is taken for a reset", name)
		}
		s.times = append(s.times, time)
	}
	if last := len(column) - 1; last > 0 && !(s.times[last] > s.times[0] && isFinite(s.times[last])) {
		return b.errorAt(0, `%s does not rise. Name another column as "time" in a --map, or give "dt" there`, name)
	}
	if step == 0 {
		spread(s.times)
	}
	rising(s.times)
	return nil
}

// spread shares each step of a time with too few decimals among its rows.
func spread(times []float64) {
	step := ratio(times[len(times)-1]-times[0], float64(len(times)-1))
	for first := 0; first < len(times); {
		next := first + 1
		for next < len(times) && times[next] <= times[first] {
			next++
		}
		if next < len(times) {
			step = (times[next] - times[first]) / float64(next-first)
		}
		for row := first + 1; row < next; row++ {
			times[row] = times[first] + float64(row-first)*step
		}
		first = next
	}
}
