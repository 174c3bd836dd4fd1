package schema

// A robot's joints, bodies and hardware conventions. Lengths are in metres and angles in radians.
#Robot: {
	// The robot's name.
	name!: string
	// Whether the root body moves freely, as on a legged robot, or is bolted down.
	base!: "floating" | "fixed"
	// The name of the root body. The `root_` signals describe it.
	root!: string
	// The body whose pose is compared with the reference motion, such as the torso. `anchor_quat` and `anchor_pos` describe it.
	anchor?: string @fault(anchor)
	// The order in which the hardware reports quaternions. Required for a floating base. It may be "unknown" as long as `motors` is not stated.
	quaternion?: "wxyz" | "xyzw" | "unknown" @fault(quat-order)
	// The joints, by name. Their order here means nothing. There may be none, if the policy only gives `action.channels`.
	joints!: [string]: #Joint
	// Every joint, by name, in the hardware's order. "-" marks a slot that has no motor. It is needed, here or in the deployment, to generate a controller for the real robot.
	motors?: [...string] @fault(joint-order)
	// How `lockstep run` reaches those motors. A deployment that lists them in another order does not inherit it.
	bus?: #Bus
	// Where the IMU is mounted, if not upright on the root. `deployment.mounts.imu` overrides it.
	imu?: #Mount @fault(frame)
	// The bodies other than the root, by name. Only kinematics needs them.
	bodies?: [string]: #Body
}

// One degree of freedom.
#Joint: {
	// Free text.
	description?: string
	// Whether the joint turns or slides.
	type: *"revolute" | "prismatic"
	// The body that the joint moves. The joint's axis passes through that body's origin. A body has at most one joint.
	body?: string
	// The joint's axis in that body's frame. Required with `body`.
	axis?: [number, number, number]
	// The lowest and highest position. "none" is for a joint that turns freely.
	limits!: [number, number] | "none" | "unknown"
	// The motor's torque limit in N·m. `actuators.effort` overrides it.
	effort?: number & >0
	// -1 if the motor turns against the joint's axis. `deployment.sign` overrides it.
	sign: *1 | -1 @fault(sign)
	// The motor's units in one radian or metre. `deployment.scale` overrides it.
	scale?: #MotorScale @fault(units)
	// What the motor reads when the joint is at 0. `deployment.zero` overrides it.
	zero: *0 | number
}

// A rigid body, placed in its parent's frame with its joint at 0.
#Body: {
	// The parent: the root or another body.
	parent!: string
	// The body's origin.
	pos!: [number, number, number]
	// The body's rotation as a unit quaternion. Give this, `rpy`, or neither for no rotation.
	quat_wxyz?: [number, number, number, number]
	// The body's rotation as roll, pitch and yaw about the fixed x, y and z axes, as in URDF.
	rpy?: [number, number, number]
}

// Each field is one value for all joints, or a map from name patterns that covers every joint of the robot once.
#Actuators: {
	// The default pose. Leave it out if nothing reads it.
	q0?: number | "unknown" | {[string]: number | "unknown"} @fault(default-pose)
	// Stiffness in N·m/rad: above 0 for a position joint, 0 for the others. "none" is for a position joint that has no stiffness on purpose.
	kp!: #Quantity | "none" | {[string]: #Quantity | "none"} @fault(gains)
	// Damping in N·m·s/rad.
	kd!: #Quantity | {[string]: #Quantity} @fault(gains)
	// The torque limit in N·m. Required unless every joint of the robot states one.
	effort?: number & >0 | "unknown" | {[string]: number & >0 | "unknown"} @fault(gains)
	// Whether the joint's target is a position, a velocity or a torque.
	mode: *"position" | #Mode | {[string]: #Mode} @fault(action-mode)
}

#Quantity: number & >=0 | "unknown"
#Mode:     "position" | "velocity" | "torque"
