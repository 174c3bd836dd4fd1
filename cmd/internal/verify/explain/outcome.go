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

// relativeSlack covers float32, and a log that has six significant digits. It serves the search: the verdict has it only for such a log.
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
	return slices.DeleteFunc(slices.Clone(g.columns), func(c *column) bool { return c.age > 0 || c.row > 0 })
}

// tensor is an input or a channel as the log has it. It may have more columns than the contract gives, or fewer.
type tensor struct {
	columns            []*column
	recorded, computed int
	joints             []string
	isOutput           bool
}

// outcome is how a controller compares with the log's first ticks.
type outcome struct {
	tensors map[key]*tensor
	groups  []*group
	misfit  *finding.Finding
	// omissions is what the replay did not compare, and skipped counts the ticks among that.
	omissions []string
	skipped   int
	// cost is 0 if they agree. It is less for an error that is more orderly, so that mending one of two faults in a term shows.
	cost  float64
	wrong int
}

type key struct {
	name    string
	isInput bool
}

const misfitCost = 1000

// watch replays ticks, and gives an outcome that is yet to be judged.
func (s *search) watch(fault faults.Fault, ticks []*trace.Tick, length int) *outcome {
	tensors, header, options := map[key]*tensor{}, s.header, s.options.forReplay()
	header.Dt = contract.Float(contract.Dt(fault.Controller.Contract))
	options.WithoutPictures, options.WithoutRivals, options.Rewire = s.withoutPictures, !s.withRivals, fault.Rewire
	options.Watch = func(sight replay.Sight) {
		t := tensors[key{sight.Name, sight.IsInput}]
		if t == nil {
			t = &tensor{recorded: len(sight.Recorded), computed: len(sight.Computed), joints: sight.Joints, isOutput: sight.IsOutput}
			store := slices.Repeat([]float64{math.NaN()}, 2*length*max(t.recorded, t.computed))
			for pair := range slices.Chunk(store, 2*length) {
				t.columns = append(t.columns, &column{recorded: pair[:length], computed: pair[length:]})
			}
			tensors[key{sight.Name, sight.IsInput}] = t
		}
		for i := 0; sight.Tick.Index >= 0 && i < len(t.columns); i++ {
			if i < len(sight.Recorded) {
				t.columns[i].recorded[sight.Tick.Index] = sight.Recorded[i]
			}
			if i < len(sight.Computed) {
				t.columns[i].computed[sight.Tick.Index] = sight.Computed[i]
			}
		}
	}
	work := len(ticks) + ticksPerLowering
	if s.withRivals {
		work *= rivalsCost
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
	o := s.watch(fault, ticks, length)
	if o.misfit != nil {
		o.cost = misfitCost
		return o
	}
	var shaken, afterPast map[key]*tensor
	if s.shaken != nil {
		ticks, _ := s.atSteps(s.shaken[:length], controller.Steps)
		shaken = s.watch(fault, ticks, length).tensors
	}
	if s.isPartial {
		const past = 37
		afterPast = s.watch(fault, afterAnotherPast(ticks, past*int(contract.ReplanTicks(controller.Contract))), length).tensors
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
		s.allow(t, slack, shaken[name], afterPast[name], controller.Contract.Action.AccelLimit > 0)
		if t.recorded != t.computed {
			o.cost, o.wrong = o.cost+2, o.wrong+length
		}
	}
	for _, g := range o.groups {
		g.judge(lacking)
		o.cost, o.wrong = o.cost+g.cost, o.wrong+g.wrong
	}
	return o
}

// allow widens each column's slack by what rounding does to it, and forgets the ticks that depend on an unknown past. Either of those may be nil.
func (s *search) allow(t *tensor, slack float64, shaken, afterPast *tensor, pooled bool) {
	gaps, unknown := make([]float64, len(t.columns)), make([]int, len(t.columns))
	for i, c := range t.columns {
		if shaken != nil {
			gaps[i] = c.gapBetweenJumps(shaken.columns[i].computed, slack)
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

// gapBetweenJumps gives the most that shaking moves a column. Where rounding decides a condition or a wrap, the column
// jumps. Those ticks are forgotten, so that they do not excuse an error of that size on all the others.
func (c *column) gapBetweenJumps(shaken []float64, slack float64) float64 {
	const jump = 100
	largest := largestGap(c.computed, shaken)
	if largest <= jump*slack {
		return largest
	}
	gaps := lists.Map(minus(c.computed, shaken), math.Abs)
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

// roundingMargin allows for one shaking not finding the worst case.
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

func (o *outcome) arrange(controller *lower.Controller) {
	for i, layout := range controller.Inputs {
		t := o.tensors[key{layout.Name, true}]
		for j := 0; t != nil && j < len(layout.Terms); j++ {
			term := layout.Terms[j]
			g := &group{name: term.Name, input: i, index: j, labels: make([]string, term.Width)}
			if i < len(controller.Contract.Inputs) {
				g.term = term
			}
			for element := range g.labels {
				g.labels[element] = term.Label(element)
			}
			for _, block := range layout.Blocks {
				for element := 0; block.Term == term && element < term.Width; element++ {
					c := t.columns[block.Offset+element]
					c.element, c.age, c.row, g.columns = element, block.Age, block.Row, append(g.columns, c)
				}
			}
			if term.Name != unknownTerm {
				o.groups = append(o.groups, g)
			}
		}
	}
	var others []*group
	for name, t := range o.tensors {
		if !name.isInput || contract.ByName(controller.Contract.Images)[name.name] != nil {
			for element, c := range t.columns {
				c.element = element
			}
			others = append(others, &group{name: name.name, isChannel: !name.isInput && !t.isOutput, isOutput: t.isOutput, labels: t.joints, columns: t.columns})
		}
	}
	slices.SortFunc(others, func(a, b *group) int { return cmp.Compare(a.name, b.name) })
	o.groups = append(o.groups, others...)
}

func (g *group) judge(lacking map[[2]int]bool) {
	for _, c := range g.columns {
		compared := 0
		for tick := range c.recorded {
			if lacking != nil && g.term != nil && g.term.Rows != nil && lacking[[2]int{tick - c.age, int(g.term.Rows[c.row])}] {
				c.recorded[tick] = math.NaN()
			} else if !math.IsNaN(c.recorded[tick]) {
				compared++
			}
			if c.isWrong(tick) {
				c.wrong++
			}
		}
		if g.wrong += c.wrong; c.wrong > 0 {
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
