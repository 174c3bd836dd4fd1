package explain

import (
	"math"
	"slices"
	"strconv"
)

// moments are the means and the centred sums of products of two series, where both are known.
type moments struct{ n, x, y, xx, yy, xy float64 }

func momentsOf(x, y []float64) (m moments) {
	for i := range min(len(x), len(y)) {
		if !math.IsNaN(x[i] + y[i]) {
			m.n, m.x, m.y = m.n+1, m.x+x[i], m.y+y[i]
		}
	}
	m.x, m.y = m.x/m.n, m.y/m.n
	for i := range min(len(x), len(y)) {
		if dx, dy := x[i]-m.x, y[i]-m.y; !math.IsNaN(dx + dy) {
			m.xx, m.yy, m.xy = m.xx+dx*dx, m.yy+dy*dy, m.xy+dx*dy
		}
	}
	return m
}

// correlation is 0 if either series stands still.
func (m moments) correlation() float64 {
	const still = 1e-18
	if !(m.xx > still && m.yy > still) {
		return 0
	}
	return max(-1, min(1, m.xy/math.Sqrt(m.xx*m.yy)))
}

// likeness is near 2 for a recorded column that equals a series, and near 1 for one that follows it with another slope or offset.
func (c *column) likeness(recorded, series []float64) float64 {
	m, equal := momentsOf(series, recorded), 0.0
	for i := range min(len(recorded), len(series)) {
		if c.near(recorded[i], series[i]) {
			equal++
		}
	}
	return math.Abs(m.correlation()) + equal/max(1, m.n)
}

// median is NaN for no values.
func median(values []float64) float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsNaN(v - v) })
	if slices.Sort(sorted); len(sorted) == 0 {
		return math.NaN()
	}
	return sorted[len(sorted)/2]
}

func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it reads what it wrote
	return rounded
}

// plainest gives the number with the fewest digits that is within a doubt of a value. The likely ones come first.
func plainest(value, doubt float64, likely ...float64) float64 {
	for digits := 1; digits < 8; digits++ {
		likely = append(likely, significant(value, digits))
	}
	if at := slices.IndexFunc(likely, func(v float64) bool { return math.Abs(v-value) <= doubt }); at >= 0 {
		return likely[at]
	}
	return value
}

// solve gives the least-squares a and b in y = a*u + b*v, over the places where all are known. b is 0 if v is nil.
func solve(y, u, v []float64) (a, b float64) {
	var uu, uv, vv, uy, vy float64
	for i := range y {
		second := 0.0
		if v != nil {
			second = v[i]
		}
		if !math.IsNaN(y[i] + u[i] + second) {
			uu, uv, vv, uy, vy = uu+u[i]*u[i], uv+u[i]*second, vv+second*second, uy+u[i]*y[i], vy+second*y[i]
		}
	}
	if v == nil {
		return uy / uu, 0
	}
	determinant := uu*vv - uv*uv
	return (uy*vv - vy*uv) / determinant, (vy*uu - uy*uv) / determinant
}

func minus(a, b []float64) []float64 {
	difference := make([]float64, min(len(a), len(b)))
	for i := range difference {
		difference[i] = a[i] - b[i]
	}
	return difference
}

// line is recorded = slope * x + offset.
type line struct{ slope, offset float64 }

var identity = line{1, 0}

const degree = 180 / math.Pi

// fitLine finds a line that most points lie on, as those at a clip or from before a reset do not. It prefers one that is only a scale or only a shift.
func fitLine(x, y []float64, slack float64, prefersShift bool) (_ line, ok bool) {
	type point struct{ x, y float64 }
	var points []point
	for i := range x {
		if !math.IsNaN(x[i] + y[i]) {
			points = append(points, point{x[i], y[i]})
		}
	}
	const fewest = 4
	if len(points) < fewest {
		return identity, false
	}
	slices.SortFunc(points, func(a, b point) int { return int(math.Copysign(1, a.x-b.x)) })
	each := func(of func(i int, p point) float64) float64 {
		values := make([]float64, len(points))
		for i, p := range points {
			values[i] = of(i, p)
		}
		return median(values)
	}
	through := func(slope float64) line {
		return line{slope, each(func(_ int, p point) float64 { return p.y - slope*p.x })}
	}
	on := func(l line) (xs, ys []float64) {
		for _, p := range points {
			if math.Abs(l.slope*p.x+l.offset-p.y) <= 2*(slack*max(1, math.Abs(l.slope))+relativeSlack*math.Abs(p.y)) {
				xs, ys = append(xs, p.x), append(ys, p.y)
			}
		}
		return xs, ys
	}
	count := func(l line) int { xs, _ := on(l); return len(xs) }
	scaled := line{each(func(_ int, p point) float64 { return p.y / p.x }), 0}
	free := through(each(func(i int, p point) float64 {
		other := points[(i+len(points)/2)%len(points)]
		return (p.y - other.y) / (p.x - other.x)
	}))
	// Points that lie in clumps give their slope only all together.
	all := momentsOf(x, y)
	if overall := through(all.xy / all.xx); count(overall) > count(free) {
		free = overall
	}
	tried, best, most := []line{{-1, 0}, scaled, through(1), through(-1), free}, 0, 0
	if prefersShift {
		tried[1], tried[2] = tried[2], tried[1]
	}
	for i, l := range tried {
		if count(l) > most+most/50 {
			best, most = i, count(l)
		}
	}
	l := tried[best]
	xs, ys := on(l)
	if most < fewest || 5*most < 3*len(points) {
		return identity, false
	}
	m := momentsOf(xs, ys)
	// A steep line makes more of the rounding of x, but few digits must not cost it its fit.
	tidy := func(slope, spread float64) float64 {
		for _, likely := range []float64{1, -1, 0, degree, 1 / degree} {
			if math.Abs(slope-likely) <= slack*max(1, math.Abs(slope))/4/spread {
				return likely
			}
		}
		return plainest(slope, slack/16/spread)
	}
	switch l {
	case scaled:
		slope, _ := solve(ys, xs, nil)
		return line{tidy(slope, math.Sqrt(m.x*m.x+m.xx/m.n)), 0}, !math.IsNaN(slope)
	case free:
		l.slope = tidy(m.xy/m.xx, math.Sqrt(m.xx/m.n))
	}
	if l.offset = plainest(m.y-l.slope*m.x, slack/8); math.Abs(l.offset) < slack*max(1, math.Abs(l.slope))/4 {
		l.offset = 0
	}
	return l, !math.IsNaN(l.slope)
}
