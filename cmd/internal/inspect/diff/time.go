package diff

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *side) dt() float64 { return contract.Float(contract.Dt(s.Contract)) }

// rate makes one finding of a new control rate, with each quantity that was derived for it or left as it was.
func (d *differ) rate() {
	if differs(d.old.Contract, d.new.Contract, "control_hz") {
		var derived, left, rounded []string
		ratio := new(big.Rat).Quo(contract.Rat(d.old.ControlHz), contract.Rat(d.new.ControlHz))
		paired(retime.Quantities(d.old.Contract), retime.Quantities(d.new.Contract), func(q retime.Quantity) string { return q.Name + q.Place }, func(a, b retime.Quantity) {
			if was := a.Meaning(a.Value(), d.old.dt()); contract.SameNumber(a.Apply(a.Value(), d.new.dt()/d.old.dt()), b.Value()) {
				derived = append(derived, a.Name)
				a.Set(b.Value())
			} else if !a.Fits(ratio) && !contract.SameNumber(a.Value(), b.Value()) {
				rounded = append(rounded, fmt.Sprintf("%s (%s to %s)", a.Name, was, a.Meaning(b.Value(), d.new.dt())))
				a.Set(b.Value())
			} else if contract.SameNumber(a.Value(), b.Value()) {
				left = append(left, fmt.Sprintf("%s (%s to %s)", a.Name, was, a.Meaning(a.Value(), d.new.dt())))
			}
		})
		distinct := func(items []string) string {
			return few(lists.Map(groupBy(items, func(item string) string { return item }), func(same []string) string { return same[0] }))
		}
		c := d.add(finding.Rate, Behavior, at("time.control_hz"), "", "control rate %s to %s Hz: weights trained with a tick of %s get one of %s",
			valueText(d.old.Contract, "control_hz"), valueText(d.new.Contract, "control_hz"), retime.Duration(d.old.dt()), retime.Duration(d.new.dt()))
		if derived != nil {
			c.text += "; derived to keep their timing: " + distinct(derived)
		}
		if rounded != nil {
			c.text += "; rounded: " + distinct(rounded)
		}
		if left != nil {
			c.text += "; left as they were: " + distinct(left)
		}
		if unmoved := retime.Unmoved(d.new.loaded.Controller, d.old.dt()); unmoved != nil {
			c.text += "; no formula moves: " + few(unmoved)
		}
	}
	d.steps(at("time.future_steps"), "", d.old.FutureSteps, d.new.FutureSteps)
}

func (d *differ) steps(p place, subject string, older, newer []int64) {
	if slices.Equal(older, newer) {
		return
	}
	reach := func(steps []int64, s *side) float64 {
		return 1000 * s.dt() * float64(slices.Max(append([]int64{0}, steps...)))
	}
	d.add(finding.Lookahead, map[bool]string{true: Behavior, false: Weights}[len(older) == len(newer)], p, subject,
		"future steps %v to %v: look-ahead %s to %s ms", older, newer, number(reach(older, d.old)), number(reach(newer, d.new)))
}

// timed reports a quantity that is stated in ticks, with its physical meaning. Zero is off, and NaN is not stated.
func (d *differ) timed(kind finding.Kind, class string, p place, subject, name string, rule *retime.Rule, older, newer float64) {
	meaning := func(value float64, s *side) string {
		if value > 0 {
			return cmp.Or(rule.Meaning(value, s.dt()), "none")
		}
		return "none"
	}
	if !contract.SameNumber(older, newer) {
		from, to, _ := strings.Cut(fromTo(older, newer), " to ")
		off := map[string]string{"0": "off"}
		d.add(kind, class, p, subject, "%s %s to %s: %s to %s", name, cmp.Or(off[from], from), cmp.Or(off[to], to), meaning(older, d.old), meaning(newer, d.new))
	}
}

func (d *differ) training() {
	older, newer, p := d.old.Training, d.new.Training, at("training")
	moved := differs(d.old.Contract, d.new.Contract, "control_hz")
	if differs(older, newer, "tuned_hz") && !moved {
		d.add(finding.Rate, Training, at("time.tuned_hz"), "", "tuned rate %s to %s Hz: counts of ticks are stated for another rate", valueText(older, "tuned_hz"), valueText(newer, "tuned_hz"))
	}
	d.timed(finding.Changed, Training, p.field("gamma"), "", "gamma", retime.Discount, known(older.Gamma), known(newer.Gamma))
	d.timed(finding.Changed, Training, p.field("gae_lambda"), "", "GAE lambda", retime.Discount, known(older.GaeLambda), known(newer.GaeLambda))
	d.timed(finding.Changed, Training, p.field("episode_seconds"), "", "ticks in an episode", retime.Ticks, float64(older.EpisodeTicks), float64(newer.EpisodeTicks))
	d.apply(older, newer, p, "", Training, "tuned_hz gamma gae_lambda episode_ticks simulators"+d.trainer(), rule{"rewards_times_dt", finding.Changed, "", "returns have another scale"})
	removed, added := paired(older.Simulators, newer.Simulators, (*pb.Simulator).GetName, func(a, b *pb.Simulator) {
		p := at(finding.Path("time.simulators", b.Name))
		d.timed(finding.Rate, Training, p, b.Name, "decimation", retime.PerTick, float64(a.Decimation), float64(b.Decimation))
		// The physics rate is the control rate times the decimation.
		if moved || a.Decimation != b.Decimation {
			a.PhysicsHz = b.PhysicsHz
		}
		d.apply(a, b, p, b.Name, Training, "decimation", rule{"substeps", finding.Rate, "", "contacts are solved in other steps"})
	})
	if removed != nil || added != nil {
		d.add(finding.Changed, Training, at("time.simulators"), "", "the list of simulators %s", comings(removed, added))
	}
}
