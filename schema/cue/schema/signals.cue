package schema

// A value that your program passes to the controller, on each tick that reads it. For a standard signal, state only what differs.
#Signal: {
	// Free text.
	description?: string
	// What the signal holds. Your program passes per-joint values in its own joint order, and quaternions in its own component order. Required for a new signal.
	type?: "array" | "per_joint" | "vector" | "quaternion"
	// An array's shape. Formulas see it flattened, row by row. Give this or `names`.
	shape?: [...int & >0]
	// The names of an array's elements, for use as `command.vx`.
	names?: [...string]
	// The type of an array's elements. Unless stated, "float32". A formula sees "bool" elements as conditions.
	dtype?: "float32" | "int64" | "bool"
	// For an array that the controller draws anew on each tick that reads it: the standard normal distribution, or the uniform one from 0 to 1. A trace records the values.
	random?: "normal" | "uniform"
	// The unit. Adding or comparing values of two different units is an error.
	unit?: string @fault(units)
	// For a vector, the frame that it is expressed in: "world", "root", "anchor" or a body's name. For a quaternion, the body whose orientation in the world it gives.
	frame?: string @fault(frame)
	// Where the value comes from on a robot. A "given" signal comes from an operator or a motion clip. A "privileged" signal exists only in simulation, and the actor may not use it. Required for a new signal, unless it is `random`.
	source?: "measured" | "estimated" | "given" | "privileged"
	// Whether the signal has one row per future step.
	per_step?: bool
	// Whether the signal has one row for each of `training.bodies`. Only the trainer may use it.
	per_body?: bool
	// For a `ref.` signal, what becomes of it when the reference is aligned to the robot. A "position" is rotated and shifted, and a "direction" is only rotated. An array then holds vectors of three. It need not be stated for a quaternion, a velocity or a force.
	aligned_as?: "position" | "direction" | "unchanged" @fault(anchor)
}

// A variable that keeps its value from one tick to the next. A clock, whose update only adds `dt` or restarts it, is counted in whole ticks and so never drifts.
#State: {
	// Free text.
	description?: string
	// The value after a reset. It also sets the number of elements. A formula is evaluated on the first tick after the reset.
	initial!: number | bool | [...number] | string
	// The formula for the next value. Updates with the same `when` all see each other's old values.
	update!: string
	// When the update runs. "before_read" is before the observation is built, also on the first tick after a reset. "after_read" is at the end of the tick, when the network's outputs are known.
	when!: "before_read" | "after_read"
	// If true, a reset leaves the value as it is, and `initial` is used only in a new controller.
	keep_on_reset?: bool @fault(stale-reset)
	// The joints that per-joint values cover in these formulas. Unless stated, the policy's joints.
	joints?: [...string] @fault(joint-order)
}
