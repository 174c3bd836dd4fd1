package motion

import (
	"cmp"
	"math"
	"math/big"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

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
		numerator := math.Round(middle * denominator)
		inside := low*denominator <= numerator && numerator <= high*denominator
		if inside || denominator == longest {
			return big.NewRat(int64(numerator), int64(denominator))
		}
	}
}

// TakeFacts takes the clip's rate from what the file records and the user gives, and checks that the two agree.
// end is the file's end rule, if it has one. The result is the order of its quaternions, or "".
func (c *Clip) TakeFacts(recorded, given Facts, end string) (order string, err error) {
	c.Hz = cmp.Or(recorded.Hz, given.Hz)
	c.Rules.End = end
	// Only lockstep's own files record an end rule.
	c.mayStartTilted = given.StartsTilted || end != ""
	if c.Frames == 0 {
		return "", c.Refuse(finding.Invalid, "", "it has no frames")
	}
	if err := c.checkRate(given.Hz); err != nil {
		return "", err
	}
	order = cmp.Or(recorded.Quaternion, given.Quaternion)
	switch {
	case order != "" && order != "wxyz" && order != "xyzw":
		return "", c.Refuse(finding.QuatOrder, "", `a quaternion order is "wxyz" or "xyzw", not %.20q`, order)
	case given.Quaternion != "" && given.Quaternion != order:
		return "", c.Refuse(finding.QuatOrder, "",
			"it records the quaternion order %s, and --quat says %s", order, given.Quaternion)
	case end != "" && end != contract.EndHold && end != contract.EndLoop:
		return "", c.Refuse(finding.Invalid, "",
			"its end rule is %.20q, and lockstep has only %q and %q", end, contract.EndHold, contract.EndLoop)
	}
	return order, nil
}

// checkRate compares the clip's rate with what is plausible, and with the user's, which may be nil.
func (c *Clip) checkRate(given *big.Rat) error {
	if c.Hz == nil {
		return c.Refuse(finding.Rate, "give --source-hz",
			"it does not record its rate, as a column t or an array fps would")
	}
	oneHz := big.NewRat(1, 1)
	confirmed := given != nil && given.Cmp(c.Hz) == 0
	switch {
	case c.Hz.Cmp(oneHz) < 0 || contract.Float(c.Hz) > contract.MaxRatePart:
		return c.Refuse(finding.Units, "times are in seconds, and a rate is in Hz",
			"its rate would be %.4g frames a second", contract.Float(c.Hz))
	case c.Frames > mostKeyframes && c.Hz.Cmp(oneHz) == 0 && !confirmed:
		const hint = `name a column that counts frames "frame", and give --source-hz. ` +
			"If the rate is 1 Hz, give --source-hz 1"
		return c.Refuse(finding.Rate, hint, "its times go up by 1, as the numbers of frames do")
	case given != nil && !confirmed:
		return c.Refuse(finding.Rate, "",
			"it records %s Hz, and --source-hz says %s", contract.RatText(c.Hz), contract.RatText(given))
	}
	return nil
}

// rateOf finds the rate of evenly spaced times, however they were rounded.
// If they are not even, it also gives the frame after the worst step.
func rateOf(times []float64) (hz *big.Rat, uneven int) {
	steps := float64(len(times) - 1)
	span := times[len(times)-1] - times[0]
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
	uncertainty := max(2*scatter, 1e-7*span)
	return RateBetween(steps/(span+uncertainty), steps/(span-uncertainty)), 0
}
