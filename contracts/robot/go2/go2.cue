// Package go2 describes the Unitree Go2. The figures are those of unitree_mujoco's model.
package go2

import "lockstep.cue/schema"

// The robot. Its joints are FR, FL, RR and RL: front or rear, right or left.
#Robot: schema.#Robot & {
	name:       "go2"
	base:       "floating"
	root:       "base_link"
	quaternion: "wxyz"
	motors:     #MotorOrder
	bus: unitree: family: "go"
	joints: {
		FL_hip_joint: {body: "FL_hip", axis: [1, 0, 0], limits: [-1.0472, 1.0472], effort: 23.7}
		FL_thigh_joint: {body: "FL_thigh", axis: [0, 1, 0], limits: [-1.5708, 3.4907], effort: 23.7}
		FL_calf_joint: {body: "FL_calf", axis: [0, 1, 0], limits: [-2.7227, -0.83776], effort: 45.43}
		FR_hip_joint: {body: "FR_hip", axis: [1, 0, 0], limits: [-1.0472, 1.0472], effort: 23.7}
		FR_thigh_joint: {body: "FR_thigh", axis: [0, 1, 0], limits: [-1.5708, 3.4907], effort: 23.7}
		FR_calf_joint: {body: "FR_calf", axis: [0, 1, 0], limits: [-2.7227, -0.83776], effort: 45.43}
		RL_hip_joint: {body: "RL_hip", axis: [1, 0, 0], limits: [-1.0472, 1.0472], effort: 23.7}
		RL_thigh_joint: {body: "RL_thigh", axis: [0, 1, 0], limits: [-0.5236, 4.5379], effort: 23.7}
		RL_calf_joint: {body: "RL_calf", axis: [0, 1, 0], limits: [-2.7227, -0.83776], effort: 45.43}
		RR_hip_joint: {body: "RR_hip", axis: [1, 0, 0], limits: [-1.0472, 1.0472], effort: 23.7}
		RR_thigh_joint: {body: "RR_thigh", axis: [0, 1, 0], limits: [-0.5236, 4.5379], effort: 23.7}
		RR_calf_joint: {body: "RR_calf", axis: [0, 1, 0], limits: [-2.7227, -0.83776], effort: 45.43}
	}
	bodies: {
		FL_hip: {parent: "base_link", pos: [0.1934, 0.0465, 0]}
		FL_thigh: {parent: "FL_hip", pos: [0, 0.0955, 0]}
		FL_calf: {parent: "FL_thigh", pos: [0, 0, -0.213]}
		FL_foot: {parent: "FL_calf", pos: [0, 0, -0.213]}
		FR_hip: {parent: "base_link", pos: [0.1934, -0.0465, 0]}
		FR_thigh: {parent: "FR_hip", pos: [0, -0.0955, 0]}
		FR_calf: {parent: "FR_thigh", pos: [0, 0, -0.213]}
		FR_foot: {parent: "FR_calf", pos: [0, 0, -0.213]}
		RL_hip: {parent: "base_link", pos: [-0.1934, 0.0465, 0]}
		RL_thigh: {parent: "RL_hip", pos: [0, 0.0955, 0]}
		RL_calf: {parent: "RL_thigh", pos: [0, 0, -0.213]}
		RL_foot: {parent: "RL_calf", pos: [0, 0, -0.213]}
		RR_hip: {parent: "base_link", pos: [-0.1934, -0.0465, 0]}
		RR_thigh: {parent: "RR_hip", pos: [0, -0.0955, 0]}
		RR_calf: {parent: "RR_thigh", pos: [0, 0, -0.213]}
		RR_foot: {parent: "RR_calf", pos: [0, 0, -0.213]}
	}
}

// The order of Unitree's SDK. The MJCF file has the left legs first.
#MotorOrder: [
	"FR_hip_joint", "FR_thigh_joint", "FR_calf_joint",
	"FL_hip_joint", "FL_thigh_joint", "FL_calf_joint",
	"RR_hip_joint", "RR_thigh_joint", "RR_calf_joint",
	"RL_hip_joint", "RL_thigh_joint", "RL_calf_joint",
]
