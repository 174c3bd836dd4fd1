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

// How a clip is played to the policy, by a controller and by the trainer.
#Playback: {
	// Whether the clip is rotated and shifted at each reset, so that its anchor starts with the robot's heading and horizontal position. Unless stated, "heading".
	align?: "heading" | "none" @fault(anchor)
	// Starts the clip again at its end. Unless stated, the last pose holds, at rest.
	loop?: #Loop @fault(lookahead)
	// How velocities are computed from the clip's own frames. Unless stated, they are central differences of the resampled frames.
	velocities?: #Velocities
}

// What happens at the seam, where one lap of a clip ends and the next begins.
#Loop: {
	// "same_as_first" if the last frame is the same moment as the first of the next lap, so that N frames last N - 1 intervals. "before_first" if it comes one interval earlier, so that they last N.
	last_frame!: "same_as_first" | "before_first"
	// Where the next lap starts. "jump_back" is where the first one did. "go_on" is at the horizontal position where the last one ended, and "go_on_turning" is at its heading too. Required unless the base is fixed.
	travel?: "jump_back" | "go_on" | "go_on_turning"
}

// The velocities of a clip's joints and bodies, as a motion library computes them before it samples the clip.
#Velocities: {
	// The frames that a velocity is the difference of: those on both sides, this one and the next, or the previous one and this. An end that lacks a neighbour uses the one that it has.
	difference!: "central" | "forward" | "backward"
	// Averages each velocity over an odd number of the clip's frames, centred on its own.
	average_frames?: int & >0 & <=1001
	// What the average takes for frames beyond the ends of the clip. Required with `average_frames`.
	beyond_ends?: "zeros" | "nearest"
	// The velocity between two frames: that of the earlier one, or interpolated linearly.
	between_frames!: "held" | "interpolated"
}
