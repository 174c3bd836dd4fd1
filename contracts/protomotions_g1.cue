// The whole-body tracker of ProtoMotions (commit 607ca7a), as its deployment loop runs the bare actor.
// Its training environment feeds back another target: see variants/protomotions_g1_training.cue.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "protomotions_g1"
	description: "Tracks a reference motion with the whole body of a Unitree G1."
	robot: g1.#Robot & {
		anchor: "torso_link"
		bodies: {
			head: {parent: "pelvis", pos: [0, 0, 0.4]}
			left_rubber_hand: {parent: "left_wrist_yaw_link", pos: [0.12, 0, 0]}
			right_rubber_hand: {parent: "right_wrist_yaw_link", pos: [0.12, 0, 0]}
		}
	}
	joints: g1.#MotorOrder
	time: {
		control_hz: 50
		tuned_hz:   50
		future_steps: [1, 2, 4, 8]
		simulators: {
			isaaclab: {physics_hz: 200, decimation: 4}
			newton: {physics_hz: 200, decimation: 4}
			isaacgym: {physics_hz: 100, decimation: 2, substeps: 2}
			genesis: {physics_hz: 100, decimation: 2, substeps: 2}
			mujoco: {physics_hz: 1000, decimation: 20}
		}
	}
	actuators: g1.#ArmatureGains & {q0: g1.#KneesBent}
	inputs: {
		noisy_reduced_coords_obs: terms: [
			term.#JointPos,
			term.#JointVel,
			term.#BaseAngVel,
			term.#AnchorGravity,
		]
		noisy_mimic_reduced_coords_target_poses: {
			step_layout: "per_step"
			terms: [
				term.#RefAnchorRot6D & {params: layout: "xz_columns"},
				term.#RefJointVel,
				term.#RefJointPos,
			]
		}
		historical_previous_processed_actions: terms: [
			term.#PreviousAction & {name: "previous_target", stage: "filtered", age: 1, initial: "zeros"},
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: "effort / kp"}
	training: {gamma: 0.99, gae_lambda: 0.95, rewards_times_dt: false}
	deployment: stop: {mode: "damp", kd: 3}
}
