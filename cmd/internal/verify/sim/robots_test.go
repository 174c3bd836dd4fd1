package sim_test

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

// stamped returns the path of a model with seeded weights for a contract.
func stamped(t *testing.T, contract string) string {
	loaded := testkit.LoadText(t, contract)
	if len(loaded.Contract.Networks) > 0 {
		return testkit.Join(t, loaded, testkit.Perceptrons(t, loaded, 4))
	}
	return testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Tanh", 4), nil))
}

// lastTensors gives those of a trace's last tick on which the policy ran.
func lastTensors(t *testing.T, trace string) (inputs, outputs map[string][]float64) {
	lines := slices.Collect(strings.Lines(testkit.ReadFile(t, trace)))
	var tick struct{ Inputs, Outputs map[string][]float64 }
	testkit.Must(t, json.Unmarshal([]byte(lines[len(lines)-2]), &tick))
	return tick.Inputs, tick.Outputs
}

// showingPictures has the arm's tensors, and gives its pictures back as a further output.
func showingPictures() *onnxpb.Graph {
	node := func(operator, output string, inputs ...string) *onnxpb.Node {
		return &onnxpb.Node{OpType: &operator, Input: inputs, Output: []string{output}}
	}
	joined := node("Concat", "seen", "flat_color", "flat_distance")
	joined.Attribute = []*onnxpb.Attribute{{Name: new("axis"), I: new(int64(1))}}
	tensor := func(name string, shape ...int64) *onnxpb.ValueInfo {
		return testkit.Tensor(name, testkit.Float32, shape...)
	}
	return &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{tensor("obs", 1, 5), tensor("color", 1, 3, 1, 2), tensor("distance", 1, 1, 1, 2)},
		Output: []*onnxpb.ValueInfo{tensor("actions", 1, 1), tensor("seen", 1, 8)},
		Node: []*onnxpb.Node{
			node("Flatten", "flat_color", "color"), node("Flatten", "flat_distance", "distance"), joined,
			node("MatMul", "actions", "obs", "zeros"),
		},
		Initializer: []*onnxpb.Tensor{
			{Name: new("zeros"), DataType: new(int32(testkit.Float32)), Dims: []int64{5, 1}, FloatData: make([]float32, 5)},
		},
	}
}

func near(got []float64, tolerance float64, want ...float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestAFixedArmWithCamerasAndSensorsOfItsOwn(t *testing.T) {
	t.Parallel()
	model, scene := testkit.Stamp(t, testkit.Load(t, "testdata/arm.cue"), testkit.Model(t, showingPictures(), nil)), "testdata/arm.xml"
	inEachVersion(t, func(t *testing.T, python string) {
		trace := filepath.Join(t.TempDir(), "run.jsonl")
		r := simulateWith(t, python, model, scene, "--seconds", "1", "--signal", "goal=7,8", "--trace", trace)
		if r.exit != 0 || !r.says("loses its free joint") || !r.says("locked where they start: finger") {
			t.Fatal(r.text)
		}
		inputs, outputs := lastTensors(t, trace)
		// The cameras face a red wall, 2 m away. The arm of 0.5 m hangs straight down from a height of 1 m.
		if !near(outputs["seen"], 0.01, 1, 1, 0, 0, 0, 0, 2, 2) || !near(inputs["obs"], 0.01, 0, 0, 0.5, 7, 8) {
			t.Error(inputs, outputs)
		}
	})
	for want, args := range map[string][]string{
		"cannot supply the signal goal":    {scene},
		"cannot supply the signal tip":     {edited(t, scene, `framepos name="tip"`, "framepos"), "--signal", "goal=0"},
		`needs the camera "eye"`:           {edited(t, scene, `name="eye"`, `name="eyes"`), "--signal", "goal=0"},
		"goal has 2 values":                {scene, "--signal", "goal=1,2,3"},
		"push has no effect on this robot": {scene, "--signal", "goal=0", "--with", "push=1"},
	} {
		if r := simulate(t, with([]string{model}, args...)...); len(r.Findings) != 1 || !strings.Contains(r.Findings.Error(), want) {
			t.Errorf("want %s, got %s", want, r.text)
		}
	}
}

func TestWheelsRollAsFarAsTheirSpeedSays(t *testing.T) {
	t.Parallel()
	model := stamped(t, testkit.ReadFile(t, "testdata/cart.cue"))
	inEachVersion(t, func(t *testing.T, python string) {
		// The wheels have a radius of 0.1 m, and turn at 5 rad/s.
		r := simulateWith(t, python, model, "testdata/cart.urdf", "--seconds", "10")
		if r.exit != 0 || math.Abs(r.Distance-5) > 0.15 || !r.says("without guards") {
			t.Error(r.text)
		}
	})
}

func TestSeveralNetworks(t *testing.T) {
	t.Parallel()
	text := testkit.SeveralNetworks(t)
	model, joints := stamped(t, text), testkit.LoadText(t, text).Contract.PolicyJoints
	var names []string
	for i, joint := range joints {
		names = append(names, `"`+testkit.Pup(t).Contract.PolicyJoints[i]+`"`, `"`+joint+`"`)
	}
	trace := filepath.Join(t.TempDir(), "run.jsonl")
	r := simulate(t, model, pupScene(t, names...), "--command", "0.5,0,0", "--signal", "scan=0", "--seconds", "0.3", "--trace", trace)
	if len(r.Findings) > 0 || r.Seconds != 0.3 {
		t.Fatal(r.text)
	}
	wantReplay(t, model, trace)
}

func TestATrackerFollowsItsClip(t *testing.T) {
	t.Parallel()
	sample := func(name string) string { return testkit.Path("internal", "testkit", "testdata", name) }
	args := []string{sample("lamp.onnx"), testkit.Path("examples", "tracker", "lamp.xml"), "--seconds", "8"}
	if r := simulate(t, args...); r.exit != 1 || !strings.Contains(r.text, "--clip FILE") {
		t.Error(r.text)
	}
	args = with(args, "--clip", sample("lamp_clip.csv"))
	r, late := simulate(t, args...), simulate(t, with(args, "--with", "command-delay=100")...)
	if r.exit != 0 || r.JointError.RMS > 0.07 || r.OrientationError.RMS > 3 || late.JointError.RMS < 2*r.JointError.RMS {
		t.Error(r.text, late.text)
	}
}
