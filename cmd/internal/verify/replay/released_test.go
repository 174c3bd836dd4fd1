package replay_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// The trace is from the first release's generated NumPy. Its commands pass the effort, it has no
// velocities, and its stop holds a pose from before a stall.
func TestAStoredTraceWithoutTheTorqueLimitReplays(t *testing.T) {
	loaded := testkit.Load(t, "testdata/arm.cue")
	stored := testkit.ReadFile(t, "testdata/arm_format1.jsonl")
	play := func(text string) *replay.Report {
		ticks, err := trace.NewReader(strings.NewReader(text), "run.jsonl")
		testkit.Must(t, err)
		report, err := replay.Run(loaded.Controller, ticks.Header, ticks.Next, replay.Defaults())
		testkit.Must(t, err)
		return report
	}
	if report := play(stored); report.Findings != nil || report.Ticks != 8 || report.StoppedTicks != 2 || *report.CommandError > 1e-6 {
		t.Errorf("%v\n%+v", report.Findings, report)
	}
	changed := strings.ReplaceAll(stored, `"kd": [2.0`, `"kd": [1.0`)
	testkit.WantError(t, play(changed).Findings.Err(), `the header needs "torque_limit": true`)
}

func TestTheHeldPoseIsCompared(t *testing.T) {
	loaded := testkit.Load(t, "testdata/arm.cue")
	// A recorder in Python writes inputs and outputs on a stopped tick too.
	const text = `{"trace": 1, "dt": 0.02, "joints": ["elbow", "shoulder"], "guards": true, "torque_limit": true}
		{"joint_pos": [0, 0], "joint_vel": [0, 0], "outputs": {"actions": [0, 0]}, "target": [0, 0]}
		{"joint_pos": [1, 0], "joint_vel": [0, 0], "missed_deadlines": 9, "publishes": 0, "stop": "late", ` +
		`"inputs": {"obs": [0, 0]}, "outputs": {"actions": [0, 0]}, "target": [HELD, 0]}`
	for held, agrees := range map[string]bool{"1": true, "0": false} {
		ticks, err := trace.NewReader(strings.NewReader(strings.Replace(text, "HELD", held, 1)), "run.jsonl")
		testkit.Must(t, err)
		report, err := replay.Run(loaded.Controller, ticks.Header, ticks.Next, replay.Defaults())
		testkit.Must(t, err)
		if (report.Findings == nil) != agrees {
			t.Errorf("holding %s: %v", held, report.Findings)
		}
	}
}
