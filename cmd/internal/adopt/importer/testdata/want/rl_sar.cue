// Edit freely: lockstep import replaces this file only while it is unchanged (3901d953ac61).
// Imported from rl_sar: config.yaml and biped.urdf.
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
	// The motors at joint_mapping. The source's lists are in this order.
	joints: ["wheel", "hip", "knee"]
	time: {control_hz: 50, tuned_hz: 50, simulators: {rl_sar: {physics_hz: 200, decimation: 4}}}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0}
		kp: {hip: 10, knee: 20, wheel: 0}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: 30
		mode: {wheel: "velocity", otherwise: "position"}
	}
	inputs: {
		// rl_sar scales each term, clips the whole vector, and starts a history from zeros.
		obs: {
			history: {frames: 3, stride: 2, layout: "per_term", order: "oldest_first", fill: "zeros"}
			clip: 100
			terms: [
				term.#BaseAngVel & {scale: 0.25},
				term.#JointPosRel & {scale: {wheel: 0, otherwise: 1}},
				term.#PreviousAction & {stage: "clipped", age: 1},
			]
		}
	}
	action: {
		output:    "actions"
		semantics: "raw"
		offset:    "q0"
		scale: {wheel: 5, otherwise: 0.25}
		clip: {wheel: 1, hip: 2, knee: [-3, 4]}
	}
	robot: {
		name: "biped"
		base: "floating"
		root: "pelvis"
		quaternion: {TODO: "write the order in which the hardware reports quaternions: \"wxyz\" or \"xyzw\""}
		// rl_sar's base.yaml names the joints in the robot's order.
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
