// Package h1 describes the Unitree H1. The figures are those of unitree_mujoco's model.
package h1

import "lockstep.cue/schema"

// The robot with 19 joints. Its IMU is in the torso.
#Robot: schema.#Robot & {
	name:       "h1"
	base:       "floating"
	root:       "pelvis"
	quaternion: "wxyz"
	motors:     #MotorOrder
	imu: body: "torso_link"
	bus: unitree: {family: "go", motor_mode: {".*_(hip_.*|knee_joint)|torso_joint": 10, otherwise: 1}}
	joints: {
		left_hip_yaw_joint: {body: "left_hip_yaw_link", axis: [0, 0, 1], limits: [-0.43, 0.43], effort: 200}
		left_hip_roll_joint: {body: "left_hip_roll_link", axis: [1, 0, 0], limits: [-0.43, 0.43], effort: 200}
		left_hip_pitch_joint: {body: "left_hip_pitch_link", axis: [0, 1, 0], limits: [-3.14, 2.53], effort: 200}
		left_knee_joint: {body: "left_knee_link", axis: [0, 1, 0], limits: [-0.26, 2.05], effort: 300}
		left_ankle_joint: {body: "left_ankle_link", axis: [0, 1, 0], limits: [-0.87, 0.52], effort: 40}
		right_hip_yaw_joint: {body: "right_hip_yaw_link", axis: [0, 0, 1], limits: [-0.43, 0.43], effort: 200}
		right_hip_roll_joint: {body: "right_hip_roll_link", axis: [1, 0, 0], limits: [-0.43, 0.43], effort: 200}
		right_hip_pitch_joint: {body: "right_hip_pitch_link", axis: [0, 1, 0], limits: [-3.14, 2.53], effort: 200}
		right_knee_joint: {body: "right_knee_link", axis: [0, 1, 0], limits: [-0.26, 2.05], effort: 300}
		right_ankle_joint: {body: "right_ankle_link", axis: [0, 1, 0], limits: [-0.87, 0.52], effort: 40}
		torso_joint: {body: "torso_link", axis: [0, 0, 1], limits: [-2.35, 2.35], effort: 200}
		left_shoulder_pitch_joint: {body: "left_shoulder_pitch_link", axis: [0, 1, 0], limits: [-2.87, 2.87], effort: 40}
		left_shoulder_roll_joint: {body: "left_shoulder_roll_link", axis: [1, 0, 0], limits: [-0.34, 3.11], effort: 40}
		left_shoulder_yaw_joint: {body: "left_shoulder_yaw_link", axis: [0, 0, 1], limits: [-1.3, 4.45], effort: 18}
		left_elbow_joint: {body: "left_elbow_link_ball_hand", axis: [0, 1, 0], limits: [-1.25, 2.61], effort: 18}
		right_shoulder_pitch_joint: {body: "right_shoulder_pitch_link", axis: [0, 1, 0], limits: [-2.87, 2.87], effort: 40}
		right_shoulder_roll_joint: {body: "right_shoulder_roll_link", axis: [1, 0, 0], limits: [-3.11, 0.34], effort: 40}
		right_shoulder_yaw_joint: {body: "right_shoulder_yaw_link", axis: [0, 0, 1], limits: [-4.45, 1.3], effort: 18}
		right_elbow_joint: {body: "right_elbow_link_ball_hand", axis: [0, 1, 0], limits: [-1.25, 2.61], effort: 18}
	}
	bodies: {
		left_hip_yaw_link: {parent: "pelvis", pos: [0, 0.0875, -0.1742]}
		left_hip_roll_link: {parent: "left_hip_yaw_link", pos: [0.039468, 0, 0]}
		left_hip_pitch_link: {parent: "left_hip_roll_link", pos: [0, 0.11536, 0]}
		left_knee_link: {parent: "left_hip_pitch_link", pos: [0, 0, -0.4]}
		left_ankle_link: {parent: "left_knee_link", pos: [0, 0, -0.4]}
		right_hip_yaw_link: {parent: "pelvis", pos: [0, -0.0875, -0.1742]}
		right_hip_roll_link: {parent: "right_hip_yaw_link", pos: [0.039468, 0, 0]}
		right_hip_pitch_link: {parent: "right_hip_roll_link", pos: [0, -0.11536, 0]}
		right_knee_link: {parent: "right_hip_pitch_link", pos: [0, 0, -0.4]}
		right_ankle_link: {parent: "right_knee_link", pos: [0, 0, -0.4]}
		torso_link: {parent: "pelvis", pos: [0, 0, 0]}
		left_shoulder_pitch_link: {parent: "torso_link", pos: [0.0055, 0.15535, 0.42999], quat_wxyz: [0.9762963478, 0.2164380771, 0, 0]}
		left_shoulder_roll_link: {parent: "left_shoulder_pitch_link", pos: [-0.0055, 0.0565, -0.0165], quat_wxyz: [0.9762963478, -0.2164380771, 0, 0]}
		left_shoulder_yaw_link: {parent: "left_shoulder_roll_link", pos: [0, 0, -0.1343]}
		left_elbow_link_ball_hand: {parent: "left_shoulder_yaw_link", pos: [0.0185, 0, -0.198]}
		right_shoulder_pitch_link: {parent: "torso_link", pos: [0.0055, -0.15535, 0.42999], quat_wxyz: [0.9762963478, -0.2164380771, 0, 0]}
		right_shoulder_roll_link: {parent: "right_shoulder_pitch_link", pos: [-0.0055, -0.0565, -0.0165], quat_wxyz: [0.9762963478, 0.2164380771, 0, 0]}
		right_shoulder_yaw_link: {parent: "right_shoulder_roll_link", pos: [0, 0, -0.1343]}
		right_elbow_link_ball_hand: {parent: "right_shoulder_yaw_link", pos: [0.0185, 0, -0.198]}
	}
}

// The slots of Unitree's SDK. Slot 9 has no motor.
#MotorOrder: [
	"right_hip_roll_joint", "right_hip_pitch_joint", "right_knee_joint",
	"left_hip_roll_joint", "left_hip_pitch_joint", "left_knee_joint",
	"torso_joint", "left_hip_yaw_joint", "right_hip_yaw_joint",
	"-", "left_ankle_joint", "right_ankle_joint",
	"right_shoulder_pitch_joint", "right_shoulder_roll_joint", "right_shoulder_yaw_joint",
	"right_elbow_joint", "left_shoulder_pitch_joint", "left_shoulder_roll_joint",
	"left_shoulder_yaw_joint", "left_elbow_joint",
]

// The joints in that order, without the empty slots. It is not a list for `motors`.
#JointOrder: [for name in #MotorOrder if name != "-" {name}]
