// The velocity policy of unitree_rl_lab (commit e72a072), as its C++ controller runs it.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "unitree_lab_g1"
	description: "Walks a Unitree G1 at a commanded velocity."
	robot:       g1.#Robot
	joints:      g1.#BreadthFirstOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {
			".*_hip_pitch_joint":      -0.1
			".*_knee_joint":           0.3
			".*_ankle_pitch_joint":    -0.2
			".*_shoulder_pitch_joint": 0.3
			left_shoulder_roll_joint:  0.25
			right_shoulder_roll_joint: -0.25
			".*_elbow_joint":          0.97
			left_wrist_roll_joint:     0.15
			right_wrist_roll_joint:    -0.15
			otherwise:                 0
		}
		kp: {".*_hip_.*": 100, ".*_knee_joint": 150, "waist_.*": 200, otherwise: 40}
		kd: {".*_(hip|ankle)_.*": 2, ".*_knee_joint": 4, "waist_.*": 5, otherwise: 10}
	}
	inputs: obs: {
		history: {frames: 5, layout: "per_term", order: "oldest_first", fill: "first_frame"}
		terms: [
			term.#BaseAngVel & {scale: 0.2},
			term.#ProjectedGravity,
			term.#Command & {clip: [[-0.5, 1.0], [-0.3, 0.3], [-0.2, 0.2]]},
			term.#JointPosRel,
			term.#JointVel & {scale: 0.05},
			term.#PreviousAction & {stage: "raw", age: 1},
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 3}
}
