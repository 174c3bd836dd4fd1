package schema

// One input tensor. It is the concatenation of its terms, in order, unless it is `supplied_by` your program or `random`.
#Input: {
	// Free text.
	description?: string
	// The terms, in the order that the network was trained with.
	terms?: [...#Term]
	// The type of the elements. Unless stated, "float32". The terms of an "int64" tensor are whole numbers, and those of a "bool" tensor are conditions.
	dtype?: "float32" | "int64" | "bool"
	// For a tensor that your program gives as it is, such as a prompt's tokens. It declares a signal with the tensor's name, `shape` and `dtype`.
	supplied_by?: "caller"
	// For a tensor of random values, such as a diffusion policy's noise. It declares a random signal with the tensor's name and `shape`.
	random?: "normal" | "uniform"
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
