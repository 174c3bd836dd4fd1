package draft

import (
	"math"
	"math/big"
	"strconv"
)

// Rate returns the exact rate of a period above 0. 1/60 s is written rounded, so a nearly whole rate is whole.
func Rate(seconds float64) *big.Rat {
	if hz := math.Round(1 / seconds); math.Abs(hz*seconds-1) < 1e-6 {
		return new(big.Rat).SetFloat64(hz)
	}
	period, _ := new(big.Rat).SetString(strconv.FormatFloat(seconds, 'g', 7, 64))
	return period.Inv(period)
}

// Simulate sets the rate from a simulator's step. It reports whether that agrees with the rate set before, if any.
func (c *Contract) Simulate(simulator string, physicsSeconds float64, decimation int) bool {
	physics, before := Rate(physicsSeconds), c.Hz
	c.Hz = new(big.Rat).Quo(physics, big.NewRat(int64(decimation), 1))
	c.simulators = Of(simulator, Of("physics_hz", code(physics.RatString())).With("decimation", decimation))
	return before == nil || before.Cmp(c.Hz) == 0
}

func (c *Contract) time() Struct {
	var hz, tuned any = Hole("write how many times a second the network runs"), Hole("write the rate that the network was trained at, usually the same")
	if c.Hz != nil {
		hz, tuned = code(c.Hz.RatString()), code(c.Hz.RatString())
	}
	time := Of("control_hz", hz).With("tuned_hz", tuned)
	if c.FutureSteps != nil {
		time = time.With("future_steps", c.FutureSteps)
	}
	return time.With("simulators", c.simulators)
}
