// The PPO locomotion policy of Holosoma (commit fc600e7), as its inference controller runs it.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "holosoma_g1_loco"
	description: "Walks a Unitree G1 at a commanded velocity, and stands when the command is zero."
	robot:       g1.#Robot
	joints:      g1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: g1.#ArmatureGains & {q0: g1.#KneesBent}

	// While the robot stands, both legs' phases are pi. The clock restarts on the tick after.
	values: {
		standing: "norm(command[0:2]) < 0.01 && abs(command.yaw_rate) < 0.01"
		phase:    "select(standing, pi, 2 * pi * cycle(gait_time, 1) + vec(0, pi))"
	}
	state: {
		gait_time: {initial: 0, update: "select(standing || was_standing, 0, gait_time + dt)", when: "before_read"}
		was_standing: {initial: false, update: "standing", when: "after_read"}
	}

	// Holosoma sorts its terms by their names, which parts the command and the clock.
	inputs: actor_obs: terms: [
		term.#PreviousAction & {name: "actions", stage: "clipped", age: 1},
		term.#BaseAngVel & {scale: 0.25},
		{name: "command_ang_vel", formula: "command.yaw_rate"},
		{name: "command_lin_vel", formula: "command[0:2]"},
		{name: "cos_phase", formula: "cos(phase)"},
		term.#JointPosRel & {name: "dof_pos"},
		term.#JointVel & {name: "dof_vel", scale: 0.05},
		term.#ProjectedGravity,
		{name: "sin_phase", formula: "sin(phase)"},
	]
	action: {output: "action", semantics: "raw", clip: 100, offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 3}
}
