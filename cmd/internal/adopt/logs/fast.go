package logs

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// fromTrace finds the ticks in a trace that has a line for each command sent. It gives nil for any other trace, and
// for one that cannot be read, whose fault the usual reader then reports at its place.
func (l *Log) fromTrace() *Log {
	// A pipe can be read only once.
	if info, err := os.Stat(l.path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _, err := l.openFile()
	if err != nil {
		return nil
	}
	defer file.Close()
	lines, err := trace.NewReader(file, l.path)
	if err != nil || lines.Header.Guards || lines.Header.LateChunks {
		return nil
	}
	l.header = lines.Header
	if !l.readLines(lines) {
		return nil
	}
	l.takeResets()
	if manner := l.findRhythm().manner; manner != held && manner != smoothed || l.findTicks() != nil {
		return nil
	}
	if lines.CutShort {
		l.note("the last line is cut short, and is left out")
	}
	return l
}

// readLines makes a series of each key that holds numbers. It gives up as soon as the lines seem to be ticks.
func (l *Log) readLines(lines *trace.Reader) bool {
	const firstLines = 8
	all := &stream{}
	found := map[string]*series{}
	others := map[string]bool{}
	var values int
	for {
		tick, err := lines.NextWhole()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || tick.Has(trace.ImagesKey) || values > maxValues {
			return false
		}
		time := float64(tick.Index) * lines.Header.Dt
		if stated, isNumber := tick.Value("t").(float64); isNumber {
			time = stated
		}
		all.times = append(all.times, time)
		all.lines = append(all.lines, tick.Position.Line)
		if tick.Index == firstLines && !l.isPublishRate(usualInterval(all.times)) {
			return false
		}
		for key, path := range pathsOf(tick) {
			numbers, err := tick.Numbers(path...)
			if found[key] == nil {
				found[key] = &series{key: key, clock: &clock{}}
			}
			s := found[key]
			if err != nil || len(numbers) == 0 || s.values != nil && len(numbers) != s.width() {
				others[key] = true
				continue
			}
			s.rows = append(s.rows, tick.Index)
			s.values = append(s.values, numbers)
			values += len(numbers)
		}
	}
	if len(all.times) <= firstLines || slices.Min(intervals(all.times)) < -l.header.Dt {
		return false
	}
	all.times = rising(minus(all.times, slices.Repeat(all.times[:1], len(all.times))))
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if s := found[key]; !others[key] {
			s.clock = l.clockOf(all, s.rows)
			l.series = append(l.series, s)
		}
	}
	if len(others) > 0 {
		l.note("did not use %s", finding.Some(slices.Sorted(maps.Keys(others)), 8))
	}
	return len(l.pulses()) > 0
}

func (l *Log) isPublishRate(spacing float64) bool {
	const slowest = 0.011
	if l.contract == nil {
		return spacing < slowest
	}
	return spacing < 0.75*l.contractDt()
}

// pathsOf gives the path of each value of a tick by its key in a map, but for those that count the lines.
func pathsOf(tick *trace.Tick) map[string][]string {
	paths := map[string][]string{}
	for _, key := range tick.Keys() {
		inner := tick.Keys(key)
		for _, name := range inner {
			paths[key+"."+name] = []string{key, name}
		}
		if len(inner) == 0 && tick.Has(key) && !slices.Contains([]string{"t", trace.PublishesKey, trace.DroppedKey}, key) {
			paths[key] = []string{key}
		}
	}
	return paths
}
