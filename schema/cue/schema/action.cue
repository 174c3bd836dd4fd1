package schema

// How the network's output becomes a motor command. The steps run in this order: `normalization`, `clip`, `scale`, `offset`, `chunk`, `target_clip`, `accel_limit`, `ema`, `command`.
#Action: {
	// The name of the output tensor that holds the action. If several networks have that name and they are not the cases of one switch, write "NETWORK/NAME".
	output!: string
	// Whether the output is a raw action, still to be scaled and offset, or the final target.
	semantics!: "raw" | "target" @fault(output-semantics)
	// The joints that the output drives, in the output's order. Unless stated, the policy's joints.
	joints?: [...string] @fault(joint-order)
	// Action chunking: the output holds the actions for several ticks, one in each row.
	chunk?: #Chunk
	// Where the action starts in an output that holds other values too. Declare that output's shape under `outputs`.
	first_column: *0 | int & >=0
	// A limit on the raw action, before it is scaled. In a map, joints that are left out have no limit.
	clip?: #Clip | {[string]: #Clip} @fault(clip)
	// What a raw action is multiplied by: a number, or arithmetic on `effort`, `kp` and `kd` such as "0.25 * effort / kp".
	scale?: number | string | {[string]: number | string} @fault(action-scale)
	// With `semantics: "target"`: the action scale that is built into the network. lockstep records and checks it, and does not apply it again.
	scale_in_network?: number | string | {[string]: number | string} @fault(action-scale)
	// What a raw action is added to after scaling, on position joints. Velocity and torque joints have no offset.
	offset?: "q0" | "measured" | "last_target" | "none" @fault(action-mode)
	// With `offset: "measured"`: whether the joint position is read once, with the observation, or again each time a command is sent.
	measured_at?: "observe" | "publish" @fault(action-mode)
	// With `offset: "last_target"`: what the first action after a reset is added to.
	initial_target?: "q0" | "measured" | "zeros" @fault(action-mode)
	// A limit on the target. "limits" is the joint's own range. In a map, joints that are left out have no limit.
	target_clip?: #Clip | "limits" | {[string]: #Clip | "limits"} @fault(clip)
	// A limit on the target's acceleration, in rad per tick squared at the tuned rate. It applies from the third tick of an episode, and the result stays within `target_clip`. Off unless stated.
	accel_limit?: number & >0 @fault(filter)
	// Smooths the target with an exponential moving average, from the second tick of an episode. The value is the weight of the new target, at the tuned rate. Off unless stated.
	ema?: number & >0 & <=1 @fault(filter)
	// The target of each joint that the output does not drive, as a formula: "q0" holds the default pose, and a signal's name follows that signal. Required where there are such joints.
	others?: number | string | {[string]: number | string}
	// Your own formulas for the motor command, in place of those that `actuators.mode` gives.
	command?: #Command
	// Further results that are not joint commands, such as an end-effector pose. Each has a name and a formula. Per-joint values in these formulas cover the action's joints.
	channels?: [string]: string
}

// A motor applies `kp * (position - q) + kd * (velocity - dq) + torque`. Each field is one formula for all joints, or a map of patterns that may leave joints out.
#Command: {
	// The position target. "target" in position mode, otherwise 0.
	position?: #Formulas
	// The velocity target. "target" in velocity mode, otherwise 0.
	velocity?: #Formulas
	// The feed-forward torque. "target" in torque mode, otherwise 0.
	torque?: #Formulas
	// The stiffness. "kp" in every mode.
	kp?: #Formulas
	// The damping. "kd" in every mode.
	kd?: #Formulas
}

#Formulas: number | string | {[string]: number | string}

// Action chunking. Row i of the output is the action for i ticks after the observation.
#Chunk: {
	// The number of rows.
	horizon!: int & >0 @fault(chunk-timing)
	// "queue" executes the rows of one chunk in order. "ensemble" runs the network on every tick, and takes a weighted mean of all the predictions for that tick.
	mode!: "queue" | "ensemble" @fault(chunk-weights)
	// For a queue: how many rows are executed before the network runs again. LeRobot calls it `n_action_steps`.
	replan_ticks?: int & >0 @fault(chunk-timing)
	// For an ensemble: the weights of two predictions that were made one tick apart differ by the factor exp(k). With 0, all weights are equal.
	k?: number & >=0 @fault(chunk-weights)
	// For an ensemble with k above 0: which prediction weighs most. In ACT and LeRobot it is the oldest.
	heaviest?: "oldest" | "newest" @fault(chunk-weights)
}
