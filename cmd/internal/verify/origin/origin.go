// Package origin finds what a logged column is, from the data alone. It knows no catalogue of faults.
//
// A column is one value of a network's input or of a command, over the ticks. A source is a series that the column may
// have been made from: an element of a signal, of a formula over the signals, or of an output. An origin says which
// source it is, of how many ticks ago, and under which scale, offset, clip, wrap, rounding or moving average.
package origin

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Source is a series that a column may have been made from.
type Source struct {
	*Quantity
	// Element counts within one row of the quantity, and Row is the index of a future step.
	Element, Row int
	Values       []float64
}

// Quantity is what the elements of a signal, a formula or a term have in common.
type Quantity struct {
	// Formula is how a contract writes it, and Wording how a message does.
	Formula, Wording string
	// Body is the one whose axes it is in, if that is not the root.
	Body string
	// Labels has a name for each element. They are joints if PerJoint is true.
	Labels   []string
	PerJoint bool
	// Steps gives the future step of each row, or is nil.
	Steps []int64
}

// Label names the source's element.
func (s *Source) Label() string { return s.Labels[s.Element] }

// Column is logged values, and the error that their tolerance and their rounding account for.
type Column struct {
	Values []float64
	Slack  float64
	// PrefersShift takes an offset before a scale, where the values vary too little to tell the two apart.
	PrefersShift bool
}

// RelativeSlack covers float32, and a log that has six significant digits.
const RelativeSlack = 1e-5

// Near reports whether a logged value may be another.
func (c Column) Near(logged, other float64) bool {
	return math.Abs(logged-other) <= c.Slack+RelativeSlack*math.Abs(logged)
}

// Levels counts the column's different values, up to a limit. A line through two levels proves nothing.
func (c Column) Levels(limit int) int {
	var seen []float64
	for _, v := range c.Values {
		isSeen := func(other float64) bool { return math.Abs(v-other) <= 2*c.Slack }
		if len(seen) < limit && !math.IsNaN(v) && !slices.ContainsFunc(seen, isSeen) {
			seen = append(seen, v)
		}
	}
	return len(seen)
}

// Place is a source as it was some ticks ago.
type Place struct {
	*Source
	Lag int
}

// Origin says how a column follows from a place. At most one of Clip, Turn, Step and Weight is set.
type Origin struct {
	Place
	Line
	// Clip holds the bounds at which the column stays while the line passes them.
	Clip *pb.Range
	// Turn is a whole turn in the column's units, if the column is off the line by multiples of it.
	Turn float64
	// Step is what the column is rounded to.
	Step float64
	// Weight is that of the new value in a moving average of the line.
	Weight float64
	// Share is that of the compared ticks which the origin accounts for. The others may be those of a reset.
	Share float64
	// Likeness is how closely the two correlate, from 0 to 1, which says something even if the share is 0.
	Likeness float64
}

// Fits reports whether the origin accounts for most of the column.
func (o Origin) Fits() bool { return o.Share >= 0.6 }

// IsPlain reports whether the column is the line and nothing more.
func (o Origin) IsPlain() bool { return o.Clip == nil && o.Turn == 0 && o.Step == 0 && o.Weight == 0 }

// Freedom weighs what had to be chosen to make the origin fit.
func (o Origin) Freedom() (freedom int) {
	for _, isChosen := range []bool{o.Lag != 0, o.Slope < 0, math.Abs(o.Slope) != 1, o.Offset != 0, !o.IsPlain()} {
		if isChosen {
			freedom++
		}
	}
	return freedom
}

// Compare puts first the origin that accounts for clearly more, and else the one with less freedom.
func Compare(a, b Origin) int {
	const clearly = 0.02
	switch {
	case !a.Fits() && !b.Fits():
		return cmp.Compare(b.Likeness, a.Likeness)
	case math.Abs(a.Share-b.Share) > clearly || a.Fits() != b.Fits():
		return cmp.Compare(b.Share, a.Share)
	}
	return cmp.Or(cmp.Compare(a.Freedom(), b.Freedom()), cmp.Compare(b.Share, a.Share))
}

// Library is the sources of a log.
type Library struct {
	series.Episodes
	Sources []*Source
	// LongestLag is how many ticks back a source is looked for, and LongestLead how many ahead, as a negative lag.
	LongestLag, LongestLead int
}

// Find gives the best origin of a column, which need not fit. It is that of the first guess which accounts for nearly
// all of the column, if there is one: guesses save the search, and settle what the data leaves open.
func (l *Library) Find(column Column, guesses ...Place) (best Origin) {
	const nearlyAll = 0.9
	var found []Origin
	for _, guess := range guesses {
		o := l.Fit(column, guess)
		if o.Share >= nearlyAll {
			return o
		}
		found = append(found, o)
	}
	found = append(found, l.search(column, func(o Origin) bool { return o.Share >= nearlyAll })...)
	if found == nil {
		return Origin{}
	}
	return slices.MinFunc(found, Compare)
}

// FindAll gives the likeliest origins of a column, the best first. Where several fit, the log cannot tell them apart.
// A column that stands still has none.
func (l *Library) FindAll(column Column) []Origin {
	return l.search(column, func(Origin) bool { return false })
}

// search tries no more than the likeliest places once one of them suffices.
func (l *Library) search(column Column, suffices func(Origin) bool) (found []Origin) {
	if column.Levels(2) < 2 {
		return nil
	}
	try := func(places []Place) {
		for _, place := range places {
			if !slices.ContainsFunc(found, func(o Origin) bool { return o.Place == place }) {
				found = append(found, l.Fit(column, place))
			}
		}
	}
	for _, view := range l.views(column) {
		likeliest, others := l.screen(view)
		try(likeliest)
		if !slices.ContainsFunc(found, suffices) {
			try(others)
		}
		if slices.ContainsFunc(found, Origin.Fits) {
			break
		}
	}
	slices.SortStableFunc(found, Compare)
	return found
}
