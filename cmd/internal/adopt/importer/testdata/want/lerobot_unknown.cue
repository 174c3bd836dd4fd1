// Edit freely: lockstep import replaces this file only while it is unchanged (90bd2c4e6459).
// Imported from LeRobot: config.json.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The base is fixed, as the policy does not use the root.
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
		control_hz: {TODO: "write how many times a second the network runs"}
		tuned_hz: {TODO: "write the rate that the network was trained at, usually the same"}
	}
	actuators: {q0: "unknown", kp: "unknown", kd: "unknown", effort: "unknown"}
	inputs: {
		"observation.state": {
			history: {TODO: "n_obs_steps is 3: write the history that the policy keeps, or delete this line if it keeps none"}
			terms: [term.#NormalizedJointPos]
		}
		"observation.environment_state": {
			history: {TODO: "n_obs_steps is 3: write the history that the policy keeps, or delete this line if it keeps none"}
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
			history: {TODO: "n_obs_steps is 3: write the history that the policy keeps, or delete this line if it keeps none"}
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
	policy_type: {TODO: "import knows act, diffusion, pi0, pi05, smolvla, vqbet, and not \"tdmpc\". It has written only the features and their statistics: read the policy's select_action, add what that does to the state, the images and the action, and any further inputs. Then delete this line"}
	joint_names: {TODO: "the source names no joint: import again with --joints and the names in the dataset's meta/info.json, or make joints and robot.joints those names, in that order, and delete this line"}
	units: {TODO: "LeRobot records positions in degrees, from -100 to 100, from 0 to 100 or in radians, and a checkpoint does not say which: import again with --units, such as --units degrees,gripper=0..100"}
	unread: {TODO: "import does not understand \"horizon\", \"n_action_steps\", \"crop_shape\", \"noise_scheduler_type\", \"num_train_timesteps\", \"num_inference_steps\": if that changes what the policy sees or does, write it into the contract. Then delete this line"}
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
		chunk: {TODO: "write how the output's rows are played, as {horizon: 50, mode: \"queue\", replan_ticks: 25}, or delete this line if it has one row"}
	}
	robot: {
		name: "robot"
		base: "fixed"
		root: {TODO: "name the root body, or import again with --robot URDF_OR_MJCF"}
		joints: {joint_0: {limits: "unknown"}, joint_1: {limits: "unknown"}}
	}
}
