// Edit freely: lockstep import replaces this file only while it is unchanged (4f0570566550).
// Imported from BeyondMimic or mjlab: policy.onnx and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The exporter rounded every list to three decimals: gains, default pose and action scale. A
// scale of 0.0745 reads 0.075, which is 0.7 % more. Put in the training values if you have them.
// Note: base_ang_vel is in the root's frame, as on mjlab's own robots. If yours was trained with its
// gyro "imu_ang_vel" rotated or on another body, import again with --robot and that MJCF.
// Note: The model holds its reference motion, and gives a frame of it as outputs. Add a reference
// section to have the controller take the ref. signals from those, as
// lockstep.cue/contract/holosoma_g1_wbt.cue does.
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
	time: {
		control_hz: {TODO: "write how many times a second the network runs"}
		tuned_hz: {TODO: "write the rate that the network was trained at, usually the same"}
	}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0.3}
		kp: {hip: 10, knee: 20, wheel: 30}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {
		obs: {
			terms: [
				term.#Command & {scale: [2, 2, 0.25]},
				term.#BaseAngVel,
				term.#JointVel & {
					history: {frames: 4, layout: "per_term", order: "oldest_first", fill: "first_frame"}
					scale: 0.05
					clip:  10
					order: "clip_then_scale"
				},
			]
		}
		// The frame of the motion in the model, played from its start at one frame per tick.
		time_step: {terms: [{name: "time_step", formula: "tick"}]}
	}
	action_clip: {TODO: "the metadata records no clip of the action: add that of the training configuration, if it has one, and delete this line"}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: {knee: 0.5, otherwise: 0.25}}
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
