// Package t1 describes the Booster T1, as booster_gym's deploy/configs/T1.yaml has it. That file gives no joint limits.
package t1

import "lockstep.cue/schema"

// The robot with 23 joints. Its SDK reports roll, pitch and yaw, so the quaternion is yours to make.
#Robot: schema.#Robot & {
	name:       "t1"
	base:       "floating"
	root:       "Trunk"
	quaternion: "wxyz"
	motors:     #MotorOrder
	joints: {for name in #MotorOrder {(name): limits: "unknown"}}
}

// The head, the arms, the waist and the legs.
#MotorOrder: [
	"AAHead_yaw", "Head_pitch",
	for side in _sides for joint in _arm {"\(side)_\(joint)"},
	"Waist",
	for name in #LegOrder {name},
]

// The last 12 of #MotorOrder.
#LegOrder: [for side in _sides for joint in _leg {"\(side)_\(joint)"}]

_sides: ["Left", "Right"]
_arm: ["Shoulder_Pitch", "Shoulder_Roll", "Elbow_Pitch", "Elbow_Yaw"]
_leg: ["Hip_Pitch", "Hip_Roll", "Hip_Yaw", "Knee_Pitch", "Ankle_Pitch", "Ankle_Roll"]
