// The Go1 joystick policy of MuJoCo Playground (commit d5e6b47), as its sim2sim controller runs it.
import (
	"lockstep.cue/robot/go1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "playground_go1"
	description: "Walks a Unitree Go1 at a commanded velocity."
	robot:       go1.#Robot
	joints:      go1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {".R_hip_joint": 0.1, ".L_hip_joint": -0.1, ".*_thigh_joint": 0.9, ".*_calf_joint": -1.8}
		kp: 35
		kd: 0.5
	}
	signals: root_lin_vel: description: "the velocity of the IMU, at (-0.01592, -0.06659, -0.00617) in the trunk"
	inputs: obs: terms: [
		term.#BaseLinVel,
		term.#BaseAngVel,
		term.#ProjectedGravity,
		term.#JointPosRel,
		term.#JointVel,
		// The training environment at that commit feeds back the action of two ticks ago.
		term.#PreviousAction & {stage: "raw", age: 1},
		term.#Command,
	]
	action: {output: "continuous_actions", semantics: "raw", offset: "q0", scale: 0.5}
	deployment: stop: {mode: "damp", kd: 3}
}
