package backend_test

import (
	"math"
	"testing"
)

// The base contract has q0 = 0.1, 0.2, 0.3, kp = 10, 20, 30, kd = 1, an effort of 5 and a scale of 0.5.

func TestStagesOfTheAction(t *testing.T) {
	nan := math.NaN()
	runScenarios(t, []scenario{
		{
			name: "formulas, offsets and a delay",
			overlay: `signals: handover: {type: "per_joint", source: "given"}
				deployment: action_delay: "added"
				action: {
					clip: 4, delay: 1, delay_initial: {c: "first", otherwise: "zeros"}
					offset: {a: "measured", b: 1, c: "last_target"}, measured_at: "observe", initial_target: {c: 7, otherwise: "q0"}
					formulas: {raw: a: "-action.raw", clipped: b: "0.5 * (action.clipped + previous_action)"}
					formulas: target: a: "min(action.target, previous_action + 1)"
				}
				inputs: obs: terms: [{name: "last", formula: "previous_action", stage: "clipped", initial: {a: "handover", b: 2, c: "zeros"}}]`,
			ticks: []tick{
				{given: values{"handover": {9, 8, 7}, "joint_pos": {0.5, 0, 0}, "act": {-6, 2, 2}}, want: values{"obs": {9, 2, 0}, "position": {0.5, 1, 8}}},
				{given: values{"handover": {nan, nan, nan}, "joint_pos": {0.7, 0, 0}, "act": {1, 3, -4}}, want: values{"obs": {4, 1, 2}, "position": {1.5, 1.5, 9}}},
				{given: values{"joint_pos": {0.9, 0, 0}, "act": {0, 0, 0}}, want: values{"obs": {-1, 2, -4}, "position": {0.4, 2, 7}}},
				{reset: true, given: values{"handover": {nan, 0, 0}}, refusal: "handover"},
			},
		},
		{
			name: "filters that start somewhere, and a limp joint without a default pose",
			overlay: `actuators: {q0: null, kp: c: "none"}
				action: {
					semantics: "target", scale: null, offset: null
					accel_limit: 1, accel_limit_initial: {a: "measured", otherwise: 0}, ema: 0.5, ema_initial: "2 * joint_pos"
				}`,
			ticks: []tick{
				{given: values{"joint_pos": {1, 1, 0}, "act": {9, 0.5, -9}}, want: values{"position": {2, 1.25, -0.5}, "kp": {10, 20, 0}}},
				{given: values{"joint_pos": {0, 0, 0}, "act": {9, 0.5, -9}}, want: values{"position": {3, 0.875, -1.75}}},
				{reset: true, given: values{"joint_pos": {0, 0, 0}, "act": {9, 0, 0}}, want: values{"position": {0.5, 0, 0}}},
			},
		},
		{
			name: "a target within the effort in each mode",
			overlay: `actuators: {mode: {a: "position", b: "velocity", c: "torque"}, kp: {a: 10, otherwise: 0}, kd: 2}
				action: limit_by_effort: "publish"
				inputs: obs: terms: [{name: "last", formula: "previous_action / action.scale", stage: "filtered", initial: "zeros"}]`,
			ticks: []tick{
				{
					given: values{"joint_pos": {1, 5, 5}, "joint_vel": {1, 3, -1}, "act": {100, -100, 100}},
					want:  values{"position": {1.7, 0, 0}, "velocity": {0, 0.5, 0}, "torque": {0, 0, 3}},
				},
				{
					given: values{"joint_pos": {0, 0, 0}, "joint_vel": {0, 0, 0}, "act": {2, 2, 2}},
					fresh: values{"joint_pos": {1, 0, 0}, "joint_vel": {0, 10, 0}},
					want:  values{"obs": {3.4, 1, 6}, "position": {1.1, 0, 0}, "velocity": {0, 7.5, 0}, "torque": {0, 0, 1}},
				},
			},
		},
		{
			name: "the robot's own filter and delay", onRobot: true, // The motors are c, a, b.
			overlay: `action: {joints: ["a", "b"], others: "q0", delay: 2, delay_initial: "zeros"}
				deployment: {action_delay: "omitted", publish_hz: 100, publish_ema: 0.5, publish_ema_initial: {a: "measured", c: 1.3}}`,
			ticks: []tick{
				{given: values{"joint_pos": {0, -0.9, 0}, "act": {2, 2}}, want: values{"position": {0.8, 0.1, 1.2}}},
				{given: values{"act": {2, 2}}, fresh: values{}, want: values{"position": {0.425, 0.85, 1.2}}},
			},
		},
		{
			name: "slots without a joint",
			overlay: `joints: ["a", "-", "b", "c", "-"]
				action: {joints: ["-", "b", "a", "c"], clip: {a: 9, otherwise: 3}, command: kd: "outputs.damping"}
				outputs: damping: per_joint: true
				inputs: obs: terms: [
					{name: "pose", formula: "joint_pos - q0", scale: {a: 2, otherwise: 1}, empty_slots: [7, 8]},
					{name: "no_joints", formula: "command.vx"},
					{name: "last", formula: "previous_action", stage: "scaled", scale: 2, empty_slots: "action"},
					{name: "blank", formula: "previous_action", stage: "raw", joints: ["c", "-"], empty_slots: 0},
				]`,
			ticks: []tick{
				{
					given: values{"joint_pos": {1.1, 1.2, 1.3}, "command": {5, 0, 0}, "act": {4, 2, 6, 1}, "damping": {9, 2, 1, 3}},
					want:  values{"obs": {2, 7, 1, 1, 8, 5, 0, 0, 0, 0, 0, 0}, "position": {3.1, 1.2, 0.8}, "kd": {1, 2, 3}},
				},
				{given: values{"joint_pos": {0.1, 0.2, 0.3}, "command": {0, 0, 0}}, want: values{"obs": {0, 7, 0, 0, 8, 0, 3, 2, 6, 1, 1, 0}}},
			},
		},
	})
}

func TestRowsOfAChunk(t *testing.T) {
	const half = 0.70710678
	runScenarios(t, []scenario{
		{
			name: "a queue from a switch, with ranges and the signals of the run",
			overlay: `inputs: null
				networks: {for name in ["slow", "fast"] {(name): {
					inputs: obs: terms: [{name: "state", formula: "normalized(joint_pos)"}]
					outputs: act: shape: [1, 3, 2]
				}}}
				switches: arm: [{network: "fast", when: "command.vx > 1"}, {network: "slow"}]
				normalization: {applied_by: "controller", state: {min: [0, 0, 0], max: [1, 2, 4]}, action: {q01: [-4], q99: [0]}}
				action: {
					joints: ["b"], others: "q0", offset: "command.vy", formulas: scaled: "action.scaled * command.yaw_rate"
					chunk: {horizon: 3, first_row: 1, mode: "queue", replan_ticks: 2}
					from_row: goal: "action.row[1] + command.vx"
					channels: {goal: "action.goal", step: "action.row[1] + command.vx"}
				}`,
			ticks: []tick{
				{
					given: values{"joint_pos": {1, 1, 1}, "command": {0.5, 1, 2}, "slow/act": {9, 9, 1, 10, 2, 20}},
					want:  values{"slow/obs": {1, 0, -0.5}, "position": {0.1, 1, 0.3}, "goal": {10.5}, "step": {10.5}},
				},
				{given: values{"command": {2, 0, 0}}, want: values{"position": {0.1, 3, 0.3}, "goal": {20.5}, "step": {22}}},
				{
					given: values{"command": {2, 0, 1}, "fast/act": {9, 9, 0, 30, 0, 40}},
					want:  values{"position": {0.1, -1, 0.3}, "goal": {32}, "step": {32}},
				},
			},
		},
		{
			name: "an ensemble of poses and no joints",
			overlay: `outputs: act: shape: [1, 2, 5]
				action: {
					joints: [], others: "q0", semantics: null, scale: null, offset: null
					chunk: {horizon: 2, mode: "ensemble", k: 0}
					from_row: {turn: "quat_from(action.row[0:4], wxyz)", x: "action.row[4] + command.vx", far: "action.x > 4"}
					channels: pose: "vec(quat_as(action.turn, wxyz), action.x, action.far)"
				}`,
			ticks: []tick{
				{given: values{"command": {1, 0, 0}, "act": {1, 0, 0, 0, 5, 1, 0, 0, 0, 1}}, want: values{"pose": {1, 0, 0, 0, 6, 1}}},
				// A quarter turn with the other sign: the mean is an eighth of a turn.
				{given: values{"command": {3, 0, 0}, "act": {-half, 0, 0, -half, 2, 1, 0, 0, 0, 0}}, want: values{"pose": {0.92387953, 0, 0, 0.38268343, 3.5, 0}}},
			},
		},
	})
}
