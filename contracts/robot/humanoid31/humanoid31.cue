// Package humanoid31 describes a humanoid with 12 leg, 3 waist, 14 arm and 2 head joints.
//
// The real robot's model is not public. The names, axes, limits, geometry and motor order
// here are illustrative: replace them with your robot's before you use it.
package humanoid31

import (
	"list"

	"lockstep.cue/schema"
)

// The robot. The torso is the body after the waist's pitch joint.
#Robot: schema.#Robot & {
	name:       "humanoid31"
	base:       "floating"
	root:       "pelvis"
	quaternion: "wxyz"
	motors:     #MotorOrder
	for chain in _chains for i, link in chain.links {
		let Body = [if link.body != _|_ {link.body}, "\(chain.prefix)\(link.name)_link"][0]
		joints: "\(chain.prefix)\(link.name)_joint": {body: Body, axis: link.axis, limits: link.limits}
		bodies: (Body): {
			parent: [if i == 0 {chain.parent}, "\(chain.prefix)\(chain.links[i-1].name)_link"][0]
			pos: [link.pos[0], chain.side * link.pos[1], link.pos[2]]
		}
	}
}

// Legs, waist, arms and head, left before right, each from the root outwards.
#MotorOrder: list.FlattenN([for chain in _chains {[for link in chain.links {"\(chain.prefix)\(link.name)_joint"}]}], 1)

_chains: [
	{prefix: "left_", side: 1, parent: "pelvis", links: _leg},
	{prefix: "right_", side: -1, parent: "pelvis", links: _leg},
	{prefix: "waist_", side: 1, parent: "pelvis", links: _waist},
	{prefix: "left_", side: 1, parent: "torso_link", links: _arm},
	{prefix: "right_", side: -1, parent: "torso_link", links: _arm},
	{prefix: "head_", side: 1, parent: "torso_link", links: _head},
]

_x: [1, 0, 0]
_y: [0, 1, 0]
_z: [0, 0, 1]

_leg: [
	{name: "hip_pitch", axis: _y, limits: [-2.5, 2.5], pos: [0, 0.09, -0.08]},
	{name: "hip_roll", axis: _x, limits: [-1.5, 1.5], pos: [0, 0.04, 0]},
	{name: "hip_yaw", axis: _z, limits: [-1.5, 1.5], pos: [0, 0, -0.12]},
	{name: "knee", axis: _y, limits: [-0.1, 2.6], pos: [0, 0, -0.25]},
	{name: "ankle_pitch", axis: _y, limits: [-0.9, 0.6], pos: [0, 0, -0.36]},
	{name: "ankle_roll", axis: _x, limits: [-0.4, 0.4], pos: [0, 0, -0.02]},
]
_waist: [
	{name: "yaw", axis: _z, limits: [-2.0, 2.0], pos: [0, 0, 0.05]},
	{name: "roll", axis: _x, limits: [-0.5, 0.5], pos: [0, 0, 0.05]},
	{name: "pitch", axis: _y, limits: [-0.5, 0.5], pos: [0, 0, 0], body: "torso_link"},
]
_arm: [
	{name: "shoulder_pitch", axis: _y, limits: [-3.0, 2.6], pos: [0, 0.14, 0.28]},
	{name: "shoulder_roll", axis: _x, limits: [-2.2, 2.2], pos: [0, 0.05, 0]},
	{name: "shoulder_yaw", axis: _z, limits: [-2.6, 2.6], pos: [0, 0, -0.1]},
	{name: "elbow", axis: _y, limits: [-2.3, 0.1], pos: [0, 0, -0.13]},
	{name: "wrist_yaw", axis: _z, limits: [-2.0, 2.0], pos: [0, 0, -0.12]},
	{name: "wrist_pitch", axis: _y, limits: [-1.5, 1.5], pos: [0, 0, -0.08]},
	{name: "wrist_roll", axis: _x, limits: [-1.5, 1.5], pos: [0, 0, -0.04]},
]
_head: [
	{name: "yaw", axis: _z, limits: [-1.2, 1.2], pos: [0, 0, 0.36]},
	{name: "pitch", axis: _y, limits: [-0.6, 0.6], pos: [0, 0, 0.05]},
]
