// Uses the fields that the ready contracts and the random ones may not.
extends: "lockstep.cue/contract/tracker31.cue"
contract: {
	signals: scan: {type: "array", shape: [2], source: "measured"}
	constants: gain: [1, 2]
	state: drift: {initial: "joint_pos", update: "drift + joint_pos", when: "after_read", joints: ["waist_yaw_joint"], keep_on_reset: true}
	inputs: more: terms: [
		{name: "scan", formula: "vec(scan * gain, drift)", joints: ["waist_yaw_joint"], scale: 2, clip: 3, order: "clip_then_scale"},
		{name: "ahead", formula: "ref.joint_pos", steps: [2], joints: ["waist_yaw_joint"]},
	]
	action: channels: grip: "scan"
	constants: weights: [1, 2, 3]
	state: effort_so_far: {initial: 0, update: "effort_so_far + sum(abs(torque))", when: "after_read"}
	training: rewards: own: {weight: -1, formula: "effort_so_far + sum(dot(weights, body_lin_vel_w))", bodies: ["pelvis", "torso_link"]}
	deployment: {publish_ema: 0.5, stop: channels: grip: "last"}
	deployment: mounts: imu: {body: "pelvis", rpy: [0, 0, 1]}
}
