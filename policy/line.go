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

// frame is a copy of one tick.
type frame struct {
	values []float32
	// taken marks the sections that the tick got as far as.
	taken [5]bool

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
	ending string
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
	stated, program := c.lowered.Contract, c.lowered.Program
	l := &layout{guarded: c.guards != nil, grid: newGrid(0, stated.ControlHz)}
	l.inputs.index, l.outputs.index, l.command.index, l.lastReading.index = 1, 2, 3, 4
	header := trace.Header{
		Dt: contract.Float(contract.Dt(stated)), Joints: c.setup.Joints, Quat: string(c.setup.Quaternion),
		MotorSpace: !c.setup.Simulated, Guards: l.guarded, LateChunks: c.late != nil,
		Source: "package policy, with " + c.Name() + ", fingerprint " + c.Fingerprint(),
	}
	if l.guarded {
		header.TorqueLimit = new(!stated.Deployment.Guards.DriversLimitTorque)
	}
	l.header, _ = trace.Encode(header, nil) // which has only text and a finite number
	if c.primed != nil {
		l.primed = `,"` + trace.PrimedKey + `":` + asJSON(c.primed)
	}
	add := func(s *section, opening, key string, source []float32) *array {
		s.arrays = append(s.arrays, array{before: opening + asJSON(key) + ":", source: source, offset: l.size})
		l.size += len(source)
		return &s.arrays[len(s.arrays)-1]
	}
	for _, name := range slices.Sorted(maps.Keys(c.state.signals)) {
		if slices.Contains(c.setup.Signals, name) && !strings.HasPrefix(name, "ref.") {
			add(&l.signals, ",", name, c.state.signals[name])
		}
	}
	opening := `,"ref":{"steps":` + asJSON(append([]int64{}, c.lowered.Steps...)) + ","
	for _, port := range program.Observe.Inputs {
		if key, nested := strings.CutPrefix(port.Name, "ref."); nested {
			if added := add(&l.signals, opening, key, c.state.signals[port.Name]); len(port.Shape) > 1 {
				added.row = port.Shape[1]
			}
			opening, l.signals.ending = ",", "}"
		}
	}
	if l.signals.ending == "" && len(c.lowered.Steps) > 0 {
		l.signals.ending = strings.TrimSuffix(opening, ",") + "}"
	}
	opening, l.inputs.ending = `,"inputs":{`, "}"
	for _, output := range program.Observe.Outputs {
		add(&l.inputs, opening, output.Port.Name, c.machine.Port(output.Port))
		opening = ","
	}
	opening, l.outputs.ending = `,"outputs":{`, "}"
	for _, port := range program.Act.Inputs {
		add(&l.outputs, opening, port.Name, c.machine.Port(port))
		opening = ","
	}
	for _, output := range program.Act.Outputs {
		add(&l.command, ",", trace.ChannelKey(output.Port.Name), c.command.channels[output.Port.Name])
	}
	if l.guarded {
		add(&l.lastReading, `,"`+trace.LastReadingKey+`":{`, ir.StateAge, c.stateAge)
		for _, port := range c.lowered.Guarded.Stage(ir.NoteReading).Inputs {
			add(&l.lastReading, ",", port.Name, c.state.signals[port.Name])
		}
		l.lastReading.ending = "}"
	}
	return l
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
	line = strconv.AppendBool(append(appendSeconds(line, `{"t":`, f.time), `,"reset":`...), f.reset)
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
	for _, s := range [...]*section{&l.signals, &l.inputs, &l.outputs, &l.lastReading, &l.command} {
		if !f.taken[s.index] {
			continue
		}
		for _, a := range s.arrays {
			line = appendList(append(line, a.before...), f.values[a.offset:][:len(a.source)], a.row)
		}
		line = append(line, s.ending...)
	}
	if f.stamped {
		line = appendSeconds(appendSeconds(line, `,"stamps":{"sampled":`, f.stamps.Sampled), `,"inferred":`, f.stamps.Inferred)
		line = append(appendSeconds(line, `,"sent":`, f.stamps.Sent), '}')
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
