// Package go1 describes the Unitree Go1. The figures are those of MuJoCo Playground's model.
package go1

import "lockstep.cue/schema"

// The robot. Its joints are FR, FL, RR and RL: front or rear, right or left.
#Robot: schema.#Robot & {
	name:       "go1"
	base:       "floating"
	root:       "trunk"
	quaternion: "wxyz"
	motors:     #MotorOrder
	joints: {
		FR_hip_joint: {body: "FR_hip", axis: [1, 0, 0], limits: [-0.863, 0.863], effort: 23.7}
		FR_thigh_joint: {body: "FR_thigh", axis: [0, 1, 0], limits: [-0.686, 4.501], effort: 23.7}
		FR_calf_joint: {body: "FR_calf", axis: [0, 1, 0], limits: [-2.818, -0.888], effort: 35.55}
		FL_hip_joint: {body: "FL_hip", axis: [1, 0, 0], limits: [-0.863, 0.863], effort: 23.7}
		FL_thigh_joint: {body: "FL_thigh", axis: [0, 1, 0], limits: [-0.686, 4.501], effort: 23.7}
		FL_calf_joint: {body: "FL_calf", axis: [0, 1, 0], limits: [-2.818, -0.888], effort: 35.55}
		RR_hip_joint: {body: "RR_hip", axis: [1, 0, 0], limits: [-0.863, 0.863], effort: 23.7}
		RR_thigh_joint: {body: "RR_thigh", axis: [0, 1, 0], limits: [-0.686, 4.501], effort: 23.7}
		RR_calf_joint: {body: "RR_calf", axis: [0, 1, 0], limits: [-2.818, -0.888], effort: 35.55}
		RL_hip_joint: {body: "RL_hip", axis: [1, 0, 0], limits: [-0.863, 0.863], effort: 23.7}
		RL_thigh_joint: {body: "RL_thigh", axis: [0, 1, 0], limits: [-0.686, 4.501], effort: 23.7}
		RL_calf_joint: {body: "RL_calf", axis: [0, 1, 0], limits: [-2.818, -0.888], effort: 35.55}
	}
	bodies: {
		FR_hip: {parent: "trunk", pos: [0.1881, -0.04675, 0]}
		FR_thigh: {parent: "FR_hip", pos: [0, -0.08, 0]}
		FR_calf: {parent: "FR_thigh", pos: [0, 0, -0.213]}
		FL_hip: {parent: "trunk", pos: [0.1881, 0.04675, 0]}
		FL_thigh: {parent: "FL_hip", pos: [0, 0.08, 0]}
		FL_calf: {parent: "FL_thigh", pos: [0, 0, -0.213]}
		RR_hip: {parent: "trunk", pos: [-0.1881, -0.04675, 0]}
		RR_thigh: {parent: "RR_hip", pos: [0, -0.08, 0]}
		RR_calf: {parent: "RR_thigh", pos: [0, 0, -0.213]}
		RL_hip: {parent: "trunk", pos: [-0.1881, 0.04675, 0]}
		RL_thigh: {parent: "RL_hip", pos: [0, 0.08, 0]}
		RL_calf: {parent: "RL_thigh", pos: [0, 0, -0.213]}
	}
}

// The order of Unitree's SDK, and of the MJCF file.
#MotorOrder: [
	"FR_hip_joint", "FR_thigh_joint", "FR_calf_joint",
	"FL_hip_joint", "FL_thigh_joint", "FL_calf_joint",
	"RR_hip_joint", "RR_thigh_joint", "RR_calf_joint",
	"RL_hip_joint", "RL_thigh_joint", "RL_calf_joint",
]
