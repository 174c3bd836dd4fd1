// Uses the fields that the ready contracts and the random ones may not.
extends: "lockstep.cue/contract/tracker31.cue"
contract: {
	signals: scan: {type: "array", shape: [2], source: "measured"}
	constants: gain: [1, 2]
	state: drift: {initial: "joint_pos", update: "drift + joint_pos", when: "after_read", joints: ["waist_yaw_joint"]}
	inputs: more: terms: [
		{name: "scan", formula: "vec(scan * gain, drift)", joints: ["waist_yaw_joint"], scale: 2, clip: 3, order: "clip_then_scale"},
		{name: "ahead", formula: "ref.joint_pos", steps: [2], joints: ["waist_yaw_joint"]},
	]
	action: channels: grip: "scan"
	training: {gae_lambda: 0.95, episode_seconds: 10}
	deployment: {publish_ema: 0.5, stop: channels: grip: "last"}
	deployment: mounts: imu: {body: "pelvis", rpy: [0, 0, 1]}
}
