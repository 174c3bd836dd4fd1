// Package schema defines what a contract may say.
package schema

// A contract is everything around a policy's network. A file holds one, in its top-level field `contract`.
#Contract: {
	// The contract's name, and that of its generated package: lower-case letters, digits and underscores.
	name!: string
	// Free text, copied into generated code.
	description?: string
	// The robot: joints, bodies and hardware conventions.
	robot!: #Robot
	// The policy's joints, by name, in the order that the network was trained with. May be a subset of the robot's.
	joints!: [...string] @fault(joint-order)
	// Rates and look-ahead.
	time!: #Time @fault(rate)
	// Default pose, gains and torque limits, for every joint of the robot.
	actuators!: #Actuators
	// Signals of your own, or changes to the standard ones, by name.
	signals?: [string]: #Signal
	// Named numbers for formulas: one number, a list, or a map over the policy's joints.
	constants?: [string]: number | [...number] | {[string]: number}
	// Named formulas, for use in other formulas.
	values?: [string]: string
	// Values that last from tick to tick, such as a gait clock, by name.
	state?: [string]: #State
	// The network's input tensors, by their names in the model.
	inputs!: [string]: #Input
	// The robot's cameras, by name.
	cameras?: [string]: #Camera
	// The network's input tensors that are made of pictures, by their names in the model.
	images?: [string]: #Image
	// Statistics of the demonstrations. `lockstep data stats` writes them.
	normalization?: #Normalization @fault(normalization)
	// Output tensors, by their names in the model. The action's and the recurrent ones need no entry unless their shape is unusual.
	outputs?: [string]: #Output
	// Recurrent state, by the name of the input tensor. It is zero after a reset.
	recurrent?: [string]: #Recurrent @fault(recurrent-state)
	// For a model that holds its own reference motion: which outputs are the `ref.` signals.
	reference?: #Reference
	// How the network's output becomes a command.
	action!: #Action
	// Rewards, the critic and other settings that only the trainer reads. They are outside the fingerprint.
	training?: #Training
	// One robot's set-up. It is outside the policy's fingerprint.
	deployment?: #Deployment
}

// Rates are exact: write `100/3` or `1/0.03`, not `33.33`.
#Time: {
	// Ticks per second: one tick is one run of the network. `control_dt` is its inverse. Change this alone to move to another rate.
	control_hz!: number & >0
	// The rate at which everything counted in ticks is stated here. Usually equal to `control_hz`.
	tuned_hz!: number & >0
	// Whether a count that falls between two ticks at the control rate is rounded. Unless stated, that is an error. `lockstep retime` shows the errors.
	round?: bool
	// Commands per second to the motors, at least the control rate. `deployment.publish_hz` overrides it.
	publish_hz?: number & >0
	// How many ticks ahead each row of the reference lies, at the tuned rate. 0 is now.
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
