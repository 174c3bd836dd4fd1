// Edit freely: lockstep import replaces this file only while it is unchanged (44759068c57b).
// Imported from LEAPP: leapp.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The base is floating, as the policy observes how the root turns or moves.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["hip", "knee", "wheel"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {TODO: "write the default pose in radians, which the source lacks"}
		kp: {TODO: "write the stiffness in N·m/rad, which the source lacks"}
		kd: {TODO: "write the damping in N·m·s/rad, which the source lacks"}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {q: {terms: [term.#JointPos]}, quat: {terms: [term.#BaseQuat & {params: {order: "xyzw"}}]}}
	recurrent: {h_in: {from: "h_out", shape: [5, 1, 3]}}
	outputs: {gains: {per_joint: true}}
	action: {
		output:    "targets"
		semantics: "target"
		command: {kp: {hip: "outputs.gains", knee: "outputs.gains"}}
		joints: ["knee", "hip"]
		others: {TODO: "say what the joints do that the action does not drive: \"q0\" holds the default pose, and a signal's name follows that signal"}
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
