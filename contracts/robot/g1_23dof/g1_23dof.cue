// Package g1_23dof describes the Unitree G1 with 23 joints. The figures are those of unitree_mujoco's model.
package g1_23dof

import "lockstep.cue/schema"

// The robot, in the build rev_1_0.
#Robot: schema.#Robot & {
	name:       "g1_23dof"
	base:       "floating"
	root:       "pelvis"
	quaternion: "wxyz"
	motors:     #MotorOrder
	bus: unitree: {family: "hg", variants: [4]}
	joints: {
		left_hip_pitch_joint: {body: "left_hip_pitch_link", axis: [0, 1, 0], limits: [-2.5307, 2.8798], effort: 88}
		left_hip_roll_joint: {body: "left_hip_roll_link", axis: [1, 0, 0], limits: [-0.5236, 2.9671], effort: 88}
		left_hip_yaw_joint: {body: "left_hip_yaw_link", axis: [0, 0, 1], limits: [-2.7576, 2.7576], effort: 88}
		left_knee_joint: {body: "left_knee_link", axis: [0, 1, 0], limits: [-0.087267, 2.8798], effort: 139}
		left_ankle_pitch_joint: {body: "left_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.87267, 0.5236], effort: 50}
		left_ankle_roll_joint: {body: "left_ankle_roll_link", axis: [1, 0, 0], limits: [-0.2618, 0.2618], effort: 50}
		right_hip_pitch_joint: {body: "right_hip_pitch_link", axis: [0, 1, 0], limits: [-2.5307, 2.8798], effort: 88}
		right_hip_roll_joint: {body: "right_hip_roll_link", axis: [1, 0, 0], limits: [-2.9671, 0.5236], effort: 88}
		right_hip_yaw_joint: {body: "right_hip_yaw_link", axis: [0, 0, 1], limits: [-2.7576, 2.7576], effort: 88}
		right_knee_joint: {body: "right_knee_link", axis: [0, 1, 0], limits: [-0.087267, 2.8798], effort: 139}
		right_ankle_pitch_joint: {body: "right_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.87267, 0.5236], effort: 50}
		right_ankle_roll_joint: {body: "right_ankle_roll_link", axis: [1, 0, 0], limits: [-0.2618, 0.2618], effort: 50}
		waist_yaw_joint: {body: "torso_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 88}
		left_shoulder_pitch_joint: {body: "left_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.0892, 2.6704], effort: 25}
		left_shoulder_roll_joint: {body: "left_shoulder_roll_link", axis: [1, 0, 0], limits: [-1.5882, 2.2515], effort: 25}
		left_shoulder_yaw_joint: {body: "left_shoulder_yaw_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 25}
		left_elbow_joint: {body: "left_elbow_link", axis: [0, 1, 0], limits: [-1.0472, 2.0944], effort: 25}
		left_wrist_roll_joint: {body: "left_wrist_roll_rubber_hand", axis: [1, 0, 0], limits: [-1.97222, 1.97222], effort: 25}
		right_shoulder_pitch_joint: {body: "right_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.0892, 2.6704], effort: 25}
		right_shoulder_roll_joint: {body: "right_shoulder_roll_link", axis: [1, 0, 0], limits: [-2.2515, 1.5882], effort: 25}
		right_shoulder_yaw_joint: {body: "right_shoulder_yaw_link", axis: [0, 0, 1], limits: [-2.618, 2.618], effort: 25}
		right_elbow_joint: {body: "right_elbow_link", axis: [0, 1, 0], limits: [-1.0472, 2.0944], effort: 25}
		right_wrist_roll_joint: {body: "right_wrist_roll_rubber_hand", axis: [1, 0, 0], limits: [-1.97222, 1.97222], effort: 25}
	}
	bodies: {
		left_hip_pitch_link: {parent: "pelvis", pos: [0, 0.064452, -0.1027]}
		left_hip_roll_link: {parent: "left_hip_pitch_link", pos: [0, 0.052, -0.030465], quat_wxyz: [0.9961786857, 0, -0.0873385724, 0]}
		left_hip_yaw_link: {parent: "left_hip_roll_link", pos: [0.025001, 0, -0.12412]}
		left_knee_link: {parent: "left_hip_yaw_link", pos: [-0.078273, 0.0021489, -0.17734], quat_wxyz: [0.9961786857, 0, 0.0873385724, 0]}
		left_ankle_pitch_link: {parent: "left_knee_link", pos: [0, -9.4445e-05, -0.30001]}
		left_ankle_roll_link: {parent: "left_ankle_pitch_link", pos: [0, 0, -0.017558]}
		right_hip_pitch_link: {parent: "pelvis", pos: [0, -0.064452, -0.1027]}
		right_hip_roll_link: {parent: "right_hip_pitch_link", pos: [0, -0.052, -0.030465], quat_wxyz: [0.9961786857, 0, -0.0873385724, 0]}
		right_hip_yaw_link: {parent: "right_hip_roll_link", pos: [0.025001, 0, -0.12412]}
		right_knee_link: {parent: "right_hip_yaw_link", pos: [-0.078273, -0.0021489, -0.17734], quat_wxyz: [0.9961786857, 0, 0.0873385724, 0]}
		right_ankle_pitch_link: {parent: "right_knee_link", pos: [0, 9.4445e-05, -0.30001]}
		right_ankle_roll_link: {parent: "right_ankle_pitch_link", pos: [0, 0, -0.017558]}
		torso_link: {parent: "pelvis", pos: [-0.0039635, 0, 0.054]}
		left_shoulder_pitch_link: {parent: "torso_link", pos: [0.0039563, 0.10022, 0.23778], quat_wxyz: [0.9902641396, 0.1392010196, 1.38722e-05, -9.86868e-05]}
		left_shoulder_roll_link: {parent: "left_shoulder_pitch_link", pos: [0, 0.038, -0.013831], quat_wxyz: [0.9902682191, -0.1391720308, 0, 0]}
		left_shoulder_yaw_link: {parent: "left_shoulder_roll_link", pos: [0, 0.00624, -0.1032]}
		left_elbow_link: {parent: "left_shoulder_yaw_link", pos: [0.015783, 0, -0.080518]}
		left_wrist_roll_rubber_hand: {parent: "left_elbow_link", pos: [0.1, 0.00188791, -0.01]}
		right_shoulder_pitch_link: {parent: "torso_link", pos: [0.0039563, -0.10021, 0.23778], quat_wxyz: [0.9902641396, -0.1392010196, 1.38722e-05, 9.86868e-05]}
		right_shoulder_roll_link: {parent: "right_shoulder_pitch_link", pos: [0, -0.038, -0.013831], quat_wxyz: [0.9902682191, 0.1391720308, 0, 0]}
		right_shoulder_yaw_link: {parent: "right_shoulder_roll_link", pos: [0, -0.00624, -0.1032]}
		right_elbow_link: {parent: "right_shoulder_yaw_link", pos: [0.015783, 0, -0.080518]}
		right_wrist_roll_rubber_hand: {parent: "right_elbow_link", pos: [0.1, -0.00188791, -0.01]}
	}
}

// The motors keep the slots of the robot with 29 joints, as in Unitree's examples. One of its documents numbers them
// without gaps, so confirm the arms with lockstep run --check.
#MotorOrder: [
	"left_hip_pitch_joint", "left_hip_roll_joint", "left_hip_yaw_joint",
	"left_knee_joint", "left_ankle_pitch_joint", "left_ankle_roll_joint",
	"right_hip_pitch_joint", "right_hip_roll_joint", "right_hip_yaw_joint",
	"right_knee_joint", "right_ankle_pitch_joint", "right_ankle_roll_joint",
	"waist_yaw_joint", "-", "-",
	"left_shoulder_pitch_joint", "left_shoulder_roll_joint", "left_shoulder_yaw_joint",
	"left_elbow_joint", "left_wrist_roll_joint", "-",
	"-", "right_shoulder_pitch_joint", "right_shoulder_roll_joint",
	"right_shoulder_yaw_joint", "right_elbow_joint", "right_wrist_roll_joint",
]

// The joints in that order, without the empty slots. It is not a list for `motors`.
#JointOrder: [for name in #MotorOrder if name != "-" {name}]
