package origin

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
)

// Line is logged = Slope * x + Offset.
type Line struct{ Slope, Offset float64 }

// Identity leaves a value as it is.
var Identity = Line{1, 0}

// At gives the value for an x.
func (l Line) At(x float64) float64 { return l.Slope*x + l.Offset }

// Degree is the count of degrees in a radian.
const Degree = 180 / math.Pi

// fewestPoints is how many a fit needs.
const fewestPoints = 4

// isWithin reports whether a logged value lies on a line. A steep one makes more of the rounding of x.
func isWithin(logged, onLine, slack, slope float64) bool {
	return math.Abs(onLine-logged) <= 2*(slack*max(1, math.Abs(slope))+RelativeSlack*math.Abs(logged))
}

type point struct{ x, y float64 }

// scatter is the points that a line is fitted to, in the order of x. slack is the error that each may have.
type scatter struct {
	points []point
	slack  float64
}

func newScatter(x, y []float64, slack float64) scatter {
	s := scatter{slack: slack}
	for i := range x {
		if !math.IsNaN(x[i] + y[i]) {
			s.points = append(s.points, point{x[i], y[i]})
		}
	}
	slices.SortFunc(s.points, func(a, b point) int { return int(math.Copysign(1, a.x-b.x)) })
	return s
}

func (s scatter) median(of func(i int, p point) float64) float64 {
	values := make([]float64, len(s.points))
	for i, p := range s.points {
		values[i] = of(i, p)
	}
	return series.Median(values)
}

// withSlope gives the line of a slope that passes through the middle of the points.
func (s scatter) withSlope(slope float64) Line {
	return Line{slope, s.median(func(_ int, p point) float64 { return p.y - slope*p.x })}
}

// slackAt widens the slack for a steep line, which makes more of the rounding of x.
func (s scatter) slackAt(slope float64) float64 { return s.slack * max(1, math.Abs(slope)) }

// inliers gives the points that lie on a line.
func (s scatter) inliers(l Line) (xs, ys []float64) {
	for _, p := range s.points {
		if isWithin(p.y, l.At(p.x), s.slack, l.Slope) {
			xs, ys = append(xs, p.x), append(ys, p.y)
		}
	}
	return xs, ys
}

func (s scatter) countInliers(l Line) (count int) {
	for _, p := range s.points {
		if isWithin(p.y, l.At(p.x), s.slack, l.Slope) {
			count++
		}
	}
	return count
}

// freeLine may have any slope and offset. all is the moments of the points.
func (s scatter) freeLine(all series.Moments) Line {
	paired := s.withSlope(s.median(func(i int, p point) float64 {
		other := s.points[(i+len(s.points)/2)%len(s.points)]
		return (p.y - other.y) / (p.x - other.x)
	}))
	// Points that lie in clumps give their slope only all together.
	if overall := s.withSlope(all.XY / all.XX); s.countInliers(overall) > s.countInliers(paired) {
		return overall
	}
	return paired
}

// countClose counts the points that are on a line without any allowance for the line's own doubt.
func (s scatter) countClose(l Line) (count int) {
	for _, p := range s.points {
		if (Column{Slack: s.slack}).Near(p.y, l.At(p.x)) {
			count++
		}
	}
	return count
}

// bestOf gives the line with the most inliers, and their count. A later line must be clearly better to be taken, or
// else be the first that every point is close to.
func (s scatter) bestOf(lines []Line) (best Line, most int) {
	for _, l := range lines {
		if s.countClose(l) == len(s.points) {
			return l, len(s.points)
		} else if count := s.countInliers(l); count > most+most/50 {
			best, most = l, count
		}
	}
	return best, most
}

// tidySlope gives a likely slope, or else one with few digits, that fits points which are so far apart in x.
func (s scatter) tidySlope(slope, spread float64) float64 {
	for _, likely := range []float64{1, -1, 0, Degree, 1 / Degree} {
		if math.Abs(slope-likely) <= s.slackAt(slope)/4/spread {
			return likely
		}
	}
	return series.Plainest(slope, s.slack/16/spread)
}

// fitLine finds a line that most points lie on, as those at a clip or from before a reset do not.
// It prefers one that is only a scale or only a shift, and reports false if there is none.
func fitLine(x, y []float64, slack float64, prefersShift bool) (Line, bool) {
	s := newScatter(x, y, slack)
	if len(s.points) < fewestPoints {
		return Identity, false
	}
	scaled := Line{s.median(func(_ int, p point) float64 { return p.y / p.x }), 0}
	free := s.freeLine(series.MomentsOf(x, y))
	tried := []Line{{-1, 0}, scaled, s.withSlope(1), s.withSlope(-1), free}
	if prefersShift {
		tried[1], tried[2] = tried[2], tried[1]
	}
	l, count := s.bestOf(tried)
	if count < fewestPoints || 5*count < 3*len(s.points) {
		return Identity, false
	}
	xs, ys := s.inliers(l)
	m := series.MomentsOf(xs, ys)
	switch l {
	case scaled:
		slope, _ := series.Solve(ys, xs, nil)
		return Line{s.tidySlope(slope, math.Sqrt(m.X*m.X+m.XX/m.N)), 0}, true
	case free:
		l.Slope = s.tidySlope(m.XY/m.XX, math.Sqrt(m.XX/m.N))
	}
	l.Offset = series.Plainest(m.Y-l.Slope*m.X, slack/8)
	if math.Abs(l.Offset) < s.slackAt(l.Slope)/4 {
		l.Offset = 0
	}
	return l, true
}
