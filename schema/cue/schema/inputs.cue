package schema

// A value that your program passes to the controller on every tick. For a standard signal, state only what differs.
#Signal: {
	// Free text.
	description?: string
	// What the signal holds. Your program passes per-joint values in its own joint order, and quaternions in its own component order. Required for a new signal.
	type?: "array" | "per_joint" | "vector" | "quaternion"
	// An array's shape. Formulas see it flattened, row by row. Give this or `names`.
	shape?: [...int & >0]
	// The names of an array's elements, for use as `command.vx`.
	names?: [...string]
	// The unit. Adding or comparing values of two different units is an error.
	unit?: string @fault(units)
	// For a vector, the frame that it is expressed in: "world", "root", "anchor" or a body's name. For a quaternion, the body whose orientation in the world it gives.
	frame?: string @fault(frame)
	// Where the value comes from on a robot. A "given" signal comes from an operator or a motion clip. A "privileged" signal exists only in simulation, and the actor may not use it. Required for a new signal.
	source?: "measured" | "estimated" | "given" | "privileged"
	// Whether the signal has one row per future step.
	per_step?: bool
	// Whether the signal has one row for each of `training.bodies`. Only the trainer may use it.
	per_body?: bool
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
	// The joints that per-joint values cover in these formulas. Unless stated, the policy's joints.
	joints?: [...string] @fault(joint-order)
}

// One float32 input tensor. It is the concatenation of its terms, in order.
#Input: {
	// Free text.
	description?: string
	// The terms, in the order that the network was trained with.
	terms!: [...#Term]
	// The tensor's shape in the model. Unless stated, [1, size].
	shape?: [...int & >0]
	// The history of each term that does not state its own.
	history?: #History
	// The future steps of each term that does not state its own, at the tuned rate. Overrides `time.future_steps`.
	steps?: [...int & >=0] @fault(lookahead)
	// The order of values for neighbouring terms that have several future steps. "per_term" gives all steps of one term, then the next term. "per_step" gives all terms of one step, then the next step. Required if there are such terms.
	step_layout?: "per_term" | "per_step" @fault(lookahead)
	// A limit on every term, after its own scale and clip.
	clip?: #Clip @fault(clip)
}

// One part of an input tensor. The package `lockstep.cue/term` has ready-made ones.
#Term: {
	// The term's name in messages and generated code.
	name!: string
	// Free text.
	description?: string
	// What the term computes.
	formula!: string
	// Parameters of the formula. Each name is replaced by its value: a number, a list or a formula.
	params?: [string]: number | [...number] | string
	// The joints that per-joint values cover in this term, in order. Unless stated, the policy's joints, or the action's joints if the term has a `stage`.
	joints?: [...string] @fault(joint-order)
	// The future steps of this term, at the tuned rate.
	steps?: [...int & >=0] @fault(lookahead)
	// A factor: one number, one per element, or a map of joint patterns.
	scale?: number | [...number] | {[string]: number} @fault(term-scale)
	// A limit: one for all elements, a [min, max] per element, or a map of joint patterns.
	clip?: #Clip | [...[number, number]] | {[string]: #Clip} @fault(clip)
	// Which of scale and clip comes first. Required when there are both.
	order?: "scale_then_clip" | "clip_then_scale" @fault(clip)
	// How many ticks late the network sees the term, at the tuned rate. The history records the delayed value. At the start of an episode, the first value is repeated.
	delay?: int & >=0 @fault(delay)
	// This term's history. Each field overrides that of the tensor's history. `{frames: 1}` turns it off.
	history?: #History
	// Which value is fed back as `previous_action`: the network's output ("raw"), or the value after `action.clip` ("clipped"), after the scale ("scaled"), after the offset and `target_clip` ("target"), or after the filters ("filtered").
	stage?: "raw" | "clipped" | "scaled" | "target" | "filtered" @fault(last-action)
	// How many ticks old `previous_action` is, at the tuned rate. Unless stated, 1: the tick before this one.
	age?: int & >0 @fault(last-action)
	// The value of `previous_action` after a reset, before there is an earlier action. Required for the stages "target" and "filtered". For the others it is zeros unless stated.
	initial?: "zeros" | "q0" | "measured" @fault(last-action)
	// For a term of the actor: noise that the trainer adds to the formula's value, before the scale and the clip. A deployed controller adds none.
	noise?: #Noise
	// For a term of the critic: the bodies that per-body values cover. Unless stated, `training.bodies`.
	bodies?: [...string]
}

// Observation noise. Give `uniform` or `normal`, as one number, one per element, or a map of joint patterns.
#Noise: {
	// Uniform noise, between minus and plus this value.
	uniform?: #NoiseSize
	// The standard deviation of normal noise.
	normal?: #NoiseSize
}

#NoiseSize: number & >=0 | [...number & >=0] | {[string]: number & >=0}

#Clip: number & >0 | [number, number]

// Past frames of a term, kept after its scale and clip. With more than one frame, `layout`, `order` and `fill` are required.
#History: {
	// How many frames the network sees, this tick's included.
	frames?: int & >0
	// Ticks between frames, at the tuned rate. Unless stated, 1.
	stride?: int & >0
	// The order of values. "per_term" gives all frames of one term, then the next term. "per_frame" gives all terms of one frame, then the next frame, across neighbouring terms that have the same history.
	layout?: "per_term" | "per_frame" @fault(history-layout)
	// Whether the oldest or the newest frame comes first.
	order?: "oldest_first" | "newest_first" @fault(history-order)
	// What fills the history after a reset, until there are enough frames.
	fill?: "first_frame" | "zeros" @fault(history-fill)
}

// Recurrent state: an input tensor that is fed with an output of the previous tick.
#Recurrent: {
	// The name of the output tensor.
	from!: string
	// The shape of both tensors.
	shape!: [...int & >0]
}

// A reference motion that is built into the model. Each tick observes the frame that the model returned on the previous tick. The first tick of an episode gets its frame from an extra run of the model, the priming run.
#Reference: {
	// A formula over `outputs` for each reference signal, by its name without `ref.`, as in `joint_pos: "outputs.joint_pos"`.
	from_model!: [string]: string
	// The inputs that select the first frame in the priming run, as in `{time_step: 0}`. All other inputs are zero.
	priming!: [string]: number
	// Whether the reference is rotated and shifted at each reset, so that its anchor starts with the robot's heading and horizontal position.
	align!: "heading" | "none" @fault(anchor)
}
