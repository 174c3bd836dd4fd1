package backend_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAModelsAlignmentTurnsEverySignalInItsWorld(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, `
		robot: anchor: "base"
		time: future_steps: [0]
		signals: {
			root_pos: source: "estimated"
			"ref.hand": {type: "vector", frame: "world", unit: "m", source: "given", aligned_as: "position"}
			"ref.wind": {type: "vector", frame: "world", unit: "m/s", source: "given"}
			"ref.north": {type: "vector", frame: "world", source: "given", aligned_as: "unchanged"}
		}
		inputs: obs: terms: [{name: "all", formula: "vec(ref.anchor_lin_vel, ref.anchor_ang_vel, ref.hand, ref.wind, ref.north)"}]
		inputs: time_step: terms: [{name: "frame", formula: "tick"}]
		outputs: {frame: shape: [1, 16]}
		reference: {priming: time_step: 0, align: "heading"}
		reference: from_model: {
			anchor_quat: "quat_from(outputs.frame[0:4], wxyz)", anchor_pos: "outputs.frame[4:7]"
			anchor_lin_vel: "outputs.frame[7:10]", anchor_ang_vel: "outputs.frame[10:13]", hand: "outputs.frame[13:16]"
		}`))
	// The reference stands at (5, 5) and faces +y, and the robot stands at (1, 2) and faces +x.
	half := math.Sqrt2 / 2
	frame := values{"frame": {half, 0, 0, half, 5, 5, 0.7, 0, 1.69, 0.1, -1, 0, 2, 5, 5.5, 1}}
	robot := values{"root_quat": {1, 0, 0, 0}, "root_pos": {1, 2, 0.6}, "ref.wind": {3, 0, 0}, "ref.north": {0, 1, 0}}
	moving := []float64{1.69, 0, 0.1, 0, 1, 2, 1.5, 2, 1, 0, -3, 0, 0, 1, 0}
	resting := []float64{0, 0, 0, 0, 0, 0, 1.5, 2, 1, 0, -3, 0, 0, 1, 0}
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, lower.Caller{Joints: []string{"a", "b", "c"}})
		rig.Step(ir.Prime, frame)
		for now, want := range [][]float64{moving, moving, resting} {
			inputs, err := rig.Step(ir.Observe, robot)
			if diff := cmp.Diff(want, inputs["obs"], cmpopts.EquateApprox(0, 1e-5)); diff != "" {
				t.Fatalf("tick %d: %v (-want +got):\n%s", now, err, diff)
			}
			rig.Step(ir.Act, frame)
		}
	})
}
