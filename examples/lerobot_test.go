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

	"github.com/lockstep/lockstep/cmd/internal/adopt/demos"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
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
	result, err := importer.Import(filepath.Join(dir, "config.json"), importer.Options{Name: "arm"})
	testkit.Must(t, err)
	text := string(result.Text)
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
			testkit.Must(t, errors.Join(err, controller.State().SetImage(camera, emit.Each(pixels, func(v float64) byte { return byte(v) }))))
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
	file, err := onnxfile.Read(model)
	testkit.Must(t, err)
	options := replay.Defaults()
	options.Network, err = stamp.Network(loaded.Controller, file, network.Options{})
	testkit.Must(t, err)
	defer options.Network.Close()
	testkit.EachEngine(t, func(t *testing.T, via string) {
		ticks := openTrace(t, dir)
		options.Via = via
		report, err := replay.Run(loaded.Controller, ticks.Header, ticks.Next, options)
		testkit.Must(t, err)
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
	dataset, err := demos.Open(filepath.Join(dir, "dataset"), importCheckpoint(t, filepath.Join(dir, "queue")).Contract)
	testkit.Must(t, err)
	got, err := dataset.Normalize(dataset.NewSplit(0, 0), 0)
	testkit.Must(t, err)
	var want demos.Normalization
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(dir, "moments.json"))), &want))
	moments := func(n *demos.Normalization) [][]float64 {
		return [][]float64{n.State.Mean, n.State.Std, n.Action.Mean, n.Action.Std}
	}
	if diff := cmp.Diff(moments(&want), moments(got), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
	if found, err := dataset.Align(); err != nil || found.RecommendedOffset == nil || *found.RecommendedOffset != -2 || !found.Timed {
		t.Errorf("%+v, %v", found, err)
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
