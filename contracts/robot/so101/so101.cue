// Package so101 describes the SO-101 arm. The figures are those of TheRobotStudio's so101_new_calib.urdf.
package so101

import "lockstep.cue/schema"

// The arm and its gripper. Each joint of the arm is at 0 in the middle of its range.
#Robot: schema.#Robot & {
	name:   "so101"
	base:   "fixed"
	root:   "base_link"
	motors: #MotorOrder
	joints: {
		gripper: {body: "moving_jaw_so101_v1_link", axis: [0, 0, 1], limits: [-0.174533, 1.74533], effort: 10}
		wrist_roll: {body: "gripper_link", axis: [0, 0, 1], limits: [-2.74385, 2.84121], effort: 10}
		wrist_flex: {body: "wrist_link", axis: [0, 0, 1], limits: [-1.65806, 1.65806], effort: 10}
		elbow_flex: {body: "lower_arm_link", axis: [0, 0, 1], limits: [-1.69, 1.69], effort: 10}
		shoulder_lift: {body: "upper_arm_link", axis: [0, 0, 1], limits: [-1.74533, 1.74533], effort: 10}
		shoulder_pan: {body: "shoulder_link", axis: [0, 0, 1], limits: [-1.91986, 1.91986], effort: 10}
	}
	bodies: {
		gripper_frame_link: {parent: "gripper_link", pos: [-0.0079, -0.000218121, -0.0981274], rpy: [0, 3.14159, 0]}
		moving_jaw_so101_v1_link: {parent: "gripper_link", pos: [0.0202, 0.0188, -0.0234], rpy: [1.5708, 0, 0]}
		gripper_link: {parent: "wrist_link", pos: [0, -0.0611, 0.0181], rpy: [1.5708, 0.0486795, 3.14159]}
		wrist_link: {parent: "lower_arm_link", pos: [-0.1349, 0.0052, 0], rpy: [0, 0, -1.5708]}
		lower_arm_link: {parent: "upper_arm_link", pos: [-0.11257, -0.028, 0], rpy: [0, 0, 1.5708]}
		upper_arm_link: {parent: "shoulder_link", pos: [-0.0303992, -0.0182778, -0.0542], rpy: [-1.5708, -1.5708, 0]}
		shoulder_link: {parent: "base_link", pos: [0.0388353, 0, 0.0624], rpy: [3.14159, 0, -3.14159]}
	}
}

// The order of the servos' numbers, and of LeRobot's columns.
#MotorOrder: ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]

// The units of LeRobot's driver, for `deployment.scale`.
#LeRobotScale: {gripper: "percent", otherwise: "degrees"}
