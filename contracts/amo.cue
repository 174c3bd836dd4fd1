// The whole-body controller of AMO (commit 6a2be3f), as its play_amo.py runs it. An adapter feeds the policy.
import (
	"strings"
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_joints: [for joint in g1.#MotorOrder if !strings.Contains(joint, "wrist") {joint}]
_legsAndWaist: _joints[:15]
_arms:         _joints[15:]
_frames: {layout: "per_frame", order: "oldest_first", fill: "zeros"}

contract: schema.#Contract & {
	name:        "amo"
	description: "Walks a Unitree G1 with 23 joints, at a commanded height and orientation of the torso."
	robot: {
		name:       "g1_23"
		base:       "floating"
		root:       "pelvis"
		quaternion: "wxyz"
		joints: {for joint in _joints {(joint): {limits: g1.#Robot.joints[joint].limits, effort: g1.#Robot.joints[joint].effort}}}
	}
	joints: _joints
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {
			".*_hip_pitch_joint":                        -0.1
			".*_(knee|elbow)_joint":                     0.3
			".*_ankle_pitch_joint|right_shoulder_yaw_joint": -0.2
			".*_shoulder_pitch_joint":                   0.5
			left_shoulder_yaw_joint:                     0.2
			otherwise:                                   0
		}
		kp: {
			".*_hip_.*":             150
			".*_knee_joint":         300
			".*_ankle_roll_joint":   20
			"waist_.*":              400
			".*_shoulder_yaw_joint": 40
			".*_elbow_joint":        60
			otherwise:               80
		}
		kd: {".*_knee_joint": 4, "waist_.*": 15, ".*_(ankle_roll|shoulder_yaw|elbow)_joint": 1, otherwise: 2}
	}
	signals: command: names: ["vx", "heading", "vy", "height", "torso_yaw", "torso_pitch", "torso_roll"]

	values: {
		height:        "0.75 + command.height"
		torso:         "command[4:7]"
		standing:      "abs(command.vx) < 0.1"
		heading_error: "select(past(standing, 1, true), 0, yaw(root_quat) - command.heading)"
		next_gait:     "(gait + 1.3 * dt) % 1"
		near_rest:     "abs(next_gait - 0.25) < 0.05"
	}
	// Each leg has a phase. Both rest at 0.25, and they part when the robot starts to walk.
	state: gait: {
		initial: [0.25, 0.25]
		update: "select(standing && any(near_rest), 0.25, select(!standing && all(near_rest), vec(0.25, 0.75), next_gait))"
		when:   "after_read"
	}

	networks: adapter: {
		inputs: adapter_input: {
			terms: [{name: "pose", formula: "vec(height, torso)"}, term.#JointPos & {name: "arms", joints: _arms}]
			normalize: _adapterInput & {epsilon: 1e-8}
		}
		outputs: adapter_output: shape: [1, 15]
	}
	groups: frame: [
		term.#BaseAngVel & {scale: 0.25},
		{name: "roll_pitch", formula: "rpy(root_quat)[0:2]"},
		{name: "heading", formula: "vec(sin(heading_error), cos(heading_error))"},
		term.#JointPosRel,
		term.#JointVel & {scale: 0.05},
		term.#PreviousAction & {stage: "clipped", age: 1},
		{name: "arm_action", formula: "past((joint_pos - q0) / 0.25, 1, 0)", joints: _arms},
		{name: "gait_sine", formula: "sin(2 * pi * gait)"},
		{name: "adapted_pose", formula: "outputs.adapter_output", denormalize: _adapterOutput},
	]
	networks: policy: {
		inputs: obs: terms: [
			{group: "frame"},
			term.#JointPos & {name: "arms", joints: _arms},
			{name: "goal", formula: "vec(command.vx, command.vy, 0, torso, height, height, height)"},
			{name: "privileged", formula: "zeros(3)"},
			{group: "frame", name: "past", history: _frames & {frames: 10, newest_age: 1}},
		]
		inputs: extra_history: {terms: [{group: "frame"}], history: _frames & {frames: 25}}
		outputs: actions: shape: [1, 15]
	}

	action: {output: "actions", joints: _legsAndWaist, semantics: "raw", clip: 40, offset: "q0", scale: 0.25, others: "q0"}
	deployment: stop: {mode: "damp", kd: 3}
}

// The statistics of adapter_norm_stats.pt.
_adapterInput: {
	mean: [
		0.64939415, 0.0083560348, 0.51980692, -0.0028908479, -0.18861695, 0.41743934, -0.29657143, 0.6869067,
		-0.20802373, -0.40324974, 0.27496234, 0.71649849,
	]
	std: [
		0.08622849, 0.90557003, 0.59906614, 0.40377101, 0.47366044, 0.43293589, 0.3559666, 0.560229,
		0.49676889, 0.46623585, 0.3224996, 0.5674631,
	]
}
_adapterOutput: {
	mean: [
		-0.86493677, -0.014551486, -0.014272787, 1.0845364, -0.44747725, -0.015654007, -0.86407024, 0.013817454,
		0.0091878548, 1.0846158, -0.44848031, 0.013866172, 0.005789056, 0.00010137135, 0.19727236,
	]
	std: [
		0.39667696, 0.18091132, 0.19640291, 0.51467592, 0.28803846, 0.071413405, 0.39789045, 0.18143976,
		0.19595788, 0.51491994, 0.28739879, 0.071551345, 0.71152204, 0.36075437, 0.32624274,
	]
}
