// Holosoma's whole-body tracker (commit fc600e7). The model holds the dance, and gives one frame of it with each action.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "holosoma_g1_wbt"
	description: "Dances with the whole body of a Unitree G1, to a motion inside the model."
	robot: g1.#Robot & {anchor: "torso_link"}
	joints: g1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50, future_steps: [0]}
	actuators: g1.#ArmatureGains & {q0: g1.#KneesBent}
	inputs: {
		// In the alphabetical order of Holosoma's names.
		obs: terms: [
			term.#PreviousAction & {stage: "clipped"},
			term.#BaseAngVel,
			term.#JointPosRel,
			term.#JointVel,
			term.#RefJointPos,
			term.#RefJointVel,
			term.#RefAnchorRot6D & {params: layout: "xy_rows"},
		]
		time_step: terms: [{name: "frame", formula: "tick"}]
	}
	outputs: {
		joint_pos: per_joint: true
		joint_vel: per_joint: true
		ref_pos_xyz: shape: [1, 3]
		ref_quat_xyzw: shape: [1, 4]
	}
	reference: {
		from_model: {
			joint_pos:   "outputs.joint_pos"
			joint_vel:   "outputs.joint_vel"
			anchor_quat: "quat_from(outputs.ref_quat_xyzw, xyzw)"
		}
		priming: time_step: 0
		align: "heading"
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 1, clip: 100}
	deployment: stop: {mode: "damp", kd: 3}
}
