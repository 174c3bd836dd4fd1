// A biped with a slow encoder that has state, a prompt and noise, and two gaits that take turns.
// All three networks call an input "obs", and one has the name "run".
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_gait: {
	inputs: obs: terms: [
		term.#ProjectedGravity,
		term.#JointPosRel & {history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}},
		term.#PreviousAction & {stage: "raw"},
		{name: "latent", formula: "outputs.latent"},
	]
	outputs: actions: per_joint: true
}

contract: schema.#Contract & {
	name: "several"
	robot: {
		name: "biped"
		base: "floating"
		root: "pelvis"
		joints: {
			left_hip: {limits: [-1.5, 1.5]}
			left_knee: {limits: [0, 2.4]}
			right_hip: {limits: [-1.5, 1.5]}
			right_knee: {limits: [0, 2.4]}
		}
		motors: ["left_hip", "left_knee", "right_hip", "right_knee"]
		quaternion: "wxyz"
	}
	joints: ["left_hip", "right_hip", "left_knee", "right_knee"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: {".*_knee": 0.3, otherwise: -0.15}, kp: 100, kd: 2, effort: 80}
	signals: {
		scan: {type: "array", shape: [2], source: "measured"}
		contacts: {type: "array", shape: [2], dtype: "bool", source: "measured"}
	}
	networks: {
		encoder: {
			every_ticks: 3
			inputs: {
				obs: terms: [term.#BaseAngVel, term.#JointVel, {name: "scan", formula: "scan"}]
				touching: {dtype: "bool", terms: [{name: "contacts", formula: "contacts"}]}
				tokens: {supplied_by: "caller", dtype: "int64", shape: [1, 3]}
				noise: {random: "normal", shape: [1, 2]}
			}
			outputs: latent: shape: [1, 3]
			recurrent: memory: {from: "next_memory", shape: [1, 2]}
		}
		run:  _gait
		walk: _gait
	}
	switches: gait: [{network: "run", when: "command[0] > 1"}, {network: "walk"}]
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 3}
}
