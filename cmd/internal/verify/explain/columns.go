package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// column is one value of an input or a channel, over the ticks. recorded is NaN where nothing can be compared.
type column struct {
	recorded, computed []float64
	// element counts within its group, and age and row place it in time.
	element, age, row int
	// slack is the error that the tolerance and the rounding account for.
	slack float64
	wrong int
	// group is nil for a column that the contract does not have.
	group *group
	traced
}

func (c *column) logged() origin.Column { return origin.Column{Values: c.recorded, Slack: c.slack} }

// near has a relative slack too. That serves the search: the verdict has it only for a log with few digits.
func (c *column) near(a, b float64) bool { return c.logged().Near(a, b) }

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
	// channel is the contract's name for one, where name is the trace's.
	channel  string
	isOutput bool
	labels   []string
	columns  []*column
	// wrong counts values, among those that were compared.
	wrong, compared int
	cost            float64

	// These are found when they are first needed.
	newestFrame []*column
	isPlain     *bool
}

// isTarget reports whether it is a position, a velocity or a torque for each joint.
func (g *group) isTarget() bool { return slices.Contains(contract.Channels[:3], g.channel) }

func (g *group) sameAs(other *group) bool {
	return g.name == other.name && g.input == other.input && g.isChannel == other.isChannel
}

// newestAge is not 0 for a history that leaves this tick out.
func (g *group) newestAge() int { return g.newest()[0].age }

// newest gives a column for each element.
func (g *group) newest() []*column {
	if g.newestFrame == nil && len(g.columns) > 0 {
		least := slices.MinFunc(g.columns, func(a, b *column) int { return a.age - b.age }).age
		isOlder := func(c *column) bool { return c.age > least || c.row > 0 }
		g.newestFrame = slices.DeleteFunc(slices.Clone(g.columns), isOlder)
	}
	return g.newestFrame
}

// wrongNewest gives the columns of the newest frame that are wrong.
func (g *group) wrongNewest() []*column {
	isOther := func(c *column) bool { return c.wrong == 0 || c.age > g.newestAge() }
	return slices.DeleteFunc(slices.Clone(g.columns), isOther)
}

// isPose reports whether it holds joints' positions, of which a default pose may be part.
func (g *group) isPose() bool {
	if g.term == nil {
		return g.channel == "position"
	}
	isMeasuredAngle := g.term.Unit == "rad" && g.term.Feedback == nil
	return g.term.PerJoint && (isMeasuredAngle || g.term.Feedback.GetStage() >= pb.Feedback_TARGET)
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
	store := series.Unknown(2 * length * max(t.recorded, t.computed))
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

// unknownTerm starts the name of a term that stands for columns which the contract lacks, and is not compared.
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
			if !strings.HasPrefix(term.Name, unknownTerm) {
				o.groups = append(o.groups, g)
			}
		}
	}
	var others []*group
	for name, t := range o.tensors {
		if name.isInput && contract.ByName(controller.Contract.Images)[name.name] == nil {
			continue
		}
		others = append(others, wholeGroup(controller, name, t))
	}
	slices.SortFunc(others, func(a, b *group) int { return cmp.Compare(a.name, b.name) })
	o.groups = append(o.groups, others...)
}

// wholeGroup is that of an image, an output or a channel.
func wholeGroup(controller *lower.Controller, name key, t *tensor) *group {
	g := &group{name: name.name, isOutput: t.isOutput, labels: t.joints, columns: t.columns}
	g.isChannel = !name.isInput && !t.isOutput
	for _, output := range controller.Program.Act().Outputs {
		if g.isChannel && trace.ChannelKey(controller.Contract, output.Port.Name) == g.name {
			g.channel = output.Port.Name
		}
	}
	for element, c := range t.columns {
		c.element, c.group = element, g
		if t.joints == nil && g.isChannel {
			g.labels = append(g.labels, fmt.Sprint("element ", element))
		}
	}
	return g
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
			c.group = g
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
		g.compared += compared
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
	m := series.MomentsOf(c.computed, c.recorded)
	disorder := 0.1 + 0.7*math.Sqrt(1-m.Correlation()*m.Correlation())
	if slope := m.XY / m.XX; !(math.Abs(slope-1) < 1e-3) {
		disorder += 0.1
		if !(math.Abs(m.Y-slope*m.X) < 10*c.slack) {
			disorder += 0.1
		}
	}
	return disorder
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
