// Edit freely: lockstep import replaces this file only while it is unchanged (bdc59083683b).
// Imported from unitree_rl_gym: unitree_gym.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The source does not name the network's tensors. They are "obs" and "actions" here, and stamp
// refuses a model that has others.
// Note: The base is floating, as the policy observes how the root turns or moves.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	// The motors at leg_joint2motor_idx.
	joints: ["knee", "hip"]
	time: {control_hz: 100 / 3, tuned_hz: 100 / 3}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0.3}
		kp: {hip: 10, knee: 20, wheel: 30}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {
		// The script fixes the terms, their order and the clock.
		obs: {
			terms: [
				term.#BaseAngVel & {scale: 0.25},
				term.#ProjectedGravity,
				term.#Command & {scale: [2, 2, 0.25]},
				term.#JointPosRel,
				term.#JointVel & {scale: 0.05},
				term.#PreviousAction & {stage: "raw", age: 1},
				term.#ClockSin & {params: {clock: "time + dt", period: 0.8}},
				term.#ClockCos & {params: {clock: "time + dt", period: 0.8}},
			]
		}
	}
	recurrent: {TODO: "the source does not say whether the network has recurrent state: write it, as {h_in: {from: \"h_out\", shape: [1, 1, 64]}}, or delete this line"}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25, others: "q0"}
	robot: {
		name: "biped"
		base: "floating"
		root: "pelvis"
		// Unitree's SDK reports w first.
		quaternion: "wxyz"
		// As given with --joints.
		motors: ["hip", "knee", "wheel"]
		joints: {
			hip: {body: "thigh", axis: [0, 1, 0], limits: [-1, 2], effort: 80}
			knee: {type: "prismatic", body: "shin", axis: [1, 0, 0], limits: [0, 0.5]}
			wheel: {body: "rim", axis: [1, 0, 0], limits: "none"}
		}
		bodies: {
			thigh: {parent: "pelvis", pos: [0, 0.1, -0.1], rpy: [0.1, 0.2, 0.3]}
			shin: {parent: "thigh", pos: [0, 0, 0]}
			rim: {parent: "shin", pos: [0, 0, 0]}
			camera: {parent: "pelvis", pos: [0, 0, 0.4]}
		}
	}
}
