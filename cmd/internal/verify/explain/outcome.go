package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// column is one value of an input or a channel, over the ticks. recorded is NaN where nothing can be compared.
type column struct {
	recorded, computed []float64
	// element counts within its group, and age and row place it in time.
	element, age, row int
	// slack is the error that the tolerance and the rounding account for.
	slack float64
	wrong int
}

// relativeSlack covers float32, and a log that has six significant digits. It serves the search: the verdict has it
// only for such a log.
const relativeSlack = 1e-5

func (c *column) near(a, b float64) bool { return math.Abs(a-b) <= c.slack+relativeSlack*math.Abs(a) }

func (c *column) isWrong(tick int) bool {
	return !math.IsNaN(c.recorded[tick]) && !c.near(c.recorded[tick], c.computed[tick])
}

// group is a term, a recurrent or image input, an output of the network, or a channel of the command.
type group struct {
	name string
	// term is nil unless it is one of the contract's, at these indices.
	term         *lower.Term
	input, index int
	isChannel    bool
	isOutput     bool
	labels       []string
	columns      []*column
	wrong        int
	cost         float64
}

func (g *group) isTarget() bool { return g.isChannel && g.name == "target" }

// newest gives a column for each element.
func (g *group) newest() []*column {
	if len(g.columns) == 0 {
		return nil
	}
	// A history may leave this tick out.
	least := slices.MinFunc(g.columns, func(a, b *column) int { return a.age - b.age }).age
	return slices.DeleteFunc(slices.Clone(g.columns), func(c *column) bool { return c.age > least || c.row > 0 })
}

// tensor is an input or a channel as the log has it. It may have more columns than the contract gives, or fewer.
type tensor struct {
	columns            []*column
	recorded, computed int
	joints             []string
	isOutput           bool
}

// newTensor has room for so many ticks, all unknown.
func newTensor(pair replay.Pair, length int) *tensor {
	t := &tensor{recorded: len(pair.Recorded), computed: len(pair.Computed)}
	t.joints, t.isOutput = pair.Joints, pair.IsOutput
	store := slices.Repeat([]float64{math.NaN()}, 2*length*max(t.recorded, t.computed))
	for both := range slices.Chunk(store, 2*length) {
		t.columns = append(t.columns, &column{recorded: both[:length], computed: both[length:]})
	}
	return t
}

func (t *tensor) store(pair replay.Pair) {
	tick := pair.Tick.Index
	if tick < 0 {
		return // afterAnotherPast made it up
	}
	for i, c := range t.columns {
		if i < len(pair.Recorded) {
			c.recorded[tick] = pair.Recorded[i]
		}
		if i < len(pair.Computed) {
			c.computed[tick] = pair.Computed[i]
		}
	}
}

// outcome is how a controller compares with the log's first ticks.
type outcome struct {
	tensors map[key]*tensor
	groups  []*group
	misfit  *finding.Finding
	// omissions is what the replay did not compare, and skipped counts the ticks among that.
	omissions []string
	skipped   int
	// cost is 0 if they agree. It is less for an error that is more orderly, so that mending one of two faults in a
	// term shows.
	cost  float64
	wrong int
}

type key struct {
	name    string
	isInput bool
}

const misfitCost = 1000

// collect replays ticks, and gives an outcome that is yet to be judged.
func (s *search) collect(fault faults.Fault, ticks []*trace.Tick, length int) *outcome {
	header := s.header
	header.Dt = contract.Float(contract.Dt(fault.Controller.Contract))
	options := s.options.forReplay()
	options.WithoutPictures = s.withoutPictures
	options.WithoutDeviations = !s.withDeviations
	options.Rewire = fault.Rewire
	tensors := map[key]*tensor{}
	options.Collect = func(pair replay.Pair) {
		name := key{pair.Name, pair.IsInput}
		if tensors[name] == nil {
			tensors[name] = newTensor(pair, length)
		}
		tensors[name].store(pair)
	}
	work := len(ticks) + ticksPerLowering
	if s.withDeviations {
		work *= deviationsCost
	}
	s.work += work
	report, err := replay.Run(fault.Controller, header, trace.Each(ticks), options)
	if err != nil {
		return &outcome{tensors: tensors, misfit: finding.New(unreadable, "", "%v", err)}
	}
	return &outcome{tensors: tensors, misfit: report.Misfit, omissions: report.Omissions, skipped: report.Skipped}
}

// unreadable is the kind of a misfit that is no fault of a loop's.
const unreadable = "could-not-run"

// compare replays the log's first ticks.
func (s *search) compare(fault faults.Fault, length int) *outcome {
	controller := fault.Controller
	ticks, lacking := s.atSteps(s.ticks[:length], controller.Steps)
	o := s.collect(fault, ticks, length)
	if o.misfit != nil {
		o.cost = misfitCost
		return o
	}
	var perturbed, afterPast map[key]*tensor
	if s.perturbed != nil {
		ticks, _ := s.atSteps(s.perturbed[:length], controller.Steps)
		perturbed = s.collect(fault, ticks, length).tensors
	}
	if s.isPartial {
		const networkRuns = 37
		past := networkRuns * int(contract.ReplanTicks(controller.Contract))
		afterPast = s.collect(fault, afterAnotherPast(ticks, past), length).tensors
	}
	o.arrange(controller)
	for name, t := range o.tensors {
		slack := s.options.CommandTolerance + s.halfUnit[name.name]
		if name.isInput {
			slack = s.options.InputTolerance + max(s.halfUnit["inputs"], s.halfUnit[trace.SamplesKey])
		} else if t.isOutput {
			slack = s.options.OutputTolerance + s.halfUnit["outputs"]
		}
		// Under a limit on acceleration, an error grows or dies by chance, so one joint tells little of its own.
		s.allow(t, slack, perturbed[name], afterPast[name], controller.Contract.Action.AccelLimit > 0)
		if t.recorded != t.computed {
			o.cost += 2
			o.wrong += length
		}
	}
	for _, g := range o.groups {
		g.judge(lacking)
		o.cost += g.cost
		o.wrong += g.wrong
	}
	return o
}

// allow widens each column's slack by what rounding does to it, and forgets the ticks that depend on an unknown past.
// Either of those may be nil.
func (s *search) allow(t *tensor, slack float64, perturbed, afterPast *tensor, pooled bool) {
	gaps, unknown := make([]float64, len(t.columns)), make([]int, len(t.columns))
	for i, c := range t.columns {
		if perturbed != nil {
			gaps[i] = c.gapBetweenJumps(perturbed.columns[i].computed, slack)
		}
		for tick := 0; afterPast != nil && tick < len(c.computed) && s.starts[tick] == 0; tick++ {
			if tick < c.age || math.Abs(c.computed[tick]-afterPast.columns[i].computed[tick]) > 0 {
				unknown[i] = tick + 1
			}
		}
	}
	for i, c := range t.columns {
		if pooled {
			gaps[i], unknown[i] = slices.Max(gaps), slices.Max(unknown)
		}
		c.slack = slack + roundingMargin*gaps[i]
		for tick := range unknown[i] {
			c.recorded[tick] = math.NaN()
		}
	}
}

// gapBetweenJumps gives the most that the perturbation moves a column. Where rounding decides a condition or a wrap,
// the column jumps. Those ticks are forgotten, so that they do not excuse an error of that size on all the others.
func (c *column) gapBetweenJumps(perturbed []float64, slack float64) float64 {
	const jump = 100
	largest := largestGap(c.computed, perturbed)
	if largest <= jump*slack {
		return largest
	}
	gaps := lists.Map(minus(c.computed, perturbed), math.Abs)
	limit := jump * max(slack, median(gaps))
	largest = 0
	for tick, gap := range gaps {
		if gap > limit {
			c.recorded[tick] = math.NaN()
		} else if gap > largest {
			largest = gap
		}
	}
	return largest
}

// roundingMargin allows for one perturbation not finding the worst case.
const roundingMargin = 2.5

func largestGap(a, b []float64) (largest float64) {
	for i := range a {
		if gap := math.Abs(a[i] - b[i]); gap > largest {
			largest = gap
		}
	}
	return largest
}

// unknownTerm stands for columns that the contract does not have, and is not compared.
const unknownTerm = "unknown_to_the_contract"

// arrange puts the columns in groups.
func (o *outcome) arrange(controller *lower.Controller) {
	for i, layout := range controller.Inputs {
		t := o.tensors[key{layout.Name, true}]
		if t == nil {
			continue
		}
		for j, term := range layout.Terms {
			g := termGroup(t, layout, term)
			g.input, g.index = i, j
			if i < len(controller.Contract.Inputs) {
				g.term = term
			}
			if term.Name != unknownTerm {
				o.groups = append(o.groups, g)
			}
		}
	}
	var others []*group
	for name, t := range o.tensors {
		if name.isInput && contract.ByName(controller.Contract.Images)[name.name] == nil {
			continue
		}
		for element, c := range t.columns {
			c.element = element
		}
		others = append(others, &group{
			name:      name.name,
			isChannel: !name.isInput && !t.isOutput,
			isOutput:  t.isOutput,
			labels:    t.joints,
			columns:   t.columns,
		})
	}
	slices.SortFunc(others, func(a, b *group) int { return cmp.Compare(a.name, b.name) })
	o.groups = append(o.groups, others...)
}

func termGroup(t *tensor, layout lower.Layout, term *lower.Term) *group {
	g := &group{name: term.Name, labels: make([]string, term.Width)}
	for element := range g.labels {
		g.labels[element] = term.Label(element)
	}
	for _, block := range layout.Blocks {
		if block.Term != term {
			continue
		}
		for element, c := range t.columns[block.Offset:][:term.Width] {
			c.element, c.age, c.row = element, block.Age, block.Row
			g.columns = append(g.columns, c)
		}
	}
	return g
}

// judge counts what is wrong, and sets the cost.
func (g *group) judge(lacking map[tickStep]bool) {
	mayLack := lacking != nil && g.term != nil && g.term.Rows != nil
	for _, c := range g.columns {
		compared := 0
		for tick := range c.recorded {
			if mayLack && lacking[tickStep{tick - c.age, int(g.term.Rows[c.row])}] {
				c.recorded[tick] = math.NaN()
			} else if !math.IsNaN(c.recorded[tick]) {
				compared++
			}
			if c.isWrong(tick) {
				c.wrong++
			}
		}
		g.wrong += c.wrong
		if c.wrong > 0 {
			g.cost += math.Sqrt(float64(c.wrong)/float64(compared)) * c.disorder() / float64(len(g.columns))
		}
	}
	if g.wrong > 0 {
		g.cost += 0.3
	}
}

// disorder is 1 for values that have nothing to do with those computed, and least for ones that are only shifted.
func (c *column) disorder() float64 {
	m := momentsOf(c.computed, c.recorded)
	disorder := 0.1 + 0.7*math.Sqrt(1-m.correlation()*m.correlation())
	if slope := m.xy / m.xx; !(math.Abs(slope-1) < 1e-3) {
		disorder += 0.1
		if !(math.Abs(m.y-slope*m.x) < 10*c.slack) {
			disorder += 0.1
		}
	}
	return disorder
}

func (o *outcome) wrongGroups() []*group {
	return slices.DeleteFunc(slices.Clone(o.groups), func(g *group) bool { return g.wrong == 0 })
}

func (o *outcome) target() *group {
	if at := slices.IndexFunc(o.groups, (*group).isTarget); at >= 0 {
		return o.groups[at]
	}
	return nil
}

// firstWrong gives the first tick on which some groups differ, or -1.
func firstWrong(groups []*group) int {
	first := -1
	for _, g := range groups {
		for _, c := range g.columns {
			for tick := 0; c.wrong > 0 && (first < 0 || tick < first) && tick < len(c.recorded); tick++ {
				if c.isWrong(tick) {
					first = tick
				}
			}
		}
	}
	return first
}
