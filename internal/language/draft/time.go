package draft

import (
	"math"
	"math/big"
	"strconv"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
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
	physics := Rate(physicsSeconds)
	before := c.Hz
	c.Hz = new(big.Rat).Quo(physics, big.NewRat(int64(decimation), 1))
	c.Training().Simulators = []*pb.Simulator{
		{Name: simulator, PhysicsHz: contract.Fraction(physics), Decimation: int64(decimation)},
	}
	return before == nil || before.Cmp(c.Hz) == 0
}

func (c *Contract) addTime() {
	c.Sections.FutureSteps = Int64s(c.FutureSteps)
	if c.Hz != nil {
		c.Sections.ControlHz = contract.Fraction(c.Hz)
		return
	}
	rate := Hole("write how many times a second the network runs")
	if c.Action.GetChunk() != nil {
		rate = "write how many rows of a chunk are played in a second"
	}
	c.Lacks(&c.Sections, "time.control_hz", rate)
	c.Lacks(&c.Sections, "time.tuned_hz", "write the rate that the network was trained at, usually the same")
}
