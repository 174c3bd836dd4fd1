package policy

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
)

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
			line = appendList(appendComma(line), values[i:i+row], 0)
		} else {
			line = appendNumber(appendComma(line), values[i])
		}
	}
	return append(line, ']')
}

// appendComma comes before each member or element, and adds nothing before the first.
func appendComma(line []byte) []byte {
	if last := line[len(line)-1]; last == '{' || last == '[' {
		return line
	}
	return append(line, ',')
}

func (f *frame) appendArray(line []byte, a *array) []byte {
	line = append(appendComma(line), a.key...)
	if a.source.Integers == nil {
		return appendList(line, f.floats[a.offset:][:len(a.source.Floats)], a.row)
	}
	line = append(line, '[')
	for _, value := range f.integers[a.offset:][:len(a.source.Integers)] {
		line = strconv.AppendInt(appendComma(line), int64(value), 10)
	}
	return append(line, ']')
}

// appendSection adds nothing for an object that would be empty.
func (f *frame) appendSection(line []byte, s *section) []byte {
	has := func(a *array) bool { return f.has[a.index] }
	if s.fixed == "" && !slices.ContainsFunc(s.arrays, has) {
		return line
	}
	if s.key != "" {
		line = append(append(appendComma(line), s.key...), '{')
		line = append(line, s.fixed...)
	}
	for _, a := range s.arrays {
		if has(a) {
			line = f.appendArray(line, a)
		}
	}
	if s.key != "" {
		line = append(line, '}')
	}
	return line
}

func (f *frame) appendReading(line []byte, r *reading) []byte {
	return f.appendSection(f.appendSection(line, &r.signals), &r.reference)
}

func (l *layout) appendBeforeReset(line []byte, f *frame) []byte {
	if f.warmUps == 0 {
		return line
	}
	line = append(line, `,"`+trace.BeforeResetKey+`":[`...)
	for i := range f.warmUps {
		line = append(f.appendReading(append(appendComma(line), '{'), &l.beforeReset[i]), '}')
	}
	return append(line, ']')
}

// appendCases names the case of each switch that has run, in a list if the contract has several switches.
func (l *layout) appendCases(line []byte, f *frame) []byte {
	named := 0
	for i, name := range l.cases {
		if name == "" || !f.ran[i] {
			continue
		}
		switch {
		case named > 0:
			line = append(line, ',')
		case l.switches > 1:
			line = append(line, `,"`+trace.NetworkKey+`":[`...)
		default:
			line = append(line, `,"`+trace.NetworkKey+`":`...)
		}
		line = append(line, name...)
		named++
	}
	if named > 0 && l.switches > 1 {
		line = append(line, ']')
	}
	return line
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
	line = f.appendReading(l.appendBeforeReset(line, f), &l.reading)
	line = l.appendCases(line, f)
	for _, s := range [...]*section{&l.inputs, &l.outputs, &l.lastReading, &l.command} {
		line = f.appendSection(line, s)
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
