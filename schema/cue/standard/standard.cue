// Package standard holds the signals and action modes that every contract has.
package standard

import "lockstep.cue/schema"

signals: [string]: schema.#Signal
signals: {
	joint_pos: {description: "joint positions", type: "per_joint", unit: "rad", source: "measured"}
	joint_vel: {description: "joint velocities", type: "per_joint", unit: "rad/s", source: "measured"}
	torque: {description: "joint torques", type: "per_joint", unit: "N·m", source: "measured"}
	root_quat: {description: "the root's orientation, body to world", type: "quaternion", frame: "root", source: "measured"}
	root_ang_vel: {description: "the root's angular velocity", type: "vector", unit: "rad/s", frame: "root", source: "measured"}
	root_lin_vel: {description: "the root's linear velocity", type: "vector", unit: "m/s", frame: "root", source: "estimated"}
	root_pos: {description: "the root's position", type: "vector", unit: "m", frame: "world", source: "privileged"}
	command: {description: "the operator's command, unscaled", type: "array", names: ["vx", "vy", "yaw_rate"], source: "given"}
	"ref.joint_pos": {description: "the reference's joint positions", type: "per_joint", unit: "rad", source: "given", per_step: true}
	"ref.joint_vel": {description: "the reference's joint velocities", type: "per_joint", unit: "rad/s", source: "given", per_step: true}
	"ref.anchor_quat": {description: "the orientation of the reference's anchor, already aligned to the robot's world", type: "quaternion", frame: "reference anchor", source: "given", per_step: true}
	"ref.anchor_pos": {description: "the position of the reference's anchor", type: "vector", unit: "m", frame: "world", source: "given", per_step: true}
}

// A contract that declares one of these with a type has its own signal of that name, and takes nothing from here.
replaceable: [string]: schema.#Signal
replaceable: {
	"ref.anchor_lin_vel": {description: "the linear velocity of the reference's anchor", type: "vector", unit: "m/s", frame: "world", source: "given", per_step: true}
	"ref.anchor_ang_vel": {description: "the angular velocity of the reference's anchor", type: "vector", unit: "rad/s", frame: "world", source: "given", per_step: true}
}

// These belong to a contract that has a critic, rewards or terminations, unless it has another use for the name.
per_body: [string]: schema.#Signal
per_body: {
	for prefix, whose in {"": "each body's", "ref.": "the reference's present"} {
		let World = {source: "privileged", per_body: true, type: "vector", frame: "world"}
		"\(prefix)body_pos_w": World & {description: "\(whose) position", unit: "m"}
		"\(prefix)body_lin_vel_w": World & {description: "\(whose) linear velocity", unit: "m/s"}
		"\(prefix)body_ang_vel_w": World & {description: "\(whose) angular velocity", unit: "rad/s"}
		"\(prefix)body_quat_w": {description: "\(whose) orientation, body to world", source: "privileged", per_body: true, type: "quaternion", frame: "\(prefix)body"}
	}
}

modes: [string]: schema.#Command
modes: {
	position: {position: "target", velocity: 0, torque: 0, kp: "kp", kd: "kd"}
	velocity: {position: 0, velocity: "target", torque: 0, kp: "kp", kd: "kd"}
	torque: {position: 0, velocity: 0, torque: "target", kp: "kp", kd: "kd"}
}
