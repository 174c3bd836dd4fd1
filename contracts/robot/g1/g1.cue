// Package g1 describes the Unitree G1. The figures are those of Unitree's model g1_29dof_rev_1_0.
package g1

import "lockstep.cue/schema"

// The robot with 29 joints.
#Robot: schema.#Robot & _legs & _upperBody & {
	name:   "g1"
	motors: #MotorOrder
	bus: unitree: {family: "hg", variants: [5]}
}

// The robot with its 12 leg joints alone.
#LegsOnly: schema.#Robot & _legs & {
	name:   "g1_legs"
	motors: #LegOrder
}

// The order of Unitree's SDK, and of the MJCF and URDF files.
#MotorOrder: [
	"left_hip_pitch_joint", "left_hip_roll_joint", "left_hip_yaw_joint",
	"left_knee_joint", "left_ankle_pitch_joint", "left_ankle_roll_joint",
	"right_hip_pitch_joint", "right_hip_roll_joint", "right_hip_yaw_joint",
	"right_knee_joint", "right_ankle_pitch_joint", "right_ankle_roll_joint",
	"waist_yaw_joint", "waist_roll_joint", "waist_pitch_joint",
	"left_shoulder_pitch_joint", "left_shoulder_roll_joint", "left_shoulder_yaw_joint",
	"left_elbow_joint", "left_wrist_roll_joint", "left_wrist_pitch_joint",
	"left_wrist_yaw_joint", "right_shoulder_pitch_joint", "right_shoulder_roll_joint",
	"right_shoulder_yaw_joint", "right_elbow_joint", "right_wrist_roll_joint",
	"right_wrist_pitch_joint", "right_wrist_yaw_joint",
]

// The first 12 of #MotorOrder.
#LegOrder: [for i, name in #MotorOrder if i < 12 {name}]

// Isaac Lab's order, which goes through the tree level by level.
#BreadthFirstOrder: [
	"left_hip_pitch_joint", "right_hip_pitch_joint", "waist_yaw_joint",
	"left_hip_roll_joint", "right_hip_roll_joint", "waist_roll_joint",
	"left_hip_yaw_joint", "right_hip_yaw_joint", "waist_pitch_joint",
	"left_knee_joint", "right_knee_joint", "left_shoulder_pitch_joint",
	"right_shoulder_pitch_joint", "left_ankle_pitch_joint", "right_ankle_pitch_joint",
	"left_shoulder_roll_joint", "right_shoulder_roll_joint", "left_ankle_roll_joint",
	"right_ankle_roll_joint", "left_shoulder_yaw_joint", "right_shoulder_yaw_joint",
	"left_elbow_joint", "right_elbow_joint", "left_wrist_roll_joint",
	"right_wrist_roll_joint", "left_wrist_pitch_joint", "right_wrist_pitch_joint",
	"left_wrist_yaw_joint", "right_wrist_yaw_joint",
]

// The default pose that several projects share.
#KneesBent: {
	".*_hip_pitch_joint":      -0.312
	".*_knee_joint":           0.669
	".*_ankle_pitch_joint":    -0.363
	".*_shoulder_pitch_joint": 0.2
	left_shoulder_roll_joint:  0.2
	right_shoulder_roll_joint: -0.2
	".*_elbow_joint":          0.6
	otherwise:                 0
	...
}

// The gains that ProtoMotions and Holosoma share, by type of motor.
#ArmatureGains: {
	kp: {
		".*_hip_(pitch|yaw)_joint|waist_yaw_joint": 40.179238471
		".*_(hip_roll|knee)_joint":                 99.098427777
		".*_ankle_.*|waist_(roll|pitch)_joint":     28.501246196
		".*_(shoulder_.*|elbow|wrist_roll)_joint":  14.250623098
		".*_wrist_(pitch|yaw)_joint":               16.778327481
	}
	kd: {
		".*_hip_(pitch|yaw)_joint|waist_yaw_joint": 2.557889765
		".*_(hip_roll|knee)_joint":                 6.308801854
		".*_ankle_.*|waist_(roll|pitch)_joint":     1.814445687
		".*_(shoulder_.*|elbow|wrist_roll)_joint":  0.907222843
		".*_wrist_(pitch|yaw)_joint":               1.068141502
	}
	...
}

_legs: {
	base:       "floating"
	root:       "pelvis"
	quaternion: "wxyz"
	joints: {
		left_hip_pitch_joint: {body: "left_hip_pitch_link", axis: [0, 1, 0], limits: [-2.5307, 2.8798], effort: 88}
		left_hip_roll_joint: {body: "left_hip_roll_link", axis: [1, 0, 0], limits: [-0.5236, 2.9671], effort: 139}
		left_hip_yaw_joint: {body: "left_hip_yaw_link", axis: [0, 0, 1], limits: [-2.7576, 2.7576], effort: 88}
		left_knee_joint: {body: "left_knee_link", axis: [0, 1, 0], limits: [-0.087267, 2.8798], effort: 139}
		left_ankle_pitch_joint: {body: "left_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.87267, 0.5236], effort: 50}
		left_ankle_roll_joint: {body: "left_ankle_roll_link", axis: [1, 0, 0], limits: [-0.2618, 0.2618], effort: 50}
		right_hip_pitch_joint: {body: "right_hip_pitch_link", axis: [0, 1, 0], limits: [-2.5307, 2.8798], effort: 88}
		right_hip_roll_joint: {body: "right_hip_roll_link", axis: [1, 0, 0], limits: [-2.9671, 0.5236], effort: 139}
		right_hip_yaw_joint: {body: "right_hip_yaw_link", axis: [0, 0, 1], limits: [-2.7576, 2.7576], effort: 88}
		right_knee_joint: {body: "right_knee_link", axis: [0, 1, 0], limits: [-0.087267, 2.8798], effort: 139}
		right_ankle_pitch_joint: {body: "right_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.87267, 0.5236], effort: 50}
		right_ankle_roll_joint: {body: "right_ankle_roll_link", axis: [1, 0, 0], limits: [-0.2618, 0.2618], effort: 50}
	}
	bodies: {
		left_hip_pitch_link: {parent: "pelvis", pos: [0, 0.064452, -0.1027]}
		left_hip_roll_link: {parent: "left_hip_pitch_link", pos: [0, 0.052, -0.030465], quat_wxyz: [0.996179, 0, -0.0873386, 0]}
		left_hip_yaw_link: {parent: "left_hip_roll_link", pos: [0.025001, 0, -0.12412]}
		left_knee_link: {parent: "left_hip_yaw_link", pos: [-0.078273, 0.0021489, -0.17734], quat_wxyz: [0.996179, 0, 0.0873386, 0]}
		left_ankle_pitch_link: {parent: "left_knee_link", pos: [0, -0.000094445, -0.30001]}
		left_ankle_roll_link: {parent: "left_ankle_pitch_link", pos: [0, 0, -0.017558]}
		right_hip_pitch_link: {parent: "pelvis", pos: [0, -0.064452, -0.1027]}
		right_hip_roll_link: {parent: "right_hip_pitch_link", pos: [0, -0.052, -0.030465], quat_wxyz: [0.996179, 0, -0.0873386, 0]}
		right_hip_yaw_link: {parent: "right_hip_roll_link", pos: [0.025001, 0, -0.12412]}
		right_knee_link: {parent: "right_hip_yaw_link", pos: [-0.078273, -0.0021489, -0.17734], quat_wxyz: [0.996179, 0, 0.0873386, 0]}
		right_ankle_pitch_link: {parent: "right_knee_link", pos: [0, 0.000094445, -0.30001]}
		right_ankle_roll_link: {parent: "right_ankle_pitch_link", pos: [0, 0, -0.017558]}
	}
}

_upperBody: {
	joints: {
		waist_yaw_joint: {body: "waist_yaw_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 88}
		waist_roll_joint: {body: "waist_roll_link", axis: [1, 0, 0], limits: [-0.52, 0.52], effort: 50}
		waist_pitch_joint: {body: "torso_link", axis: [0, 1, 0], limits: [-0.52, 0.52], effort: 50}
		left_shoulder_pitch_joint: {body: "left_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.0892, 2.6704], effort: 25}
		left_shoulder_roll_joint: {body: "left_shoulder_roll_link", axis: [1, 0, 0], limits: [-1.5882, 2.2515], effort: 25}
		left_shoulder_yaw_joint: {body: "left_shoulder_yaw_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 25}
		left_elbow_joint: {body: "left_elbow_link", axis: [0, 1, 0], limits: [-1.0472, 2.0944], effort: 25}
		left_wrist_roll_joint: {body: "left_wrist_roll_link", axis: [1, 0, 0], limits: [-1.97222, 1.97222], effort: 25}
		left_wrist_pitch_joint: {body: "left_wrist_pitch_link", axis: [0, 1, 0], limits: [-1.61443, 1.61443], effort: 5}
		left_wrist_yaw_joint: {body: "left_wrist_yaw_link", axis: [0, 0, 1], limits: [-1.61443, 1.61443], effort: 5}
		right_shoulder_pitch_joint: {body: "right_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.0892, 2.6704], effort: 25}
		right_shoulder_roll_joint: {body: "right_shoulder_roll_link", axis: [1, 0, 0], limits: [-2.2515, 1.5882], effort: 25}
		right_shoulder_yaw_joint: {body: "right_shoulder_yaw_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 25}
		right_elbow_joint: {body: "right_elbow_link", axis: [0, 1, 0], limits: [-1.0472, 2.0944], effort: 25}
		right_wrist_roll_joint: {body: "right_wrist_roll_link", axis: [1, 0, 0], limits: [-1.97222, 1.97222], effort: 25}
		right_wrist_pitch_joint: {body: "right_wrist_pitch_link", axis: [0, 1, 0], limits: [-1.61443, 1.61443], effort: 5}
		right_wrist_yaw_joint: {body: "right_wrist_yaw_link", axis: [0, 0, 1], limits: [-1.61443, 1.61443], effort: 5}
	}
	bodies: {
		waist_yaw_link: {parent: "pelvis", pos: [0, 0, 0]}
		waist_roll_link: {parent: "waist_yaw_link", pos: [-0.0039635, 0, 0.044]}
		torso_link: {parent: "waist_roll_link", pos: [0, 0, 0]}
		left_shoulder_pitch_link: {parent: "torso_link", pos: [0.0039563, 0.10022, 0.24778], quat_wxyz: [0.990264, 0.139201, 0.000013872, -0.000098687]}
		left_shoulder_roll_link: {parent: "left_shoulder_pitch_link", pos: [0, 0.038, -0.013831], quat_wxyz: [0.990268, -0.139172, 0, 0]}
		left_shoulder_yaw_link: {parent: "left_shoulder_roll_link", pos: [0, 0.00624, -0.1032]}
		left_elbow_link: {parent: "left_shoulder_yaw_link", pos: [0.015783, 0, -0.080518]}
		left_wrist_roll_link: {parent: "left_elbow_link", pos: [0.1, 0.00188791, -0.01]}
		left_wrist_pitch_link: {parent: "left_wrist_roll_link", pos: [0.038, 0, 0]}
		left_wrist_yaw_link: {parent: "left_wrist_pitch_link", pos: [0.046, 0, 0]}
		right_shoulder_pitch_link: {parent: "torso_link", pos: [0.0039563, -0.10021, 0.24778], quat_wxyz: [0.990264, -0.139201, 0.000013872, 0.000098687]}
		right_shoulder_roll_link: {parent: "right_shoulder_pitch_link", pos: [0, -0.038, -0.013831], quat_wxyz: [0.990268, 0.139172, 0, 0]}
		right_shoulder_yaw_link: {parent: "right_shoulder_roll_link", pos: [0, -0.00624, -0.1032]}
		right_elbow_link: {parent: "right_shoulder_yaw_link", pos: [0.015783, 0, -0.080518]}
		right_wrist_roll_link: {parent: "right_elbow_link", pos: [0.1, -0.00188791, -0.01]}
		right_wrist_pitch_link: {parent: "right_wrist_roll_link", pos: [0.038, 0, 0]}
		right_wrist_yaw_link: {parent: "right_wrist_pitch_link", pos: [0.046, 0, 0]}
	}
}
