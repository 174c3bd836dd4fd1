// A contract for a small biped. Replace every value with what your policy was trained with,
// and run "lockstep check contract.cue" as you go.
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"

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

		// How the hardware orders its motors and its quaternions.
		motors: ["left_hip", "left_knee", "right_hip", "right_knee"]
		quaternion: "wxyz"
	}

	// The order that the network was trained with.
	joints: ["left_hip", "right_hip", "left_knee", "right_knee"]

	time: {control_hz: 50, tuned_hz: 50, simulators: mujoco: {physics_hz: 500, decimation: 10}}

	// One value for all joints, or a map from names and regular expressions.
	actuators: {
		q0: {".*_knee": 0.3, otherwise: -0.15}
		kp: {".*_hip": 100, ".*_knee": 150}
		kd:     2
		effort: 80
	}

	// "obs" and "actions" are the names of the tensors in the ONNX file.
	inputs: obs: terms: [
		term.#BaseAngVel & {scale: 0.25},
		term.#ProjectedGravity,
		term.#Command,
		term.#JointPosRel,
		term.#JointVel & {scale: 0.05},
		term.#PreviousAction & {stage: "raw"},
	]
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}

	training: gamma: 0.99
}
