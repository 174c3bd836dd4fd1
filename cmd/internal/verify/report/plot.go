package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// plot is one subject, with a panel for each run. Its panels have the same axes.
type plot struct {
	Title, Unit string
	Panels      []panel
	// Limits are drawn as level lines.
	Limits  []float64
	Time, Y axis
}

type panel struct {
	Run   string
	Lines []line
	Marks []mark
}

// line is one curve. Its Style is its name and its class on the page.
type line struct {
	Style  string
	points []point
}

// source says where a line's points are in a course.
type source struct {
	style  string
	curve  int
	factor float64
}

const measuredStyle, targetStyle = "measured", "target"

// Path is in seconds and the plot's unit, so it is the page's only copy of the data. Its script reads it back.
func (l line) Path() string {
	var path strings.Builder
	isDrawing := false
	for i, p := range l.points {
		if math.IsNaN(p.value) {
			isDrawing = false
			continue
		}
		place := strconv.FormatFloat(math.Round(p.seconds*1e4)/1e4, 'f', -1, 64) + " " + rounded(p.value)
		isLast := i+1 == len(l.points) || math.IsNaN(l.points[i+1].value)
		switch {
		case isDrawing:
			path.WriteString(" " + place)
		case isLast:
			path.WriteString("M" + place + " " + place) // a step of no length makes a dot
		default:
			path.WriteString("M" + place)
		}
		isDrawing = true
	}
	return path.String()
}

// rounded has four digits, and no more than five decimals.
func rounded(value float64) string {
	return strings.Replace(strconv.FormatFloat(math.Round(value*1e5)/1e5, 'g', 4, 64), "e+", "e", 1)
}

// axis is a range with round values to label.
type axis struct{ Low, High float64 }

// Length is that of the range.
func (a axis) Length() float64 { return a.High - a.Low }

// Percent gives how far along a value is.
func (a axis) Percent(value float64) string {
	return fmt.Sprintf("%.2f%%", percent*(value-a.Low)/a.Length())
}

// FromTop is Percent for an axis that points up.
func (a axis) FromTop(value float64) string { return a.Percent(a.High + a.Low - value) }

// Has reports whether a value is in the range.
func (a axis) Has(value float64) bool { return a.Low <= value && value <= a.High }

// Ticks gives up to about some count of multiples of 1, 2 or 5 times a power of ten.
func (a axis) Ticks(most float64) (ticks []float64) {
	unit := math.Pow(10, math.Floor(math.Log10(a.Length()/most)))
	step := 10 * unit
	for _, multiple := range []float64{5, 2, 1} {
		if multiple*unit >= a.Length()/most {
			step = multiple * unit
		}
	}
	for n := math.Ceil(a.Low / step); n*step <= a.High && len(ticks) <= int(most); n++ {
		ticks = append(ticks, n*step)
	}
	return ticks
}

func (a axis) including(value float64) axis {
	if math.IsNaN(value) {
		return a
	}
	return axis{min(a.Low, value), max(a.High, value)}
}

// padded leaves some room, and gives a level line a range.
func (a axis) padded() axis {
	room := 0.06 * a.Length()
	if size := max(math.Abs(a.Low), math.Abs(a.High)); a.Length() < max(1e-3, 1e-2*size) {
		room = max(1e-2, 0.05*size)
	}
	return axis{a.Low - room, a.High + room}
}

// extent is that of the lines of a style. Its Length is negative if there are none.
func (p *plot) extent(style string) axis {
	all := axis{math.Inf(1), math.Inf(-1)}
	for _, panel := range p.Panels {
		for _, l := range panel.Lines {
			for at := 0; l.Style == style && at < len(l.points); at++ {
				all = all.including(l.points[at].value)
			}
		}
	}
	return all
}

// fit chooses the vertical axis.
func (p *plot) fit() {
	y, targets := p.extent(measuredStyle), p.extent(targetStyle)
	if y.Length() < 0 {
		y = targets
	} else if targets.Length() >= 0 {
		// After a fall a target may run away, and would flatten all else.
		reach := max(2, y.Length())
		y = y.including(max(targets.Low, y.Low-reach)).including(min(targets.High, y.High+reach))
	}
	// A limit that is far off would do so too.
	near := axis{y.Low - y.Length(), y.High + y.Length()}
	for _, limit := range p.Limits {
		if near.Has(limit) {
			y = y.including(limit)
		}
	}
	p.Y = y.padded()
}

// newPlot gives no plot if no run has any of its curves.
func (r *Report) newPlot(title, unit string, limits []float64, sources ...source) []*plot {
	p := &plot{Title: title, Unit: unit, Time: axis{0, 1e-3}}
	p.Limits = slices.DeleteFunc(limits, func(limit float64) bool { return math.IsInf(limit, 0) })
	isEmpty := true
	for _, run := range r.Runs {
		p.Time = p.Time.including(1.01 * run.Verdict.Seconds)
		panel := panel{Run: run.Name, Marks: slices.Clip(run.course.marks)}
		for _, s := range sources {
			points := run.course.points(s.curve)
			for i := range points {
				points[i].value *= s.factor
			}
			if points != nil {
				panel.Lines = append(panel.Lines, line{s.style, points})
				isEmpty = false
			}
		}
		p.Panels = append(p.Panels, panel)
	}
	if isEmpty {
		return nil
	}
	p.fit()
	return []*plot{p}
}
