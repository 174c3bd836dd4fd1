// The motion policy CR7_level1 of ASAP (commit 91df82c), as its sim2real controller runs it.
import (
	"strings"
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_duration: 3.967

contract: schema.#Contract & {
	name:        "asap_mimic"
	description: "Has a Unitree G1 play one motion, which is in the weights. It ends after \(_duration) s."
	robot:       g1.#Robot
	joints: [for joint in g1.#MotorOrder if !strings.Contains(joint, "wrist") {joint}]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {".*_hip_pitch_joint": -0.1, ".*_knee_joint": 0.3, ".*_ankle_pitch_joint": -0.2, otherwise: 0}
		kp: {
			".*_hip_.*":                           100
			".*_knee_joint":                       200
			".*_ankle_.*|.*_shoulder_yaw_joint":   20
			"waist_.*":                            400
			".*_shoulder_pitch_joint":             90
			".*_shoulder_roll_joint|.*_elbow_joint": 60
			left_wrist_yaw_joint:                  "none"
			otherwise:                             4
		}
		kd: {
			".*_hip_.*":                           2.5
			".*_knee_joint|waist_.*":              5
			".*_ankle_roll_joint":                 0.1
			".*_shoulder_pitch_joint":             2
			".*_shoulder_roll_joint|.*_elbow_joint": 1
			".*_shoulder_yaw_joint":               0.4
			otherwise:                             0.2
		}
	}
	signals: handover_action: {
		description: "the last action of the policy that ran before this one"
		type:        "per_joint"
		source:      "given"
	}

	groups: {
		joints_and_gyro: [
			term.#PreviousAction & {name: "actions", stage: "clipped", age: 1, initial: "handover_action"},
			term.#BaseAngVel & {scale: 0.25},
			term.#JointPosRel,
			term.#JointVel & {scale: 0.05},
		]
		gravity_and_phase: [term.#ProjectedGravity, {name: "phase", formula: "time / \(_duration)"}]
	}

	// ASAP sorts its terms by their names, which puts the history in the middle.
	let past = {name: "past", history: {frames: 4, newest_age: 1, layout: "per_term", order: "newest_first", fill: "zeros"}}
	inputs: actor_obs: terms: [
		{group: "joints_and_gyro"},
		{group: "joints_and_gyro"} & past,
		{group: "gravity_and_phase"} & past,
		{group: "gravity_and_phase"},
	]
	action: {output: "action", semantics: "raw", clip: 100, offset: "q0", scale: 0.25, target_clip: "limits", others: "q0"}
	deployment: stop: {mode: "damp", kd: 3}
}
