// Package h1_2 describes the Unitree H1-2 without hands. The figures are those of unitree_mujoco's model.
package h1_2

import "lockstep.cue/schema"

// The robot with 27 joints. Its IMU is in the torso. Unitree publishes no variant for it, so state the one that yours reports.
#Robot: schema.#Robot & {
	name:       "h1_2"
	base:       "floating"
	root:       "pelvis"
	quaternion: "wxyz"
	motors:     #MotorOrder
	imu: body: "torso_link"
	bus: unitree: family: "hg"
	joints: {
		left_hip_yaw_joint: {body: "left_hip_yaw_link", axis: [0, 0, 1], limits: [-0.43, 0.43], effort: 200}
		left_hip_pitch_joint: {body: "left_hip_pitch_link", axis: [0, 1, 0], limits: [-3.14, 2.5], effort: 200}
		left_hip_roll_joint: {body: "left_hip_roll_link", axis: [1, 0, 0], limits: [-0.43, 3.14], effort: 200}
		left_knee_joint: {body: "left_knee_link", axis: [0, 1, 0], limits: [-0.12, 2.19], effort: 300}
		left_ankle_pitch_joint: {body: "left_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.897334, 0.523598], effort: 60}
		left_ankle_roll_joint: {body: "left_ankle_roll_link", axis: [1, 0, 0], limits: [-0.261799, 0.261799], effort: 40}
		right_hip_yaw_joint: {body: "right_hip_yaw_link", axis: [0, 0, 1], limits: [-0.43, 0.43], effort: 200}
		right_hip_pitch_joint: {body: "right_hip_pitch_link", axis: [0, 1, 0], limits: [-3.14, 2.5], effort: 200}
		right_hip_roll_joint: {body: "right_hip_roll_link", axis: [1, 0, 0], limits: [-3.14, 0.43], effort: 200}
		right_knee_joint: {body: "right_knee_link", axis: [0, 1, 0], limits: [-0.12, 2.19], effort: 300}
		right_ankle_pitch_joint: {body: "right_ankle_pitch_link", axis: [0, 1, 0], limits: [-0.897334, 0.523598], effort: 60}
		right_ankle_roll_joint: {body: "right_ankle_roll_link", axis: [1, 0, 0], limits: [-0.261799, 0.261799], effort: 40}
		torso_joint: {body: "torso_link", axis: [0, 0, 1], limits: [-2.35, 2.35], effort: 200}
		left_shoulder_pitch_joint: {body: "left_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.14, 1.57], effort: 40}
		left_shoulder_roll_joint: {body: "left_shoulder_roll_link", axis: [1, 0, 0], limits: [-0.38, 3.4], effort: 40}
		left_shoulder_yaw_joint: {body: "left_shoulder_yaw_link", axis: [0, 0, 1], limits: [-2.66, 3.01], effort: 18}
		left_elbow_joint: {body: "left_elbow_link", axis: [0, 1, 0], limits: [-0.95, 3.18], effort: 18}
		left_wrist_roll_joint: {body: "left_wrist_roll_link", axis: [1, 0, 0], limits: [-3.01, 2.75], effort: 19}
		left_wrist_pitch_joint: {body: "left_wrist_pitch_link", axis: [0, 1, 0], limits: [-0.4625, 0.4625], effort: 19}
		left_wrist_yaw_joint: {body: "left_wrist_yaw_link", axis: [0, 0, 1], limits: [-1.27, 1.27], effort: 19}
		right_shoulder_pitch_joint: {body: "right_shoulder_pitch_link", axis: [0, 1, 0], limits: [-3.14, 1.57], effort: 40}
		right_shoulder_roll_joint: {body: "right_shoulder_roll_link", axis: [1, 0, 0], limits: [-3.4, 0.38], effort: 40}
		right_shoulder_yaw_joint: {body: "right_shoulder_yaw_link", axis: [0, 0, 1], limits: [-3.01, 2.66], effort: 18}
		right_elbow_joint: {body: "right_elbow_link", axis: [0, 1, 0], limits: [-0.95, 3.18], effort: 18}
		right_wrist_roll_joint: {body: "right_wrist_roll_link", axis: [1, 0, 0], limits: [-2.75, 3.01], effort: 19}
		right_wrist_pitch_joint: {body: "right_wrist_pitch_link", axis: [0, 1, 0], limits: [-0.4625, 0.4625], effort: 19}
		right_wrist_yaw_joint: {body: "right_wrist_yaw_link", axis: [0, 0, 1], limits: [-1.27, 1.27], effort: 19}
	}
	bodies: {
		left_hip_yaw_link: {parent: "pelvis", pos: [0, 0.0875, -0.1632]}
		left_hip_pitch_link: {parent: "left_hip_yaw_link", pos: [0, 0.0755, 0]}
		left_hip_roll_link: {parent: "left_hip_pitch_link", pos: [0, 0, 0]}
		left_knee_link: {parent: "left_hip_roll_link", pos: [0, 0, -0.4]}
		left_ankle_pitch_link: {parent: "left_knee_link", pos: [0, 0, -0.4]}
		left_ankle_roll_link: {parent: "left_ankle_pitch_link", pos: [0, 0, -0.02]}
		right_hip_yaw_link: {parent: "pelvis", pos: [0, -0.0875, -0.1632]}
		right_hip_pitch_link: {parent: "right_hip_yaw_link", pos: [0, -0.0755, 0]}
		right_hip_roll_link: {parent: "right_hip_pitch_link", pos: [0, 0, 0]}
		right_knee_link: {parent: "right_hip_roll_link", pos: [0, 0, -0.4]}
		right_ankle_pitch_link: {parent: "right_knee_link", pos: [0, 0, -0.4]}
		right_ankle_roll_link: {parent: "right_ankle_pitch_link", pos: [0, 0, -0.02]}
		torso_link: {parent: "pelvis", pos: [0, 0, 0]}
		left_shoulder_pitch_link: {parent: "torso_link", pos: [0, 0.14806, 0.42333], quat_wxyz: [0.9914448886, 0.1305259853, 0, 0]}
		left_shoulder_roll_link: {parent: "left_shoulder_pitch_link", pos: [0.0342, 0.061999, -0.0060011], quat_wxyz: [0.9914448886, -0.1305259853, 0, 0]}
		left_shoulder_yaw_link: {parent: "left_shoulder_roll_link", pos: [-0.0342, 0, -0.1456]}
		left_elbow_link: {parent: "left_shoulder_yaw_link", pos: [0.006, 0.0329, -0.182]}
		left_wrist_roll_link: {parent: "left_elbow_link", pos: [0.121, -0.0329, -0.011]}
		left_wrist_pitch_link: {parent: "left_wrist_roll_link", pos: [0.087, 0, 0]}
		left_wrist_yaw_link: {parent: "left_wrist_pitch_link", pos: [0.02, 0, 0]}
		right_shoulder_pitch_link: {parent: "torso_link", pos: [0, -0.14806, 0.42333], quat_wxyz: [0.9914448886, -0.1305259853, 0, 0]}
		right_shoulder_roll_link: {parent: "right_shoulder_pitch_link", pos: [0.0342, -0.061999, -0.0060011], quat_wxyz: [0.9914448886, 0.1305259853, 0, 0]}
		right_shoulder_yaw_link: {parent: "right_shoulder_roll_link", pos: [-0.0342, 0, -0.1456]}
		right_elbow_link: {parent: "right_shoulder_yaw_link", pos: [0.006, -0.0329, -0.182]}
		right_wrist_roll_link: {parent: "right_elbow_link", pos: [0.121, 0.0329, -0.011]}
		right_wrist_pitch_link: {parent: "right_wrist_roll_link", pos: [0.087, 0, 0]}
		right_wrist_yaw_link: {parent: "right_wrist_pitch_link", pos: [0.02, 0, 0]}
	}
}

// The order of Unitree's SDK, and of the MJCF file.
#MotorOrder: [
	"left_hip_yaw_joint", "left_hip_pitch_joint", "left_hip_roll_joint",
	"left_knee_joint", "left_ankle_pitch_joint", "left_ankle_roll_joint",
	"right_hip_yaw_joint", "right_hip_pitch_joint", "right_hip_roll_joint",
	"right_knee_joint", "right_ankle_pitch_joint", "right_ankle_roll_joint",
	"torso_joint", "left_shoulder_pitch_joint", "left_shoulder_roll_joint",
	"left_shoulder_yaw_joint", "left_elbow_joint", "left_wrist_roll_joint",
	"left_wrist_pitch_joint", "left_wrist_yaw_joint", "right_shoulder_pitch_joint",
	"right_shoulder_roll_joint", "right_shoulder_yaw_joint", "right_elbow_joint",
	"right_wrist_roll_joint", "right_wrist_pitch_joint", "right_wrist_yaw_joint",
]
