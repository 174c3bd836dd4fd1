// Edit freely: lockstep import replaces this file only while it is unchanged (52a7706859e7).
// Imported from LeRobot: config.json.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The base is fixed, as the policy does not use the root.
// Note: The network is the policy's model.sample_actions. Give it the images and their masks in the
// order that the comments number them.
// Note: For lockstep data align, name the grippers in training.data.grippers.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	// The names of the dataset's action. LeRobot records the state in the same order.
	joints: ["pan", "gripper"]
	time: {
		control_hz: {TODO: "write how many rows of a chunk are played in a second"}
		tuned_hz: {TODO: "write the rate that the network was trained at, usually the same"}
	}
	actuators: {q0: "unknown", kp: "unknown", kd: "unknown", effort: "unknown"}
	inputs: {
		noise: {shape: [1, 3, 3], random: "normal"}
		"observation.language.tokens": {
			description: "The tokens of the task and a line break, by the tokenizer in google/paligemma-3b-pt-224, padded on the right."
			shape: [1, 2]
			dtype:       "int64"
			supplied_by: "caller"
		}
		"observation.language.attention_mask": {
			description: "False for the tokens that are padding."
			shape: [1, 2]
			dtype:       "bool"
			supplied_by: "caller"
		}
		"observation.state": {
			terms: [
				term.#NormalizedJointPos,
				{name: "padding", formula: "zeros(2)"},
			]
		}
		"observation.images.side_mask": {shape: [1], dtype: "bool", terms: [{name: "has_camera", formula: "true"}]}
		// Image 1. The robot has no such camera, so it is black and masked.
		"observation.images.empty_camera_0": {shape: [1, 3, 4, 4], terms: [{name: "black", formula: "zeros(48) - 1"}]}
		"observation.images.empty_camera_0_mask": {shape: [1], dtype: "bool", terms: [{name: "has_camera", formula: "false"}]}
	}
	outputs: {action: {shape: [1, 3, 3]}}
	images: {
		// Image 0.
		"observation.images.side": {
			camera: "side"
			layout: "chw"
			colors: "rgb"
			range: [-1, 1]
			steps: [{
				resize: {
					width:     4
					height:    4
					filter:    "bilinear"
					library:   "torch"
					fit:       "pad"
					anchor:    "center"
					pad_value: 0
				}
			}]
		}
	}
	cameras: {side: {width: 8, height: 6, colors: "rgb"}}
	normalization: {
		applied_by: "controller"
		epsilon:    1e-08
		state: {q01: [-40, 10], q99: [20, 90]}
		action: {q01: [-10, 20], q99: [30, 80]}
	}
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
		semantics: "raw"
		offset: {pan: "measured", gripper: "none"}
		scale:       1
		measured_at: "observe"
		chunk: {horizon: 3, mode: "queue", replan_ticks: 2}
	}
	robot: {
		name: "robot"
		base: "fixed"
		root: {TODO: "name the root body, or import again with --robot URDF_OR_MJCF"}
		joints: {pan: {limits: "unknown"}, gripper: {limits: "unknown"}}
	}
}
