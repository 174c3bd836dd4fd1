// Edit freely: lockstep import replaces this file only while it is unchanged (27d4b2016589).
// Imported from Holosoma: policy.onnx and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The model holds its reference motion, and gives a frame of it as outputs. Add a reference
// section to have the controller take the ref. signals from those, as
// lockstep.cue/contract/holosoma_g1_wbt.cue does.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["knee", "hip", "wheel"]
	time: {
		control_hz: {TODO: "write how many times a second the network runs"}
		tuned_hz: {TODO: "write the rate that the network was trained at, usually the same"}
	}
	actuators: {
		q0: {TODO: "write the default pose in radians, which the source lacks"}
		kp: {hip: 10, knee: 20, wheel: 30}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {
		obs: {
			terms: [{TODO: "the metadata does not give the terms of these 18 values: write them in the alphabetical order of their names in Holosoma, which is not that of its configuration"}]
		}
		// The frame of the motion in the model, played from its start at one frame per tick.
		time_step: {terms: [{name: "time_step", formula: "tick"}]}
	}
	action: {
		output:    "actions"
		semantics: "raw"
		offset:    "q0"
		scale: {TODO: "write what the action is multiplied by: policy_action_scale in Holosoma's configuration"}
		// Holosoma's controller fixes this limit, and that the action is added to the default pose.
		clip: 100
	}
	robot: {
		name: "biped"
		base: {TODO: "write \"floating\" if the root moves freely, or \"fixed\" if it is bolted down"}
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
