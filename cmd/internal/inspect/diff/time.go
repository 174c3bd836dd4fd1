package diff

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
)

func (s *side) dt() float64 { return contract.Float(contract.Dt(s.Contract)) }

func (d *differ) rate() {
	if differs(d.old.Contract, d.new.Contract, "control_hz") {
		d.controlRate()
	}
	d.steps(at("time.future_steps"), "", d.old.FutureSteps, d.new.FutureSteps)
}

// controlRate makes one finding of a new rate, with each quantity that was derived for it or left as it was.
func (d *differ) controlRate() {
	var derived, rounded, left []string
	ratio := new(big.Rat).Quo(contract.Rat(d.old.ControlHz), contract.Rat(d.new.ControlHz))
	oldDt, newDt := d.old.dt(), d.new.dt()
	key := func(q retime.Quantity) string { return q.Name + q.Place }
	paired(retime.Quantities(d.old.Contract), retime.Quantities(d.new.Contract), key, func(a, b retime.Quantity) {
		meanings := fmt.Sprintf("%s (%s to %s)", a.Name, a.Meaning(a.Value(), oldDt), a.Meaning(b.Value(), newDt))
		switch {
		case contract.SameNumber(a.Apply(a.Value(), newDt/oldDt), b.Value()):
			derived = append(derived, a.Name)
			a.Set(b.Value())
		case contract.SameNumber(a.Value(), b.Value()):
			left = append(left, meanings)
		case !a.Fits(ratio):
			rounded = append(rounded, meanings)
			a.Set(b.Value())
		}
	})
	c := d.add(finding.Rate, Behavior, at("time.control_hz"), "",
		"control rate %s Hz: weights trained with a tick of %s get one of %s",
		valuesText(d.old.Contract, d.new.Contract, "control_hz"), retime.Duration(oldDt), retime.Duration(newDt))
	if derived != nil {
		c.text += "; derived to keep their timing: " + few(distinct(derived))
	}
	if rounded != nil {
		c.text += "; rounded: " + few(distinct(rounded))
	}
	if left != nil {
		c.text += "; left as they were: " + few(distinct(left))
	}
	if unmoved := retime.Unmoved(d.new.loaded.Controller, oldDt); unmoved != nil {
		c.text += "; no formula moves: " + few(unmoved)
	}
}

func distinct(items []string) []string {
	groups := groupBy(items, func(item string) string { return item })
	return lists.Map(groups, func(same []string) string { return same[0] })
}

func (d *differ) steps(p place, subject string, older, newer []int64) {
	if slices.Equal(older, newer) {
		return
	}
	reach := func(steps []int64, s *side) float64 {
		return 1000 * s.dt() * float64(slices.Max(append([]int64{0}, steps...)))
	}
	d.add(finding.Lookahead, classBySize(len(older) == len(newer)), p, subject,
		"future steps %v to %v: look-ahead %s to %s ms",
		older, newer, number(reach(older, d.old)), number(reach(newer, d.new)))
}
