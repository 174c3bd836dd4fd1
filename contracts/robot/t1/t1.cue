// Package t1 describes the Booster T1.
package t1

import "lockstep.cue/schema"

// The robot with 23 joints, as booster_gym's deploy/configs/T1.yaml has it. That file gives no joint limits.
// Its SDK reports roll, pitch and yaw, so the quaternion is yours to make.
#Robot: schema.#Robot & {
	name:       "t1"
	base:       "floating"
	root:       "Trunk"
	quaternion: "wxyz"
	motors:     #MotorOrder
	joints: {for name in #MotorOrder {(name): limits: "unknown"}}
}

// The same robot with the limits and bodies of booster_gym's T1_serial.urdf.
#Serial: schema.#Robot & {
	name:       "t1_serial"
	base:       "floating"
	root:       "Trunk"
	quaternion: "wxyz"
	motors:     #MotorOrder
	joints: {
		AAHead_yaw: {body: "H1", axis: [0, 0, 1], limits: [-1.57, 1.57], effort: 7}
		Head_pitch: {body: "H2", axis: [0, 1, 0], limits: [-0.35, 1.22], effort: 7}
		Left_Shoulder_Pitch: {body: "AL1", axis: [0, 1, 0], limits: [-3.31, 1.22], effort: 18}
		Left_Shoulder_Roll: {body: "AL2", axis: [1, 0, 0], limits: [-1.74, 1.57], effort: 18}
		Left_Elbow_Pitch: {body: "AL3", axis: [0, 1, 0], limits: [-2.27, 2.27], effort: 18}
		Left_Elbow_Yaw: {body: "left_hand_link", axis: [0, 0, 1], limits: [-2.44, 0], effort: 18}
		Right_Shoulder_Pitch: {body: "AR1", axis: [0, 1, 0], limits: [-3.31, 1.22], effort: 18}
		Right_Shoulder_Roll: {body: "AR2", axis: [1, 0, 0], limits: [-1.57, 1.74], effort: 18}
		Right_Elbow_Pitch: {body: "AR3", axis: [0, 1, 0], limits: [-2.27, 2.27], effort: 18}
		Right_Elbow_Yaw: {body: "right_hand_link", axis: [0, 0, 1], limits: [0, 2.44], effort: 18}
		Waist: {body: "Waist", axis: [0, 0, 1], limits: [-1.57, 1.57], effort: 30}
		Left_Hip_Pitch: {body: "Hip_Pitch_Left", axis: [0, 1, 0], limits: [-1.8, 1.57], effort: 45}
		Left_Hip_Roll: {body: "Hip_Roll_Left", axis: [1, 0, 0], limits: [-0.2, 1.57], effort: 30}
		Left_Hip_Yaw: {body: "Hip_Yaw_Left", axis: [0, 0, 1], limits: [-1, 1], effort: 30}
		Left_Knee_Pitch: {body: "Shank_Left", axis: [0, 1, 0], limits: [0, 2.34], effort: 60}
		Left_Ankle_Pitch: {body: "Ankle_Cross_Left", axis: [0, 1, 0], limits: [-0.87, 0.35], effort: 20}
		Left_Ankle_Roll: {body: "left_foot_link", axis: [1, 0, 0], limits: [-0.44, 0.44], effort: 15}
		Right_Hip_Pitch: {body: "Hip_Pitch_Right", axis: [0, 1, 0], limits: [-1.8, 1.57], effort: 45}
		Right_Hip_Roll: {body: "Hip_Roll_Right", axis: [1, 0, 0], limits: [-1.57, 0.2], effort: 30}
		Right_Hip_Yaw: {body: "Hip_Yaw_Right", axis: [0, 0, 1], limits: [-1, 1], effort: 30}
		Right_Knee_Pitch: {body: "Shank_Right", axis: [0, 1, 0], limits: [0, 2.34], effort: 60}
		Right_Ankle_Pitch: {body: "Ankle_Cross_Right", axis: [0, 1, 0], limits: [-0.87, 0.35], effort: 20}
		Right_Ankle_Roll: {body: "right_foot_link", axis: [1, 0, 0], limits: [-0.44, 0.44], effort: 15}
	}
	bodies: {
		H1: {parent: "Trunk", pos: [0.0625, 0, 0.243]}
		H2: {parent: "H1", pos: [0, 0, 0.06185]}
		AL1: {parent: "Trunk", pos: [0.0575, 0.1063, 0.219], rpy: [0, 0.00088113, 0]}
		AL2: {parent: "AL1", pos: [0, 0.047, 0]}
		AL3: {parent: "AL2", pos: [0.00025, 0.0605, 0]}
		left_hand_link: {parent: "AL3", pos: [0, 0.1471, 0]}
		AR1: {parent: "Trunk", pos: [0.0575, -0.1063, 0.219], rpy: [0, 0.00088113, 0]}
		AR2: {parent: "AR1", pos: [0, -0.047, 0]}
		AR3: {parent: "AR2", pos: [0.00025, -0.0605, 0]}
		right_hand_link: {parent: "AR3", pos: [0, -0.1471, 0]}
		Waist: {parent: "Trunk", pos: [0.0625, 0, -0.1155]}
		Hip_Pitch_Left: {parent: "Waist", pos: [0, 0.106, 0]}
		Hip_Roll_Left: {parent: "Hip_Pitch_Left", pos: [0, 0, -0.02]}
		Hip_Yaw_Left: {parent: "Hip_Roll_Left", pos: [0, 0, -0.081854]}
		Shank_Left: {parent: "Hip_Yaw_Left", pos: [-0.014, 0, -0.134]}
		Ankle_Cross_Left: {parent: "Shank_Left", pos: [0, 0, -0.28]}
		left_foot_link: {parent: "Ankle_Cross_Left", pos: [0, 0.00025, -0.012]}
		Hip_Pitch_Right: {parent: "Waist", pos: [0, -0.106, 0]}
		Hip_Roll_Right: {parent: "Hip_Pitch_Right", pos: [0, 0, -0.02]}
		Hip_Yaw_Right: {parent: "Hip_Roll_Right", pos: [0, 0, -0.081854]}
		Shank_Right: {parent: "Hip_Yaw_Right", pos: [-0.014, 0, -0.134]}
		Ankle_Cross_Right: {parent: "Shank_Right", pos: [0, 0, -0.28]}
		right_foot_link: {parent: "Ankle_Cross_Right", pos: [0, -0.00025, -0.012]}
	}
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
