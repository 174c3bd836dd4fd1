import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	robot: g1.#Robot & {anchor: "torso_link"}
	joints: g1.#BreadthFirstOrder
	time: {
		control_hz: 50
		tuned_hz:   50
		publish_hz: 500
		future_steps: [1, 2, 4, 8]
		simulators: isaaclab: {physics_hz: 200, decimation: 4}
	}
	actuators: {
		q0: {".*_knee_joint": 0.3, left_elbow_joint: 0.6, otherwise: 0}
		kp: {".*_hip_.*": 100, ".*_knee_joint": 150, otherwise: 40}
		kd: 2
	}
	state: gait: {initial: 0, update: "gait + dt", when: "after_read"}
	inputs: obs: {
		history: {frames: 5, layout: "per_term", order: "oldest_first", fill: "first_frame"}
		terms: [
			term.#BaseAngVel & {scale: 0.2},
			term.#ProjectedGravity,
			term.#Command & {scale: [2, 2, 0.25]},
			term.#JointPosRel,
			term.#PreviousAction & {stage: "raw"},
			term.#ClockSin & {params: {clock: "gait", period: 0.8}},
			{name: "knee_gap", formula: "joint_pos.left_knee_joint - joint_pos.right_knee_joint"},
		]
	}
	inputs: reference: {
		step_layout: "per_step"
		terms: [
			term.#RefAnchorRot6D & {params: layout: "xy_rows"},
			term.#RefJointPos,
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	training: {gamma: 0.99, episode_seconds: 20}
	deployment: {sign: {left_knee_joint: -1}}
}
