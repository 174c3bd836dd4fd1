package logs

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// mostReadings limits the alternatives of one clock.
const mostReadings = 7

// Reader gives the log's ticks from the first. It may be called again.
func (l *Log) Reader() *trace.Reader {
	var clocks []*clock
	var sent []*series
	read := map[*clock][]*series{}
	for _, s := range l.series {
		if s.clock == nil || l.isSent(s.key) {
			sent = append(sent, s)
			continue
		}
		if read[s.clock] == nil {
			clocks = append(clocks, s.clock)
		}
		read[s.clock] = append(read[s.clock], s)
	}
	next := 0
	return trace.NewMadeReader(l.header, func() (map[string]any, finding.Position, error) {
		if next == len(l.rhythm.beats) {
			return nil, l.header.Position, io.EOF
		}
		b := l.rhythm.beats[next]
		tick := l.timing(next)
		next++
		for _, s := range sent {
			l.put(tick, s.key, l.sentValues(s, b))
		}
		var doubts []any
		for _, c := range clocks {
			l.putReading(tick, read[c], l.readingOf(c, b))
			if readings := l.alternatives(read[c], b); len(readings) > 1 {
				doubts = append(doubts, readings)
			}
		}
		if doubts != nil {
			tick[trace.ReadingsKey] = doubts
		}
		pulse := l.rhythm.pulse
		return tick, finding.Position{File: l.path, Line: pulse.stream.line(pulse.rows[b.row])}, nil
	})
}

// isSent reports whether a key is something that a tick computes, and not something that it reads.
func (l *Log) isSent(key string) bool {
	return isTensor(key) || slices.Contains(l.sentKeys(), key) || strings.HasPrefix(key, "stamps.")
}

func (l *Log) isSensor(s *series) bool {
	isMeasured := s.key == contract.JointPos || l.signal(s.key).GetSource() == pb.Signal_MEASURED
	return s.clock != nil && isMeasured
}

// timing starts a tick with the keys that say when it ran.
func (l *Log) timing(index int) map[string]any {
	r := l.rhythm
	b := r.beats[index]
	tick := map[string]any{}
	if l.isTimed {
		tick["t"] = b.time
	}
	if b.isReset || l.statesResets && index > 0 {
		tick[resetKey] = b.isReset
	}
	if b.dropped > 0 && index > 0 {
		tick[trace.DroppedKey] = float64(b.dropped)
	}
	if l.filtersPublishes() {
		tick[trace.PublishesKey] = float64(max(0, b.row-r.beats[max(0, index-1)].row-1))
	}
	if received := r.pulse.stream.received; received != nil && r.manner != sampled {
		sent := received[r.pulse.rows[b.row]]
		stamps := map[string]any{"sent": sent}
		if positions := l.find(contract.JointPos); positions != nil && positions.clock != nil {
			stamps["sampled"] = min(sent, positions.times[l.readingOf(positions.clock, b)])
		}
		tick["stamps"] = stamps
	}
	return tick
}

// put stores values under a key, which may be inside an object. It stores nothing for nil.
func (l *Log) put(tick map[string]any, key string, values []float64) {
	if values == nil {
		return
	}
	var value any = slices.Clone(values)
	if len(values) == 1 && !isTensor(key) && !l.isPerJoint(key) {
		value = values[0]
	}
	outer, inner, isNested := strings.Cut(key, ".")
	if !isNested {
		tick[key] = value
		return
	}
	object, isObject := tick[outer].(map[string]any)
	if !isObject {
		object = map[string]any{}
		tick[outer] = object
	}
	object[inner] = value
}

// sentValues gives what a beat computed, or nil if the log has lost it.
func (l *Log) sentValues(s *series, b beat) []float64 {
	r := l.rhythm
	switch {
	case s.clock == nil:
		return s.values[0]
	case s == r.pulse && b.values != nil:
		return b.values
	case s == r.pulse || s.clock == r.pulse.clock && (r.manner == everyRow || !isTensor(s.key)):
		return s.values[b.row]
	}
	// It is logged a little before or after the pulse, so the nearest change is this beat's.
	nearest, distance := -1, r.period/2
	last := s.newest(b.time + r.period/2)
	for row := last; row >= 0 && s.times[row] > b.time-r.period/2; row-- {
		if away := math.Abs(s.times[row] - b.time); s.changesAt(row) && away <= distance {
			nearest, distance = row, away
		}
	}
	switch {
	case nearest >= 0:
		return s.values[nearest]
	case last < 0 || isTensor(s.key) && s.times[last] <= b.time-r.period/2:
		return nil
	}
	return s.values[last]
}

// slack is how much later than a beat a reading may be stamped, and still have come before it.
func (l *Log) slack(c *clock) float64 {
	if c.stream == l.rhythm.pulse.stream {
		return 0
	}
	return min(c.spacing, l.rhythm.period/10)
}

// readingOf gives the newest row that the loop could have had, or -1.
func (l *Log) readingOf(c *clock, b beat) int { return c.newest(b.time + l.slack(c)/10) }

func (l *Log) putReading(into map[string]any, group []*series, row int) {
	for _, s := range group {
		switch {
		case row >= 0 || !s.startsLate():
			l.put(into, s.key, s.values[max(0, row)])
		case s.key == contract.Command:
			l.put(into, s.key, make([]float64, s.width()))
		}
	}
}

// startsLate is false of a series that was being published when the recording began.
func (s *series) startsLate() bool {
	const slowest = 0.1
	return s.clock != nil && s.times[0] > 2*min(s.spacing, slowest)
}

// alternatives lists the different readings of one clock that were the newest at some time in the last half tick.
func (l *Log) alternatives(group []*series, b beat) (readings []any) {
	r := l.rhythm
	c := group[0].clock
	// A loop that writes one row for each tick writes the reading that it used.
	isOwn := c.stream == r.pulse.stream && r.manner == everyRow && (c.spacing > r.period/2 || len(c.rows) == 1)
	if isOwn || r.manner == sampled {
		return nil
	}
	chosen := l.readingOf(c, b)
	last := min(c.newest(b.time+l.slack(c)), chosen+2)
	first := max(c.newest(b.time-r.period/2), last-mostReadings+1)
	rows := []int{first}
	for row := first + 1; row <= last; row++ {
		if slices.ContainsFunc(group, func(s *series) bool { return s.changesAt(row) }) {
			rows = append(rows, row)
		}
	}
	// Readings that are held like the targets, and change in the same row, are the loop's own too.
	if c == r.pulse.clock && len(rows) == 2 && rows[1] == b.row && b.row-first > 1 {
		return nil
	}
	for _, row := range rows {
		reading := map[string]any{}
		l.putReading(reading, group, row)
		if len(reading) > 0 {
			readings = append(readings, reading)
		}
	}
	return readings
}
