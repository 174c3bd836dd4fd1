package schema

// How the motors and sensors are reached. State one of the two.
#Bus: {
	// Unitree's low-level interface.
	unitree?: #Unitree
	// Topics of ROS 2.
	ros2?: #ROS2
}

// Unitree's low-level interface. A motor's slot is its place in `motors`, where each "-" counts.
#Unitree: {
	// The family of messages: "hg" for the G1 and H1-2, or "go" for the Go2 and H1.
	family!: "hg" | "go"
	// The hardware variants that this deployment is for, as the robot reports them in `mode_machine`. Only "hg" has them. Nothing is sent to a robot that reports another.
	variants?: [...int & >=0 & <=255]
	// The `mode` that turns each motor on. Unless stated, 1.
	motor_mode?: int & >0 & <=255 | {[string]: int & >0 & <=255}
}

// Topics by their full names, such as "/joint_states". Give either `joint_command`, or a topic for each channel that the robot takes.
#ROS2: {
	// The sensor_msgs/JointState that gives the joints, by name.
	joint_state!: string
	// The sensor_msgs/Imu that gives `root_quat` and `root_ang_vel`.
	imu?: string
	// The geometry_msgs/Twist that gives `command`, in place of the keyboard.
	twist?: string
	// The std_msgs/Float64MultiArray that takes position targets, in the order of `motors`.
	position?: string
	// The same for velocity targets.
	velocity?: string
	// The same for feed-forward torques.
	torque?: string
	// The same for Kp.
	kp?: string
	// The same for Kd.
	kd?: string
	// The sensor_msgs/JointState that takes position, velocity and torque together. It has no gains.
	joint_command?: string
	// The reliability that subscriptions ask for. Unless stated, "best_effort", which matches any publisher.
	subscribe?: "best_effort" | "reliable"
	// The reliability that commands are offered with. Unless stated, "reliable", which matches any subscription.
	publish?: "best_effort" | "reliable"
}
