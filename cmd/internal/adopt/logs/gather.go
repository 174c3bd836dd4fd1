package logs

import (
	"math"
	"slices"
)

// gather copies an entry's columns into a series. It gives nil if no row has them all.
func (b *binder) gather(e *entry, chosen selection) (*series, error) {
	width := len(chosen.columns)
	if len(e.scale) > 1 && len(e.scale) != width {
		return nil, b.refuse(e, "it has %d columns, and %d factors in its scale", width, len(e.scale))
	}
	var from *stream
	held := make([]float64, width)
	for i, c := range chosen.columns {
		held[i] = c.constant
		if c.stream == nil {
			continue
		}
		if from != nil && c.stream != from {
			return nil, b.refuse(e, "%s has other times than the columns before it", c.name)
		}
		from = c.stream
		held[i] = math.NaN()
		b.used[c.name] = true
	}
	s := &series{key: e.key, joints: chosen.joints, hasAxes: chosen.hasAxes, entry: e}
	factors := e.factors(width)
	if from == nil {
		s.values = [][]float64{scaled(held, factors)}
		return s, nil
	}
	if from.times == nil {
		return nil, b.refuse(e, "its array has %d rows, unlike most, and no array of times has as many", from.rows())
	}
	b.values += width * from.rows()
	if b.values > 2*maxValues {
		return nil, b.refuse(e, tooLarge, maxColumns, maxValues)
	}
	var rows []int
	for row, time := range from.times {
		isInRange := time >= b.given.from-lookBack && time <= b.given.to
		if isInRange && b.update(held, chosen.columns, row) && !slices.ContainsFunc(held, math.IsNaN) {
			rows = append(rows, row)
			s.values = append(s.values, scaled(held, factors))
		}
	}
	if rows == nil {
		return nil, nil
	}
	s.clock = b.clockOf(from, rows)
	return s, nil
}

// lookBack is how many seconds before the start of a range a reading is looked for.
const lookBack = 1

// update takes the values that a row has, and reports whether it has any. The others stay as they were, since
// several publishers may each give some of the joints.
func (b *binder) update(held []float64, columns []column, row int) (hasAny bool) {
	for i, c := range columns {
		switch {
		case c.stream == nil:
		case isFinite(c.values[row]):
			held[i] = c.values[row]
			hasAny = true
		case math.IsInf(c.values[row], 0) && !b.hasInfinity:
			b.hasInfinity = true
			b.note("%s is infinite at %.3f s. Such values count as missing", c.name, c.stream.times[row])
		}
	}
	return hasAny
}

func scaled(values, factors []float64) []float64 {
	products := make([]float64, len(values))
	for i, value := range values {
		products[i] = value * factors[i]
	}
	return products
}

// clockOf gives series that have the same rows the same clock.
func (l *Log) clockOf(from *stream, rows []int) *clock {
	twin := l.findFunc(func(s *series) bool { return s.clock != nil && s.stream == from && slices.Equal(s.rows, rows) })
	if twin != nil {
		return twin.clock
	}
	c := &clock{stream: from, rows: rows}
	for _, row := range rows {
		c.times = append(c.times, from.times[row])
	}
	c.spacing = usualInterval(c.times)
	return c
}
