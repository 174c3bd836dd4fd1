// Edit freely: lockstep import replaces this file only while it is unchanged (808a9c6de74e).
// Imported from Isaac Lab IO descriptors: isaaclab.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The source does not name the network's tensors. They are "obs" and "actions" here, and stamp
// refuses a model that has others.
// Note: The base is floating, as the policy observes how the root turns or moves.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["knee", "hip", "wheel"]
	time: {control_hz: 50, tuned_hz: 50, simulators: {isaaclab: {physics_hz: 200, decimation: 4}}}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0}
		kp: {hip: 10, knee: 20, wheel: 0}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: {hip: 80, otherwise: "unknown"}
		mode: {wheel: "velocity", otherwise: "position"}
	}
	inputs: {
		// Isaac Lab clips a term, scales it, and keeps its history oldest first, filled with the first frame.
		obs: {
			terms: [
				term.#ProjectedGravity,
				term.#JointVel & {joints: ["wheel"]},
				term.#JointVel & {
					name: "jointvel_2"
					joints: ["hip", "knee"]
					history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "first_frame"}
					scale: 0.1
					clip:  10
					order: "clip_then_scale"
				},
			]
		}
	}
	missing_terms: {TODO: "Isaac Lab leaves out each term that has no descriptor, and those in the file make 10 inputs and 3 actions: if the network has more, add the missing terms in their places. Then delete this line"}
	recurrent: {TODO: "the source does not say whether the network has recurrent state: write it, as {h_in: {from: \"h_out\", shape: [1, 1, 64]}}, or delete this line"}
	action: {
		output:    "actions"
		semantics: "raw"
		offset:    "q0"
		scale: {knee: 0.5, hip: 0.25, wheel: 5}
		target_clip: {knee: [0, 1], hip: 2}
	}
	robot: {
		name: "biped"
		base: "floating"
		root: "pelvis"
		quaternion: {TODO: "write the order in which the hardware reports quaternions: \"wxyz\" or \"xyzw\""}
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
