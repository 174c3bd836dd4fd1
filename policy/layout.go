package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// frame is a copy of one tick.
type frame struct {
	floats   []float32
	integers []float64
	// has marks the arrays that the tick got as far as, and ran the networks that it gave inputs to.
	has, ran []bool
	facts
}

// facts is the rest of a tick.
type facts struct {
	time                              time.Duration
	stamps                            Stamps
	stamped, reset, stopBefore, acted bool
	stateAge, missed                  float32
	publishes, dropped, stops         int
	// warmUps counts the readings before a tick that starts an episode.
	warmUps int
	stop    error
}

// array is one member of a line.
type array struct {
	// key is JSON, with its colon.
	key    string
	source vm.Buffer
	// index is its place in a frame's has, and offset in its floats or its integers.
	index, offset int
	// row is the length of a row, if there are rows.
	row int
	// signal is nil unless the array is one that the model reads.
	signal *signal
}

// section is the arrays of one JSON object.
type section struct {
	// key is that of the object, with its colon. It is empty if the arrays are members of the object around them.
	key string
	// fixed is a member that is always there, if any is.
	fixed  string
	arrays []*array
}

// reading is what a robot has reported at one time.
type reading struct{ signals, reference section }

func (f *frame) take(arrays []*array) {
	for _, a := range arrays {
		f.has[a.index] = true
		if a.source.Integers != nil {
			copy(f.integers[a.offset:], a.source.Integers)
		} else {
			copy(f.floats[a.offset:], a.source.Floats)
		}
		if a.signal != nil && a.signal.isMissing() {
			f.has[a.index] = false
		}
	}
}

// layout turns a controller's frames into lines without allocating, so that a trace brings on no garbage collection.
type layout struct {
	header []byte
	reading
	inputs, outputs, command section
	// lastReading is that of a publish while the tick's network ran.
	lastReading section
	beforeReset []reading
	// inputsOf and outputsOf have the arrays of each network, and occasional the signals that only some ticks read.
	inputsOf, outputsOf [][]*array
	occasional          []*array
	// cases has the JSON of each network's name if it is a case of a switch, and switches counts those.
	cases    []string
	switches int

	// These are the sizes of a frame. The arrays after the first tickArrays are filled before their tick begins.
	floats, integers, arrays, tickArrays int
	// primed goes on each line that starts an episode.
	primed  string
	guarded bool
	grid    grid

	// reason is the JSON of the stop whose number is stops.
	reason string
	stops  int
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // text and finite numbers always encode
	return string(text)
}

func asKey(name string) string { return asJSON(name) + ":" }

func newLayout(c *Controller) *layout {
	l := &layout{guarded: c.guards != nil, grid: newGrid(0, c.lowered.Contract.ControlHz), header: traceHeader(c)}
	if c.primed != nil {
		l.primed = "," + asKey(trace.PrimedKey) + asJSON(c.primed)
	}
	program := c.lowered.Program
	l.reading = l.newReading(c, recordedSignals(c))
	for _, a := range slices.Concat(l.signals.arrays, l.reference.arrays) {
		if a.signal != nil && a.signal.read != nil {
			l.occasional = append(l.occasional, a)
		}
	}
	l.addNetworks(c)
	for _, output := range program.Act().Outputs {
		key := trace.ChannelKey(c.lowered.Contract, output.Port.Name)
		l.add(&l.command, key, vm.Buffer{Floats: c.command.channels[output.Port.Name]})
	}
	if l.guarded {
		l.lastReading.key = asKey(trace.LastReadingKey)
		l.add(&l.lastReading, ir.StateAge, vm.Buffer{Floats: c.stateAge})
		for _, port := range c.lowered.Guarded.Stage(ir.NoteReading).Inputs {
			l.add(&l.lastReading, port.Name, c.machine.Buffer(port))
		}
	}
	l.tickArrays = l.arrays
	for range c.lowered.WarmUpTicks {
		l.beforeReset = append(l.beforeReset, l.newReading(c, contract.Names(program.Stage(ir.WarmUp).Inputs)))
	}
	return l
}

func traceHeader(c *Controller) []byte {
	stated := c.lowered.Contract
	header := trace.Header{
		Dt:         contract.Float(contract.Dt(stated)),
		Joints:     c.setup.Joints,
		Quat:       string(c.setup.Quaternion),
		MotorSpace: !c.setup.Simulated,
		Guards:     c.guards != nil,
		LateChunks: c.late != nil,
		Source:     "package policy, with " + c.Name() + ", fingerprint " + c.Fingerprint(),
	}
	if header.Guards {
		header.TorqueLimit = new(!stated.Deployment.Guards.DriversLimitTorque)
	}
	line, _ := trace.Encode(header, nil) // which has only text and a finite number
	return line
}

func (l *layout) add(s *section, key string, source vm.Buffer) *array {
	a := &array{key: asKey(key), source: source, index: l.arrays, offset: l.floats}
	if source.Integers != nil {
		a.offset = l.integers
	}
	l.arrays++
	l.floats += len(source.Floats)
	l.integers += len(source.Integers)
	s.arrays = append(s.arrays, a)
	return a
}

// recordedSignals names those that the model reads, and the standard ones that the robot supplies besides.
func recordedSignals(c *Controller) []string {
	names := slices.Collect(maps.Keys(c.state.used))
	for _, name := range c.setup.Signals {
		if c.state.signals[name] != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *layout) newReading(c *Controller, names []string) (r reading) {
	r.reference.key = asKey("ref")
	for _, name := range names {
		used := c.state.used[name]
		if used == nil {
			l.add(&r.signals, name, vm.Buffer{Floats: c.state.signals[name]})
			continue
		}
		within := &r.signals
		key, isReference := strings.CutPrefix(name, contract.RefPrefix)
		if isReference {
			within = &r.reference
		}
		added := l.add(within, key, used.Buffer)
		added.signal = used
		if isReference && len(used.Shape) > 1 {
			added.row = used.Shape[1]
		}
	}
	// A reference inside the model has steps and no signals.
	if len(c.lowered.Steps) > 0 || r.reference.arrays != nil {
		r.reference.fixed = asKey("steps") + asJSON(append([]int64{}, c.lowered.Steps...))
	}
	return r
}

func (l *layout) addNetworks(c *Controller) {
	l.inputs.key, l.outputs.key = asKey("inputs"), asKey("outputs")
	l.switches = len(c.lowered.Contract.Switches)
	for _, round := range c.rounds {
		for _, n := range round.networks {
			var inputs, outputs []*array
			for _, output := range outputsFor(c.lowered.Program.Stage(round.stage), n.Network) {
				inputs = append(inputs, l.add(&l.inputs, output.Port.Name, c.machine.Buffer(output.Port)))
			}
			taken := n.Outputs
			if c.late != nil {
				// These also say how old the chunk is.
				taken = c.lowered.Program.Act().Inputs
			}
			for _, port := range taken {
				outputs = append(outputs, l.add(&l.outputs, port.Name, c.machine.Buffer(port)))
			}
			l.inputsOf, l.outputsOf = append(l.inputsOf, inputs), append(l.outputsOf, outputs)
			name := ""
			if contract.SwitchOf(c.lowered.Contract, n.Name) != nil {
				name = asJSON(n.Name)
			}
			l.cases = append(l.cases, name)
		}
	}
}

func (l *layout) frameBytes() int { return 4*l.floats + 8*l.integers + l.arrays }

// newFrame writes to its memory, so that the system does not have to find the pages during a tick.
func (l *layout) newFrame() *frame {
	f := &frame{
		floats:   make([]float32, l.floats),
		integers: make([]float64, l.integers),
		has:      make([]bool, l.arrays),
		ran:      make([]bool, len(l.cases)),
	}
	clear(f.floats)
	return f
}
