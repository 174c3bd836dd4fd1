package motion

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// The answers to what a CSV file's first row of numbers is.
const (
	FirstRowHeader = "header"
	FirstRowFrame  = "frame"
)

var counterName = regexp.MustCompile(`(?i)^(frame|index|level_0|unnamed: \d+(\.\d+)?)$`)

// countsFrames reports whether a column's name is that of an index. pandas leaves its own blank.
func countsFrames(name string, column int) bool {
	return name == "" && column == 0 || counterName.MatchString(name)
}

func isTime(name string) bool {
	return slices.Contains([]string{"t", "time", "time_s", "timestamp"}, strings.ToLower(name))
}

// hasTimeIndex reports whether the first column is an index of pandas that has fractions, and so counts no frames.
func (t *table) hasTimeIndex() bool {
	isFraction := func(value float64) bool { return value != math.Trunc(value) }
	return len(t.header) > 0 && t.header[0] == "" && slices.ContainsFunc(t.columns[0], isFraction)
}

// labels counts the cells at the start of a row that name an index or the time.
func labels(cells []string) int {
	for i, cell := range cells {
		if name := strings.TrimSpace(cell); !countsFrames(name, i) && !isTime(name) {
			return i
		}
	}
	return len(cells)
}

// numbersColumns reports whether a row counts up as the default header of pandas does. That of a
// slice of a table starts above 0, and that of several tables side by side starts anew with each.
func (t *table) numbersColumns(cells []string) bool {
	cells = cells[labels(cells):]
	var last float64
	for i, cell := range cells {
		value, ok := t.Number(cell)
		starts := i == 0 && value >= 0 && value == math.Trunc(value) && (value == 0 || len(cells) > 1)
		goesOn := i > 0 && (value == last+1 || value == 0 && last >= 2)
		if !ok || !starts && !goesOn {
			return false
		}
		last = value
	}
	return true
}

// picksColumns reports whether a row has three or more different whole numbers, as a header of selected columns does.
func (t *table) picksColumns(cells []string) bool {
	seen := map[float64]bool{}
	for _, cell := range cells[labels(cells):] {
		value, ok := t.Number(cell)
		if !ok || value < 0 || value != math.Trunc(value) || seen[value] {
			return false
		}
		seen[value] = true
	}
	return len(seen) >= 3
}

// takeFirstRow adds the first row that has a number, as a frame or as a header that names no joint.
func (t *table) takeFirstRow(cells []string, line int, answer string) error {
	// One cell alone above several columns is a title.
	if len(t.header) == 1 && len(cells) > 1 {
		t.header = nil
	}
	switch {
	case t.header != nil && answer == FirstRowFrame:
		return t.refuse(line, finding.Invalid, "it has a header of names, and --first-row says that it has none")
	case t.header != nil:
	case answer == FirstRowHeader:
		t.header = slices.Clone(cells)
		t.numbered = true
		return nil
	case answer == "" && (t.numbersColumns(cells) || t.picksColumns(cells)):
		row := strings.Join(cells, string(t.Separator))
		const question = "is %.40q a header that numbers the columns, as pandas writes, or a frame?"
		asked := finding.New(finding.Invalid, "", question, row).At(finding.Position{File: t.path, Line: line})
		return asked.WithHint("give --first-row header or --first-row frame").Err()
	}
	return t.addFrame(cells, line)
}

// dropNumberedHeader leaves the columns of the clip without names, and takes out those of an index.
func (t *table) dropNumberedHeader(c *Clip) error {
	indices := labels(t.header)
	if indices > 0 && c.Frames > 1 {
		index := t.columns[indices-1]
		if hz, uneven := rateOf(index); hz == nil {
			return t.refuse(t.lines[uneven], finding.Rate,
				"the frames are not evenly spaced: the index goes from %g to %g here", index[uneven-1], index[uneven])
		}
		c.Note("the column that counts the frames is left out")
	}
	t.header = nil
	t.columns = t.columns[indices:]
	return nil
}
