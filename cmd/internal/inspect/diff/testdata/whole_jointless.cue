// A policy for a robot with no joints.
contract: {
	name: "pusher"
	robot: {name: "pointer", base: "fixed", root: "table", joints: {}}
	joints: []
	time: {control_hz: 10, tuned_hz: 10}
	signals: tip: {type: "array", shape: [2], source: "measured"}
	inputs: obs: terms: [{name: "tip", formula: "tip"}]
	outputs: act: shape: [1, 2, 2]
	action: {
		output: "act"
		chunk: {horizon: 2, mode: "queue", replan_ticks: 2}
		from_row: goal: "tip + action.row"
		channels: goal: "action.goal"
	}
}
