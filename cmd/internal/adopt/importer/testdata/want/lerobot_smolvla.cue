// Edit freely: lockstep import replaces this file only while it is unchanged (68cd215a0b70).
// Imported from LeRobot: config.json.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The base is fixed, as the policy does not use the root.
// Note: The network is the policy's model.sample_actions. Give it the images and their masks in the
// order that the comments number them.
// Note: The network gets no image for observation.images.camera3, as in LeRobot when the robot lacks
// that camera.
// Note: The network gets no image for observation.images.empty_camera_0, as in LeRobot when the robot
// lacks that camera.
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
		noise: {shape: [1, 5, 4], random: "normal"}
		"observation.language.tokens": {
			description: "The tokens of the task and a line break, by the tokenizer in the checkpoint's folder tokenizer, padded on the right."
			shape: [1, 6]
			dtype:       "int64"
			supplied_by: "caller"
		}
		"observation.language.attention_mask": {
			description: "False for the tokens that are padding."
			shape: [1, 6]
			dtype:       "bool"
			supplied_by: "caller"
		}
		"observation.state": {
			terms: [
				term.#NormalizedJointPos,
				{name: "padding", formula: "zeros(6)"},
			]
		}
		"observation.images.camera2_mask": {shape: [1], dtype: "bool", terms: [{name: "has_camera", formula: "true"}]}
		// Image 1. The robot has no such camera, so it is black and masked.
		"observation.images.camera1": {shape: [1, 3, 6, 4], terms: [{name: "black", formula: "zeros(72) - 1"}]}
		"observation.images.camera1_mask": {shape: [1], dtype: "bool", terms: [{name: "has_camera", formula: "false"}]}
	}
	outputs: {action: {shape: [1, 5, 4]}}
	images: {
		// Image 0.
		"observation.images.camera2": {
			camera: "top"
			layout: "chw"
			colors: "rgb"
			range: [-1, 1]
			steps: [{
				resize: {
					width:     4
					height:    6
					filter:    "bilinear"
					library:   "torch"
					fit:       "pad"
					anchor:    "bottom_right"
					pad_value: 0
				}
			}]
		}
	}
	cameras: {
		top: {
			width: {TODO: "write the width of observation.images.top in the dataset's meta/info.json. The config's 256 may be its base model's"}
			height: {TODO: "write the height of observation.images.top in the dataset's meta/info.json. The config's 256 may be its base model's"}
			colors: "rgb"
		}
	}
	normalization: {
		applied_by: "controller"
		epsilon:    1e-08
		state: {mean: [10, 40], std: [5, 20]}
		action: {mean: [12, 42], std: [6, 21]}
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
	action: {output: "action", semantics: "target", chunk: {horizon: 5, mode: "queue", replan_ticks: 4}}
	robot: {
		name: "robot"
		base: "fixed"
		root: {TODO: "name the root body, or import again with --robot URDF_OR_MJCF"}
		joints: {joint_0: {limits: "unknown"}, joint_1: {limits: "unknown"}}
	}
}
