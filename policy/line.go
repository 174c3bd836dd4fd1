package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

const sectionCount = 5

// frame is a copy of one tick.
type frame struct {
	values []float32
	// taken marks the sections that the tick got as far as.
	taken [sectionCount]bool

	time                       time.Duration
	stamps                     Stamps
	stamped, reset, stopBefore bool
	stateAge, missed           float32
	publishes, dropped, stops  int
	stop                       error
}

// section is the arrays of a line that become known together, with the JSON between them.
type section struct {
	index  int
	arrays []array
	// opening comes before the next array that is added, and ending after the last.
	opening, ending string
}

type array struct {
	before string
	source []float32
	offset int
	// row is the length of a row, if there are rows.
	row int
}

func (f *frame) take(s *section) {
	f.taken[s.index] = true
	for _, a := range s.arrays {
		copy(f.values[a.offset:], a.source)
	}
}

// layout turns a controller's frames into lines without allocating, so that a trace brings on no garbage collection.
type layout struct {
	header                            []byte
	signals, inputs, outputs, command section
	// lastReading is that of a publish while the tick's network ran.
	lastReading section
	size        int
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

func newLayout(c *Controller) *layout {
	l := &layout{guarded: c.guards != nil, grid: newGrid(0, c.lowered.Contract.ControlHz), header: traceHeader(c)}
	for i, s := range l.sections() {
		s.index = i
	}
	if c.primed != nil {
		l.primed = `,"` + trace.PrimedKey + `":` + asJSON(c.primed)
	}
	l.addSignals(c)
	l.addReference(c)

	program := c.lowered.Program
	l.inputs.begin("inputs")
	for _, output := range program.Observe().Outputs {
		l.add(&l.inputs, output.Port.Name, c.machine.Port(output.Port))
	}
	l.outputs.begin("outputs")
	for _, port := range program.Act().Inputs {
		l.add(&l.outputs, port.Name, c.machine.Port(port))
	}
	for _, output := range program.Act().Outputs {
		l.add(&l.command, trace.ChannelKey(output.Port.Name), c.command.channels[output.Port.Name])
	}
	if l.guarded {
		l.lastReading.begin(trace.LastReadingKey)
		l.add(&l.lastReading, ir.StateAge, c.stateAge)
		for _, port := range c.lowered.Guarded.Stage(ir.NoteReading).Inputs {
			l.add(&l.lastReading, port.Name, c.state.signals[port.Name])
		}
	}
	return l
}

// sections lists them in the order of a line.
func (l *layout) sections() [sectionCount]*section {
	return [...]*section{&l.signals, &l.inputs, &l.outputs, &l.lastReading, &l.command}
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

// begin puts the section's further arrays in an object of their own.
func (s *section) begin(key string) {
	s.opening = "," + asJSON(key) + ":{"
	s.ending = "}"
}

func (l *layout) add(s *section, key string, source []float32) *array {
	before := cmp.Or(s.opening, ",") + asJSON(key) + ":"
	s.opening = ""
	s.arrays = append(s.arrays, array{before: before, source: source, offset: l.size})
	l.size += len(source)
	return &s.arrays[len(s.arrays)-1]
}

func (l *layout) addSignals(c *Controller) {
	for _, name := range slices.Sorted(maps.Keys(c.state.signals)) {
		if slices.Contains(c.setup.Signals, name) && !strings.HasPrefix(name, contract.RefPrefix) {
			l.add(&l.signals, name, c.state.signals[name])
		}
	}
}

func (l *layout) addReference(c *Controller) {
	steps := `,"ref":{"steps":` + asJSON(append([]int64{}, c.lowered.Steps...))
	if len(c.lowered.Steps) > 0 {
		// A reference inside the model has steps and no signals.
		l.signals.ending = steps + "}"
	}
	l.signals.opening = steps + ","
	for _, port := range c.lowered.Program.Observe().Inputs {
		key, isReference := strings.CutPrefix(port.Name, contract.RefPrefix)
		if !isReference {
			continue
		}
		added := l.add(&l.signals, key, c.state.signals[port.Name])
		if len(port.Shape) > 1 {
			added.row = port.Shape[1]
		}
		l.signals.ending = "}"
	}
}

func (l *layout) newFrame() *frame { return &frame{values: make([]float32, l.size)} }

func appendNumber(line []byte, value float32) []byte {
	if math.IsNaN(float64(value - value)) {
		return append(line, "null"...)
	}
	return strconv.AppendFloat(line, float64(value), 'g', -1, 32)
}

func appendSeconds(line []byte, before string, value time.Duration) []byte {
	return strconv.AppendFloat(append(line, before...), value.Seconds(), 'f', 6, 64)
}

func appendList(line []byte, values []float32, row int) []byte {
	line = append(line, '[')
	for i := 0; i < len(values); i += max(row, 1) {
		if row > 0 {
			line = append(appendList(line, values[i:i+row], 0), ',')
		} else {
			line = append(appendNumber(line, values[i]), ',')
		}
	}
	return append(line[:len(line)-1], ']')
}

func (l *layout) appendLine(line []byte, f *frame) []byte {
	line = appendSeconds(line, `{"t":`, f.time)
	line = strconv.AppendBool(append(line, `,"reset":`...), f.reset)
	if f.reset {
		line = append(line, l.primed...)
	}
	if f.dropped > 0 {
		line = strconv.AppendInt(append(line, `,"`+trace.DroppedKey+`":`...), int64(f.dropped), 10)
	}
	line = strconv.AppendInt(append(line, `,"`+trace.PublishesKey+`":`...), int64(f.publishes), 10)
	if l.guarded {
		line = appendNumber(append(line, `,"`+ir.StateAge+`":`...), f.stateAge)
		line = appendNumber(append(line, `,"`+ir.MissedDeadlines+`":`...), f.missed)
	}
	for _, s := range l.sections() {
		if !f.taken[s.index] {
			continue
		}
		for _, a := range s.arrays {
			line = appendList(append(line, a.before...), f.values[a.offset:][:len(a.source)], a.row)
		}
		line = append(line, s.ending...)
	}
	if f.stamped {
		line = appendSeconds(line, `,"stamps":{"sampled":`, f.stamps.Sampled)
		line = appendSeconds(line, `,"inferred":`, f.stamps.Inferred)
		line = appendSeconds(line, `,"sent":`, f.stamps.Sent)
		line = append(line, '}')
	}
	return append(l.appendStop(line, f), '}', '\n')
}

func (l *layout) appendStop(line []byte, f *frame) []byte {
	if f.stop == nil {
		return line
	}
	if l.stops != f.stops {
		// The rest of a panic's text is its stack, which need not be on every line.
		first, _, _ := strings.Cut(f.stop.Error(), "\n")
		l.reason, l.stops = asJSON(cmp.Or(first, errByCaller.Error())), f.stops
	}
	line = append(append(line, `,"`+trace.StopKey+`":`...), l.reason...)
	return strconv.AppendBool(append(line, `,"`+trace.StopBeforeKey+`":`...), f.stopBefore)
}
