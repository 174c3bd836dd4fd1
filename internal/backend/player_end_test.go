package backend_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAClipComesToRestOncePlaybackHasPassedItsEnd(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, `
		time: future_steps: [1, 2]
		inputs: obs: terms: [{name: "pose", formula: "vec(ref.joint_pos, ref.joint_vel)"}]
		inputs: obs: step_layout: "per_term"
		deployment: {stop: mode: "hold", guards: tilt_degrees: "none"}`))
	clip := testkit.WriteFile(t, "clip.csv", `# lockstep clip: hz=50 quaternions=wxyz end=hold
t,a,b,c,a_vel,b_vel,c_vel
0,0.1,0,0,3,0,1
0.02,0.2,0,0,4,0,1
0.04,0.3,0,0,5,0,1
`)
	// The followers' joints are c, b and a.
	first := values{"ref.joint_pos": {0, 0, 0.2, 0, 0, 0.3}, "ref.joint_vel": {1, 0, 4, 1, 0, 5}}
	ending := values{"ref.joint_pos": {0, 0, 0.3, 0, 0, 0.3}, "ref.joint_vel": {1, 0, 5, 1, 0, 5}}
	held := values{"ref.joint_pos": {0, 0, 0.3, 0, 0, 0.3}, "ref.joint_vel": {0, 0, 0, 0, 0, 0}}
	ticks := []tick{{want: first}, {want: ending}, {want: ending}, {want: held}, {want: held}, {reset: true, want: first}}
	for name, follow := range followers(t, loaded) {
		t.Run(name, func(t *testing.T) { wantFollowed(t, follow, clip, ticks) })
	}
}

// playModel gives, for each tick, what is observed of a model that holds frames of a joint's position and velocity.
func playModel(t *testing.T, via, index string, frames [][2]float64, ticks int) (seen [][]float64) {
	loaded := testkit.Load(t, variant(t, `
		time: future_steps: [0]
		signals: "ref.spin": {type: "array", shape: [1], unit: "rad/s", source: "given"}
		inputs: obs: terms: [{name: "pose", formula: "vec(ref.joint_pos.a, ref.joint_vel.a, ref.spin)"}]
		inputs: time_step: terms: [{name: "frame", formula: "`+index+`"}]
		outputs: {q: per_joint: true, dq: per_joint: true, w: shape: [1, 1]}
		reference: from_model: {joint_pos: "outputs.q", joint_vel: "outputs.dq", spin: "outputs.w"}
		reference: {priming: time_step: 0, align: "none"}`))
	network := func(inputs values) values {
		frame := frames[min(int(inputs["time_step"][0]), len(frames)-1)]
		return values{"q": {frame[0]}, "dq": {frame[1]}, "w": {2 * frame[1]}}
	}
	rig := testkit.Start(t, via, loaded.Controller, lower.Caller{Joints: []string{"a", "b", "c"}})
	rig.Step(ir.Prime, network(values{"time_step": {0}}))
	for now := range ticks + 1 {
		if now == ticks {
			testkit.Must(t, rig.Reset())
		}
		inputs, _ := rig.Step(ir.Observe, nil)
		seen = append(seen, inputs["obs"])
		rig.Step(ir.Act, network(inputs))
	}
	return seen
}

func TestAModelsReferenceComesToRestOncePlaybackHasPassedItsEnd(t *testing.T) {
	t.Parallel()
	// The motion pauses, and then ends at speed.
	frames := [][2]float64{{1, 3}, {2, 0}, {2, 4}, {3, 5}}
	a, b, c, d, held := []float64{1, 3, 6}, []float64{2, 0, 0}, []float64{2, 4, 8}, []float64{3, 5, 10}, []float64{3, 0, 0}
	check := func(t *testing.T, via, index string, want ...[]float64) {
		if diff := cmp.Diff(append(want, a), playModel(t, via, index, frames, len(want))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", index, diff)
		}
	}
	testkit.EachEngine(t, func(t *testing.T, via string) { check(t, via, "tick", a, a, b, c, d, held, held) })
	check(t, "interpreter", "tick + 1", a, b, c, d, held, held)
	// A frame that is asked for twice is not the end.
	check(t, "interpreter", "tick / 2", a, a, a, b, b, c, c, d, d, held, held, held)
	check(t, "interpreter", "max(0, tick - 2)", a, a, a, a, b, c, d, held)
	check(t, "interpreter", "tick % 6", a, a, b, c, d, held, held, a, b)
}
