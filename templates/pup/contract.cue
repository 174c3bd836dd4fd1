// The pup's walking policy. train.py trained policy.onnx with this contract, in scene.xml.
import (
	"lockstep.cue/reward"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

let Legs = ["front_left", "front_right", "rear_left", "rear_right"]
let Ranges = {roll: [-0.7, 0.7], pitch: [-0.8, 2.2], knee: [-2.6, -0.5]}
let Joints = [for leg in Legs for part, _ in Ranges {"\(leg)_\(part)"}]
let Gait = {params: {clock: "time", period: 0.4}}

contract: schema.#Contract & {
	name:        "pup"
	description: "Trots a small quadruped at a commanded velocity."
	robot: {
		name: "pup"
		base: "floating"
		root: "trunk"
		joints: {for leg in Legs for part, range in Ranges {"\(leg)_\(part)": limits: range}}
		motors:     Joints
		quaternion: "wxyz"
	}
	joints: Joints
	time: {control_hz: 50, tuned_hz: 50, simulators: mujoco: {physics_hz: 250, decimation: 5}}
	actuators: {q0: {".*_roll": 0, ".*_pitch": 0.7, ".*_knee": -1.4}, kp: 12, kd: 0.4, effort: 5}

	inputs: obs: terms: [
		term.#BaseAngVel & {scale: 0.25, noise: uniform: 0.3},
		term.#ProjectedGravity & {noise: uniform: 0.05},
		term.#Command,
		term.#JointPosRel & {noise: uniform: 0.03},
		term.#JointVel & {scale: 0.05, noise: uniform: 1.5},
		term.#PreviousAction & {stage: "raw"},
		term.#ClockSin & Gait,
		term.#ClockCos & Gait,
	]
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 0.5}

	// Only the trainer reads the rest.
	signals: foot_heights: {type: "array", names: Legs, source: "privileged"}
	values: {
		// Diagonal feet swing together, unless the command is to stand.
		swing:          "vec(1, -1, -1, 1) * sin(2 * pi * time / 0.4)"
		wanted_heights: "0.018 + 0.05 * max(swing, 0) * min(10 * norm(command), 1)"
		gravity:        "rotate_inverse(root_quat, down)"
	}
	training: {
		gamma:           0.97
		gae_lambda:      0.95
		episode_seconds: 8
		critic: truth: terms: [term.#BaseLinVel, {name: "height", formula: "root_pos.z"}, {name: "feet", formula: "foot_heights"}]
		rewards: {
			speed: {weight: 1.5, formula: "exp(-sqnorm(vec(root_lin_vel.x - command.vx, root_lin_vel.y - command.vy)) / 0.1)"}
			turn: {weight: 0.8, formula: "exp(-sqnorm(root_ang_vel.z - command.yaw_rate) / 0.25)"}
			steps: {weight: 1, formula: "exp(-sqnorm(foot_heights - wanted_heights) / 0.001)"}
			height: {weight: -100, formula: "sqnorm(root_pos.z - 0.21)"}
			level: {weight: -5, formula: "sqnorm(gravity[0:2])"}
			rocking: {weight: -0.03, formula: "sqnorm(root_ang_vel[0:2])"}
			pose: {weight: -0.1, formula: "sqnorm(joint_pos - q0)"}
			action_rate: reward.#ActionRate & {weight: -0.3, initial: "q0"}
		}
		rewards_times_dt: true
		terminations: fallen: formula: "root_pos.z < 0.1 || gravity.z > -0.6"
		reset_noise: {joint_pos: 0.1, joint_vel: 0.5}
		pushes: {every_seconds: [2, 4], lin_vel: [0.5, 0.5, 0], ang_vel: 0}
		ppo: {
			clip:                0.2
			entropy_weight:      0.002
			rollout_ticks:       24
			epochs:              4
			minibatch_size:      1536
			actor_learning_rate: 1e-3
			initial_std:         0.6
			actor_layers: [96, 64]
			critic_layers: [128, 128]
		}
	}
}
