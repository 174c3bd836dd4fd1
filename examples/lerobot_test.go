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

// largestErrorInGo gives each camera the picture of its source.
func largestErrorInGo(t *testing.T, dir, model string, loaded *load.Loaded, sources map[string]string) (largest float64) {
	controller, err := policy.Open(model, policy.Setup{
		Joints: contract.Names(loaded.Contract.Robot.Joints), Signals: []string{"joint_pos"}, Simulated: true, WithoutGuards: true, ControlHz: 30,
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
		for camera, source := range sources {
			pixels, err := tick.Picture(source, 64, 48)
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

func wantLeRobotsTargets(t *testing.T, dir, exported string) {
	loaded := importCheckpoint(t, dir)
	model := testkit.Stamp(t, loaded, []byte(testkit.ReadFile(t, exported)))
	testkit.EachEngine(t, func(t *testing.T, via string) {
		report := testkit.Replay(t, model, filepath.Join(dir, "trace.jsonl"), "--model", model, "--via", via)
		testkit.Must(t, report.Findings.Err())
		if t.Logf("targets differ by %.2g", *report.CommandError); report.Episodes != 2 {
			t.Errorf("%+v", report)
		}
	})
	right := largestErrorInGo(t, dir, model, loaded, map[string]string{"top": "top", "wrist": "wrist"})
	blind := largestErrorInGo(t, dir, model, loaded, map[string]string{"top": "top", "wrist": "top"})
	if t.Logf("the runtime differs by %.2g, and by %.2g with a wrong camera", right, blind); right > 1e-4 || blind < 1e-3 {
		t.Fail()
	}
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/lerobot_targets.py", model, filepath.Join(dir, "trace.jsonl")))
}

func TestLeRobot(t *testing.T) {
	dir := t.TempDir()
	runLeRobot(t, "testdata/lerobot_run.py", dir)
	t.Setenv("ONNXRUNTIME_LIB", testkit.Library(t, "onnxruntime/capi/libonnxruntime.so.*"))
	// Both checkpoints have the same weights.
	exported := filepath.Join(dir, "act.onnx")
	runLeRobot(t, "lerobot/export.py", filepath.Join(dir, "queue"), exported)
	for _, name := range []string{"ensemble", "queue"} {
		t.Run(name, func(t *testing.T) { wantLeRobotsTargets(t, filepath.Join(dir, name), exported) })
	}
	type moments struct{ Mean, Std []float64 }
	var got, want struct{ State, Action moments }
	arm := importCheckpoint(t, filepath.Join(dir, "queue")).Files[0]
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
