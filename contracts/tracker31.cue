// A whole-body tracker for a humanoid with 31 joints, built on ProtoMotions.
// Values marked illustrative are not public: replace them with your robot's.
import (
	"lockstep.cue/robot/humanoid31"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "tracker31"
	description: "Tracks a reference motion with the whole body of a 31-joint humanoid."
	robot: humanoid31.#Robot & {anchor: "torso_link"}
	joints: humanoid31.#MotorOrder
	time: {
		control_hz: 50
		tuned_hz:   50
		publish_hz: 1000
		future_steps: [1, 2, 4, 8]
		simulators: {
			isaaclab: {physics_hz: 200, decimation: 4}
			newton: {physics_hz: 200, decimation: 4}
			isaacgym: {physics_hz: 100, decimation: 2, substeps: 2}
		}
	}
	actuators: {
		kp: {".*_(hip|knee)_.*": 250, ".*_ankle_.*": 80, "waist_.*": 150, ".*_(shoulder|elbow)_.*": 60, ".*_wrist_.*|head_.*": 25}
		effort: {".*_(hip|knee)_.*": 140, ".*_wrist_.*|head_.*": 19, otherwise: 42}
		// Illustrative.
		kd: {".*_(hip|knee)_.*": 6, ".*_ankle_.*": 2, "waist_.*": 4, ".*_(shoulder|elbow)_.*": 2, ".*_wrist_.*|head_.*": 1}
		// Illustrative, but for the elbow.
		q0: {".*_elbow_joint": -0.5, ".*_hip_pitch_joint": -0.2, ".*_knee_joint": 0.4, ".*_ankle_pitch_joint": -0.2, otherwise: 0}
	}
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
	// The exported graph has applied q0 + scale * action already.
	action: {output: "joint_pos_targets", semantics: "target", scale_in_network: "effort / kp"}
	training: {gamma: 0.99, rewards_times_dt: false}
	deployment: stop: {mode: "damp", kd: 3}
}
