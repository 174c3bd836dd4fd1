// Package trace reads the JSON Lines record of a controller's run, one tick at a time.
package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Version is the format that this package reads.
const Version = 1

// LastReadingKey holds, on a tick, the state of a publish that came between its observe and its act.
const LastReadingKey = "last_reading"

// MaxLine limits one tick.
const MaxLine = 32 << 20

// Header is a trace's first line.
type Header struct {
	Version    *float64 `json:"trace"`
	Dt         float64  `json:"dt"`
	Joints     []string `json:"joints"`
	Quat       string   `json:"quat,omitempty"`
	MotorSpace bool     `json:"motor_space,omitempty"`
	Guards     bool     `json:"guards,omitempty"`
	// TorqueLimit tells that the guards limited each command. It is nil in a trace from before they could.
	TorqueLimit *bool `json:"torque_limit,omitempty"`
	// LateChunks tells that the network ran beside the loop.
	LateChunks bool   `json:"late_chunks,omitempty"`
	Source     string `json:"source,omitempty"`
	// These stand for each episode that does not have its own.
	Category     any `json:"category,omitempty"`
	FailureStage any `json:"failure_stage,omitempty"`
	Success      any `json:"success,omitempty"`

	Position finding.Position `json:"-"`
}

// Reader gives the ticks of a trace in order, in constant memory.
type Reader struct {
	Header Header
	// CutShort tells that NextWhole has left out the last line.
	CutShort bool

	// made is nil unless the ticks are made in memory.
	made  Maker
	lines *lineReader
	at    finding.Position
	ticks int
}

// NewReader reads the header. name is for messages.
func NewReader(source io.Reader, name string) (*Reader, error) {
	r := &Reader{lines: newLineReader(source), at: finding.Position{File: name}}
	first := r.lines.scan()
	err := r.moveTo(first)
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: the trace is empty", name)
	} else if err != nil {
		return nil, err
	}
	h := &r.Header
	h.Position = r.at
	const expected = `a trace starts with a header such as {"trace": 1, "dt": 0.02, "joints": [...], "quat": "wxyz"}`
	if err := r.decode(first.text, h); err != nil {
		return nil, fmt.Errorf("%w; %s", err, expected)
	}
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(first.text, &keys) // it has just been read as an object
	for key := range keys {
		meant := finding.Nearest(key, []string{"motor_space", "guards", "torque_limit"})
		if meant != "" && !strings.EqualFold(key, meant) {
			return nil, r.errorf("the header has %q: did you mean %q?", key, meant)
		}
	}
	h.Quat = strings.ToLower(h.Quat)
	switch {
	case h.Version == nil:
		return nil, r.errorf("this is not a header; %s", expected)
	case *h.Version != Version:
		return nil, r.errorf("the trace has format %g, and this lockstep reads format %d", *h.Version, Version)
	case h.Dt <= 0:
		return nil, r.errorf(`the header needs "dt", the seconds per tick`)
	case h.Joints == nil:
		return nil, r.errorf(`the header needs "joints", the order of the per-joint values`)
	case len(slices.Compact(slices.Sorted(slices.Values(h.Joints)))) < len(h.Joints):
		return nil, r.errorf(`the header's "joints" lists a name twice`)
	case h.Quat != "" && h.Quat != "wxyz" && h.Quat != "xyzw":
		return nil, r.errorf(`the header's "quat" must be "wxyz" or "xyzw", not %.20q`, h.Quat)
	}
	return r, nil
}

// Maker gives the keys of the next tick, with the place that they came from, or io.EOF.
// A value is one that JSON could have, or a []float64.
type Maker func() (map[string]any, finding.Position, error)

// NewMadeReader reads ticks that are made from a log of another form.
func NewMadeReader(header Header, next Maker) *Reader {
	header.Version = new(float64(Version))
	return &Reader{Header: header, made: next}
}

func (r *Reader) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", r.at, fmt.Sprintf(format, args...))
}

// moveTo gives io.EOF or another error for the line that marks the end.
func (r *Reader) moveTo(next line) error {
	r.at.Line = next.number
	switch err := r.lines.scanner.Err(); {
	case next.text != nil:
		return nil
	case errors.Is(err, bufio.ErrTooLong):
		return r.errorf("a line may have at most %d MiB", MaxLine>>20)
	case err != nil:
		return fmt.Errorf("%s: %w", r.at.File, err)
	}
	return io.EOF
}

var errCutShort = errors.New("the line is cut short: each tick must be whole, and on one line")

var nonFinite = regexp.MustCompile(`(?i)[\[,:]\s*-?(nan|inf|infinity)\s*[\],}]`)

func (r *Reader) decode(line []byte, into any) error {
	err := json.Unmarshal(line, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return r.errorf("%q cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case line[0] != '{':
		return r.errorf("the line is not a JSON object")
	case err == nil:
		return nil
	case malformed && nonFinite.Match(line):
		number := nonFinite.FindSubmatch(line)[1]
		return r.errorf("the line holds %s, which JSON does not allow and no controller accepts", number)
	case malformed && isCutShort(line, syntax):
		return fmt.Errorf("%s: %w", r.at, errCutShort)
	case malformed:
		return r.errorf("the line is not JSON from byte %d on: %v", syntax.Offset, err)
	}
	return r.errorf("a number is too large")
}

func isCutShort(line []byte, syntax *json.SyntaxError) bool {
	failsAtEnd := syntax.Offset == int64(len(line)) && line[len(line)-1] != '}'
	return failsAtEnd || strings.Contains(syntax.Error(), "unexpected end")
}

func (r *Reader) nextFields() (fields map[string]any, err error) {
	if r.made != nil {
		fields, r.at, err = r.made()
		return fields, err
	}
	next := r.lines.next()
	err = r.moveTo(next)
	if err == nil && next.fields == nil {
		err = r.decode(next.text, &fields)
	}
	return next.fields, err
}

// Next returns the next tick, or io.EOF after the last.
func (r *Reader) Next() (*Tick, error) {
	fields, err := r.nextFields()
	if err != nil {
		return nil, err
	}
	tick := &Tick{Index: r.ticks, Position: r.at, fields: fields}
	if tick.Has("trace") && tick.Has("joints") {
		return nil, r.errorf("this is a second header: keep each run in a file of its own")
	}
	switch reset := tick.fields["reset"]; reset {
	case true, 1.0:
		tick.Reset = true
	case nil, false, 0.0:
		tick.Reset = r.ticks == 0
	default:
		return nil, r.errorf(`"reset" must be true or false`)
	}
	if r.Header.Guards {
		if err := tick.readStop(); err != nil {
			return nil, err
		}
	}
	r.ticks++
	return tick, nil
}

// NextWhole is Next for a log whose writer may have died: a last line that is cut short ends it.
func (r *Reader) NextWhole() (*Tick, error) {
	tick, err := r.Next()
	if errors.Is(err, errCutShort) {
		if errors.Is(r.moveTo(r.lines.next()), io.EOF) {
			r.CutShort = true
			return nil, io.EOF
		}
	}
	return tick, err
}

// Each gives the ticks of a list in turn, as Next would.
func Each(ticks []*Tick) func() (*Tick, error) {
	return func() (tick *Tick, err error) {
		if len(ticks) == 0 {
			return nil, io.EOF
		}
		tick, ticks = ticks[0], ticks[1:]
		return tick, nil
	}
}
