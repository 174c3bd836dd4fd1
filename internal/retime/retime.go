// Package retime moves a resolved contract to another control rate.
package retime

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// count is a whole number that depends on the control rate.
type count struct {
	what  string
	value *int64
	// perTick is true for a count of things in one tick, and false for a count of ticks.
	perTick bool
}

// at returns the count when a tick lasts ratio times as long.
func (c count) at(ratio *big.Rat) *big.Rat {
	value := big.NewRat(*c.value, 1)
	if c.perTick {
		return value.Mul(value, ratio)
	}
	return value.Quo(value, ratio)
}

func (c count) fits(ratio *big.Rat) bool { return c.at(ratio).IsInt() && c.at(ratio).Num().IsInt64() }

func counts(c *pb.Contract) []count {
	var all []count
	steps := func(list []int64) {
		for i := range list {
			all = append(all, count{what: "future step", value: &list[i]})
		}
	}
	steps(c.FutureSteps)
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			steps(term.Steps)
			if term.History != nil {
				all = append(all, count{what: "history stride", value: &term.History.Stride})
			}
			if term.Feedback != nil {
				all = append(all, count{what: "the fed-back action's age", value: &term.Feedback.Age})
			}
		}
	}
	for _, simulator := range c.Training.Simulators {
		all = append(all, count{what: simulator.Name + "'s decimation", value: &simulator.Decimation, perTick: true})
	}
	return append(all, count{what: "the episode's length", value: &c.Training.EpisodeTicks})
}

// To changes a contract's control rate, and with it everything that is counted in ticks.
// If something would fall between two ticks, it changes nothing and says what.
func To(c *pb.Contract, hz *big.Rat) *finding.Finding {
	from := contract.Rat(c.ControlHz)
	if from.Cmp(hz) == 0 {
		return nil
	}
	ratio, all := new(big.Rat).Quo(from, hz), counts(c)
	var misfits []string
	for _, n := range all {
		if text := fmt.Sprintf("%s %d would be %.6g", n.what, *n.value, contract.Float(n.at(ratio))); !n.fits(ratio) && !slices.Contains(misfits, text) {
			misfits = append(misfits, text)
		}
	}
	if len(misfits) > 0 {
		return finding.New("rate", "time.control_hz", "at %s Hz, counts stated at %s Hz are not whole: %s", contract.RatText(hz), contract.RatText(from), strings.Join(misfits, "; ")).
			WithHint("nothing is rounded. The nearest rates that fit: " + strings.Join(nearestRates(all, from, hz), " and "))
	}
	for _, n := range all {
		*n.value = n.at(ratio).Num().Int64()
	}
	r := contract.Float(ratio)
	for _, discount := range []*float64{c.Training.Gamma, c.Training.GaeLambda} {
		if discount != nil {
			*discount = math.Pow(*discount, r)
		}
	}
	c.Action.Ema = 1 - math.Pow(1-c.Action.Ema, r)
	c.Action.AccelLimit *= r * r
	c.ControlHz = contract.Fraction(hz)
	return nil
}

// nearestRates finds the closest rate below and above the wanted one at which every count is whole.
func nearestRates(all []count, from, wanted *big.Rat) []string {
	var below, above *big.Rat
	const largestFactor = 20
	for up := range int64(largestFactor) {
		for down := range int64(largestFactor) {
			ratio := big.NewRat(down+1, up+1)
			if slices.ContainsFunc(all, func(n count) bool { return !n.fits(ratio) }) {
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
