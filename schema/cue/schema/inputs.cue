package schema

// A value that the caller supplies on every tick. For a standard signal, state only what differs.
#Signal: {
	// Free text.
	description?: string
	// What the signal holds. Per-joint values and quaternions come in the caller's order. Required for a new signal.
	type?: "array" | "per_joint" | "vector" | "quaternion"
	// An array's shape. Formulas see it flattened, row by row. Give this or `names`.
	shape?: [...int & >0]
	// The names of an array's elements, for use as `command.vx`.
	names?: [...string]
	// The unit. Adding or comparing values of two different units is an error.
	unit?: string @fault(units)
	// For a vector, the axes it is given in: "world", "root", "anchor" or a body. For a quaternion, the thing whose orientation in the world it gives.
	frame?: string @fault(frame)
	// How a robot comes by it. "given" is from an operator or a clip. A "privileged" signal exists only in simulation, and the actor may not use it. Required for a new signal.
	source?: "measured" | "estimated" | "given" | "privileged"
	// Whether the signal has one row per future step.
	per_step?: bool
	// Whether the signal has one row for each of `training.bodies`. Only the trainer may use it.
	per_body?: bool
}

// A value that lasts from tick to tick. One that only ever adds `dt` to itself, or restarts, is counted in whole ticks and never drifts.
#State: {
	// Free text.
	description?: string
	// The value after a reset, which also fixes the width. A formula is evaluated on the reset tick.
	initial!: number | bool | [...number] | string
	// The formula for the next value. Updates with the same `when` all see each other's old values.
	update!: string
	// Whether the update runs before this tick's inputs are built, on the reset tick too, or at the end of the tick, when the network's outputs are known.
	when!: "before_read" | "after_read"
	// The joints that per-joint values cover in these formulas, where they are not the policy's.
	joints?: [...string] @fault(joint-order)
}

// One input tensor: its terms, joined in order. It is float32.
#Input: {
	// Free text.
	description?: string
	// The terms, in the order that the network was trained with.
	terms!: [...#Term]
	// The tensor's shape in the model, where it is not [1, size].
	shape?: [...int & >0]
	// The history of each term that does not state its own.
	history?: #History
	// The future steps of each term that does not state its own, at the tuned rate. Overrides `time.future_steps`.
	steps?: [...int & >=0] @fault(lookahead)
	// Whether neighbouring terms with several future steps keep each term's steps together, or each step's terms. Required where there are such terms.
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
	// Names that the formula uses, each replaced by a number, a list or a formula.
	params?: [string]: number | [...number] | string
	// The joints that per-joint values cover in this term, in order. Unless stated, the policy's, or the action's in a term with a `stage`.
	joints?: [...string] @fault(joint-order)
	// The future steps of this term, at the tuned rate.
	steps?: [...int & >=0] @fault(lookahead)
	// A factor: one number, one per element, or a map of joint patterns.
	scale?: number | [...number] | {[string]: number} @fault(term-scale)
	// A limit: one for all elements, a [min, max] per element, or a map of joint patterns.
	clip?: #Clip | [...[number, number]] | {[string]: #Clip} @fault(clip)
	// Which of scale and clip comes first. Required when there are both.
	order?: "scale_then_clip" | "clip_then_scale" @fault(clip)
	// How many ticks late the network sees the term, at the tuned rate. It comes before the history, and an episode's first value stands in for earlier ones.
	delay?: int & >=0 @fault(delay)
	// This term's history, laid over the tensor's. `{frames: 1}` turns it off.
	history?: #History
	// Which stage of the action is fed back as `previous_action`. The stages are the network's output, after `action.clip`, after the scale, after the offset and `target_clip`, and after the filters.
	stage?: "raw" | "clipped" | "scaled" | "target" | "filtered" @fault(last-action)
	// How many ticks old `previous_action` is, at the tuned rate. Unless stated, 1: the tick before this one.
	age?: int & >0 @fault(last-action)
	// What `previous_action` is until there is one after a reset. Required for the stages "target" and "filtered"; zeros for the others unless stated.
	initial?: "zeros" | "q0" | "measured" @fault(last-action)
	// For an actor's term: what the trainer adds to the formula, before the scale and the clip. No controller does.
	noise?: #Noise
	// For a critic's term: the bodies that per-body values cover, where they are not `training.bodies`.
	bodies?: [...string]
}

// Give one of the two: one number, one per element, or a map of joint patterns.
#Noise: {
	// The half-width of uniform noise.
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
	// Whether each term's frames stay together, or each frame's terms. "per_frame" joins neighbouring terms that have the same history.
	layout?: "per_term" | "per_frame" @fault(history-layout)
	// Which end the oldest frame is at.
	order?: "oldest_first" | "newest_first" @fault(history-order)
	// What stands in for frames from before the reset.
	fill?: "first_frame" | "zeros" @fault(history-fill)
}

// An input tensor that is an output of the tick before.
#Recurrent: {
	// The name of the output tensor.
	from!: string
	// The shape of both tensors.
	shape!: [...int & >0]
}

// Each tick observes the frame that the model gave on the tick before. An episode's first tick observes that of a priming run.
#Reference: {
	// A formula over `outputs` for each signal, by its name less `ref.`: `joint_pos: "outputs.joint_pos"`.
	from_model!: [string]: string
	// The value of each input tensor that picks the frame, in the priming run: `{time_step: 0}`. The other inputs are zero.
	priming!: [string]: number
	// Whether the reference's anchor is turned and moved, once at each reset, so that it starts with the robot's heading and above its place.
	align!: "heading" | "none" @fault(anchor)
}
