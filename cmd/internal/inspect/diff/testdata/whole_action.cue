// The fields of the action that no ready contract has.
contract: {
	name: "whole_action"
	robot: {name: "arm", base: "fixed", root: "base", motors: ["a", "b"], joints: {a: limits: [-1, 1], b: limits: "none"}}
	joints: ["a", "-", "b"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: {a: 0.1, b: "unknown"}, kp: {a: 10, b: "none"}, kd: 1, effort: 5}
	inputs: obs: terms: [
		{name: "pose", formula: "normalized(joint_pos)", empty_slots: 0.5},
		{name: "last", formula: "previous_action", stage: "scaled", initial: {a: 1, b: "zeros"}, empty_slots: "action"},
	]
	normalization: {
		applied_by: "controller", epsilon: 1e-6, always_add_epsilon: true
		state: {min: [-1, 0, -2], max: [1, 0, 3]}
		action: {q01: {a: -1, b: -2}, q99: {a: 2, b: 1}}
	}
	action: {
		output: "act", semantics: "raw", clip: 3, scale: 0.5
		offset: {a: "last_target", b: 0.25}
		initial_target: {a: "q0", b: "measured"}
		formulas: {
			raw: "tanh(action.raw)", clipped: a: "0.5 * (action.clipped + previous_action)"
			scaled: "action.scaled * min(time + 0.5, 1)", target: b: "max(action.target, -0.5)"
		}
		delay:       2, delay_initial:        "first"
		accel_limit: 0.2, accel_limit_initial: "measured"
		ema:         0.5, ema_initial:         0.1
		limit_by_effort: "observe"
	}
	deployment: {action_delay: "added", publish_hz: 100, publish_ema: 0.5, publish_ema_initial: a: 0.5}
}
