package schema

// How the network's output becomes a motor command. The steps run in this order: `normalization`, `clip`, `scale`, `delay`, `offset`, `chunk`, `target_clip`, `accel_limit`, `ema`, `limit_by_effort`, `command`.
#Action: {
	// The name of the output tensor that holds the action. If several networks have that name and they are not the cases of one switch, write "NETWORK/NAME".
	output!: string
	// Whether the output is a raw action, still to be scaled and offset, or the final target. Required if it drives joints.
	semantics?: "raw" | "target" @fault(output-semantics)
	// The joints that the output drives, in the output's order. Unless stated, the policy's joints. "-" marks a column that drives no joint. The list may be empty.
	joints?: [...string] @fault(joint-order)
	// Action chunking: the output holds the actions for several ticks, one in each row.
	chunk?: #Chunk
	// Where the action starts in an output that holds other values too. Declare that output's shape under `outputs`.
	first_column: *0 | int & >=0
	// A limit on the raw action, before it is scaled. In a map, joints that are left out have no limit.
	clip?: #Clip | {[string]: #Clip} @fault(clip)
	// What a raw action is multiplied by: a number, or arithmetic on `effort`, `kp`, `kd`, `lower` and `upper` such as "0.25 * effort / kp".
	scale?: number | string | {[string]: number | string} @fault(action-scale)
	// With `semantics: "target"`: the action scale that is built into the network. lockstep records and checks it, and does not apply it again.
	scale_in_network?: number | string | {[string]: number | string} @fault(action-scale)
	// What a raw action is added to after scaling: one of the words, a number or a formula, for all joints or in a map of patterns. The words apply to position joints only.
	offset?: #Offset | {[string]: #Offset} @fault(action-mode)
	// With `offset: "measured"`: whether the joint position is read once, with the observation, or again each time a command is sent.
	measured_at?: "observe" | "publish" @fault(action-mode)
	// What stands in for the last target after a reset. Required with `offset: "last_target"`, and if `formulas.target` reads `previous_action`.
	initial_target?: #Start | {[string]: #Start} @fault(action-mode)
	// Your own formulas for the stages of the action. The later steps and `previous_action` see their results.
	formulas?: #StageFormulas
	// How many ticks late the action takes effect, at the tuned rate. The stages "raw", "clipped" and "scaled" are fed back without this delay.
	delay?: int & >=0 @fault(delay)
	// Required with `delay`: what takes effect until the first action does. It is a scaled action, so "zeros" gives the offset alone. For a chunk or a final target it is a target. "first" repeats the first action.
	delay_initial?: "first" | #Start | {[string]: "first" | #Start} @fault(delay)
	// A limit on the target. "limits" is the joint's own range. In a map, joints that are left out have no limit.
	target_clip?: #Clip | "limits" | {[string]: #Clip | "limits"} @fault(clip)
	// A limit on the target's acceleration, in rad per tick squared at the tuned rate. It applies from the third tick of an episode, and the result stays within `target_clip`. Off unless stated.
	accel_limit?: number & >0 @fault(filter)
	// The target at which `accel_limit` starts, at rest. The limit then applies from the first tick.
	accel_limit_initial?: #Start | {[string]: #Start} @fault(filter)
	// Smooths the target with an exponential moving average, from the second tick of an episode. The value is the weight of the new target, at the tuned rate. Off unless stated.
	ema?: number & >0 & <=1 @fault(filter)
	// The target at which `ema` starts. It then applies from the first tick.
	ema_initial?: #Start | {[string]: #Start} @fault(filter)
	// Limits the target so that the motor's torque stays within `effort`: by the readings of the observation, or also anew each time a command is sent. The stage "filtered" includes the first. Off unless stated.
	limit_by_effort?: "observe" | "publish" @fault(clip)
	// Named formulas over `action.row`, which is one row of the output. For a chunk they are computed for every row, with the signals as they were when the network ran. Other formulas read this tick's as `action.NAME`.
	from_row?: [string]: string
	// The target of each joint that the output does not drive, as a formula: "q0" holds the default pose, and a signal's name follows that signal. Required where there are such joints.
	others?: number | string | {[string]: number | string}
	// Your own formulas for the motor command, in place of those that `actuators.mode` gives.
	command?: #Command
	// Further results that are not joint commands, such as an end-effector pose. Each has a name and a formula. Per-joint values in these formulas cover the action's joints.
	channels?: [string]: string
}

#Offset: "q0" | "measured" | "last_target" | "none" | number | string

#Start: "zeros" | "q0" | "measured" | number | string

// Each field replaces one stage of the action: one formula for all joints, or a map of patterns that may leave joints out. In it, `action.STAGE` is the value that it replaces, and `previous_action` is the finished stage of the tick before.
#StageFormulas: {
	// Takes the place of the network's output, before `clip`.
	raw?: #Formulas
	// Takes the place of the action after `clip`, before the scale.
	clipped?: #Formulas
	// Takes the place of the action after the scale, before the delay and the offset.
	scaled?: #Formulas
	// Takes the place of the target after the offset and the chunk. `target_clip` applies to its result.
	target?: #Formulas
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

// Action chunking. Row `first_row` + i of the output is the action for i ticks after the observation.
#Chunk: {
	// The number of rows in the output.
	horizon!: int & >0 @fault(chunk-timing)
	// The row that is played on the tick of the observation. Earlier rows are dropped. Unless stated, 0. In Diffusion Policy it is `n_obs_steps` - 1.
	first_row?: int & >=0 @fault(chunk-timing)
	// "queue" executes the rows of one chunk in order. "ensemble" runs the network on every tick, and takes a weighted mean of all the predictions for that tick.
	mode!: "queue" | "ensemble" @fault(chunk-weights)
	// For a queue: how many rows are executed before the network runs again. LeRobot calls it `n_action_steps`.
	replan_ticks?: int & >0 @fault(chunk-timing)
	// For an ensemble: the weights of two predictions that were made one tick apart differ by the factor exp(k). With 0, all weights are equal.
	k?: number & >=0 @fault(chunk-weights)
	// For an ensemble with k above 0: which prediction weighs most. In ACT and LeRobot it is the oldest.
	heaviest?: "oldest" | "newest" @fault(chunk-weights)
}
