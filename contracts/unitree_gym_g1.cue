// The LSTM policy of unitree_rl_gym (commit 276801e), as its MuJoCo controller runs it.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "unitree_gym_g1"
	description: "Walks the legs of a Unitree G1 at a commanded velocity."
	robot:       g1.#LegsOnly
	joints:      g1.#LegOrder
	time: {control_hz: 50, tuned_hz: 50, simulators: mujoco: {physics_hz: 500, decimation: 10}}
	actuators: {
		q0: {".*_hip_pitch_joint": -0.1, ".*_knee_joint": 0.3, ".*_ankle_pitch_joint": -0.2, otherwise: 0}
		kp: {".*_hip_.*": 100, ".*_knee_joint": 150, ".*_ankle_.*": 40}
		kd: {".*_knee_joint": 4, otherwise: 2}
	}
	// The clock has advanced once before the first observation.
	state: gait_time: {initial: 0, update: "gait_time + dt", when: "before_read"}
	let Gait = {params: {clock: "gait_time", period: 0.8}}
	inputs: obs: terms: [
		term.#BaseAngVel & {scale: 0.25},
		term.#ProjectedGravity,
		term.#Command & {scale: [2, 2, 0.25]},
		term.#JointPosRel,
		term.#JointVel & {scale: 0.05},
		term.#PreviousAction & {stage: "raw", age: 1},
		term.#ClockSin & Gait,
		term.#ClockCos & Gait,
	]
	recurrent: {
		h_in: {from: "h_out", shape: [1, 1, 64]}
		c_in: {from: "c_out", shape: [1, 1, 64]}
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 3}
}
