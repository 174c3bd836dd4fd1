// Package retime moves a resolved contract to another control rate.
//
// A tick is one run of the network. A contract states whatever it counts in ticks at its tuned rate, and runs at its
// control rate. A quantity is one number that depends on the length of a tick. Its field in schema/*.proto
// declares the rule that converts it, or that there is none. In a rule, r is the new tick's length over the old.
package retime

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// To changes a contract's control rate, and with it everything that is counted in ticks.
// If something would fall between two ticks, it changes nothing and says what, unless it may round.
func To(c *pb.Contract, hz *big.Rat, round bool) *finding.Finding {
	from := contract.Rat(c.ControlHz)
	if from.Cmp(hz) == 0 {
		return nil
	}
	if !contract.RateFits(hz) {
		return finding.New(finding.Rate, "time.control_hz",
			"a rate is an exact fraction of whole numbers up to %d", contract.MaxRatePart)
	}
	all := Quantities(c)
	if !round {
		if refusal := checkWhole(all, from, hz); refusal != nil {
			return refusal
		}
	}
	r := contract.Float(new(big.Rat).Quo(from, hz))
	steps := distinctSteps(all, r)
	for _, q := range all {
		if q.Name == futureStep {
			q.Set(steps[q.Value()])
		} else {
			q.Set(q.Apply(q.Value(), r))
		}
	}
	c.ControlHz = contract.Fraction(hz)
	// A rounded decimation moves the physics rate, and never the tick.
	for _, simulator := range c.Training.Simulators {
		simulator.PhysicsHz = contract.Fraction(new(big.Rat).Mul(hz, big.NewRat(simulator.Decimation, 1)))
	}
	return nil
}

// checkWhole reports the counts that would fall between two ticks at a new rate.
func checkWhole(all []Quantity, from, to *big.Rat) *finding.Finding {
	ratio := new(big.Rat).Quo(from, to)
	var misfits []string
	for _, q := range all {
		exact := q.Apply(q.Value(), contract.Float(ratio))
		text := fmt.Sprintf("%s %s would be %.6g", q.Name, Digits(q.Value()), exact)
		if !q.Fits(ratio) && !slices.Contains(misfits, text) {
			misfits = append(misfits, text)
		}
	}
	if len(misfits) == 0 {
		return nil
	}
	hint := "nothing is rounded unless you ask, with time.round or retime --round. The nearest rates that fit: " +
		strings.Join(nearestRates(all, from, to), " and ")
	return finding.New(finding.Rate, "time.control_hz", "at %s Hz, counts stated at %s Hz are not whole: %s",
		contract.RatText(to), contract.RatText(from), strings.Join(misfits, "; ")).WithHint(hint)
}

// futureStep is the name of the actor's future steps, whether the contract states them or a term does.
var futureStep = contract.OptionsOf(contract.Field(&pb.Contract{}, "future_steps")).Label

// distinctSteps maps each future step to its new value. Each is a row that the network reads, so of two
// that would round to one tick, the later takes the next tick.
func distinctSteps(all []Quantity, r float64) map[float64]float64 {
	moved := map[float64]float64{}
	for _, q := range all {
		if q.Name == futureStep {
			moved[q.Value()] = math.Round(q.Apply(q.Value(), r))
		}
	}
	last := -1.0
	for _, step := range slices.Sorted(maps.Keys(moved)) {
		last = max(last+1, moved[step])
		moved[step] = last
	}
	return moved
}

// nearestRates finds the closest rate below and above the wanted one at which every count is whole.
func nearestRates(all []Quantity, from, wanted *big.Rat) []string {
	var below, above *big.Rat
	const largestFactor = 20
	for up := range int64(largestFactor) {
		for down := range int64(largestFactor) {
			ratio := big.NewRat(down+1, up+1)
			if slices.ContainsFunc(all, func(q Quantity) bool { return !q.Fits(ratio) }) {
				continue
			}
			hz := new(big.Rat).Quo(from, ratio)
			if hz.Cmp(wanted) < 0 && (below == nil || hz.Cmp(below) > 0) {
				below = hz
			} else if hz.Cmp(wanted) > 0 && (above == nil || hz.Cmp(above) < 0) {
				above = hz
			}
		}
	}
	var rates []string
	for _, hz := range []*big.Rat{below, above} {
		if hz != nil {
			rates = append(rates, contract.RatText(hz)+" Hz")
		}
	}
	return rates
}
