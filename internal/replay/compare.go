package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/trace"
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

func (c *comparison) compareInputs(tick *trace.Tick, computed [][]float64) error {
	for _, name := range tick.Keys("inputs") {
		at := slices.IndexFunc(c.Inputs, func(layout lower.Layout) bool { return layout.Name == name })
		if contract.ByName(c.Contract.Images)[name] != nil {
			continue
		} else if at < 0 {
			var names []string
			for _, layout := range c.Inputs {
				names = append(names, layout.Name)
			}
			return finding.New("term-set", "", "the trace has the input %q, which the contract does not give", name).WithHint("it gives " + finding.Some(names, 12)).Err()
		}
		if c.options.Watch != nil {
			recorded, err := tick.Numbers("inputs", name)
			if c.options.Watch(Sight{Tick: tick, Name: name, IsInput: true, Recorded: recorded, Computed: computed[at]}); err != nil {
				return err
			}
			continue
		}
		recorded, err := numbers(tick, len(computed[at]), "inputs", name)
		if err != nil {
			return err
		}
		c.seen["inputs."+name]++
		for i, expected := range computed[at] {
			if !differs(&c.report.InputError, recorded[i], expected, c.options.InputTolerance) {
				continue
			}
			block := c.Inputs[at].BlockAt(i)
			d := Difference{Input: name, Index: i, Term: block.Name, Element: block.Label(i - block.Offset), When: block.When(), Recorded: recorded[i], Expected: expected}
			if _, isJoint := c.joints[d.Element]; isJoint {
				d.Joint = d.Element
			}
			c.record(tick, d)
		}
	}
	return nil
}

// compareCommand asks unknown of each channel and joint. A named channel has no joint.
func (c *comparison) compareCommand(tick *trace.Tick, computed [][]float64, unknown func(channel, joint string) bool) error {
	for at, output := range c.Program.Act.Outputs {
		key, perJoint := trace.ChannelKey(output.Port.Name), slices.Contains(contract.Channels, output.Port.Name)
		columns, size := c.jointColumns, len(c.header.Joints)
		if !perJoint {
			columns, size = ir.Span(0, len(computed[at])), len(computed[at])
		}
		if !tick.Has(key) {
			continue
		}
		recorded, err := numbers(tick, size, key)
		if err != nil {
			return err
		}
		c.seen[key]++
		var watched []float64
		if c.options.Watch != nil {
			watched = slices.Repeat([]float64{math.NaN()}, len(columns))
		}
		for place, column := range columns {
			// A motor without stiffness ignores its position target, so logs hold all sorts of values there.
			if column < 0 || key == "target" && c.joints[c.header.Joints[column]].Mode != pb.Joint_POSITION {
				continue
			}
			if perJoint && unknown(output.Port.Name, c.header.Joints[column]) || !perJoint && unknown(output.Port.Name, "") {
				continue
			}
			if watched != nil {
				watched[place] = recorded[column]
			} else if differs(&c.report.CommandError, recorded[column], computed[at][place], c.options.CommandTolerance) {
				d := Difference{Index: column, Term: key, Element: fmt.Sprintf("element %d", column), Recorded: recorded[column], Expected: computed[at][place]}
				if perJoint {
					d.Joint, d.Element = c.header.Joints[column], c.header.Joints[column]
				}
				c.record(tick, d)
			}
		}
		if watched != nil && perJoint {
			c.options.Watch(Sight{Tick: tick, Name: key, Joints: c.binding.Joints, Recorded: watched[:len(c.binding.Joints)], Computed: computed[at][:len(c.binding.Joints)]})
		} else if watched != nil {
			c.options.Watch(Sight{Tick: tick, Name: key, Recorded: watched, Computed: computed[at]})
		}
	}
	return nil
}

// gaps covers the inputs, and each channel that is more than a constant.
func (c *comparison) gaps() []Gap {
	var keys []string
	for _, layout := range c.Inputs {
		keys = append(keys, "inputs."+layout.Name)
	}
	// Pictures are large, so a log may well hold few.
	for _, image := range c.Contract.Images {
		if c.seen["inputs."+image.Name] == 0 {
			keys = append(keys, "inputs."+image.Name)
		}
	}
	inputs := len(keys)
	for _, output := range c.Program.Act.Outputs {
		channel := slices.Index(contract.Channels, output.Port.Name)
		if channel < 0 || slices.ContainsFunc(c.Contract.Robot.Joints, func(joint *pb.Joint) bool {
			formula := *contract.ChannelFormulas(joint.Command)[channel]
			return formula != "0" && formula != "kp" && formula != "kd"
		}) {
			keys = append(keys, trace.ChannelKey(output.Port.Name))
		}
	}
	var gaps []Gap
	for i, key := range keys {
		// A stopped robot's network is given nothing.
		if wanted := c.report.Ticks - c.report.StoppedTicks; c.seen[key] < wanted && (i >= inputs || c.seen[key] < c.networkTicks) {
			gaps = append(gaps, Gap{key, c.seen[key]})
		}
	}
	return gaps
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
		f := findings.Add("mismatch", "", "tick %d: %s: the trace has %.7g, and the %s gives %.7g", d.Tick, where, d.Recorded,
			map[bool]string{true: "network", false: "contract"}[d.Output], d.Expected)
		f.Position, f.Details = d.position, d
		f.Hint = fmt.Sprintf("%d of %d ticks differ, by up to %.3g, in %s", d.Ticks, c.report.Ticks, d.LargestError, finding.Some(d.Elements, 6))
		if d.LargestError < roundingError {
			f.Hint += ". If the log is rounded, give --tolerance"
		}
	}
	return findings
}
