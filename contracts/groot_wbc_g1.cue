// GR00T's decoupled whole-body control (commit 1983e88), as its MuJoCo script runs it.
// One network balances and another walks. They share one observation, and a switch resets nothing.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_network: {
	inputs: obs: {
		history: {frames: 6, layout: "per_frame", order: "oldest_first", fill: "zeros"}
		terms: [
			term.#Command & {scale: [2, 2, 0.5, 1, 1, 1, 1]},
			term.#BaseAngVel & {scale: 0.5},
			term.#ProjectedGravity,
			term.#JointPosRel,
			term.#JointVel & {scale: 0.05},
			term.#PreviousAction & {stage: "raw"},
		]
	}
	outputs: actions: per_joint: true
}

contract: schema.#Contract & {
	name:        "groot_wbc_g1"
	description: "Balances and walks a Unitree G1 with its legs and waist, and holds its arms."
	robot:       g1.#Robot
	joints:      g1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {".*_hip_pitch_joint": -0.1, ".*_knee_joint": 0.3, ".*_ankle_pitch_joint": -0.2, otherwise: 0}
		kp: {".*_hip_.*": 150, ".*_knee_joint": 200, ".*_ankle_.*": 40, "waist_.*": 250, otherwise: 100}
		kd: {".*_(hip|ankle)_.*": 2, ".*_knee_joint": 4, "waist_.*": 5, otherwise: 0.5}
	}
	signals: command: names: ["vx", "vy", "yaw_rate", "height", "roll", "pitch", "yaw"]
	networks: {balance: _network, walk: _network}
	switches: gait: [{network: "balance", when: "norm(command[0:3]) <= 0.05"}, {network: "walk"}]
	action: {
		output:    "actions"
		semantics: "raw"
		joints:    g1.#MotorOrder[:15]
		scale:     0.25
		offset:    "q0"
		others:    "q0"
	}
	deployment: stop: {mode: "damp", kd: 3}
}
