package schema

// One input tensor. It is the concatenation of its terms, in order, unless it is `supplied_by` your program or `random`.
#Input: {
	// Free text.
	description?: string
	// The terms, in the order that the network was trained with. A variant may give a map instead, which changes, adds or removes terms by name.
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
	// Statistics that normalise the whole tensor, as the last step, after its histories are laid out. A list has a number for each element of the tensor, or for each element of its terms taken once, which then serves every frame.
	normalize?: #Normalizer @fault(normalization)
}

// One part of an input tensor: a `name` with a `formula`, or a `group` of such terms. The package `lockstep.cue/term` has ready-made ones.
#Term: {
	// The term's name in messages and generated code. With `group`, it is optional, and goes in front of the name of each of the group's terms.
	name?: string
	// Free text.
	description?: string
	// What the term computes.
	formula?: string
	// In place of a formula: the name of a list in the contract's `groups`, whose terms are put here. This entry's `history`, `delay`, `delay_fill`, `steps`, `clip` and `params` apply to each of them.
	group?: string
	// Parameters of the formula. Each name is replaced by its value: a number, a list or a formula.
	params?: [string]: number | [...number] | string
	// The joints that per-joint values cover in this term, in order. Unless stated, the policy's joints, or the action's joints if the term has a `stage`. "-" marks an element that stands for no joint.
	joints?: [...string] @fault(joint-order)
	// The future steps of this term, at the tuned rate.
	steps?: [...int & >=0] @fault(lookahead)
	// Statistics that normalise the formula's value, before the scale and the clip.
	normalize?: #Normalizer @fault(normalization)
	// Statistics whose normalisation is taken out of the formula's value, as for another network's output. That comes before the scale and the clip.
	denormalize?: #Normalizer @fault(normalization)
	// A factor: one number, one per element, or a map of joint patterns.
	scale?: number | [...number] | {[string]: number} @fault(term-scale)
	// A limit: one for all elements, a [min, max] per element, or a map of joint patterns.
	clip?: #Clip | [...[number, number]] | {[string]: #Clip} @fault(clip)
	// Which of scale and clip comes first. Required when there are both.
	order?: "scale_then_clip" | "clip_then_scale" @fault(clip)
	// How many ticks late the network sees the term, at the tuned rate. The history records the delayed value. To only leave this tick out of a history, use `history.newest_age`.
	delay?: int & >=0 @fault(delay)
	// What a delayed term gives until its first value arrives. Unless stated, "first_frame": that value, early. The history's fill does not cover the delay.
	delay_fill?: "first_frame" | "zeros" @fault(delay)
	// This term's history. Each field overrides that of the tensor's history. `{frames: 1}` turns it off.
	history?: #History
	// With the layout "per_frame": whether this term starts a new block of frames, although the term before it has the same history. A group whose entry states `frames` or `ages` is always a block of its own.
	new_block?: bool @fault(history-layout)
	// Which value is fed back as `previous_action`: the network's output ("raw"), or the value after `action.clip` ("clipped"), after the scale ("scaled"), after the offset and `target_clip` ("target"), or after the filters ("filtered").
	stage?: "raw" | "clipped" | "scaled" | "target" | "filtered" @fault(last-action)
	// How many ticks old `previous_action` is, at the tuned rate. Unless stated, 1: the tick before this one.
	age?: int & >0 @fault(last-action)
	// The value of `previous_action` after a reset, before there is an earlier action. Required for the stages "target" and "filtered". For the others it is zeros unless stated. It may also be a number or a formula, which is evaluated on the reset tick, or a map over the action's joints.
	initial?: #Start | {[string]: #Start} @fault(last-action)
	// What the elements hold that are marked "-" in the list of joints, before the scale: one number, or one for each. Unless stated, 0. For `previous_action`, "action" is what the network gave for them.
	empty_slots?: number | [...number] | "action" @fault(term-set)
	// For a term of the actor: noise that the trainer adds to the formula's value, before the scale and the clip. A deployed controller adds none.
	noise?: #Noise
	// For a term of the critic: the bodies that per-body values cover. Unless stated, `training.bodies`.
	bodies?: [...string]
	// In a variant that edits terms by name: the term that this one goes right in front of. A new term needs this or `after`.
	before?: string @fault(term-order)
	// In a variant that edits terms by name: the term that this one goes right behind.
	after?: string @fault(term-order)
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

// Past frames of a term, kept after its scale and clip. A frame's age is how many ticks ago it was taken. It needs `frames` or `ages`, and `fill` or `fill_value`. With more than one frame, it needs `layout` and `order` too.
#History: {
	// How many frames the network sees.
	frames?: int & >0
	// Ticks between frames, at the tuned rate. Unless stated, 1.
	stride?: int & >0
	// The age of the newest frame, at the tuned rate. Unless stated, 0: this tick's. With 1, the history leaves this tick out.
	newest_age?: int & >=0 @fault(delay)
	// For frames that are not evenly spaced: the age of each at the tuned rate, in the tensor's order, such as [8, 4, 2, 1]. It takes the place of `frames`, `stride`, `newest_age` and `order`.
	ages?: [...int & >=0]
	// The order of values. "per_term" gives all frames of one term, then the next term. "per_frame" gives all terms of one frame, then the next frame, across neighbouring terms that have the same history. A term's own `fill_value` does not set it apart.
	layout?: "per_term" | "per_frame" @fault(history-layout)
	// Whether the oldest or the newest frame comes first.
	order?: "oldest_first" | "newest_first" @fault(history-order)
	// What stands in for frames from before the reset. "zeros_then_first_frame" is zeros on the reset tick, and the first frame from the next tick on. "before_reset" is real readings, which your program gives to the step WarmUp.
	fill?: "first_frame" | "zeros" | "zeros_then_first_frame" | "before_reset" @fault(history-fill)
	// In place of `fill`: a number, a list with one for each element of the term, or a formula, which is computed on the reset tick. It is a finished frame, so the term's scale and clip do not apply to it.
	fill_value?: number | [...number] | string @fault(history-fill)
	// How many ticks at the start of each episode give the history no frame, at the tuned rate. 1 skips the reset frame. The fill stands in for them, and "first_frame" then means the first frame that is not skipped.
	skip_ticks?: int & >=0 @fault(history-fill)
	// Whether the frames outlive a reset. The fill is then used only when the controller is new.
	keep_on_reset?: bool @fault(history-fill)
}

// Statistics that normalise a value. Give `mean` with `std` or `variance`, for (x - mean) / std. Or give `min` and `max`, or `q01` and `q99`, for 2 * (x - min) / (max - min) - 1. Each is one number, one per element or, in a term, a map of joint patterns.
#Normalizer: {
	// The mean.
	mean?: #Statistic
	// The standard deviation.
	std?: #Statistic
	// The variance.
	variance?: #Statistic
	// The value that becomes -1.
	min?: #Statistic
	// The value that becomes 1.
	max?: #Statistic
	// The 1st percentile, which becomes -1. Give any other pair of quantiles as `min` and `max`.
	q01?: #Statistic
	// The 99th percentile, which becomes 1.
	q99?: #Statistic
	// What is added to the divisor: the standard deviation, or the distance between the two ends. Unless stated, 0.
	epsilon?: number & >=0
	// Where the epsilon goes: "std" divides by sqrt(variance) + epsilon, and "variance" by sqrt(variance + epsilon). Required with `variance` and an epsilon.
	epsilon_on?: "std" | "variance"
	// A limit on the normalised value.
	clip?: #Clip @fault(clip)
}

#Statistic: number | [...number] | {[string]: number}
