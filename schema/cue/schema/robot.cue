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
	// Every joint, by name, in the hardware's order. It is needed, here or in the deployment, to generate a controller for the real robot.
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

// The settings of one physical robot. A motor reads `sign * position + zero`. Maps of patterns in this section may leave joints out.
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
	// The stiffness on this robot, where it differs from training on purpose. "none" takes a position joint's stiffness away.
	kp?: number & >=0 | "none" | {[string]: number & >=0 | "none"} @fault(gains)
	// The damping on this robot, where it differs from training on purpose.
	kd?: number & >=0 | {[string]: number & >=0} @fault(gains)
	// Where sensors are mounted. The key `imu` covers `root_quat` and `root_ang_vel`. Any other key is the name of a vector signal that is given in a body's frame.
	mounts?: [string]: #Mount @fault(frame)
	// Smooths the targets that are sent with an exponential moving average, which is updated at `publish_hz`. The value is the weight of the new target. Off unless stated.
	publish_ema?: number & >0 & <=1 @fault(filter)
	// The target at which `publish_ema` starts after a reset. A joint that is left out starts at its first target. A joint that the action does not drive is smoothed only if it has a value here.
	publish_ema_initial?: number | "q0" | "measured" | {[string]: number | "q0" | "measured"} @fault(filter)
	// Whether the controller on the robot applies `action.delay` ("added"), or leaves it out because the real motors already have that latency ("omitted"). Required if there is such a delay.
	action_delay?: "added" | "omitted" @fault(delay)
	// Whether the controller on the robot applies the `delay` of terms that read a sensor ("added"), or leaves it out because the real sensors already have that latency ("omitted"). Required if there is such a term.
	sensor_delays?: "added" | "omitted" @fault(delay)
	// The emergency stop: what the motors are sent once a guard has tripped. It is required for guards, for the runtime's control loop, and to generate a controller for the real robot.
	stop?: #Stop
	// Safety limits, where they differ from the defaults.
	guards?: #Guards
}

// How a sensor is mounted on the robot.
#Mount: {
	// The body that carries the sensor. The IMU may be on any body. Any other sensor must be on the body that is its signal's frame.
	body!: string
	// The sensor's rotation in that body, as a unit quaternion. Give this, `rpy`, or neither for no rotation.
	quat_wxyz?: [number, number, number, number]
	// The sensor's rotation in that body, as roll, pitch and yaw about the fixed x, y and z axes.
	rpy?: [number, number, number]
}
