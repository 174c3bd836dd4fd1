// Package aloha describes ALOHA's two ViperX 300 follower arms. ALOHA's files store no joint names, so the sides' prefixes are ours.
package aloha

import "lockstep.cue/schema"

// The robot. A gripper reads 0 when it is closed and 1 when it is open.
#Robot: schema.#Robot & {
	name:   "aloha"
	base:   "fixed"
	root:   "table"
	motors: #MotorOrder
	for side in _sides for name, joint in _arm {
		joints: "\(side)_\(name)": joint
	}
}

// The left arm and then the right, each from its base outwards.
#MotorOrder: [for side in _sides for name, _ in _arm {"\(side)_\(name)"}]

_sides: ["left", "right"]
_arm: {
	waist: limits: [-3.14158, 3.14158]
	shoulder: limits: [-1.85005, 1.25664]
	elbow: limits: [-1.76278, 1.6057]
	forearm_roll: limits: [-3.14158, 3.14158]
	wrist_angle: limits: [-1.8675, 2.23402]
	wrist_rotate: limits: [-3.14158, 3.14158]
	gripper: {type: "prismatic", limits: [0, 1]}
}
