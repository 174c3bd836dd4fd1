// General Motion Tracking, as zixuan417/humanoid-general-motion-tracking (commit f36ccfb) runs it in sim2sim.py.
// Its reference quaternions are off unit length by up to 4e-5, so replay its logs with --tolerance 2e-4.
import (
	"list"
	"strings"

	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "gmt"
	description: "Tracks a looping reference motion with a Unitree G1, without its wrists."
	robot: g1.#Robot & {anchor: "pelvis"}
	joints: [for joint in g1.#MotorOrder if !strings.Contains(joint, "wrist") {joint}]
	time: {control_hz: 50, tuned_hz: 50, future_steps: [1, for step in list.Range(5, 100, 5) {step}]}
	actuators: {
		q0: {
			".*_(hip|ankle)_pitch_joint": -0.2
			".*_knee_joint":              0.4
			left_shoulder_roll_joint:     0.4
			right_shoulder_roll_joint:    -0.4
			".*_elbow_joint":             1.2
			otherwise:                    0
		}
		// The source has no wrists. Here they hold their default pose, with the gains of the arms.
		kp: {".*_hip_.*": 100, ".*_knee_joint|waist_.*": 150, otherwise: 40}
		kd: {".*_(hip|ankle)_.*": 2, ".*_knee_joint|waist_.*": 4, otherwise: 5}
	}
	// The policy sees neither the reference's heading nor its horizontal position.
	playback: {
		align: "none"
		loop: {last_frame: "same_as_first", travel: "jump_back"}
		velocities: {difference: "forward", average_frames: 19, beyond_ends: "zeros", between_frames: "held"}
	}
	groups: frame: [
		term.#BaseAngVel & {scale: 0.25},
		{name: "roll_pitch", formula: "rpy(root_quat)[0:2]"},
		term.#JointPosRel,
		term.#JointVel & {scale: {".*_ankle_.*": 0, otherwise: 0.05}},
		term.#PreviousAction & {stage: "raw"},
	]
	inputs: obs: {
		step_layout: "per_step"
		terms: [
			{name: "ref_height", formula: "ref.anchor_pos.z"},
			{name: "ref_roll_pitch", formula: "rpy(ref.anchor_quat)[0:2]"},
			{name: "ref_lin_vel", formula: "rotate_inverse(ref.anchor_quat, ref.anchor_lin_vel)"},
			{name: "ref_yaw_rate", formula: "rotate_inverse(ref.anchor_quat, ref.anchor_ang_vel).z"},
			term.#RefJointPos,
			{group: "frame"},
			{
				name:  "past"
				group: "frame"
				history: {frames: 20, newest_age: 1, layout: "per_frame", order: "oldest_first", fill: "zeros"}
			},
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.5, clip: 10, others: "q0"}
	deployment: stop: {mode: "damp", kd: 3}
}
