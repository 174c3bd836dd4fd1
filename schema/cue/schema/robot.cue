package schema

// A robot's joints, bodies and hardware conventions. Lengths are in metres and angles in radians.
#Robot: {
	// The robot's name.
	name!: string
	// Whether the root body moves freely, as on a legged robot, or is bolted down.
	base!: "floating" | "fixed"
	// The name of the root body. The `root_` signals describe it.
	root!: string
	// The body that `anchor_quat`, `anchor_pos` and the reference's anchor describe.
	anchor?: string @fault(anchor)
	// The order in which the hardware reports quaternions. Required for a floating base. "unknown" serves until the motors are stated.
	quaternion?: "wxyz" | "xyzw" | "unknown" @fault(quat-order)
	// The joints, by name. Their order here means nothing.
	joints!: [string]: #Joint
	// Every joint, by name, in the hardware's order. Without it, here or in the deployment, no controller is built for the robot.
	motors?: [...string] @fault(joint-order)
	// The bodies other than the root, by name. Only kinematics needs them.
	bodies?: [string]: #Body
}

// One degree of freedom.
#Joint: {
	// Free text.
	description?: string
	// Whether the joint turns or slides.
	type: *"revolute" | "prismatic"
	// The body that the joint moves, about or along that body's origin. A body has at most one joint.
	body?: string
	// The joint's axis in that body's frame. Required with `body`.
	axis?: [number, number, number]
	// The lowest and highest position. "none" is for a joint that turns freely.
	limits!: [number, number] | "none" | "unknown"
	// The motor's torque limit in N·m. `actuators.effort` overrides it.
	effort?: number & >0
	// -1 if the motor turns against the joint's axis. `deployment.sign` overrides it.
	sign: *1 | -1 @fault(sign)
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
	// The default pose.
	q0!: number | {[string]: number} @fault(default-pose)
	// Stiffness in N·m/rad: above 0 for a position joint, 0 for the others.
	kp!: #Quantity | {[string]: #Quantity} @fault(gains)
	// Damping in N·m·s/rad.
	kd!: #Quantity | {[string]: #Quantity} @fault(gains)
	// The torque limit in N·m. Required unless every joint of the robot states one.
	effort?: number & >0 | "unknown" | {[string]: number & >0 | "unknown"} @fault(gains)
	// Which channel of the command carries the joint's target.
	mode: *"position" | #Mode | {[string]: #Mode} @fault(action-mode)
}

#Quantity: number & >=0 | "unknown"
#Mode:     "position" | "velocity" | "torque"

// One robot's set-up. A motor reads `sign * position + zero`. Its maps of patterns may leave joints out.
#Deployment: {
	// Free text.
	description?: string
	// Every joint, by name, in the hardware's order. Overrides `robot.motors`.
	motors?: [...string] @fault(joint-order)
	// The order in which the hardware reports quaternions. Overrides `robot.quaternion`.
	quaternion?: "wxyz" | "xyzw" @fault(quat-order)
	// Commands per second to the motors. Overrides `time.publish_hz`.
	publish_hz?: number & >0 @fault(rate)
	// -1 for each motor that turns against its joint's axis.
	sign?: 1 | -1 | {[string]: 1 | -1} @fault(sign)
	// What each motor reads when its joint is at 0.
	zero?: number | {[string]: number}
	// Stiffness that deliberately departs from training.
	kp?: number & >=0 | {[string]: number & >=0} @fault(gains)
	// Damping that deliberately departs from training.
	kd?: number & >=0 | {[string]: number & >=0} @fault(gains)
	// Where sensors sit. The key is `imu`, for `root_quat` and `root_ang_vel`, or the name of a vector signal in a body's frame.
	mounts?: [string]: #Mount @fault(frame)
	// The weight of the new target in a moving average that takes a step with each command sent, at `publish_hz`. Off unless stated.
	publish_ema?: number & >0 & <=1 @fault(filter)
	// Whether the robot's controller adds the `delay` of terms that read a sensor, or omits it because the sensors are that late themselves. Required where there is such a term.
	sensor_delays?: "added" | "omitted" @fault(delay)
	// What the motors are told once a guard has tripped. Guards need it, and so do the loop and a controller for the robot.
	stop?: #Stop
	// Other limits than the usual ones.
	guards?: #Guards
}

// How a sensor sits on the robot.
#Mount: {
	// The body that carries the sensor. The IMU may be on any body; another sensor is on the body of its signal's frame.
	body!: string
	// The sensor's rotation in that body, as a unit quaternion. Give this, `rpy`, or neither for no rotation.
	quat_wxyz?: [number, number, number, number]
	// The sensor's rotation in that body, as roll, pitch and yaw about the fixed x, y and z axes.
	rpy?: [number, number, number]
}
