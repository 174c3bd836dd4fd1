package resolve

import (
	"fmt"
	"math/big"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) rate(n *node) *big.Rat {
	if !contract.RateFits(n.Number) {
		r.refuse(n, finding.Rate, "a rate is an exact fraction of whole numbers up to %d", contract.MaxRatePart).
			WithHint("write it as a quotient, such as 100/3 or 1/0.03")
		return big.NewRat(1, 1)
	}
	if n.Float() < 1 {
		r.refuse(n, finding.Units, "%g is less than once a second", n.Float()).
			WithHint(fmt.Sprintf("is it a period? A rate is in Hz: write 1/%g", n.Float()))
	}
	return n.Number
}

// time returns the control rate, and leaves the contract at the tuned one.
func (r *resolver) time(time, training *node) *big.Rat {
	control := r.rate(time.Get("control_hz"))
	if r.List != nil {
		return control
	}
	tuned := r.rate(time.Get("tuned_hz"))
	if r.List != nil {
		return control
	}
	r.c.ControlHz = contract.Fraction(tuned)
	r.c.FutureSteps = integers(time.Get("future_steps"))
	r.c.Training = &pb.Training{
		TunedHz:   contract.Fraction(tuned),
		Gamma:     optional(training.Get("gamma")),
		GaeLambda: optional(training.Get("gae_lambda")),
	}
	if timesDt := training.Get("rewards_times_dt"); timesDt != nil {
		r.c.Training.RewardsTimesDt = new(timesDt.True())
	}
	if seconds := training.Get("episode_seconds"); seconds != nil {
		ticks := new(big.Rat).Mul(seconds.Number, tuned)
		if !ticks.IsInt() || !ticks.Num().IsInt64() {
			r.refuse(seconds, finding.Rate, "%g s is %g ticks at %s Hz, which is not a whole number",
				seconds.Float(), contract.Float(ticks), contract.RatText(tuned))
		}
		r.c.Training.EpisodeTicks = ticks.Num().Int64()
	}
	for _, source := range sorted(time.Get("simulators")) {
		r.c.Training.Simulators = append(r.c.Training.Simulators, r.simulator(source, tuned))
	}
	return control
}

func (r *resolver) simulator(source *node, tuned *big.Rat) *pb.Simulator {
	physics := r.rate(source.Get("physics_hz"))
	simulator := &pb.Simulator{
		Name:       source.Key,
		PhysicsHz:  contract.Fraction(physics),
		Decimation: source.Get("decimation").Int(),
		Substeps:   source.Get("substeps").Int(),
	}
	wasRefused := physics != source.Get("physics_hz").Number
	ticks := new(big.Rat).Quo(physics, big.NewRat(simulator.Decimation, 1))
	if ticks.Cmp(tuned) != 0 && !wasRefused {
		f := r.refuse(source, finding.Rate,
			"%s Hz with decimation %d gives %.6g ticks a second, but the tuned rate is %s Hz",
			contract.RatText(physics), simulator.Decimation, contract.Float(ticks), contract.RatText(tuned))
		if fitting := new(big.Rat).Quo(physics, tuned); fitting.IsInt() {
			f.Hint = "decimation " + fitting.RatString() + " would fit"
		}
	}
	return simulator
}
