package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestALogMayRestOrKeepMovingPastTheEndOfTheModelsMotion(t *testing.T) {
	loaded := testkit.LoadText(t, `contract: {
		name: "one"
		robot: {name: "arm", base: "fixed", root: "base", joints: a: limits: "none"}
		joints: ["a"]
		time: {control_hz: 50, tuned_hz: 50, future_steps: [0]}
		actuators: {q0: 0, kp: 1, kd: 1, effort: 1}
		inputs: obs: terms: [{name: "pose", formula: "vec(ref.joint_pos, ref.joint_vel)"}]
		inputs: time_step: terms: [{name: "frame", formula: "tick"}]
		outputs: {q: per_joint: true, dq: per_joint: true}
		reference: from_model: {joint_pos: "outputs.q", joint_vel: "outputs.dq"}
		reference: {priming: time_step: 0, align: "none"}
		action: {output: "actions", semantics: "raw", offset: "q0", scale: 1}
	}`)
	// The motion has two frames, so the fourth tick is the first past its end.
	for speeds, agrees := range map[[5]float64]bool{
		{5, 5, 5, 0, 0}: true,
		{5, 5, 5, 5, 5}: true,
		{5, 5, 5, 0, 5}: false,
		{5, 5, 5, 5, 0}: false,
		{5, 5, 0, 0, 0}: false,
	} {
		text := `{"trace": 1, "joints": ["a"], "dt": 0.02}` + "\n"
		for now, speed := range speeds {
			seen, given := min(max(now-1, 0), 1), min(now, 1)
			text += fmt.Sprintf(`{"t": %g, "reset": %t, "inputs": {"obs": [%d, %g], "time_step": [%d]}, `, 0.02*float64(now), now == 0, seen, speed, now)
			text += fmt.Sprintf(`"outputs": {"actions": [0], "q": [%d], "dq": [5]}, "target": [0]}`+"\n", given)
		}
		ticks, err := trace.NewReader(strings.NewReader(text), "log.jsonl")
		testkit.Must(t, err)
		report, err := replay.Run(loaded.Controller, ticks.Header, ticks.Next, replay.Defaults())
		testkit.Must(t, err)
		if (report.Findings == nil) != agrees {
			t.Errorf("velocities %v give %v", speeds, report.Findings)
		}
	}
}
