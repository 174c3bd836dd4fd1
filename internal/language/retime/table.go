package retime

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Row is one quantity at two rates.
type Row struct {
	Name    string  `json:"name"`
	Old     float64 `json:"old"`
	New     float64 `json:"new"`
	Rule    string  `json:"rule"`
	Meaning string  `json:"meaning,omitempty"`
	// RoundingError is the new value less the exact one.
	RoundingError float64 `json:"rounding_error,omitempty"`
}

// Table is what becomes of a contract at another rate.
type Table struct {
	Ratio    float64  `json:"r"`
	Rows     []Row    `json:"quantities"`
	NotMoved []string `json:"not_moved"`
}

// Compare lists each quantity of a controller beside that at another rate. Both were derived from tuned.
func Compare(old *lower.Controller, tuned, moved *pb.Contract) *Table {
	oldDt, newDt := contract.Float(contract.Dt(old.Contract)), contract.Float(contract.Dt(moved))
	t := &Table{Ratio: newDt / oldDt, NotMoved: append([]string{weights}, Unmoved(old, newDt)...)}
	t.Rows = append(t.Rows, Row{
		Name:    "control rate",
		Old:     1 / oldDt,
		New:     1 / newDt,
		Rule:    "given",
		Meaning: "a tick of " + Duration(oldDt) + " becomes " + Duration(newDt),
	})
	stated, after := Quantities(tuned), Quantities(moved)
	tunedDt := contract.Float(contract.Dt(tuned))
	for i, q := range Quantities(old.Contract) {
		row := Row{Name: q.Name, Old: q.Value(), New: after[i].Value(), Rule: q.Text}
		row.Meaning = q.Meaning(row.Old, oldDt)
		exact := q.Apply(stated[i].Value(), newDt/tunedDt)
		if q.isCount() && !contract.SameNumber(exact, row.New) {
			row.RoundingError = row.New - exact
			row.Meaning = fmt.Sprintf("rounded from %.6g: %s becomes %s", exact, row.Meaning, q.Meaning(row.New, newDt))
		} else if !contract.SameNumber(q.Apply(row.Old, t.Ratio), row.New) {
			row.Meaning = q.Meaning(row.New, newDt) + "; the old value was rounded"
		}
		if !slices.Contains(t.Rows, row) {
			t.Rows = append(t.Rows, row)
		}
	}
	clocks, _ := States(old.Contract, newDt)
	if old.Used["time"] {
		clocks = append(clocks, "time")
	}
	for _, name := range clocks {
		t.addPerTick("dt of "+name, oldDt, newDt, "it changes as much in a second")
	}
	t.addRewardScale(moved.Training, oldDt, newDt)
	return t
}

func (t *Table) addPerTick(name string, before, after float64, meaning string) {
	rule := rules[pb.RateRule_PER_TICK]
	t.Rows = append(t.Rows, Row{Name: name, Old: before, New: after, Rule: rule.Text, Meaning: meaning})
}

func (t *Table) addRewardScale(training *pb.Training, oldDt, newDt float64) {
	const name = "per-step reward scale"
	hasRewards := len(training.Rewards) > 0
	if !hasRewards {
		t.NotMoved = append(t.NotMoved, "penalties on the action's change per tick, which the trainer holds")
	}
	switch {
	case training.RewardsTimesDt == nil:
		t.NotMoved = append(t.NotMoved, "the reward's scale, as training.rewards_times_dt is not stated")
	case *training.RewardsTimesDt:
		t.addPerTick(name, oldDt, newDt, "the trainer applies it, as control_dt")
	case hasRewards:
		t.addPerTick(name, 1, t.Ratio, "it is in the weights above, to keep the reward per second")
	default:
		t.addPerTick(name, 1, t.Ratio, "apply it yourself, to keep the reward per second")
	}
}

func (t *Table) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "quantity\told\tnew\trule\tmeaning")
	for _, row := range t.Rows {
		cells := []string{words.OneLine(row.Name), Digits(row.Old), Digits(row.New), row.Rule, row.Meaning}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes every write
	return fmt.Sprintf("%s\nr = %.6g, the new tick over the old.\nNot converted: %s.",
		&text, t.Ratio, strings.Join(t.NotMoved, "; "))
}

// Digits shows five digits of a fraction, and more of one so near 1 that they would hide it.
func Digits(x float64) string {
	digits := 5
	for gap := 1 - x; gap > 0 && gap < 1e-3; gap *= 10 {
		digits++
	}
	if x >= 1 {
		digits = 8
	}
	return fmt.Sprintf("%.*g", digits, x)
}
