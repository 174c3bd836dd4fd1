package lower

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// clocks is what lowering has learnt of a contract's clocks.
type clocks struct {
	// differInFloat32 tells that WithFloat32Clocks would compute something else, and inTicks that WithSummedTime
	// would.
	differInFloat32, inTicks bool
}

// ClockRoundings lists the ways in which another program may have kept this controller's clocks in float32. Each is a
// few variants, as the features that give them. That program's values lie between theirs. No robot should run them.
func (c *Controller) ClockRoundings() (roundings [][][]Feature) {
	leaning := func(features ...Feature) [][]Feature {
		features = slices.Clip(features)
		return [][]Feature{features, append(features, WithClocksAhead), append(features, WithClocksBehind)}
	}
	if c.clocks.differInFloat32 {
		roundings = append(roundings, leaning(WithFloat32Clocks))
	}
	if c.clocks.inTicks {
		roundings = append(roundings, leaning(WithFloat32Clocks, WithSummedTime))
	}
	if roundings != nil {
		roundings = append(roundings, leaning())
	}
	return roundings
}

// lean is 1 if the scope's clocks are ahead, -1 if they are behind, and else 0. State never leans, as a restart that
// came a tick early would part the variants for good.
func (s *scope) lean() float64 {
	switch {
	case s.updating:
		return 0
	case s.has(WithClocksAhead):
		return 1
	case s.has(WithClocksBehind):
		return -1
	}
	return 0
}

// leaning moves a float32 clock by as much as another order of operations would: a few units in the last place.
func (s *scope) leaning(clock *ir.Node) *ir.Node {
	const lastPlaces = 8
	if !s.has(WithFloat32Clocks) {
		return clock
	}
	return s.b.Apply(ir.Mul, clock, s.b.Floats(1+s.lean()*math.Ldexp(lastPlaces, -floatBits)))
}

// drifted moves an exact phase, in turns, by the most that one drifts which is summed and wrapped in float32.
func (s *scope) drifted(turns sum) sum {
	if s.lean() == 0 {
		return turns
	}
	drift := s.b.Apply(ir.Mul, s.b.Apply(ir.Cast, s.tick(ir.Observe)), s.b.Floats(math.Ldexp(s.lean(), -floatBits)))
	return turns.plus(sumOf(part{node: drift, weight: one}))
}

// time gives the seconds since the reset.
func (s *scope) time() value {
	s.clocks.inTicks = true
	if !s.has(WithSummedTime) {
		return value{node: s.tick(ir.Observe), kind: duration, unit: seconds}
	}
	if s.summedTime == nil {
		s.summedTime = s.newDelayLine("time", 1, s.zeros(1))
		s.summedTime.push(s.b.Apply(ir.Add, s.summedTime.at(ir.Act, 1), s.b.Floats(contract.Float(s.dt))))
	}
	return value{node: s.leaning(s.summedTime.at(ir.Observe, 1)), unit: seconds}
}
