package explain

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// comparisons are the replays that show how far a tensor may be trusted. Any may be nil.
type comparisons struct {
	// perturbed has the log's values moved as far as rounding may have.
	perturbed *tensor
	// next has the readings beside those that were chosen.
	next *tensor
	// afterPast has other ticks before the log, and otherwise has other values for the signals that it lacks.
	afterPast, otherwise *tensor
}

// allow widens each column's slack by what rounding does to it, and forgets what depends on something that the log
// lacks.
func (s *search) allow(t *tensor, slack float64, other comparisons, pooled bool) {
	gaps, unknown := make([]float64, len(t.columns)), make([]int, len(t.columns))
	for i, c := range t.columns {
		if other.perturbed != nil {
			gaps[i] = c.gapBetweenJumps(other.perturbed.columns[i].computed, slack)
		}
		if other.next != nil {
			gaps[i] += largestGap(c.computed, other.next.columns[i].computed)
		}
		for tick := 0; other.afterPast != nil && tick < len(c.computed) && s.starts[tick] == 0; tick++ {
			if tick < c.age || math.Abs(c.computed[tick]-other.afterPast.columns[i].computed[tick]) > slack/10 {
				unknown[i] = tick + 1
			}
		}
		if other.otherwise != nil && largestGap(c.computed, other.otherwise.columns[i].computed) > 0 {
			unknown[i] = len(c.computed)
		}
	}
	for i, c := range t.columns {
		if pooled {
			gaps[i], unknown[i] = slices.Max(gaps), slices.Max(unknown)
		}
		allowance := roundingMargin * gaps[i]
		if s.network != nil {
			allowance = min(allowance, s.mostAllowance(other))
		}
		c.slack = slack + allowance
		for tick := range unknown[i] {
			c.recorded[tick] = math.NaN()
		}
	}
}

// mostAllowance bounds what is allowed behind a network. A wrong controller may feed its errors back until the least
// change upsets it, and it must not excuse itself by that.
func (s *search) mostAllowance(other comparisons) float64 {
	const timesTheRounding, inAll = 1000, 0.25
	if other.next != nil {
		return inAll
	}
	coarsest := 0.0
	for _, half := range s.halfUnit {
		coarsest = max(coarsest, half)
	}
	return min(timesTheRounding*coarsest, inAll)
}

// gapBetweenJumps gives the most that the perturbation moves a column. Where rounding decides a condition or a wrap,
// the column jumps. Those ticks are forgotten, so that they do not excuse an error of that size on all the others.
func (c *column) gapBetweenJumps(perturbed []float64, slack float64) float64 {
	const jump = 100
	largest := largestGap(c.computed, perturbed)
	if largest <= jump*slack {
		return largest
	}
	gaps := lists.Map(series.Minus(c.computed, perturbed), math.Abs)
	limit := jump * max(slack, series.Median(gaps))
	largest = 0
	for tick, gap := range gaps {
		if gap > limit {
			c.recorded[tick] = math.NaN()
		} else if gap > largest {
			largest = gap
		}
	}
	return largest
}

// roundingMargin allows for one perturbation not finding the worst case.
const roundingMargin = 2.5

func largestGap(a, b []float64) (largest float64) {
	for i := range a {
		if gap := math.Abs(a[i] - b[i]); gap > largest {
			largest = gap
		}
	}
	return largest
}
