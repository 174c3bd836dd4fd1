// Package report measures how runs went, one tick at a time and in bounded memory.
//
// A quantity is measured on each tick or episode, a tally sums it up, and a Figure is one statistic of a tally.
// A Column has the figures of one run, or of one category of episodes. A run also has a Verdict, and a course: the
// curves from which the page draws its plots.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MaxNames limits the categories, and the failure stages.
const MaxNames = 100

// Column is the figures of one run, or of the episodes of one category.
type Column struct {
	Name     string `json:"name"`
	Ticks    int    `json:"ticks"`
	Episodes int    `json:"episodes"`
	// Figures and Missing are by a figure's ID. Missing says what the figure needs.
	Figures map[string]float64 `json:"figures"`
	Missing map[string]string  `json:"not_computed"`
	// Stages gives the episodes that failed at each stage, and the other two the ticks of each joint, the most first.
	Stages     []Count  `json:"failure_stages"`
	PastLimits []Count  `json:"joints_past_limits"`
	Saturated  []Count  `json:"joints_saturated"`
	Notes      []string `json:"notes"`
	// Verdict is nil for a category.
	Verdict *Verdict `json:"verdict,omitempty"`

	tallies                       [quantities]tally
	stages, pastLimits, saturated map[string]int
	// course is nil for a category.
	course *course
}

// Count is how often something happened.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

func newColumn(name string) *Column {
	c := &Column{
		Name:       name,
		Notes:      []string{},
		stages:     map[string]int{},
		pastLimits: map[string]int{},
		saturated:  map[string]int{},
	}
	for _, of := range []quantity{latency, inference, action} {
		c.tallies[of].bins = map[int]bin{}
	}
	return c
}

func mostFirst(counts map[string]int) []Count {
	list := []Count{}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Count{name, counts[name]})
	}
	slices.SortStableFunc(list, func(a, b Count) int { return b.Count - a.Count })
	return list
}

func (c *Column) finish(robot *pb.Contract) {
	c.Figures, c.Missing = map[string]float64{}, map[string]string{}
	for _, figure := range Figures {
		measured := &c.tallies[figure.of]
		value := figure.factor * figure.statistic(measured)
		if measured.count > 0 && !math.IsNaN(value) && !math.IsInf(value, 0) {
			c.Figures[figure.ID] = value
		} else if figure.of.appliesTo(robot) {
			c.Missing[figure.ID] = "needs " + needs[figure.of]
		}
	}
	c.Stages, c.PastLimits, c.Saturated = mostFirst(c.stages), mostFirst(c.pastLimits), mostFirst(c.saturated)
}

// Report has a column for each run, in the order given, and one for each category, the worst first.
type Report struct {
	Contract   string    `json:"contract"`
	Runs       []*Column `json:"runs"`
	Categories []*Column `json:"categories"`

	// Explain checks the controller on the first ticks of a run. If it is nil, that is left out.
	Explain func(*trace.Reader) (*Explanation, error) `json:"-"`

	contract *pb.Contract
}

// New returns a report of no runs.
func New(c *pb.Contract) *Report {
	return &Report{Contract: c.Name, Categories: []*Column{}, contract: c}
}

// Add reads a run.
func (r *Report) Add(reader *trace.Reader) error {
	header := reader.Header
	m, err := newMeter(r, header)
	if err != nil {
		return err
	}
	ticks := &feed{reader: reader, take: m.take}
	explanation := r.explainStart(ticks)
	if err := ticks.drain(); err != nil {
		return err
	}
	if m.run.Ticks == 0 {
		return fmt.Errorf("%s: the trace has a header but no ticks", header.Position.File)
	}
	m.endEpisode()
	m.health.End()
	m.run.course.end(m.health)
	m.run.Verdict = m.verdict(explanation)
	if dt := contract.Float(contract.Dt(r.contract)); math.Abs(header.Dt-dt) > 1e-4*dt {
		m.note("a tick is %g s in the trace, but %g s in the contract", header.Dt, dt)
	}
	if reader.CutShort {
		m.note("the last line is cut short, and was left out")
	}
	r.Runs = append(r.Runs, m.run)
	for _, column := range slices.Concat(r.Runs, r.Categories) {
		column.finish(r.contract)
	}
	slices.SortStableFunc(r.Categories, worstFirst)
	return m.Err
}

func worstFirst(a, b *Column) int {
	failedShare := func(c *Column) float64 {
		outcomes := c.tallies[succeeded]
		return (outcomes.count - outcomes.sum) / max(1, outcomes.count)
	}
	order := cmp.Compare(failedShare(b), failedShare(a))
	tieBreakers := []string{
		"global_error_mm", "local_error_mm", "joint_error_rms",
		"torques_saturated_percent", "targets_past_limits_percent",
	}
	for _, id := range tieBreakers {
		order = cmp.Or(order, cmp.Compare(b.Figures[id], a.Figures[id]))
	}
	return order
}

// category gives nil if there are too many.
func (r *Report) category(name string) *Column {
	if at := slices.IndexFunc(r.Categories, func(c *Column) bool { return c.Name == name }); at >= 0 {
		return r.Categories[at]
	}
	if len(r.Categories) == MaxNames {
		return nil
	}
	column := newColumn(name)
	r.Categories = append(r.Categories, column)
	return column
}
