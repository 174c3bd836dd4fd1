package schema

// One output tensor. It is float32, and formulas read it as `outputs.NAME`.
#Output: {
	// Free text.
	description?: string
	// The tensor's shape in the model. Required unless `per_joint` is true.
	shape?: [...int & >0]
	// Whether it has one value per driven joint, in the action's order, as predicted gains do.
	per_joint?: bool
}

// The steps run in this order: `normalization`, `clip`, `scale`, `offset`, `chunk`, `target_clip`, `accel_limit`, `ema`, `command`.
#Action: {
	// The name of the output tensor that holds the action.
	output!: string
	// Whether the output is a raw action, still to be scaled and offset, or the final target.
	semantics!: "raw" | "target" @fault(output-semantics)
	// The joints that the output drives, in its order, where they are not the policy's.
	joints?: [...string] @fault(joint-order)
	// For an output that holds the actions of several ticks, a row each.
	chunk?: #Chunk
	// Where the action starts in an output that holds other values too. Declare that output's shape under `outputs`.
	first_column: *0 | int & >=0
	// A limit on the raw action. A map of patterns may leave joints out.
	clip?: #Clip | {[string]: #Clip} @fault(clip)
	// What a raw action is multiplied by: a number, or arithmetic on `effort`, `kp` and `kd` such as "0.25 * effort / kp".
	scale?: number | string | {[string]: number | string} @fault(action-scale)
	// For a final target: the scale that the network has applied already. It is recorded and checked, and never applied.
	scale_in_network?: number | string | {[string]: number | string} @fault(action-scale)
	// What a raw action is added to after scaling, on position joints. Velocity and torque joints have no offset.
	offset?: "q0" | "measured" | "last_target" | "none" @fault(action-mode)
	// When the position for the offset "measured" is taken: with the observation, or anew each time the command is published.
	measured_at?: "observe" | "publish" @fault(action-mode)
	// What the offset "last_target" starts from after a reset.
	initial_target?: "q0" | "measured" | "zeros" @fault(action-mode)
	// A limit on the target. "limits" is the joint's own range. A map of patterns may leave joints out.
	target_clip?: #Clip | "limits" | {[string]: #Clip | "limits"} @fault(clip)
	// The largest change in the target's step, per tick squared at the tuned rate, from an episode's third tick on. Off unless stated. The result stays within `target_clip`.
	accel_limit?: number & >0 @fault(filter)
	// The weight of the new target in a moving average, at the tuned rate, from an episode's second tick on. Off unless stated.
	ema?: number & >0 & <=1 @fault(filter)
	// The target of each joint that the output does not drive, as a formula: "q0" holds the default pose, and a signal's name follows that signal. Required where there are such joints.
	others?: number | string | {[string]: number | string}
	// Formulas that replace those of the joints' mode.
	command?: #Command
	// Results that are not joints, such as an end-effector pose: a formula each, by name. Per-joint values in them cover the action's joints.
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
