// The whole-body tracker of ProtoMotions (commit 607ca7a), as its deployment loop runs the bare actor.
// Its training environment feeds back another target: see variants/protomotions_g1_training.cue.
import (
	"lockstep.cue/reward"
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
			term.#JointPos & {noise: uniform: 0.01},
			term.#JointVel & {noise: uniform: 0.5},
			term.#BaseAngVel & {noise: uniform: 0.2},
			// ProtoMotions adds up to 0.05 to each component of the anchor's quaternion, which moves this and the rotation below by about twice that.
			term.#AnchorGravity & {noise: uniform: 0.1},
		]
		noisy_mimic_reduced_coords_target_poses: {
			step_layout: "per_step"
			terms: [
				term.#RefAnchorRot6D & {params: layout: "xz_columns", noise: uniform: 0.1},
				term.#RefJointVel,
				term.#RefJointPos,
			]
		}
		historical_previous_processed_actions: terms: [
			term.#PreviousAction & {name: "previous_target", stage: "filtered", age: 1, initial: "zeros"},
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: "effort / kp"}
	training: {
		gamma:           0.99
		gae_lambda:      0.95
		episode_seconds: 20
		// ProtoMotions' critic sees the same quantities in another layout, and the bodies of the next frame too.
		critic: privileged: {
			step_layout: "per_step"
			terms: [
				{name: "anchor_height", formula: "body_pos_w.anchor.z"},
				{name: "body_pos", formula: "rotate(unturn, body_pos_w - body_pos_w.anchor)"},
				{name: "body_rot", formula: "rot6d(quat_mul(unturn, body_quat_w), xz_columns)"},
				{name: "body_lin_vel", formula: "rotate(unturn, body_lin_vel_w)"},
				{name: "body_ang_vel", formula: "rotate(unturn, body_ang_vel_w)"},
				{name: "body_pos_error", formula: "rotate(unturn, ref.body_pos_w - body_pos_w)"},
				{name: "body_rot_error", formula: "rot6d(quat_mul(conj(body_quat_w), ref.body_quat_w), xz_columns)"},
				{name: "body_lin_vel_error", formula: "rotate(unturn, ref.body_lin_vel_w - body_lin_vel_w)"},
				{name: "body_ang_vel_error", formula: "rotate(unturn, ref.body_ang_vel_w - body_ang_vel_w)"},
				term.#RefJointVel,
				term.#RefJointPos,
				term.#PreviousAction & {name: "previous_target", stage: "filtered", initial: "zeros"},
			]
		}
		rewards: {
			global_anchor_ori: reward.#GlobalAnchorOri & {weight: 0.5, params: sigma: 0.4}
			relative_body_pos: reward.#RelativeBodyPos & {weight: 1, params: sigma: 0.3}
			relative_body_ori: reward.#RelativeBodyOri & {weight: 1, params: sigma: 0.4}
			body_lin_vel: reward.#BodyLinVel & {weight: 1, params: sigma: 1}
			body_ang_vel: reward.#BodyAngVel & {weight: 1, params: sigma: 3.14}
			action_rate: reward.#ActionRate & {weight: -0.1, initial: "zeros"}
			limits_dof_pos: reward.#LimitsDofPos & {weight: -10}
		}
		rewards_times_dt: false
		terminations: anchor_height: reward.#AnchorHeight & {params: threshold: 0.25}
		reset_noise: {joint_pos: 0.1, root_pos: [0.05, 0.05, 0.01], root_rpy: [0.1, 0.1, 0.2], root_lin_vel: [0.1, 0.1, 0.05], root_ang_vel: 0.1}
		pushes: {every_seconds: [1, 3], lin_vel: [0.5, 0.5, 0.2], ang_vel: [0.52, 0.52, 0.78]}
		ppo: {
			clip:                 0.2
			clip_value_loss:      true
			entropy_weight:       0.005
			l2c2_weight:          1
			rollout_ticks:        32
			epochs:               2
			minibatch_size:       16384
			actor_learning_rate:  2e-5
			critic_learning_rate: 1e-4
			max_gradient_norm:    50
			initial_std:          0.055
			actor_layers: [1024, 1024, 1024, 1024, 1024, 1024]
			critic_layers: [1024, 1024, 1024, 1024]
		}
	}
	values: unturn: "about_z(-yaw(body_quat_w.anchor))"
	deployment: stop: {mode: "damp", kd: 3}
}
