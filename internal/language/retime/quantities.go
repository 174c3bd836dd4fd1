package retime

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Rule says how a quantity follows the length of a tick. r is the new length over the old.
type Rule struct {
	Text  string
	apply func(x, r float64) float64
	// meaning words a value in units that do not depend on the rate.
	meaning func(x, dt float64) string
}

// Duration words a time.
func Duration(seconds float64) string {
	if math.Abs(seconds) < 1 {
		return fmt.Sprintf("%.4g ms", 1000*seconds)
	}
	return fmt.Sprintf("%.5g s", seconds)
}

func decay(kept, dt float64) string {
	if kept <= 0 || kept >= 1 {
		return ""
	}
	return "time constant " + Duration(-dt/math.Log(kept))
}

// The rules.
var (
	Ticks    = &Rule{"x / r", func(x, r float64) float64 { return x / r }, func(x, dt float64) string { return Duration(x * dt) }}
	PerTick  = &Rule{"x * r", func(x, r float64) float64 { return x * r }, func(x, dt float64) string { return fmt.Sprintf("physics at %.6g Hz", x/dt) }}
	Weight   = &Rule{"x * r", func(x, r float64) float64 { return x * r }, func(x, dt float64) string { return fmt.Sprintf("%.5g a second", x/dt) }}
	Discount = &Rule{"x^r", math.Pow, decay}
	Average  = &Rule{"1 - (1 - x)^r", func(x, r float64) float64 { return 1 - math.Pow(1-x, r) }, func(x, dt float64) string { return decay(1-x, dt) }}
	Squared  = &Rule{"x * r^2", func(x, r float64) float64 { return x * (r * r) }, func(x, dt float64) string { return fmt.Sprintf("%.5g rad/s²", x/dt/dt) }}
)

// Apply gives a value for a tick that is r times as long.
func (rule *Rule) Apply(x, r float64) float64 { return rule.apply(x, r) }

// Meaning words a value, at a length of tick, in physical terms. It may be empty.
func (rule *Rule) Meaning(x, dt float64) string { return rule.meaning(x, dt) }

// Quantity is a number in a contract that depends on the control rate.
type Quantity struct {
	// Name is for people. With Place, it identifies the quantity in any contract.
	Name, Place string
	*Rule

	// It is either a whole count, which is never below least, or a factor.
	count  *int64
	least  int64
	factor *float64
}

// Value returns the quantity as it is now.
func (q Quantity) Value() float64 {
	if q.count != nil {
		return float64(*q.count)
	}
	return *q.factor
}

// Set changes the contract. A count takes the nearest whole value that it can have.
func (q Quantity) Set(value float64) {
	if q.count != nil {
		*q.count = max(q.least, int64(math.Round(value)))
	} else {
		*q.factor = value
	}
}

// exactly returns a count when a tick lasts ratio times as long.
func (q Quantity) exactly(ratio *big.Rat) *big.Rat {
	value := big.NewRat(*q.count, 1)
	if q.Rule == PerTick {
		return value.Mul(value, ratio)
	}
	return value.Quo(value, ratio)
}

// Fits reports whether the quantity needs no rounding when a tick lasts ratio times as long.
func (q Quantity) Fits(ratio *big.Rat) bool { return q.count == nil || q.exactly(ratio).IsInt() }

const futureStep = "future step"

// Quantities lists all that a contract states in ticks.
func Quantities(c *pb.Contract) []Quantity {
	var all []Quantity
	steps := func(name, place string, list []int64) {
		for i := range list {
			all = append(all, Quantity{Name: name, Place: fmt.Sprint(place, " ", i), Rule: Ticks, count: &list[i]})
		}
	}
	count := func(name, place string, rule *Rule, value *int64) {
		if *value > 0 {
			all = append(all, Quantity{Name: name, Place: place, Rule: rule, count: value, least: 1})
		}
	}
	factor := func(name string, rule *Rule, value *float64) {
		if value != nil && (*value > 0 || rule == Discount) {
			all = append(all, Quantity{Name: name, Rule: rule, factor: value})
		}
	}
	inputs := func(whose string, inputs []*pb.Input) {
		for _, input := range inputs {
			repeats := map[string]int{}
			for _, term := range input.Terms {
				repeats[term.Formula]++
				place := fmt.Sprint(input.Name, " ", term.Formula, " ", repeats[term.Formula])
				steps(whose+futureStep, place, term.Steps)
				count(whose+"delay", place, Ticks, &term.Delay)
				if term.History != nil {
					count(whose+"history stride", place, Ticks, &term.History.Stride)
				}
				if term.Feedback != nil {
					count(cmp.Or(whose, "the ")+"fed-back action's age", place, Ticks, &term.Feedback.Age)
				}
			}
		}
	}
	steps(futureStep, "", c.FutureSteps)
	inputs("", c.Inputs)
	factor("EMA factor", Average, &c.Action.Ema)
	factor("acceleration limit", Squared, &c.Action.AccelLimit)
	factor("gamma", Discount, c.Training.Gamma)
	factor("GAE lambda", Discount, c.Training.GaeLambda)
	count("the episode's length", "", Ticks, &c.Training.EpisodeTicks)
	for _, simulator := range c.Training.Simulators {
		count(simulator.Name+"'s decimation", "", PerTick, &simulator.Decimation)
	}
	inputs("the critic's ", c.Training.Critic)
	for _, reward := range c.Training.Rewards {
		// A formula that divides the change by dt has moved itself.
		if feedback := reward.Term.GetFeedback(); feedback != nil && !usesDt(reward.Term.Formula, slices.Concat(c.Values, c.Training.Values)) {
			count("the age of the action in "+reward.Name, "", Ticks, &feedback.Age)
		}
		// Without the factor dt, this is what keeps the reward per second, and so the return.
		if !c.Training.GetRewardsTimesDt() {
			all = append(all, Quantity{Name: "the weight of " + reward.Name, Rule: Weight, factor: &reward.Weight})
		}
	}
	if ppo := c.Training.Ppo; ppo != nil {
		count("the rollout's length", "", Ticks, &ppo.RolloutTicks)
	}
	return all
}

func usesDt(text string, values []*pb.NamedFormula) (uses bool) {
	contract.EachPart(text, values, func(part *formula.Expr) { uses = uses || part.Mentions("dt") })
	return uses
}

const weights = "the trained weights"

// WithoutRule lists what no formula has moved from a contract's tuned rate to its control rate.
func WithoutRule(controller *lower.Controller) []string {
	tunedDt := 1 / contract.Float(contract.Rat(controller.Contract.Training.TunedHz))
	return append([]string{weights}, Unmoved(controller, tunedDt)...)
}

// Unmoved lists what no formula moves to a tick of another length, apart from the weights.
func Unmoved(controller *lower.Controller, otherDt float64) (items []string) {
	c := controller.Contract
	if len(c.Recurrent) > 0 {
		items = append(items, "recurrent state")
	}
	if c.Action.Offset == pb.Action_LAST_TARGET {
		items = append(items, "the action's increment on the last target")
	}
	if c.Action.Chunk != nil {
		items = append(items, "a chunk's rows, their weights and the replanning interval")
	}
	if c.Reference != nil {
		items = append(items, "the reference inside the model")
	}
	if controller.Used["tick"] {
		items = append(items, "formulas that use tick")
	}
	_, left := States(c, otherDt)
	for _, name := range left {
		items = append(items, "state "+name)
	}
	return items
}
