package logs

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// The limits of a log, which is held in memory.
const (
	maxValues    = 1 << 26
	maxColumns   = 1 << 16
	maxFileBytes = 2 << 30
)

const tooLarge = "a log may have at most %d columns and %d values: cut out the part that matters"

// contents is what a file holds.
type contents struct {
	streams []*stream
	// joints, dt and quat are empty unless the file states them.
	joints []string
	dt     float64
	quat   string
	// unread names what has no numbers that were read.
	unread []string
}

// stream is columns over time. A value that a row lacks is NaN.
type stream struct {
	// topic and messageType are empty unless it is of a bag.
	topic, messageType string
	names              []string
	columns            [][]float64
	// times are seconds since the log began, and rise. received is nil unless they were cleared of jitter.
	times, received []float64
	// lines is nil unless the file is text.
	lines []int
}

func (s *stream) add(name string, column []float64) {
	s.names = append(s.names, name)
	s.columns = append(s.columns, column)
}

func (s *stream) rows() int {
	if len(s.columns) == 0 {
		return len(s.times)
	}
	return len(s.columns[0])
}

// column gives nil if there is none of the name.
func (s *stream) column(name string) []float64 {
	if at := slices.Index(s.names, name); at >= 0 {
		return s.columns[at]
	}
	return nil
}

func (s *stream) line(row int) int {
	if s.lines == nil {
		return 0
	}
	return s.lines[row]
}

// clock is the rows of a stream that have some key.
type clock struct {
	stream *stream
	rows   []int
	times  []float64
	// spacing is the usual time between two rows.
	spacing float64
}

// newest gives the last row that is no later than a time, or -1.
func (c *clock) newest(time float64) int {
	return sort.Search(len(c.times), func(row int) bool { return c.times[row] > time }) - 1
}

// series is the values of one key, row by row.
type series struct {
	key string
	// clock is nil for a constant, which has one row.
	*clock
	values [][]float64
	// joints names the values of a row, if they are per joint and their order is known.
	joints []string
	// hasAxes tells that the columns' names gave the order of their axes.
	hasAxes bool
	entry   *entry
}

func (s *series) width() int { return len(s.values[0]) }

func (s *series) changesAt(row int) bool {
	return row == 0 || !slices.Equal(s.values[row], s.values[row-1])
}

// at gives the newest values at a time, or else the first.
func (s *series) at(time float64) []float64 {
	if s.clock == nil {
		return s.values[0]
	}
	return s.values[max(0, s.newest(time))]
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func isNonZero(value float64) bool { return value != 0 && isFinite(value) }

// addArray numbers the columns of an array.
func (s *stream) addArray(name string, columns [][]float64) {
	for i, column := range columns {
		s.add(name+"."+strconv.Itoa(i), column)
	}
}

// changes lists the rows that differ from the one before.
func (s *series) changes() (rows []int) {
	for row := range s.values {
		if s.changesAt(row) {
			rows = append(rows, row)
		}
	}
	return rows
}
