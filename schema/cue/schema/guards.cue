package schema

// The command of a stopped robot.
#Stop: {
	// For every joint: "damp" lets it sink, "hold" keeps it where it was last measured, and "grip" repeats its last command.
	mode!: #StopMode | {[string]: #StopMode}
	// The damping in N·m·s/rad. Required for each joint that is damped.
	kd?: number & >0 | {[string]: number & >0}
	// What each of `action.channels` holds while the policy gives none. Required where there are such channels.
	channels?: [string]: "last" | "zeros"
}

#StopMode: "damp" | "hold" | "grip"

// The limits past which the robot is stopped.
#Guards: {
	// How far a position joint's target or reading may pass its limits. Unless stated, 2 rad, or the length of its range if it slides. A map of patterns may leave joints out.
	margin?: #Margin | {[string]: #Margin}
	// How far a floating base may tilt from upright or, for a tracker, its anchor from the reference's. Unless stated, 45.
	tilt_degrees?: number & >0 & <180 | "none"
	// How old the state may be. Unless stated, 0.1.
	state_age_seconds?: number & >0
	// How many missed deadlines, close together, stop the robot. Unless stated, 3.
	missed_deadlines?: int & >0
	// How long the command takes to move from the measured pose to the policy's. Unless stated, 0.25.
	blend_seconds?: number & >=0
	// What keeps each joint's torque within its `effort`. Unless stated, "guards", which limit each command.
	torque_limit?: "guards" | "drivers"
}

#Margin: number & >=0 | "none"
