package explain

import (
	"math"
	"slices"
)

// line is recorded = slope * x + offset.
type line struct{ slope, offset float64 }

var identity = line{1, 0}

const degree = 180 / math.Pi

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
	return median(values)
}

// withSlope gives the line of a slope that passes through the middle of the points.
func (s scatter) withSlope(slope float64) line {
	return line{slope, s.median(func(_ int, p point) float64 { return p.y - slope*p.x })}
}

// slackAt widens the slack for a steep line, which makes more of the rounding of x.
func (s scatter) slackAt(slope float64) float64 { return s.slack * max(1, math.Abs(slope)) }

// inliers gives the points that lie on a line.
func (s scatter) inliers(l line) (xs, ys []float64) {
	for _, p := range s.points {
		if math.Abs(l.slope*p.x+l.offset-p.y) <= 2*(s.slackAt(l.slope)+relativeSlack*math.Abs(p.y)) {
			xs, ys = append(xs, p.x), append(ys, p.y)
		}
	}
	return xs, ys
}

func (s scatter) countInliers(l line) int {
	xs, _ := s.inliers(l)
	return len(xs)
}

// freeLine may have any slope and offset. all is the moments of the points.
func (s scatter) freeLine(all moments) line {
	paired := s.withSlope(s.median(func(i int, p point) float64 {
		other := s.points[(i+len(s.points)/2)%len(s.points)]
		return (p.y - other.y) / (p.x - other.x)
	}))
	// Points that lie in clumps give their slope only all together.
	if overall := s.withSlope(all.xy / all.xx); s.countInliers(overall) > s.countInliers(paired) {
		return overall
	}
	return paired
}

// bestOf gives the line with the most inliers, and their count. A later line must be clearly better to be taken.
func (s scatter) bestOf(lines []line) (best line, most int) {
	for _, l := range lines {
		if count := s.countInliers(l); count > most+most/50 {
			best, most = l, count
		}
	}
	return best, most
}

// tidySlope gives a likely slope, or else one with few digits, that fits points which are so far apart in x.
func (s scatter) tidySlope(slope, spread float64) float64 {
	for _, likely := range []float64{1, -1, 0, degree, 1 / degree} {
		if math.Abs(slope-likely) <= s.slackAt(slope)/4/spread {
			return likely
		}
	}
	return plainest(slope, s.slack/16/spread)
}

// fitLine finds a line that most points lie on, as those at a clip or from before a reset do not.
// It prefers one that is only a scale or only a shift, and gives the identity if there is none.
func fitLine(x, y []float64, slack float64, prefersShift bool) line {
	const fewest = 4
	s := newScatter(x, y, slack)
	if len(s.points) < fewest {
		return identity
	}
	scaled := line{s.median(func(_ int, p point) float64 { return p.y / p.x }), 0}
	free := s.freeLine(momentsOf(x, y))
	tried := []line{{-1, 0}, scaled, s.withSlope(1), s.withSlope(-1), free}
	if prefersShift {
		tried[1], tried[2] = tried[2], tried[1]
	}
	l, count := s.bestOf(tried)
	if count < fewest || 5*count < 3*len(s.points) {
		return identity
	}
	xs, ys := s.inliers(l)
	m := momentsOf(xs, ys)
	switch l {
	case scaled:
		slope, _ := solve(ys, xs, nil)
		return line{s.tidySlope(slope, math.Sqrt(m.x*m.x+m.xx/m.n)), 0}
	case free:
		l.slope = s.tidySlope(m.xy/m.xx, math.Sqrt(m.xx/m.n))
	}
	l.offset = plainest(m.y-l.slope*m.x, slack/8)
	if math.Abs(l.offset) < s.slackAt(l.slope)/4 {
		l.offset = 0
	}
	return l
}
