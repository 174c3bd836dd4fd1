// Extreme Parkour on a Unitree A1 (commit d2ffe27), as its play.py runs it with the camera and the action delay on.
// The encoder's recurrent state is that of a stand-in network: the source's has 512 values.
import (
	"lockstep.cue/robot/a1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "extreme_parkour_a1"
	description: "Takes a Unitree A1 over obstacles, with an actor and a slower encoder of depth pictures."
	robot:       a1.#Robot
	joints:      a1.#ByLeg
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {".L_hip_joint": 0.1, ".R_hip_joint": -0.1, "F._thigh_joint": 0.8, "R._thigh_joint": 1, ".*_calf_joint": -1.5}
		kp: 40
		kd: 1
	}
	signals: {
		foot_force: {type: "array", names: ["FL", "FR", "RL", "RR"], source: "measured"}
		flat_terrain: {type: "array", shape: [1], source: "given"}
	}
	cameras: front: {width: 106, height: 60, colors: "depth"}
	values: contact: "vec(foot_force.FR, foot_force.FL, foot_force.RR, foot_force.RL) > 2"
	groups: frame: [
		term.#BaseAngVel & {scale: 0.25},
		{name: "roll_pitch", formula: "rpy(root_quat)[0:2]"},
		{name: "yaw", formula: "vec(0, yaw, 0, 0)", params: yaw: [0, 0]},
		{name: "speed", formula: "command.vx"},
		{name: "terrain", formula: "vec(1 - flat_terrain, flat_terrain)"},
		term.#JointPosRel,
		term.#JointVel & {scale: 0.05},
		term.#PreviousAction & {stage: "raw"},
		{name: "contact", formula: "(contact || past(contact, 1, false)) - 0.5"},
	]
	networks: depth_encoder: {
		every_ticks: 5
		// It sees the picture of its run before.
		images: depth: {
			camera: "front"
			steps: [
				{crop: {left: 4, right: 4, bottom: 2}},
				{clip: [0, 2]},
				{resize: {width: 87, height: 58, filter: "bicubic", library: "torch"}},
				{scale: 0.5, offset: -0.5},
			]
			colors: "depth"
			shape: [1, 58, 87]
			delay: 5
		}
		inputs: proprio: terms: [{group: "frame"}]
		recurrent: h_in: {from: "h_out", shape: [1, 1, 16]}
		outputs: latent_and_yaw: shape: [1, 34]
	}
	networks: actor: {
		inputs: obs: {
			clip: 100
			terms: [
				{group: "frame", params: yaw: "1.5 * outputs.latent_and_yaw[32:34]"},
				{name: "unused_scan", formula: "zeros(132)"},
				{name: "base_lin_vel", formula: "vec(2 * root_lin_vel, zeros(6))"},
				{name: "unused_physics", formula: "vec(zeros(4), 1, zeros(24))"},
				{name: "past", group: "frame", history: {frames: 10, newest_age: 1, layout: "per_frame", order: "oldest_first", fill: "zeros_then_first_frame"}},
			]
		}
		inputs: depth_latent: terms: [{name: "latent", formula: "outputs.latent_and_yaw[0:32]"}]
		outputs: actions: per_joint: true
	}
	action: {output: "actions", semantics: "raw", clip: 4.8, scale: 0.25, offset: "q0", delay: 1, delay_initial: "zeros"}
}
