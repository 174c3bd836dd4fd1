package trace

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// The keys of a tick that the loop adds, beside the inputs of ir.CheckTiming.
const (
	// PublishesKey counts the commands that were sent since the last tick's own.
	PublishesKey = "publishes"
	// DroppedKey counts the ticks before this one that are missing from the trace.
	DroppedKey = "dropped"
	// StopKey gives why the robot is stopped, and StopBeforeKey tells that the tick's own steps were not the cause.
	StopKey       = "stop"
	StopBeforeKey = "stop_before"
)

// VectorsSource starts the source in the header of test vectors.
const VectorsSource = "lockstep vectors"

// PrimedKey is on a trace's first tick, if the model holds the reference.
// It has the outputs of the run that gave the reference's first frame.
const PrimedKey = "priming_outputs"

// NetworkKey names the case of a switch that ran. With several switches, it holds a list of names.
const NetworkKey = "network"

// BeforeResetKey holds, on a reset tick, the signals and the images of the tick before.
// For more such ticks it holds a list, the oldest first.
const BeforeResetKey = "before_reset"

// ImagesKey holds an image for each camera.
// SamplesKey may hold every SampleStride-th element of an image tensor, in place of the whole.
const (
	ImagesKey    = "images"
	SamplesKey   = "input_samples"
	SampleStride = 997
)

// ReadingsKey is on a tick that was found in a log at the publish rate. See Readings.
const ReadingsKey = "readings"

// Tick is one line of a trace.
type Tick struct {
	// Index counts from 0, through resets.
	Index    int
	Position finding.Position
	Reset    bool
	// Stop and StopBefore are the values of their keys, in a trace with guards.
	Stop       string
	StopBefore bool

	fields map[string]any
}

// Value returns what JSON has under a path of keys, or nil. A list of numbers may be a []float64.
func (t *Tick) Value(path ...string) any {
	var value any = t.fields
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// Items returns those of the list under a path of keys, or nil.
func (t *Tick) Items(path ...string) []any {
	if numbers, isFlat := t.Value(path...).([]float64); isFlat {
		return lists.Map(numbers, func(number float64) any { return number })
	}
	items, _ := t.Value(path...).([]any)
	return items
}

// With returns a copy that has another value under a key.
func (t *Tick) With(key string, value any) *Tick {
	changed := *t
	changed.fields = maps.Clone(t.fields)
	changed.fields[key] = value
	return &changed
}

// BeforeReset gives the ticks under BeforeResetKey, the oldest first.
func (t *Tick) BeforeReset() (earlier []*Tick, _ error) {
	value := t.Value(BeforeResetKey)
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		fields, isObject := item.(map[string]any)
		if !isObject {
			return nil, fmt.Errorf("%s: %q must hold a tick's signals, or a list of such ticks", t.Position, BeforeResetKey)
		}
		tick := *t
		tick.fields = fields
		earlier = append(earlier, &tick)
	}
	return earlier, nil
}

// Readings gives, for each clock whose reading is in doubt, those that the loop may have used, the oldest first.
// Each has that clock's keys, such as joint_pos and joint_vel, with values that With takes. One is the tick's own.
func (t *Tick) Readings() (clocks [][]map[string]any) {
	entries, _ := t.Value(ReadingsKey).([]any)
	for _, entry := range entries {
		items, _ := entry.([]any)
		var readings []map[string]any
		for _, item := range items {
			if reading, isObject := item.(map[string]any); isObject {
				readings = append(readings, reading)
			}
		}
		if readings != nil {
			clocks = append(clocks, readings)
		}
	}
	return clocks
}

// WithReading returns a copy that has one of its Readings.
func (t *Tick) WithReading(reading map[string]any) *Tick {
	changed := *t
	changed.fields = maps.Clone(t.fields)
	maps.Copy(changed.fields, reading)
	return &changed
}

// Networks gives the names under NetworkKey.
func (t *Tick) Networks() (names []string) {
	items, isList := t.Value(NetworkKey).([]any)
	if !isList {
		items = []any{t.Value(NetworkKey)}
	}
	for _, item := range items {
		if name, isText := item.(string); isText {
			names = append(names, name)
		}
	}
	return names
}

// readStop fills in Stop and StopBefore. A loop may write both keys on every tick, with an empty or false value.
func (t *Tick) readStop() error {
	switch reason := t.Value(StopKey); reason {
	case nil, false, 0.0:
	default:
		text, isText := reason.(string)
		if !isText {
			return fmt.Errorf("%s: %q must be the reason, as text", t.Position, StopKey)
		}
		t.Stop = text
	}
	switch t.Value(StopBeforeKey) {
	case nil, false, 0.0:
	case true, 1.0:
		t.StopBefore = true
	default:
		return fmt.Errorf("%s: %q must be true or false", t.Position, StopBeforeKey)
	}
	if t.StopBefore && t.Stop == "" {
		return fmt.Errorf("%s: %q must be the reason, as text", t.Position, StopKey)
	}
	return nil
}

// Dropped gives how many ticks are missing before this one. True stands for one.
func (t *Tick) Dropped() (int, error) {
	switch count := t.Value(DroppedKey).(type) {
	case nil:
		return 0, nil
	case bool:
		if count {
			return 1, nil
		}
		return 0, nil
	case float64:
		if count >= 0 && count <= math.MaxInt32 && count == math.Trunc(count) {
			return int(count), nil
		}
	}
	written := fmt.Sprint(t.Value(DroppedKey))
	return 0, fmt.Errorf("%s: %q must be a count of ticks, not %.40q", t.Position, DroppedKey, written)
}

// Has reports whether the tick has a value under a path of keys.
func (t *Tick) Has(path ...string) bool { return t.Value(path...) != nil }

// Text returns the text under a path of keys, or "".
func (t *Tick) Text(path ...string) string {
	text, _ := t.Value(path...).(string)
	return text
}

// Keys lists the keys of an object in the tick.
func (t *Tick) Keys(path ...string) []string {
	object, _ := t.Value(path...).(map[string]any)
	keys := slices.Grow([]string(nil), len(object))
	for key := range object {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Numbers returns the numbers under a path of keys, flattened row by row.
// On a tick that stops, null stands for a value that is not finite.
func (t *Tick) Numbers(path ...string) ([]float64, error) {
	numbers, problem := t.flatten(nil, t.Value(path...))
	if problem != "" {
		return nil, fmt.Errorf("%s: %s %s", t.Position, strings.Join(path, "."), problem)
	}
	return numbers, nil
}

func (t *Tick) flatten(numbers []float64, value any) (_ []float64, problem string) {
	switch value := value.(type) {
	case float64:
		return append(numbers, value), ""
	case []float64:
		return append(numbers, value...), ""
	case []float32:
		numbers = slices.Grow(numbers, len(value))
		for _, number := range value {
			numbers = append(numbers, float64(number))
		}
		return numbers, ""
	case bool:
		if value {
			return append(numbers, 1), ""
		}
		return append(numbers, 0), ""
	case []any:
		start := len(numbers)
		width := 0
		for i, item := range value {
			numbers, problem = t.flatten(numbers, item)
			if problem != "" {
				return nil, problem
			}
			if i == 0 {
				width = len(numbers) - start
			} else if len(numbers)-start != (i+1)*width {
				return nil, "has rows of different lengths"
			}
		}
		return numbers, ""
	case nil:
		if t.Stop != "" {
			return append(numbers, math.NaN()), ""
		}
		return nil, "holds null where a number is needed"
	default:
		return nil, fmt.Sprintf("holds %.40q where a number is needed", fmt.Sprint(value))
	}
}
