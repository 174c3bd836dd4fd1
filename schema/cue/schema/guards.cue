package schema

// The emergency stop: what the motors are sent once a guard has stopped the robot.
#Stop: {
	// What each joint does: "damp" applies only damping, so the joint sinks. "hold" keeps it at its last measured position. "grip" repeats its last command.
	mode!: #StopMode | {[string]: #StopMode}
	// The damping in N·m·s/rad. Required for each joint that is damped.
	kd?: number & >0 | {[string]: number & >0}
	// The value of each of `action.channels` while the policy is not in control: its last value, or zeros. Required if there are such channels.
	channels?: [string]: "last" | "zeros"
}

#StopMode: "damp" | "hold" | "grip"

// Safety limits. The robot is stopped when one of them is exceeded.
#Guards: {
	// How far the target or the measured position of a position-controlled joint may go beyond the joint's limits. Unless stated, 2 rad, or the length of its range for a prismatic joint. A map of patterns may leave joints out.
	margin?: #Margin | {[string]: #Margin}
	// How far a floating base may tilt from upright. For a policy that tracks a reference motion, how far the anchor body may tilt from its pose in the reference. Unless stated, 45.
	tilt_degrees?: number & >0 & <180 | "none"
	// The states that the policy may start from, at first and after a stop. Unless stated, a floating base has the usual envelope, and a fixed one has none. "none" is for a policy that gets up from the ground.
	start?: #Envelope | "none"
	// How old the robot's sensor readings may be. Unless stated, 0.1.
	state_age_seconds?: number & >0
	// This many missed deadlines in quick succession stop the robot. Unless stated, 3.
	missed_deadlines?: int & >0
	// How long the command takes at the start to move from the measured pose to the policy's target. Unless stated, 0.25.
	blend_seconds?: number & >=0
	// What keeps each joint's torque within its `effort`: lockstep, by limiting each command ("guards"), or the motor drivers ("drivers"). Unless stated, "guards".
	torque_limit?: "guards" | "drivers"
}

// The start envelope. Its centre is the default pose and an upright base, or a tracker's reference.
#Envelope: {
	// How far each position-controlled joint may be from the centre, in rad or m. Unless stated, 0.4.
	pose?: number & >0 | "none"
	// How fast each joint may move, in rad/s or m/s. Unless stated, 2.
	speed?: number & >0 | "none"
	// How far a floating base may tilt from the centre. Unless stated, 10, or "none" if that is the tilt limit of the guards.
	tilt_degrees?: number & >0 & <180 | "none"
}

#Margin: number & >=0 | "none"
