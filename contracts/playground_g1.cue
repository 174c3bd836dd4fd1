// The G1 joystick policy of MuJoCo Playground (commit d5e6b47), as its sim2sim controller runs it.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "playground_g1"
	description: "Walks a Unitree G1 at a commanded velocity."
	robot:       g1.#Robot
	joints:      g1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: g1.#KneesBent & {waist_pitch_joint: 0.073}
		kp: {".*_ankle_pitch_joint": 20, ".*_(ankle_roll|wrist_.*)_joint": 2, otherwise: 75}
		kd: {".*_ankle_pitch_joint": 1, ".*_(ankle_roll|wrist_.*)_joint": 0.2, otherwise: 2}
	}
	signals: root_lin_vel: description: "the velocity of the IMU, at (0.04525, 0, -0.08339) in the pelvis"
	state: gait_time: {initial: 0, update: "gait_time + dt", when: "after_read"}
	let Gait = {params: {clock: "gait_time", period: 1 / 1.5, offsets: [0, 0.5]}}
	inputs: obs: terms: [
		term.#BaseLinVel,
		term.#BaseAngVel,
		term.#ProjectedGravity,
		term.#Command,
		term.#JointPosRel,
		term.#JointVel,
		// The training environment at that commit feeds back the action of two ticks ago.
		term.#PreviousAction & {stage: "raw", age: 1},
		term.#ClockCos & Gait,
		term.#ClockSin & Gait,
	]
	action: {output: "continuous_actions", semantics: "raw", offset: "q0", scale: 0.5}
	deployment: stop: {mode: "damp", kd: 3}
}
