// Package schema defines what a contract may say.
package schema

// A contract describes everything around a policy's network: the robot, the observation, the action and the timing. A file holds one contract, in its top-level field `contract`.
#Contract: {
	// The contract's name, and that of its generated package: lower-case letters, digits and underscores.
	name!: string
	// Free text, copied into generated code.
	description?: string
	// The robot: joints, bodies and hardware conventions.
	robot!: #Robot
	// The policy's joints, by name, in the order that the network was trained with. May be a subset of the robot's, or empty. "-" marks an element that stands for no joint.
	joints!: [...string] @fault(joint-order)
	// The control rate, other rates, and how far ahead the policy sees the reference motion.
	time!: #Time @fault(rate)
	// Default pose, gains and torque limits, for every joint of the robot. Required, unless it has no joints.
	actuators?: #Actuators
	// Further signals that your program supplies, or changes to the standard signals, by name.
	signals?: [string]: #Signal
	// Named numbers for formulas: one number, a list, or a map over the policy's joints.
	constants?: [string]: number | [...number] | {[string]: number}
	// Named formulas, for use in other formulas.
	values?: [string]: string
	// Variables that keep their value from one tick to the next, such as a gait clock, by name.
	state?: [string]: #State
	// Lists of terms that are used in several places, such as one frame of the observation, by name. An input's `terms` take one as `{group: "NAME"}`.
	groups?: [string]: [...#Term]
	// The network's input tensors, by their names in the model. Required, unless there are `networks`.
	inputs?: [string]: #Input
	// The robot's cameras, by name.
	cameras?: [string]: #Camera
	// The network's image inputs, by their names in the model.
	images?: [string]: #Image
	// The mean and standard deviation of the demonstrations' states and actions. `lockstep data stats` writes them.
	normalization?: #Normalization @fault(normalization)
	// The network's output tensors, by their names in the model. The action and recurrent outputs need an entry only if their shape is unusual.
	outputs?: [string]: #Output
	// Recurrent state, by the name of the input tensor. It is zero after a reset.
	recurrent?: {
		[string]: #Recurrent @fault(recurrent-state)
	}
	// For a policy of several networks: each network, by a name of your choice. Each then states its own `inputs`, `images`, `outputs` and `recurrent`.
	networks?: [string]: #Network
	// Groups of networks of which one runs at a time, by a name of your choice. Each lists its cases in order, and the first whose condition holds is taken.
	switches?: {
		[string]: [...#Case] @fault(network-choice)
	}
	// For a model that has the reference motion built in: which of its outputs supply the `ref.` signals.
	reference?: #Reference
	// For a reference motion that comes from a clip: whether it is aligned, whether it loops, and how its velocities are computed.
	playback?: #Playback
	// How the network's output becomes a command.
	action!: #Action
	// Rewards, the critic and other settings that only the trainer reads. Changing them does not change the policy's fingerprint.
	training?: #Training
	// The settings of one physical robot, such as motor signs and the emergency stop. Changing them does not change the policy's fingerprint.
	deployment?: #Deployment
}

// Rates are exact: write `100/3` or `1/0.03`, not `33.33`.
#Time: {
	// Ticks per second: one tick is one run of the control loop. `control_dt` is its inverse. Change this alone to move to another rate.
	control_hz!: number & >0
	// The rate that this contract's tick counts and per-tick factors were written for. lockstep converts them to `control_hz`. Usually the two are equal.
	tuned_hz!: number & >0
	// Whether to round a count of ticks that is not whole at the control rate. Unless stated, such a count is an error. `lockstep retime` shows the rounding errors.
	round?: bool
	// Commands per second to the motors, at least the control rate. `deployment.publish_hz` overrides it.
	publish_hz?: number & >0
	// The frames of the reference motion that the policy sees, as ticks ahead of now at the tuned rate. 0 is the current frame.
	future_steps?: [...int & >=0] @fault(lookahead)
	// Physics timing per simulator, by a name of your choice.
	simulators?: [string]: #Simulator
}

// One simulator's timing. `physics_hz / decimation` must equal the tuned rate.
#Simulator: {
	// Physics steps per second.
	physics_hz!: number & >0
	// Physics steps per tick, at the tuned rate.
	decimation!: int & >0
	// Solver steps within one physics step. They do not change the tick.
	substeps: *1 | int & >0
}
