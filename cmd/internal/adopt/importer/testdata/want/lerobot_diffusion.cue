// Edit freely: lockstep import replaces this file only while it is unchanged (197eed7a20fe).
// Imported from LeRobot: config.json.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The base is fixed, as the policy does not use the root.
// Note: The tensors have the names of LeRobot's features, and the network is the policy without its
// processors, as examples/lerobot/export.py exports it. It resizes and crops the images itself.
// Note: For lockstep data align, name the grippers in training.data.grippers.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["joint_0", "joint_1"]
	time: {
		control_hz: {TODO: "write how many rows of a chunk are played in a second"}
		tuned_hz: {TODO: "write the rate that the network was trained at, usually the same"}
	}
	actuators: {q0: "unknown", kp: "unknown", kd: "unknown", effort: "unknown"}
	inputs: {
		noise: {shape: [1, 8, 2], random: "normal"}
		// DDPM adds fresh noise after each denoising step but the last.
		step_noise: {shape: [1, 9, 8, 2], random: "normal"}
		"observation.state": {
			shape: [1, 3, 2]
			history: {frames: 3, layout: "per_frame", order: "oldest_first", fill: "first_frame"}
			terms: [term.#NormalizedJointPos]
		}
		"observation.environment_state": {
			shape: [1, 3, 3]
			history: {frames: 3, layout: "per_frame", order: "oldest_first", fill: "first_frame"}
			terms: [{
				name:    "observation_environment_state"
				formula: "observation_environment_state"
				normalize: {mean: [1, 2, 3], std: [4, 5, 6], epsilon: 1e-08}
			}]
		}
	}
	signals: {
		observation_environment_state: {
			type: "array"
			shape: [3]
			source: {TODO: "write where your program gets this on the robot: \"measured\", \"estimated\" or \"given\""}
			description: "The dataset's observation.environment_state, in its order and units."
		}
	}
	images: {
		"observation.image": {
			camera: "image"
			layout: "chw"
			colors: "rgb"
			range: [0, 1]
			history: {frames: 3, order: "oldest_first", fill: "first_frame"}
			mean: [0.5, 0.25, 0.75]
			std: [0.5, 0.25, 0.25]
			normalized_by: "controller"
		}
	}
	cameras: {image: {width: 8, height: 6, colors: "rgb"}}
	normalization: {
		applied_by: "controller"
		epsilon:    1e-08
		state: {min: [-50, 0], max: [50, 100]}
		action: {min: [-5, 30], max: [15, 70]}
	}
	joint_names: {TODO: "the source names no joint: import again with --joints and the names in the dataset's meta/info.json, or make joints and robot.joints those names, in that order, and delete this line"}
	units: {TODO: "LeRobot records positions in degrees, from -100 to 100, from 0 to 100 or in radians, and a checkpoint does not say which: import again with --units, such as --units degrees,gripper=0..100"}
	training: {
		data: {
			hz: {TODO: "write the dataset's fps, which is in its meta/info.json"}
			label_offset:  0
			state_column:  "observation.state"
			action_column: "action"
		}
	}
	action: {
		output:    "action"
		semantics: "target"
		chunk: {horizon: 8, mode: "queue", replan_ticks: 6, first_row: 2}
	}
	robot: {
		name: "robot"
		base: "fixed"
		root: {TODO: "name the root body, or import again with --robot URDF_OR_MJCF"}
		joints: {joint_0: {limits: "unknown"}, joint_1: {limits: "unknown"}}
	}
}
