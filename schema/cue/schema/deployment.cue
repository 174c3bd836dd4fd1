package schema

// The settings of one physical robot. A motor reads `sign * scale * position + zero`. Maps of patterns in this section may leave joints out.
#Deployment: {
	// Free text.
	description?: string
	// The whole robot, if it has joints or bodies that the contract's robot lacks. It then takes that robot's place for `motors`, `bus`, `imu` and `quaternion`, and for each joint's sign, scale and zero.
	robot?: #Robot
	// What the joints do that only the deployment's `robot` has. Required if there are any.
	held?: #Held
	// Every joint, by name, in the hardware's order. "-" marks a slot that has no motor. Overrides `robot.motors`.
	motors?: [...string] @fault(joint-order)
	// How `lockstep run` reaches the motors. Overrides `robot.bus`.
	bus?: #Bus
	// The order in which the hardware reports quaternions. Overrides `robot.quaternion`.
	quaternion?: "wxyz" | "xyzw" @fault(quat-order)
	// Commands per second to the motors. Overrides `time.publish_hz`.
	publish_hz?: number & >0 @fault(rate)
	// -1 for each motor that turns against its joint's axis.
	sign?: 1 | -1 | {[string]: 1 | -1} @fault(sign)
	// Each motor's units in one radian or metre. "percent" goes from 0 to 100 between the joint's limits.
	scale?: #MotorScale | {[string]: #MotorScale} @fault(units)
	// What each motor reads when its joint is at 0.
	zero?: number | {[string]: number}
	// The stiffness on this robot, where it differs from training on purpose. "none" takes a position joint's stiffness away.
	kp?: number & >=0 | "none" | {[string]: number & >=0 | "none"} @fault(gains)
	// The damping on this robot, where it differs from training on purpose.
	kd?: number & >=0 | {[string]: number & >=0} @fault(gains)
	// Where sensors are mounted. The key `imu` covers `root_quat` and `root_ang_vel`. Any other key is the name of a vector signal that is given in a body's frame.
	mounts?: {
		[string]: #Mount @fault(frame)
	}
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
	// The move to the start pose, before the policy takes over.
	start?: #StartUp
	// Safety limits, where they differ from the defaults.
	guards?: #Guards
}

#MotorScale: number & >0 | "degrees" | "percent"

// Each field is one value for all joints that the policy's robot lacks, or a map from name patterns that covers each of them once.
#Held: {
	// The position that the joint is held at.
	position!: number | {[string]: number} @fault(default-pose)
	// Its stiffness in N·m/rad, or "none" for a joint that is only damped.
	kp!: number & >0 | "none" | {[string]: number & >0 | "none"} @fault(gains)
	// Its damping in N·m·s/rad.
	kd!: number & >=0 | {[string]: number & >=0} @fault(gains)
}

// The move from wherever the robot is to the default pose, or to a tracker's first frame.
#StartUp: {
	// How long it takes. Unless stated, 3.
	seconds?: number & >0
	// The stiffness while the robot moves and stands there. A joint that is left out has its usual one.
	kp?: number & >0 | {[string]: number & >0} @fault(gains)
	// The damping while the robot moves and stands there. A joint that is left out has its usual one.
	kd?: number & >=0 | {[string]: number & >=0} @fault(gains)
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
