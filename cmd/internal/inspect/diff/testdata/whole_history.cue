// Uses the fields of histories and of statistics that the ready contracts may not.
extends: "lockstep.cue/contract/unitree_gym_g1.cue"
let x = {name: "x", formula: "command"}
let y = {name: "y", formula: "root_ang_vel"}
contract: inputs: {
	uneven: {
		history: {ages: [4, 1, 0], layout: "per_frame", fill_value: 0.5, skip_ticks: 1, keep_on_reset: true}
		terms: [x & {delay: 1, delay_fill: "zeros"}, y & {new_block: true}]
		normalize: {mean: 1, variance: 2, epsilon: 0.5, epsilon_on: "variance", clip: 5}
	}
	ranges: terms: [
		x & {normalize: {min: [-1, -2, -3], max: 4}, history: {frames: 1, newest_age: 2, fill: "zeros"}},
		y & {normalize: {q01: -1, q99: 2}},
		{name: "z", formula: "command", denormalize: {mean: 1, std: 2}},
	]
}
