package backend_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/lower"
)

// The expected values in these scenarios were worked out from the manual, not by running lockstep.

const twoTerms = `terms: [{name: "x", formula: "command.vx"}, {name: "y", formula: "command.vy"}]`

// counting gives command (1, 10), (2, 20) and so on, with a reset before the last tick.
func counting(wants ...[]float64) []tick {
	ticks := make([]tick, len(wants))
	for i, want := range wants {
		n := float64(i + 1)
		ticks[i] = tick{reset: i == len(wants)-1, given: values{"command": {n, 10 * n}, "act": {n, -n, 0}}, want: values{"obs": want}}
	}
	return ticks
}

func TestHistory(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name:    "per term, oldest first, first frame",
			overlay: `inputs: obs: {history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "first_frame"}, ` + twoTerms + `}`,
			ticks:   counting([]float64{1, 1, 1, 10, 10, 10}, []float64{1, 1, 2, 10, 10, 20}, []float64{1, 2, 3, 10, 20, 30}, []float64{2, 3, 4, 20, 30, 40}, []float64{5, 5, 5, 50, 50, 50}),
		},
		{
			name:    "per frame, newest first, zeros",
			overlay: `inputs: obs: {history: {frames: 3, layout: "per_frame", order: "newest_first", fill: "zeros"}, ` + twoTerms + `}`,
			ticks:   counting([]float64{1, 10, 0, 0, 0, 0}, []float64{2, 20, 1, 10, 0, 0}, []float64{3, 30, 2, 20, 1, 10}, []float64{4, 40, 0, 0, 0, 0}),
		},
		{
			name: "a stride, and a term with its own history",
			overlay: `inputs: obs: {history: {frames: 2, stride: 2, layout: "per_term", order: "oldest_first", fill: "zeros"},
				terms: [{name: "x", formula: "command.vx"}, {name: "y", formula: "command.vy", history: frames: 1}]}`,
			ticks: counting([]float64{0, 1, 10}, []float64{0, 2, 20}, []float64{1, 3, 30}, []float64{2, 4, 40}, []float64{0, 5, 50}),
		},
		{
			name: "at twice the rate, a history spans the same time",
			overlay: `time: control_hz: 100
				inputs: obs: {history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}, terms: [{name: "x", formula: "command.vx"}]}`,
			ticks: counting([]float64{1, 1}, []float64{1, 2}, []float64{1, 3}, []float64{2, 4}, []float64{5, 5}),
		},
	})
}

func TestDelay(t *testing.T) {
	const both = `inputs: obs: terms: [{name: "x", formula: "command.vx", delay: 1}, {name: "q", formula: "joint_pos.a", delay: 1}]` + "\n"
	twoTicks := func(second ...float64) []tick {
		return []tick{
			{given: values{"command": {1}, "joint_pos": {0.1, 0.1, 0.1}}, want: values{"obs": {1, 0.1}}},
			{given: values{"command": {2}, "joint_pos": {0.2, 0.2, 0.2}}, want: values{"obs": second}},
		}
	}
	runScenarios(t, []scenario{
		{
			name: "after the scale and before the history",
			overlay: `inputs: obs: terms: [{name: "x", formula: "command.vx", scale: 2, delay: 2,
				history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "zeros"}}, {name: "y", formula: "command.vy"}]`,
			ticks: counting([]float64{0, 2, 10}, []float64{2, 2, 20}, []float64{2, 2, 30}, []float64{2, 4, 40}, []float64{4, 6, 50}, []float64{0, 12, 60}),
		},
		{
			name:    "at twice the rate it lasts as long",
			overlay: `time: control_hz: 100, inputs: obs: terms: [{name: "x", formula: "command.vx", delay: 1}]`,
			ticks:   counting([]float64{1}, []float64{1}, []float64{1}, []float64{2}, []float64{5}),
		},
		{name: "added on the robot", overlay: both + `deployment: sensor_delays: "added"`, onRobot: true, ticks: twoTicks(1, 0.1)},
		{name: "omitted on the robot, for sensors alone", overlay: both + `deployment: sensor_delays: "omitted"`, onRobot: true, ticks: twoTicks(1, 0.2)},
		{name: "never omitted in a simulator", overlay: both + `deployment: sensor_delays: "omitted"`, ticks: twoTicks(1, 0.1)},
	})
}

func TestTerms(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name: "scale and clip in each order, then the tensor's clip",
			overlay: `inputs: obs: {clip: 9, terms: [
				{name: "first", formula: "command.vx", scale: 2, clip: 3, order: "scale_then_clip"},
				{name: "second", formula: "command.vx", scale: 2, clip: 3, order: "clip_then_scale"},
				{name: "third", formula: "joint_pos", joints: ["c", "a"], scale: {a: 0, c: 10}},
				{name: "fourth", formula: "joint_pos", clip: {b: [0, 1]}},
			]}`,
			ticks: []tick{{given: values{"command": {4}, "joint_pos": {-5, -6, 7}}, want: values{"obs": {3, 6, 9, 0, -5, 0, 7}}}},
		},
		{
			name: "the fed-back action at each stage",
			overlay: `action: {clip: 1.5, target_clip: {a: [0, 0.7]}, ema: 0.5}
				inputs: obs: terms: [for s in ["raw", "clipped", "scaled", "target", "filtered"] {{name: s, formula: "previous_action.a", stage: s, initial: "zeros"}}]`,
			ticks: counting([]float64{0, 0, 0, 0, 0}, []float64{1, 1, 0.5, 0.6, 0.6}, []float64{2, 1.5, 0.75, 0.7, 0.65}, []float64{0, 0, 0, 0, 0}),
		},
		{
			name: "an older target, and what stands in for it",
			overlay: `inputs: obs: terms: [
				{name: "pose", formula: "previous_action.b", stage: "target", age: 2, initial: "q0"},
				{name: "measured", formula: "previous_action.b", stage: "target", age: 2, initial: "measured"},
			]`,
			ticks: []tick{
				{given: values{"joint_pos": {0, 7, 0}, "act": {0, 2, 0}}, want: values{"obs": {0.2, 7}}},
				{given: values{"joint_pos": {0, 8, 0}}, want: values{"obs": {0.2, 7}}},
				{given: values{"joint_pos": {0, 9, 0}}, want: values{"obs": {1.2, 1.2}}},
			},
		},
		{
			name: "steps per term, per step, and of a term's own",
			overlay: `time: future_steps: [1, 4]
				inputs: {
					obs: {step_layout: "per_term", terms: _terms}
					by_step: {step_layout: "per_step", terms: _terms}
					own: terms: [{name: "p", formula: "ref.joint_pos.a - joint_pos.a", steps: [4, 0]}]
				}
				_terms: [{name: "p", formula: "ref.joint_pos", joints: ["a"]}, {name: "v", formula: "ref.joint_vel", joints: ["c", "b"]}]`,
			ticks: []tick{{
				given: values{"joint_pos": {0.5}, "ref.joint_pos": {100, 0, 0, 1, 0, 0, 4, 0, 0}, "ref.joint_vel": {0, 0, 0, 0, 12, 13, 0, 42, 43}},
				want:  values{"obs": {1, 4, 13, 12, 43, 42}, "by_step": {1, 13, 12, 4, 43, 42}, "own": {3.5, 99.5}},
			}},
		},
	})
}

func TestDeclaredValues(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name:    "recurrent state",
			overlay: `recurrent: h: {from: "h_next", shape: [1, 2]}`,
			ticks: []tick{
				{given: values{"h_next": {3, 4}}, want: values{"h": {0, 0}}},
				{given: values{"h_next": {5, 6}}, want: values{"h": {3, 4}}},
				{reset: true, want: values{"h": {0, 0}}},
			},
		},
		{
			name: "signals and constants of one's own",
			overlay: `signals: {scan: {type: "array", shape: [2, 2], source: "measured"}, command: names: ["vx", "height"]}
				constants: {bias: [1, 2, 3, 4], weight: {a: 2, otherwise: 3}}
				` + terms("scan - bias", "command.height", "weight * q0", "greatest(scan)", "mean(scan)", "any(scan > 7)", "all(scan > 7)"),
			ticks: []tick{{given: values{"scan": {5, 8, 6, 5}, "command": {0, 0.7}}, want: values{"obs": {4, 6, 3, 1, 0.7, 0.2, 0.6, 0.9, 8, 6, 1, 0}}}},
		},
	})
}

func TestState(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name: "updates see each other's old values",
			overlay: `state: {p: {initial: [1, 2], update: "q", when: "after_read"}, q: {initial: [3, 4], update: "vec(p[1], p[0])", when: "after_read"}}
				` + terms("p", "q"),
			ticks: counting([]float64{1, 2, 3, 4}, []float64{3, 4, 2, 1}, []float64{2, 1, 4, 3}, []float64{1, 2, 3, 4}),
		},
		{
			name: "before the read, after it, and from the reset tick's signals",
			overlay: `state: {
					early: {initial: 0, update: "early + command.vx", when: "before_read"}
					late: {initial: 0, update: "late + action.raw.a", when: "after_read"}
					start: {initial: "command.vy", update: "start", when: "after_read"}
					total: {initial: [1, 2], update: "sum(total)", when: "after_read"}
				}
				` + terms("early", "late", "start", "total", "tick", "time"),
			ticks: counting([]float64{1, 0, 10, 1, 2, 0, 0}, []float64{3, 1, 10, 3, 3, 1, 0.02}, []float64{6, 3, 10, 6, 6, 2, 0.04}, []float64{4, 0, 40, 1, 2, 0, 0}),
		},
		{
			name: "a clock that has run for a month has not drifted",
			overlay: `state: clock: {initial: 30 * 86400, update: "clock + dt", when: "after_read"}
				` + terms("cycle(clock, 0.8)", "cycle(clock, 1 / 1.5)", "cycle(0 - time, 0.08)"),
			ticks: counting([]float64{0, 0, 0}, []float64{0.025, 0.03, 0.75}, []float64{0.05, 0.06, 0.5}, []float64{0, 0, 0}),
		},
	})
}

func TestRotations(t *testing.T) {
	half := math.Sqrt(0.5)
	runScenarios(t, []scenario{
		{
			name: "each layout of a quarter turn about z, from q and from -q",
			overlay: terms(`rot6d(root_quat, "xy_rows")`, `rot6d(root_quat, "xy_columns")`, `rot6d(root_quat, "xz_columns")`,
				"yaw(root_quat)", "rotate(root_quat, root_lin_vel)", `quat_as(root_quat, "xyzw")[2:4]`),
			ticks: []tick{
				{given: values{"root_quat": {half, 0, 0, half}, "root_lin_vel": {1, 0, 0}}, want: values{"obs": {0, -1, 1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 0, 1, 0, 0, 0, 1, math.Pi / 2, 0, 1, 0, half, half}}},
				{given: values{"root_quat": {-half, 0, 0, -half}, "root_lin_vel": {1, 0, 0}}, want: values{"obs": {0, -1, 1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 0, 1, 0, 0, 0, 1, math.Pi / 2, 0, 1, 0, -half, -half}}},
			},
		},
		{
			name:    "a caller with other orders, and a quaternion a little too long",
			overlay: terms("joint_pos", "rotate_inverse(root_quat, down)", "rpy(root_quat).roll"),
			binding: &lower.Caller{Joints: []string{"b", "c", "a"}, ScalarLast: true},
			ticks: []tick{{
				given: values{"joint_pos": {2, 3, 1}, "root_quat": {1.005 * half, 0, 0, 1.005 * half}, "act": {2, 0, 0}},
				want:  values{"obs": {1, 2, 3, 0, -1, 0, math.Pi / 2}, "position": {0.2, 0.3, 1.1}, "kp": {20, 30, 10}},
			}},
		},
		{
			name:    "kinematics",
			overlay: `signals: root_pos: source: "estimated"` + "\n" + terms(`body_pos_in_root("finger")`, "anchor_pos", "rotate_inverse(anchor_quat, down)"),
			ticks: []tick{{
				given: values{"joint_pos": {math.Pi / 2, math.Pi / 2, 0.5}, "root_quat": {0, 0, 0, 1}, "root_pos": {10, 0, 0}},
				want:  values{"obs": {0, 1, -0.5, 10, -1, 1, 1, 0, 0}},
			}},
		},
		{
			name: "the heading is fixed at the reset",
			overlay: `state: heading: {initial: "about_z(yaw(root_quat))", update: "heading", when: "after_read"}
				` + terms("yaw(quat_mul(conj(heading), root_quat))"),
			ticks: []tick{
				{given: values{"root_quat": {half, 0, 0, half}}, want: values{"obs": {0}}},
				{given: values{"root_quat": {1, 0, 0, 0}}, want: values{"obs": {-math.Pi / 2}}},
			},
		},
	})
}

func TestARefusedStepChangesNothing(t *testing.T) {
	level := []float64{1, 0, 0, 0}
	runScenarios(t, []scenario{{
		name: "bad signals, outputs and results",
		overlay: `inputs: obs: {history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "zeros"}, terms: [
			{name: "inverse", formula: "1 / command.vx + yaw(root_quat)"}, {name: "last", formula: "previous_action.a", stage: "raw"}]}
			action: scale: 4`,
		ticks: []tick{
			{given: values{"command": {1}, "root_quat": level, "act": {7}}, want: values{"obs": {0, 1, 0, 0}}},
			{given: values{"command": {math.NaN()}, "root_quat": level}, refusal: "signal command is not finite"},
			{given: values{"command": {1, math.Inf(-1)}, "root_quat": level}, refusal: "signal command is not finite"},
			{given: values{"command": {1}}, refusal: "signal root_quat is not a unit quaternion"},
			{given: values{"command": {1}, "root_quat": {1.02}}, refusal: "signal root_quat is not a unit quaternion"},
			{given: values{"root_quat": level}, refusal: "term inverse is not finite"},
			{given: values{"command": {9}, "root_quat": level, "act": {9, math.NaN()}}, refusal: "output act is not finite"},
			{given: values{"command": {9}, "root_quat": level, "act": {3e38}}, refusal: "the commanded position is not finite"},
			{given: values{"command": {2}, "root_quat": level}, want: values{"obs": {1, 0.5, 0, 7}}},
		},
	}, {
		name:    "joints that nothing reads may hold anything, or be absent",
		overlay: `joints: ["b"], action: others: "q0"`,
		binding: &lower.Caller{Joints: []string{"c", "b"}},
		ticks:   []tick{{given: values{"joint_pos": {math.NaN(), 1, math.NaN()}, "act": {2}}, want: values{"obs": {1}, "position": {0.3, 1.2, 0.1}}}},
	}})
}
