// Package a1 describes the Unitree A1, as far as Extreme Parkour's recording tells: its joints and their efforts.
package a1

import "lockstep.cue/schema"

// The robot. Its legs are FR, FL, RR and RL: front or rear, right or left.
#Robot: schema.#Robot & {
	name:       "a1"
	base:       "floating"
	root:       "base"
	quaternion: "wxyz"
	for leg in _legs for joint, torque in _efforts {
		joints: "\(leg)_\(joint)_joint": {limits: "unknown", effort: torque}
	}
}

// Each leg in turn, from its hip down.
#ByLeg: [for leg in _legs for joint, _ in _efforts {"\(leg)_\(joint)_joint"}]

_legs: ["FR", "FL", "RR", "RL"]
_efforts: {hip: 20, thigh: 30, calf: 30}
