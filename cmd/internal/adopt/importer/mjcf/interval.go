package mjcf

import "math"

// interval is the lowest and the highest value that something can take. Either may be infinite.
type interval [2]float64

var unlimited = interval{math.Inf(-1), math.Inf(1)}

func (a interval) plus(b interval) interval { return interval{a[0] + b[0], a[1] + b[1]} }

func (a interval) times(k float64) interval {
	switch {
	case k > 0:
		return interval{a[0] * k, a[1] * k}
	case k < 0:
		return interval{a[1] * k, a[0] * k}
	}
	return interval{}
}

func (a interval) clampedTo(limits interval) interval {
	return interval{min(max(a[0], limits[0]), limits[1]), min(max(a[1], limits[0]), limits[1])}
}
