package schema

// A reference motion that is built into the model. Each tick observes the frame that the model returned on the previous tick. The first tick of an episode gets its frame from an extra run of the model, the priming run.
#Reference: {
	// A formula over `outputs` for each reference signal, by its name without `ref.`, as in `joint_pos: "outputs.joint_pos"`.
	from_model!: [string]: string
	// The inputs that select the first frame in the priming run, as in `{time_step: 0}`. All other inputs are zero.
	priming!: [string]: number
	// Whether the reference is rotated and shifted at each reset, so that its anchor starts with the robot's heading and horizontal position.
	align!: "heading" | "none" @fault(anchor)
}
