package examples

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func runLeRobot(t *testing.T, args ...string) {
	command := exec.Command(testkit.Installed(t, "LOCKSTEP_LEROBOT_PYTHON", "Python with LeRobot"), args...)
	command.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "HF_HOME="+t.TempDir())
	testkit.Output(t, command)
}

// importCheckpoint fills the holes as a user would.
func importCheckpoint(t *testing.T, dir string) *load.Loaded {
	imported := filepath.Join(t.TempDir(), "arm.cue")
	testkit.Must(t, testkit.Lockstep(t, nil, "import", filepath.Join(dir, "config.json"), "-o", imported).Err())
	text := testkit.ReadFile(t, imported)
	for hole, value := range map[string]string{"joint_names": "", "root": `root: "table"`, `(\w*hz)`: "$1: 30"} {
		text = regexp.MustCompile(`\b`+hole+`: +\{TODO: ".*"\}`).ReplaceAllString(text, value)
	}
	return testkit.LoadText(t, strings.Replace(text, "label_offset:", `grippers: ["joint_3"], label_offset:`, 1))
}

func openTrace(t *testing.T, dir string) *trace.Reader {
	path := filepath.Join(dir, "trace.jsonl")
	ticks, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, path)), path)
	testkit.Must(t, err)
	return ticks
}

// largestErrorInGo gives each camera the picture of its source, and the recorded values to some random signals.
func largestErrorInGo(t *testing.T, dir, model string, loaded *load.Loaded, sources map[string]string, noises ...string) (largest float64) {
	controller, err := policy.Open(model, policy.Setup{
		Joints: contract.Names(loaded.Contract.Robot.Joints), Signals: append(noises, "joint_pos"), Simulated: true, WithoutGuards: true, ControlHz: 30,
		Cameras: []policy.Camera{{Name: "wrist", Width: 64, Height: 48, Colors: policy.RGB}, {Name: "top", Width: 64, Height: 48, Colors: policy.RGB}},
	})
	testkit.Must(t, err)
	defer controller.Close()
	for ticks := openTrace(t, dir); ; {
		tick, err := ticks.Next()
		if errors.Is(err, io.EOF) {
			return largest
		} else if tick.Reset {
			controller.Reset()
		}
		position, _ := tick.Numbers("joint_pos")
		vm.Buffer{Floats: controller.State().JointPos}.Set(position)
		for _, name := range noises {
			if noise, _ := tick.Numbers(name); noise != nil {
				vm.Buffer{Floats: controller.State().Signal(name)}.Set(noise)
			}
		}
		for camera, source := range sources {
			pixels, err := tick.Picture(contract.ByName(loaded.Contract.Cameras)[source])
			testkit.Must(t, errors.Join(err, controller.State().SetImage(camera, lists.Map(pixels, func(v float64) byte { return byte(v) }))))
		}
		command, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
		targets, _ := tick.Numbers("target")
		for i, target := range targets {
			largest = max(largest, math.Abs(target-float64(command.Position[i])))
		}
	}
}

var rightCameras = map[string]string{"top": "top", "wrist": "wrist"}

func stampExport(t *testing.T, loaded *load.Loaded, exported string) string {
	model := filepath.Join(t.TempDir(), "arm.onnx")
	testkit.Must(t, testkit.Lockstep(t, nil, "stamp", loaded.Files[0], exported, "-o", model).Err())
	return model
}

func wantReplay(t *testing.T, dir, model, via string) {
	report := testkit.Replay(t, model, filepath.Join(dir, "trace.jsonl"), "--model", model, "--via", via)
	testkit.Must(t, report.Findings.Err())
	if t.Logf("targets differ by %.2g", *report.CommandError); report.Episodes != 2 {
		t.Errorf("%+v", report)
	}
}

func wantLeRobotsTargets(t *testing.T, dir, exported string, noises ...string) {
	loaded := importCheckpoint(t, dir)
	model := stampExport(t, loaded, exported)
	testkit.EachEngine(t, func(t *testing.T, via string) { wantReplay(t, dir, model, via) })
	right := largestErrorInGo(t, dir, model, loaded, rightCameras, noises...)
	blind := largestErrorInGo(t, dir, model, loaded, map[string]string{"top": "top", "wrist": "top"}, noises...)
	if t.Logf("the runtime differs by %.2g, and by %.2g with a wrong camera", right, blind); right > 1e-4 || blind < 1e-3 {
		t.Fail()
	}
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/lerobot_targets.py", model, filepath.Join(dir, "trace.jsonl")))
}

// wantDiffusionsMistakesToShow shows that the comparison sees the noise, the first row and each history.
func wantDiffusionsMistakesToShow(t *testing.T, dir, exported string) {
	right := importCheckpoint(t, dir)
	errorOf := map[string]float64{
		"other noise at each step": largestErrorInGo(t, dir, stampExport(t, right, exported), right, rightCameras, "noise"),
	}
	for mistake, edit := range map[string][]string{
		"row 0 played":       {", first_row: 1", ""},
		"states in reverse":  {`"per_frame", order: "oldest_first"`, `"per_frame", order: "newest_first"`},
		"images in reverse":  {`2, order: "oldest_first"`, `2, order: "newest_first"`},
		"zeros at the reset": {`"per_frame", order: "oldest_first", fill: "first_frame"`, `"per_frame", order: "oldest_first", fill: "zeros"`},
	} {
		wrong := testkit.LoadText(t, testkit.Edited(t, right.Files[0], edit...))
		errorOf[mistake] = largestErrorInGo(t, dir, stampExport(t, wrong, exported), wrong, rightCameras, "noise", "step_noise")
	}
	for mistake, largest := range errorOf {
		if t.Logf("with %s, targets differ by %.2g", mistake, largest); largest < 1e-3 {
			t.Fail()
		}
	}
}

func TestLeRobot(t *testing.T) {
	dir := t.TempDir()
	runLeRobot(t, "-B", "testdata/lerobot_run.py", dir, "lerobot/export.py")
	t.Setenv("ONNXRUNTIME_LIB", testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*"))
	// Both of ACT's checkpoints have the same weights.
	act, queue := filepath.Join(dir, "queue.onnx"), filepath.Join(dir, "queue")
	t.Run("ensemble", func(t *testing.T) { wantLeRobotsTargets(t, filepath.Join(dir, "ensemble"), act) })
	// Diffusion plays a queue on the other engines.
	t.Run("queue", func(t *testing.T) { wantReplay(t, queue, stampExport(t, importCheckpoint(t, queue), act), "policy") })
	t.Run("diffusion", func(t *testing.T) {
		checkpoint, exported := filepath.Join(dir, "diffusion"), filepath.Join(dir, "diffusion.onnx")
		wantLeRobotsTargets(t, checkpoint, exported, "noise", "step_noise")
		wantDiffusionsMistakesToShow(t, checkpoint, exported)
	})
	type moments struct{ Mean, Std []float64 }
	var got, want struct{ State, Action moments }
	arm := importCheckpoint(t, queue).Files[0]
	findings := testkit.Lockstep(t, &got, "data", "stats", filepath.Join(dir, "dataset"), "--contract", arm, "--validation", "0", "--floor", "0")
	testkit.Must(t, findings.Err())
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(dir, "moments.json"))), &want))
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
	var lag struct {
		Offset int  `json:"recommended_offset"`
		Timed  bool `json:"timestamps"`
	}
	findings = testkit.Lockstep(t, &lag, "data", "align", filepath.Join(dir, "dataset"), "--contract", arm)
	if findings != nil || lag.Offset != -2 || !lag.Timed {
		t.Errorf("%+v, %v", lag, findings)
	}
}

func TestTheAuditsMatrix(t *testing.T) {
	paths, _ := filepath.Glob("act_audit/*.cue")
	cells := map[string]bool{}
	for _, path := range paths {
		loaded := testkit.Load(t, path)
		state := 0
		for _, slot := range loaded.Program.Slots {
			state += 8 * slot.Shape.Size()
		}
		if cells[contract.Fingerprint(loaded.Contract)] = true; state > 100_000 {
			t.Errorf("%s has %d bytes of state", path, state)
		}
	}
	if len(cells) != 9 {
		t.Errorf("there are %d cells", len(cells))
	}
}
