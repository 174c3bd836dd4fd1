package lower_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestALateChunkIsConvertedWithTheSignalsOfItsRun(t *testing.T) {
	loaded := testkit.LoadText(t, `contract: {
		name: "late"
		robot: {name: "arm", base: "fixed", root: "table", joints: a: limits: "none"}
		joints: ["a"]
		time: {control_hz: 10, tuned_hz: 10}
		actuators: {kp: 1, kd: 1, effort: 1}
		inputs: obs: terms: [{name: "a", formula: "joint_pos"}]
		outputs: act: shape: [1, 5, 2]
		action: {
			output: "act", semantics: "raw", scale: 1, offset: "measured", measured_at: "observe"
			chunk: {horizon: 5, first_row: 1, mode: "queue", replan_ticks: 2}
			from_row: goal: "select(command.vx > 0, action.row[1], 0) + command.vy + time"
			channels: goal: "action.goal"
		}
	}`)
	controller, findings := lower.Lower(loaded.Contract, lower.ForLoops, lower.WithLateChunks)
	testkit.Must(t, findings.Err())
	rig := testkit.Start(t, "interpreter", controller, lower.Caller{Joints: []string{"a"}})
	chunk := []float64{9, 9, 1, 10, 2, 20, 3, 30, 4, 40}
	for i, tick := range []struct {
		position   float64
		command    []float64
		asked, age float64
		want       []float64
	}{
		{100, []float64{1, 1000}, 1, 0, []float64{101, 1010}},
		{200, []float64{1, 2000}, 1, -1, []float64{102, 1020}},
		{300, []float64{-1, 3000}, 0, -1, []float64{103, 1030}},
		// The chunk of tick 1 arrives on the tick that asks for the next.
		{400, []float64{-1, 4000}, 1, 2, []float64{203, float64(float32(2030.1))}},
		{500, []float64{1, 5000}, 0, 1, []float64{402, float64(float32(4000.3))}},
	} {
		given := testkit.Values{
			"joint_pos": {tick.position}, "command": tick.command, "act": chunk,
			lower.ChunkAsked: {tick.asked}, lower.ChunkAge: {tick.age},
		}
		rig.Step(ir.Observe, given)
		command, refusal := rig.Step(ir.Act, given)
		if got := slices.Concat(command["position"], command["goal"]); !slices.Equal(got, tick.want) {
			t.Errorf("tick %d: got %v %s, want %v", i, got, refusal, tick.want)
		}
	}
}
