package capture

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// traceSource starts the source of a trace that is written here.
const traceSource = "lockstep capture, "

// These keys hold what was taken out of the inputs and of the targets.
const (
	inputRandomness  = "input_randomness"
	targetRandomness = "target_randomness"
)

// tick is a line of a recording: one of a trace, but for what has no name until there is a contract.
type tick struct {
	Reset           bool
	Inputs, Outputs map[string][]float32
	InputRandomness map[string][]float32 `json:"input_randomness"`
	UnknownTerms    map[string][]float32 `json:"unknown_terms"`
	UnknownActions  map[string][]float32 `json:"unknown_actions"`
	// Pictures holds the pixels of each term's camera, row by row.
	Pictures map[string][]float32
	// JointTargets holds each joint's target, whatever its mode.
	JointTargets []float64 `json:"joint_targets"`

	// named is the rest.
	named map[string]any
}

func (r *Recording) readTicks(name string) (ticks []tick, err error) {
	file, err := os.Open(filepath.Join(r.dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := json.NewDecoder(bufio.NewReader(file))
	for {
		var line json.RawMessage
		err := lines.Decode(&line)
		if errors.Is(err, io.EOF) && ticks != nil {
			return ticks, nil
		}
		if err != nil {
			return nil, err
		}
		t, err := r.parseTick(line)
		if err != nil {
			return nil, err
		}
		ticks = append(ticks, t)
	}
}

// tickKeys are those of a tick's fields.
var tickKeys = []string{
	"reset", "inputs", "outputs", inputRandomness, "unknown_terms", "unknown_actions", "joint_targets", "pictures",
}

func (r *Recording) parseTick(line []byte) (t tick, err error) {
	if err := json.Unmarshal(line, &t); err != nil {
		return t, err
	}
	if err := json.Unmarshal(line, &t.named); err != nil {
		return t, err
	}
	if len(t.JointTargets) != len(r.Joints) {
		return t, errors.New("a tick lacks its targets")
	}
	for _, key := range tickKeys {
		delete(t.named, key)
	}
	return t, nil
}

// tensorNames says what a contract calls the environment's tensors, where it has other names.
type tensorNames struct {
	inputs, outputs, cameras map[string]string
	withFrame, withMemory    bool
}

func (n tensorNames) camera(name string) string { return cmp.Or(n.cameras[name], name) }

func renamed(tensors map[string][]float32, names map[string]string) map[string][]float32 {
	out := map[string][]float32{}
	for name, values := range tensors {
		out[cmp.Or(names[name], name)] = values
	}
	return out
}

// shortest has numbers printed as the float32 that they were.
func shortest(value any) any {
	switch value := value.(type) {
	case float64:
		return float32(value)
	case []any:
		return lists.Map(value, shortest)
	case map[string]any:
		object := trace.Object{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			object = append(object, trace.Member{Key: key, Value: shortest(value[key])})
		}
		return object
	}
	return value
}

func (r *Recording) trace(ticks []tick, names tensorNames) ([]byte, error) {
	header := trace.Header{
		Dt:     r.PhysicsDt * float64(r.Decimation),
		Joints: r.jointNames(),
		Quat:   "wxyz",
		Source: traceSource + r.origin(),
	}
	lines := make([]trace.Object, len(ticks))
	var frame float32
	hasOthers := len(r.driven()) < len(r.Joints) && !r.isUnmanaged()
	for i, t := range ticks {
		put := func(key string, value any) { lines[i] = append(lines[i], trace.Member{Key: key, Value: value}) }
		put("t", math.Round(float64(i)*header.Dt*1e9)/1e9)
		put("reset", t.Reset)
		lines[i] = append(lines[i], shortest(t.named).(trace.Object)...)
		for _, unknown := range []map[string][]float32{t.UnknownTerms, t.UnknownActions} {
			for _, key := range slices.Sorted(maps.Keys(unknown)) {
				if r.cameraNames[key] == "" {
					put(r.signalNames[key], unknown[key])
				}
			}
		}
		lines[i] = append(lines[i], r.columnValues(t)...)
		if len(r.cameras) > 0 && !r.hasBlankPicture(t) {
			put(trace.ImagesKey, r.inlinePictures(t, names))
		}
		if hasOthers {
			put(otherTargets, t.JointTargets)
		}
		inputs := renamed(t.Inputs, names.inputs)
		frame++
		if t.Reset {
			frame = 0
		}
		if names.withFrame {
			inputs[frameInput] = []float32{frame}
		}
		put("inputs", inputs)
		if t.InputRandomness != nil {
			put(inputRandomness, renamed(t.InputRandomness, names.inputs))
		}
		outputs := renamed(t.Outputs, names.outputs)
		if names.withMemory {
			r.Recurrence.addStandIns(outputs)
		}
		put("outputs", outputs)
	}
	return trace.Encode(header, lines)
}
