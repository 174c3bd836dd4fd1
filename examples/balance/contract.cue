// A robot that balances on two wheels, driven by torque.
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "policy"
	description: "Balances on two wheels."
	robot: {
		name:       "balancer"
		base:       "floating"
		root:       "chassis"
		quaternion: "wxyz"
		joints: {left_wheel: limits: "none", right_wheel: limits: "none"}
	}
	joints: ["left_wheel", "right_wheel"]
	time: {control_hz: 100, tuned_hz: 100, simulators: toy: {physics_hz: 1000, decimation: 10}}
	actuators: {mode: "torque", q0: 0, kp: 0, kd: 0, effort: 3}
	inputs: obs: terms: [
		term.#ProjectedGravity,
		term.#BaseAngVel & {scale: 0.25},
		term.#JointVel & {scale: 0.05},
	]
	action: {output: "actions", semantics: "raw", offset: "none", scale: "effort", clip: 1}
}
