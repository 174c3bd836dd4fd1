package examples

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

var trained = flag.String("trained", "", "check each run in this folder of ablate.py's, in place of a short one")

func TestTheLampLearnsItsClipAndRunsInGo(t *testing.T) {
	t.Parallel()
	folder := *trained
	if folder == "" {
		folder = filepath.Join(t.TempDir(), "runs")
		lockstep := testkit.Command(t)
		t.Log(testkit.Output(t, testkit.PythonCommand(t, "", "tracker/ablate.py", folder, "tracker/lamp.cue", "--seeds=1", "--iterations=50", "--lockstep", lockstep)))
	}
	runs, _ := filepath.Glob(filepath.Join(folder, "*", "seed*"))
	if len(runs) == 0 {
		t.Fatal("no runs")
	}
	for _, run := range runs {
		var results map[string]map[string]float64
		testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(run, "results.json"))), &results))
		errorOf := func(driver string) float64 { return results[driver]["error_mm"] }
		if !(errorOf("trained") < min(errorOf("untrained")/3, errorOf("hold_q0"), errorOf("send_reference"))) {
			t.Errorf("%s: %v", run, results)
		}
		model, clip := filepath.Join(run, "stamped.onnx"), filepath.Join(run, "..", "clip.csv")
		gap := gapToTheTrainer(t, model, clip, filepath.Join(run, "trace.jsonl"))
		if t.Logf("%s: targets differ by %.2g", run, gap); !(gap <= 1e-4) {
			t.Fail()
		}
		testkit.Output(t, exec.Command(testkit.Command(t), "sim", model, "tracker/lamp.xml", "--seconds", "9", "--clip", clip))
	}
}

// gapToTheTrainer gives the runtime the trainer's states, and leaves it its own reference, network and past targets.
func gapToTheTrainer(t *testing.T, model, clip, recording string) (gap float64) {
	reader, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, recording)), recording)
	testkit.Must(t, err)
	signals := []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel"}
	controller, err := policy.Open(model, policy.Setup{Joints: reader.Header.Joints, Quaternion: policy.WXYZ, Signals: signals, Clip: clip, WithoutGuards: true})
	testkit.Must(t, err)
	for line, err := reader.Next(); !errors.Is(err, io.EOF); line, err = reader.Next() {
		testkit.Must(t, err)
		for _, name := range signals {
			numbers, _ := line.Numbers(name)
			vm.Buffer{Floats: controller.State().Signal(name)}.Set(numbers)
		}
		command, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
		targets, _ := line.Numbers("target")
		for joint, target := range command.Position {
			gap = max(gap, math.Abs(float64(target)-targets[joint]))
		}
	}
	if !controller.ClipEnded() {
		t.Error("the trace is shorter than the clip")
	}
	return gap
}

func TestEachAblationChangesOneThing(t *testing.T) {
	for name, want := range map[string]string{"quarter_scale": "action.scale", "no_l2c2": "training.ppo.l2c2_weight", "short_lookahead": "time.future_steps"} {
		findings := testkit.Lockstep(t, nil, "diff", "tracker/lamp.cue", "tracker/ablations/"+name+".cue")
		if len(findings) != 1 || findings[0].Field != want {
			t.Errorf("%s: %v", name, findings)
		}
	}
}
