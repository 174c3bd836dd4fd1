// Edit freely: lockstep import replaces this file only while it is unchanged (13a7610d6372).
// Imported from unitree_rl_lab: unitree_lab.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: unitree_rl_lab's exporter rounded every number to three significant digits: gains, default
// pose, scales and step_dt. Put in the training values if you have them.
// Note: The base is floating, as the policy observes how the root turns or moves.
// Note: Kd is zero for "wheel", so the motor does not damp.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	// The motors at joint_ids_map. The source's gains are in motor order, and its other lists in this one.
	joints: ["wheel", "hip", "knee"]
	time: {control_hz: 60, tuned_hz: 60}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0.3}
		kp: {hip: 10, knee: 20, wheel: 30}
		kd: {hip: 1, knee: 2, wheel: 0}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {
		// The controller fixes the tensors' names, the form of a history, and that the command is clipped to
		// its ranges.
		obs: {
			history: {frames: 2, layout: "per_frame", order: "oldest_first", fill: "first_frame"}
			terms: [
				term.#BaseAngVel & {scale: 0.2, clip: 5, order: "clip_then_scale"},
				term.#Command & {clip: [[-1, 1.5], [-0.5, 0.5], [-1.5, 1.5]]},
				term.#JointPosRel & {joints: ["knee", "hip"], scale: {knee: 1, hip: 2}},
				{
					name:    "gait_phase"
					formula: "vec(sin(2 * pi * cycle(clock, period)), cos(2 * pi * cycle(clock, period)))"
					params: {
						period: 0.6
						clock: {TODO: "the controller advances this clock whenever it reads it, in a reset too: write \"time + 2 * dt\" to follow it, or \"time\" to start from 0"}
					}
				},
				term.#PreviousAction & {stage: "raw", age: 1},
			]
		}
	}
	action: {
		output:    "actions"
		semantics: "raw"
		offset:    "q0"
		scale: {wheel: 0.5, otherwise: 0.25}
		target_clip: {hip: [-1, 2], otherwise: 1}
	}
	robot: {
		name: "biped"
		base: "floating"
		root: "pelvis"
		// Unitree's SDK reports w first.
		quaternion: "wxyz"
		// As given with --joints.
		motors: ["hip", "knee", "wheel"]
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
