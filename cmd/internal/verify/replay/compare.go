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
	pace    pace
	seen    map[string]int
	// networkTicks counts those on which the network was due to run.
	networkTicks int
	// networkFailure is why the contract's own network could not be run.
	networkFailure error
	// sawInputs tells that some tick has had all of its inputs.
	sawInputs bool
	// unknownStops counts the stopped ticks whose held values were left out.
	unknownStops int
	rivals       *rivals
	// differences is keyed by the input's name and the term's, and ordered lists them as they appeared.
	differences map[[2]string]*Difference
	ordered     []*Difference
}

func newComparison(s *source, options Options, report *Report) *comparison {
	return &comparison{
		source: s, options: options, report: report,
		joints: contract.ByName(s.Contract.Robot.Joints), seen: map[string]int{}, differences: map[[2]string]*Difference{},
	}
}

// differs records an error in a running maximum, and reports whether it is too large.
func differs(largest **float64, recorded, expected, tolerance float64) bool {
	// A network is given float32, whatever the trace was printed from.
	miss := min(math.Abs(ir.Float32.Round(recorded)-expected), math.MaxFloat32)
	if math.IsNaN(recorded) && math.IsNaN(expected-expected) {
		return false // a trace has null for any value that is not finite
	} else if math.IsNaN(miss) {
		miss = math.MaxFloat32
	}
	if *largest == nil || miss > **largest {
		*largest = &miss
	}
	return miss > tolerance
}

func (c *comparison) record(tick *trace.Tick, here Difference) {
	// JSON has no NaN, so a report shows the largest number in its place.
	for _, value := range []*float64{&here.Recorded, &here.Expected} {
		if math.IsNaN(*value - *value) {
			*value = math.MaxFloat32
		}
	}
	key, miss := [2]string{here.Input, here.Term}, math.Abs(here.Recorded-here.Expected)
	d := c.differences[key]
	if d == nil {
		d = &Difference{Tick: tick.Index, position: tick.Position, lastTick: -1, listed: map[string]bool{}}
		c.differences[key], c.ordered = d, append(c.ordered, d)
	}
	if d.Tick == tick.Index && miss > d.LargestError {
		d.Input, d.Index, d.Term, d.Joint, d.Element, d.When = here.Input, here.Index, here.Term, here.Joint, here.Element, here.When
		d.Output, d.Recorded, d.Expected = here.Output, here.Recorded, here.Expected
	}
	if d.lastTick != tick.Index {
		d.Ticks, d.lastTick = d.Ticks+1, tick.Index
	}
	if d.LargestError = max(d.LargestError, miss); !d.listed[here.Element] {
		d.listed[here.Element], d.Elements = true, append(d.Elements, here.Element)
	}
}

// compare checks each element of a sight, or hands it to the watcher. describe names an element that differs.
func (c *comparison) compare(sight Sight, largest **float64, tolerance float64, describe func(i int) Difference) {
	if key := sight.Key(); len(c.rivals.live) > 0 && len(sight.Recorded) == len(sight.Computed) {
		sight.Computed = slices.Clone(sight.Computed)
		for i, recorded := range sight.Recorded {
			sight.Computed[i] = c.expected(key, i, recorded, sight.Computed[i], tolerance)
		}
	}
	if c.options.Watch != nil {
		c.options.Watch(sight)
		return
	}
	for i, recorded := range sight.Recorded {
		if (sight.ignored == nil || !sight.ignored[i]) && differs(largest, recorded, sight.Computed[i], tolerance) {
			d := describe(i)
			d.Recorded, d.Expected = recorded, sight.Computed[i]
			c.record(sight.Tick, d)
		}
	}
}

func (c *comparison) compareInputs(tick *trace.Tick, computed [][]float64) error {
	for _, name := range tick.Keys("inputs") {
		at := slices.IndexFunc(c.Inputs, func(layout lower.Layout) bool { return layout.Name == name })
		if contract.ByName(c.Contract.Images)[name] != nil || at >= 0 && !tick.Has("inputs", name) {
			continue
		} else if at < 0 {
			var names []string
			for _, layout := range c.Inputs {
				names = append(names, layout.Name)
			}
			return finding.New(finding.TermSet, "", "the trace has the input %q, which the contract does not give", name).WithHint("it gives " + finding.Some(names, 12)).Err()
		}
		sight := Sight{Tick: tick, Name: name, IsInput: true, Computed: computed[at]}
		var err error
		if c.options.Watch != nil {
			sight.Recorded, err = tick.Numbers("inputs", name)
		} else {
			sight.Recorded, err = numbers(tick, len(computed[at]), "inputs", name)
		}
		if err != nil {
			return err
		}
		c.seen[sight.Key()]++
		c.compare(sight, &c.report.InputError, c.options.InputTolerance, func(i int) Difference {
			block := c.Inputs[at].BlockAt(i)
			d := Difference{Input: name, Index: i, Term: block.Name, Element: block.Label(i - block.Offset), When: block.When()}
			if _, isJoint := c.joints[d.Element]; isJoint {
				d.Joint = d.Element
			}
			return d
		})
	}
	return nil
}

// compareCommand asks unknown of each channel and joint. A named channel has no joint.
func (c *comparison) compareCommand(tick *trace.Tick, computed [][]float64, unknown func(channel, joint string) bool) error {
	anyUnknown := false
	for at, output := range c.Program.Act.Outputs {
		channel := output.Port.Name
		sight := Sight{Tick: tick, Name: trace.ChannelKey(channel)}
		if !tick.Has(sight.Name) {
			continue
		}
		columns, size := ir.Span(0, len(computed[at])), len(computed[at])
		if slices.Contains(contract.Channels, channel) {
			sight.Joints = c.binding.Joints
			columns, size = c.jointColumns[:len(sight.Joints)], len(c.header.Joints)
		}
		recorded, err := numbers(tick, size, sight.Name)
		if err != nil {
			return err
		}
		sight.Computed = computed[at][:len(columns)]
		sight.Recorded, sight.ignored = make([]float64, len(columns)), make([]bool, len(columns))
		for place, column := range columns {
			joint := ""
			if sight.Joints != nil {
				joint = sight.Joints[place]
			}
			// A motor without stiffness ignores its position target, so logs hold all sorts of values there.
			idle := column < 0 || channel == "position" && c.joints[joint].Mode != pb.Joint_POSITION
			if idle || unknown(channel, joint) {
				sight.Recorded[place], sight.ignored[place] = math.NaN(), true
				anyUnknown = anyUnknown || !idle
			} else {
				sight.Recorded[place] = recorded[column]
			}
		}
		c.seen[sight.Name]++
		c.compare(sight, &c.report.CommandError, c.options.CommandTolerance, func(place int) Difference {
			d := Difference{Index: columns[place], Term: sight.Name, Element: fmt.Sprintf("element %d", place)}
			if sight.Joints != nil {
				d.Joint, d.Element = sight.Joints[place], sight.Joints[place]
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
		where := d.Term + ", " + cmp.Or(d.Joint, d.Element)
		if d.When != "" {
			where += ", " + d.When
		}
		if d.Input != "" {
			where = fmt.Sprintf("%s[%d], term %s", d.Input, d.Index, where)
		}
		f := findings.Add(finding.Mismatch, "", "tick %d: %s: the trace has %.7g, and the %s gives %.7g", d.Tick, where, d.Recorded,
			map[bool]string{true: "network", false: "contract"}[d.Output], d.Expected)
		f.Position, f.Details = d.position, d
		f.Hint = fmt.Sprintf("%d of %d ticks differ, by up to %.3g, in %s", d.Ticks, c.report.Ticks, d.LargestError, finding.Some(d.Elements, 6))
		if d.LargestError < roundingError {
			f.Hint += ". If the log is rounded, give --tolerance"
		}
	}
	return findings
}
