// Package retime moves a resolved contract to another control rate.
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
		return finding.New(finding.Rate, "time.control_hz", "a rate is an exact fraction of whole numbers up to %d", contract.MaxRatePart)
	}
	ratio, all := new(big.Rat).Quo(from, hz), Quantities(c)
	var misfits []string
	for _, q := range all {
		if text := fmt.Sprintf("%s %s would be %.6g", q.Name, Digits(q.Value()), q.Apply(q.Value(), contract.Float(ratio))); !q.Fits(ratio) && !slices.Contains(misfits, text) {
			misfits = append(misfits, text)
		}
	}
	if len(misfits) > 0 && !round {
		return finding.New(finding.Rate, "time.control_hz", "at %s Hz, counts stated at %s Hz are not whole: %s", contract.RatText(hz), contract.RatText(from), strings.Join(misfits, "; ")).
			WithHint("nothing is rounded unless you ask, with time.round or retime --round. The nearest rates that fit: " + strings.Join(nearestRates(all, from, hz), " and "))
	}
	steps := distinctSteps(all, contract.Float(ratio))
	for _, q := range all {
		if q.Name == futureStep {
			q.Set(steps[q.Value()])
		} else {
			q.Set(q.Apply(q.Value(), contract.Float(ratio)))
		}
	}
	c.ControlHz = contract.Fraction(hz)
	// A rounded decimation moves the physics rate, and never the tick.
	for _, simulator := range c.Training.Simulators {
		simulator.PhysicsHz = contract.Fraction(new(big.Rat).Mul(hz, big.NewRat(simulator.Decimation, 1)))
	}
	return nil
}

// distinctSteps moves each future step. Each is a row that the network reads, so two that round to one tick take that and the next.
func distinctSteps(all []Quantity, r float64) map[float64]float64 {
	moved, last := map[float64]float64{}, -1.0
	for _, q := range all {
		if q.Name == futureStep {
			moved[q.Value()] = 0
		}
	}
	for _, step := range slices.Sorted(maps.Keys(moved)) {
		last = max(last+1, math.Round(Ticks.Apply(step, r)))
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
