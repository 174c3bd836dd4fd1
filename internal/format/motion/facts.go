package motion

import (
	"cmp"
	"math"
	"math/big"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// Hold is the one end rule: the last frame is at (frames - 1) / rate, and holds from then on.
const Hold = "hold"

// mostKeyframes is how many poses, a second apart, somebody might well write by hand.
const mostKeyframes = 20

// RateBetween gives the simplest exact rate in an interval, such as 30, 100/3 or 30000/1001.
func RateBetween(low, high float64) *big.Rat {
	const longest = 1001
	middle := (low + high) / 2
	if !(middle > 0 && middle <= contract.MaxRatePart) {
		return new(big.Rat)
	}
	for denominator := 1.0; ; denominator++ {
		if numerator := math.Round(middle * denominator); denominator == longest || low*denominator <= numerator && numerator <= high*denominator {
			return big.NewRat(int64(numerator), int64(denominator))
		}
	}
}

// Settle takes the rate, and checks the end rule and the quaternion order, that the file and the user state. It returns that order, or "".
func (c *Clip) Settle(recorded, given Facts, end string) (quaternion string, err error) {
	c.Hz, quaternion = cmp.Or(recorded.Hz, given.Hz), cmp.Or(recorded.Quaternion, given.Quaternion)
	// Only lockstep's own files record an end rule.
	c.mayStartTilted = given.StartsTilted || end != ""
	switch {
	case c.Frames == 0:
		err = c.Refuse(finding.Invalid, "", "it has no frames")
	case c.Hz == nil:
		err = c.Refuse(finding.Rate, "give --source-hz", "it does not record its rate, as a column t or an array fps would")
	case c.Hz.Cmp(big.NewRat(1, 1)) < 0 || contract.Float(c.Hz) > contract.MaxRatePart:
		err = c.Refuse(finding.Units, "times are in seconds, and a rate is in Hz", "its rate would be %.4g frames a second", contract.Float(c.Hz))
	case c.Frames > mostKeyframes && c.Hz.Cmp(big.NewRat(1, 1)) == 0 && (given.Hz == nil || given.Hz.Cmp(c.Hz) != 0):
		err = c.Refuse(finding.Rate, "name a column that counts frames \"frame\", and give --source-hz. If the rate is 1 Hz, give --source-hz 1", "its times go up by 1, as the numbers of frames do")
	case given.Hz != nil && given.Hz.Cmp(c.Hz) != 0:
		err = c.Refuse(finding.Rate, "", "it records %s Hz, and --source-hz says %s", contract.RatText(c.Hz), contract.RatText(given.Hz))
	case quaternion != "" && quaternion != "wxyz" && quaternion != "xyzw":
		err = c.Refuse(finding.QuatOrder, "", `a quaternion order is "wxyz" or "xyzw", not %.20q`, quaternion)
	case given.Quaternion != "" && given.Quaternion != quaternion:
		err = c.Refuse(finding.QuatOrder, "", "it records the quaternion order %s, and --quat says %s", quaternion, given.Quaternion)
	case end != "" && end != Hold:
		err = c.Refuse(finding.Invalid, "", "its end rule is %.20q, and the only one that lockstep has is %q", end, Hold)
	}
	return quaternion, err
}

// rateOf finds the rate of evenly spaced times, however they were rounded. If they are not even, it also gives the frame after the worst step.
func rateOf(times []float64) (hz *big.Rat, uneven int) {
	steps, span := float64(len(times)-1), times[len(times)-1]-times[0]
	var scatter, worstStep float64
	for k := 1; k < len(times); k++ {
		scatter = max(scatter, math.Abs(times[k]-times[0]-float64(k)*span/steps))
		if off := math.Abs(times[k] - times[k-1] - span/steps); off >= worstStep {
			worstStep, uneven = off, k
		}
	}
	if !(span > 0 && scatter <= 0.2*span/steps) {
		return nil, uneven
	}
	doubt := max(2*scatter, 1e-7*span)
	return RateBetween(steps/(span+doubt), steps/(span-doubt)), 0
}
