package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// roundingError is about what a log with four decimals gives.
const roundingError = 3e-4

// Difference is how one term, or one channel, departs from the contract.
type Difference struct {
	// Tick is the first that differs. The fields down to Expected describe its worst element.
	Tick  int    `json:"tick"`
	Input string `json:"input,omitempty"`
	// Output is true if the network, and not the contract, gives another value.
	Output   bool    `json:"output,omitempty"`
	Index    int     `json:"index"`
	Term     string  `json:"term"`
	Joint    string  `json:"joint,omitempty"`
	Element  string  `json:"element"`
	When     string  `json:"when,omitempty"`
	Recorded float64 `json:"recorded"`
	Expected float64 `json:"expected"`

	Ticks        int      `json:"ticks_differing"`
	LargestError float64  `json:"largest_error"`
	Elements     []string `json:"elements_differing"`

	position finding.Position
	lastTick int
	listed   map[string]bool
}

type comparison struct {
	*source
	options Options
	report  *Report
	joints  map[string]*pb.Joint
	timing  timing
	seen    map[string]int
	// networkTicks counts those on which each network was due to run.
	networkTicks map[string]int
	// idleTicks counts those on which a network was not due, though the trace shows a run of it.
	idleTicks map[string]int
	// written is this tick with the tensors' names as the trace has them.
	written *trace.Tick
	// networkFailures says why a network could not be run.
	networkFailures map[string]error
	// sawInputs tells that some tick has had all of its inputs, and sawOutputs that some has had an output.
	sawInputs, sawOutputs bool
	// unknownStops counts the stopped ticks whose held values were left out.
	unknownStops int
	// drives is nil unless outputs can be recovered, and recoveredTicks counts those on which no network checked them.
	drives         []drive
	recoveredTicks int
	deviations     *deviations
	// differences is keyed by the input's name and the term's, and ordered lists them as they appeared.
	differences map[[2]string]*Difference
	ordered     []*Difference
}

func newComparison(s *source, options Options, report *Report) *comparison {
	return &comparison{
		source:          s,
		options:         options,
		report:          report,
		joints:          contract.ByName(s.Contract.Robot.Joints),
		seen:            map[string]int{},
		networkFailures: map[string]error{},
		networkTicks:    map[string]int{},
		idleTicks:       map[string]int{},
		differences:     map[[2]string]*Difference{},
	}
}

// differs records an error in a running maximum, and reports whether it is too large.
func differs(largest **float64, recorded, expected, tolerance float64) bool {
	// A network is given float32, whatever the trace was printed from.
	miss := min(math.Abs(ir.Float32.Round(recorded)-expected), math.MaxFloat32)
	if recorded == expected {
		miss = 0 // an integer may have more digits than that
	}
	if math.IsNaN(recorded) && !isFinite(expected) {
		return false // a trace has null for any value that is not finite
	} else if math.IsNaN(miss) {
		miss = math.MaxFloat32
	}
	if *largest == nil || miss > **largest {
		*largest = new(miss)
	}
	return miss > tolerance
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// record adds one element's difference to that of its term.
func (c *comparison) record(tick *trace.Tick, here Difference) {
	// JSON has no NaN, so a report shows the largest number in its place.
	for _, value := range []*float64{&here.Recorded, &here.Expected} {
		if !isFinite(*value) {
			*value = math.MaxFloat32
		}
	}
	key := [2]string{here.Input, here.Term}
	d := c.differences[key]
	if d == nil {
		d = &Difference{Tick: tick.Index, position: tick.Position, lastTick: -1, listed: map[string]bool{}}
		c.differences[key] = d
		c.ordered = append(c.ordered, d)
	}
	miss := math.Abs(here.Recorded - here.Expected)
	if d.Tick == tick.Index && miss > d.LargestError {
		d.Input, d.Output, d.Term = here.Input, here.Output, here.Term
		d.Index, d.Joint, d.Element, d.When = here.Index, here.Joint, here.Element, here.When
		d.Recorded, d.Expected = here.Recorded, here.Expected
	}
	d.LargestError = max(d.LargestError, miss)
	if d.lastTick != tick.Index {
		d.lastTick = tick.Index
		d.Ticks++
	}
	if !d.listed[here.Element] {
		d.listed[here.Element] = true
		d.Elements = append(d.Elements, here.Element)
	}
}

// compare checks each element of a pair, or hands it to Options.Collect. describe names an element that differs.
func (c *comparison) compare(pair Pair, largest **float64, tolerance float64, describe func(i int) Difference) {
	if key := pair.Key(); len(c.deviations.live) > 0 && len(pair.Recorded) == len(pair.Computed) {
		pair.Computed = slices.Clone(pair.Computed)
		for _, i := range c.deviations.affected(key, pair.Computed) {
			pair.Computed[i] = c.expected(key, i, pair.Recorded[i], pair.Computed[i], tolerance)
		}
	}
	if c.options.Collect != nil {
		c.options.Collect(pair)
		return
	}
	for i, recorded := range pair.Recorded {
		if (pair.ignored == nil || !pair.ignored[i]) && differs(largest, recorded, pair.Computed[i], tolerance) {
			d := describe(i)
			d.Recorded, d.Expected = recorded, pair.Computed[i]
			c.record(pair.Tick, d)
		}
	}
}

// checkInputNames refuses a tick that has an input which no network takes.
func (c *comparison) checkInputNames(tick *trace.Tick) error {
	names := c.inputNames()
	for _, name := range tick.Keys("inputs") {
		if !slices.Contains(names, name) {
			f := finding.New(finding.TermSet, "", "the trace has the input %q, which the contract does not give", name)
			return f.WithHint("it gives " + finding.Some(names, 12)).Err()
		}
	}
	return nil
}

// compareInputs checks each of a network's inputs that the tick has, but for its images.
func (c *comparison) compareInputs(tick *trace.Tick, network *ir.Network, computed tensors) error {
	for _, name := range tick.Keys("inputs") {
		at := slices.IndexFunc(c.Inputs, func(layout lower.Layout) bool { return layout.Name == name })
		if at < 0 || c.owner(name) != network.Name || !tick.Has("inputs", name) {
			continue
		}
		pair := Pair{Tick: tick, Name: name, IsInput: true, Computed: computed[name]}
		var err error
		if c.options.Collect != nil {
			pair.Recorded, err = tick.Numbers("inputs", name)
		} else {
			pair.Recorded, err = numbers(tick, len(pair.Computed), "inputs", name)
		}
		if err != nil {
			return err
		}
		c.seen[pair.Key()]++
		c.compare(pair, &c.report.InputError, c.options.InputTolerance, func(i int) Difference {
			block := c.Inputs[at].BlockAt(i)
			d := Difference{Input: name, Index: i, Term: block.Name, When: block.When()}
			d.Element = block.Label(i - block.Offset)
			if _, isJoint := c.joints[d.Element]; isJoint {
				d.Joint = d.Element
			}
			return d
		})
	}
	return nil
}

// unknownValue reports whether the trace lacks what a value of the command depends on. A named channel has no joint.
type unknownValue func(channel, joint string) bool

func knownThroughout(_, _ string) bool { return false }

// compareCommand checks each channel that the tick has.
func (c *comparison) compareCommand(tick *trace.Tick, computed [][]float64, unknown unknownValue) error {
	anyUnknown := false
	for at, output := range c.Program.Act().Outputs {
		channel := output.Port.Name
		pair := Pair{Tick: tick, Name: trace.ChannelKey(c.Contract, channel)}
		if !tick.Has(pair.Name) {
			continue
		}
		columns, size := ir.Span(0, len(computed[at])), len(computed[at])
		if slices.Contains(contract.Channels, channel) {
			pair.Joints = c.binding.Joints
			columns, size = c.jointColumns[:len(pair.Joints)], len(c.header.Joints)
		}
		recorded, err := numbers(tick, size, pair.Name)
		if err != nil {
			return err
		}
		pair.Computed = computed[at][:len(columns)]
		pair.Recorded = make([]float64, len(columns))
		pair.ignored = make([]bool, len(columns))
		for place, column := range columns {
			joint := ""
			if pair.Joints != nil {
				joint = pair.Joints[place]
			}
			// A motor without stiffness ignores its position target, so logs hold all sorts of values there.
			idle := column < 0 || channel == "position" && c.joints[joint].Mode != pb.Joint_POSITION
			if idle || unknown(channel, joint) {
				pair.Recorded[place] = math.NaN()
				pair.ignored[place] = true
				anyUnknown = anyUnknown || !idle
			} else {
				pair.Recorded[place] = recorded[column]
			}
		}
		c.seen[pair.Name]++
		c.compare(pair, &c.report.CommandError, c.options.CommandTolerance, func(place int) Difference {
			d := Difference{Index: columns[place], Term: pair.Name, Element: fmt.Sprintf("element %d", place)}
			if pair.Joints != nil {
				d.Joint, d.Element = pair.Joints[place], pair.Joints[place]
			}
			return d
		})
	}
	if anyUnknown {
		c.unknownStops++
	}
	return nil
}

func (c *comparison) findings() finding.List {
	var findings finding.List
	for _, d := range c.ordered {
		f := findings.Add(finding.Mismatch, "", "%s", d.message())
		f.Position = d.position
		f.Details = d
		f.Hint = fmt.Sprintf("%d of %d ticks differ, by up to %.3g, in %s",
			d.Ticks, c.report.Ticks, d.LargestError, finding.Some(d.Elements, 6))
		if d.LargestError < roundingError {
			f.Hint += ". If the log is rounded, give --tolerance"
		}
	}
	return findings
}

func (d *Difference) message() string {
	where := d.Term + ", " + cmp.Or(d.Joint, d.Element)
	if d.When != "" {
		where += ", " + d.When
	}
	if d.Input != "" {
		where = fmt.Sprintf("%s[%d], term %s", d.Input, d.Index, where)
	}
	source := "contract"
	if d.Output {
		source = "network"
	}
	return fmt.Sprintf("tick %d: %s: the trace has %.7g, and the %s gives %.7g",
		d.Tick, where, d.Recorded, source, d.Expected)
}
