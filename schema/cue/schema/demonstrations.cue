package schema

// Statistics that normalise the state and the action. In a formula, `normalized(x)` applies the state's: (x - mean) / (std + epsilon), or 2 * (x - min) / (max - min) - 1. The network's action is mapped the other way: x * std + mean, or (x + 1) / 2 * (max - min) + min.
#Normalization: {
	// Whether the controller applies the statistics, or the model does so itself and they are only recorded here.
	applied_by!: "controller" | "model" @fault(normalization)
	// What is added to a standard deviation before dividing by it, and what replaces a max - min of 0. It is 0 in ACT, 1e-8 in LeRobot, and 1e-6 in openpi.
	epsilon: *0 | number & >=0 @fault(normalization)
	// Whether epsilon is instead added to every std and every max - min, also where the action is multiplied by them, as in openpi.
	always_add_epsilon?: bool @fault(normalization)
	// The statistics of the policy's joint positions.
	state?: #Statistics
	// The statistics of the action, before its scale and offset.
	action?: #Statistics
	// Free text on how the statistics were computed.
	method?: string
	// The episodes that the statistics were computed from.
	episodes?: [...string]
	// The episodes that were held out for validation.
	validation_episodes?: [...string]
}

// Give `mean` and `std`, or `min` and `max`, or `q01` and `q99`. Each field is a map from joint patterns to numbers, or a list in the order of the policy's joints (for the state) or the action's joints (for the action).
#Statistics: {
	// The mean.
	mean?: [...number] | {[string]: number} @fault(normalization)
	// The standard deviation.
	std?: [...number & >=0] | {[string]: number & >=0} @fault(normalization)
	// The value that becomes -1.
	min?: [...number] | {[string]: number} @fault(normalization)
	// The value that becomes 1.
	max?: [...number] | {[string]: number} @fault(normalization)
	// The 1% quantile. It is used as `min` is.
	q01?: [...number] | {[string]: number} @fault(normalization)
	// The 99% quantile. It is used as `max` is.
	q99?: [...number] | {[string]: number} @fault(normalization)
}

// The demonstrations that the policy learns from.
#Data: {
	// The rate that the demonstrations were recorded at. The control rate must be the same.
	hz!: number & >0 @fault(rate)
	// The training label of frame t starts with the action that was recorded at frame t + `label_offset`. ACT uses 0 in simulation, and -1 on the robot. With `chunk.first_row`, it is the label of that row.
	label_offset!: int @fault(delay)
	// The column of measured joint positions, such as "observations/qpos" or "observation.state".
	state_column!: string
	// The column of commanded positions.
	action_column!: string
	// The column of each frame's time in seconds. Unless stated, "timestamp" if there is one.
	time_column?: string
	// The joints in both columns, in order. Unless stated, the state column has the policy's joints, and the action column has the action's.
	joints?: [...string] @fault(joint-order)
	// The joints that are grippers.
	grippers?: [...string]
}
