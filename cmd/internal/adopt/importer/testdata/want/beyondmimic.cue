// Edit freely: lockstep import replaces this file only while it is unchanged (9e2a0f134d8f).
// Imported from BeyondMimic or mjlab: policy.onnx and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The exporter rounded every list to three decimals: gains, default pose and action scale. A
// scale of 0.0745 reads 0.075, which is 0.7 % more. Put in the training values if you have them.
// Note: The model holds its reference motion, and gives a frame of it as outputs. Add a reference
// section to have the controller take the ref. signals from those, as
// lockstep.cue/contract/holosoma_g1_wbt.cue does.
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
		future_steps: [0]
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
				{name: "motion_command", formula: "vec(ref.joint_pos, ref.joint_vel)"},
				term.#RefAnchorRot6D & {params: {layout: "xy_rows"}},
				term.#PreviousAction & {
					stage: "raw"
					age:   1
					history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}
				},
			]
		}
		// The frame of the motion in the model, played from its start at one frame per tick.
		time_step: {terms: [{name: "time_step", formula: "tick"}]}
	}
	scales_and_clips: {TODO: "the metadata records no scale or clip of a term, and no clip of the action: add those of the training configuration, if it has any, and delete this line"}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	robot: {
		name: "biped"
		base: {TODO: "write \"floating\" if the root moves freely, or \"fixed\" if it is bolted down"}
		root:   "pelvis"
		anchor: "shin"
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
