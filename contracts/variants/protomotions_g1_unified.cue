// ProtoMotions' exported pipeline, which takes raw signals and gives final targets and gains.
import "lockstep.cue/term"

extends: "../protomotions_g1.cue"
contract: {
	inputs: {
		noisy_reduced_coords_obs:                null
		noisy_mimic_reduced_coords_target_poses: null
		historical_previous_processed_actions:   null
		current_anchor_rot: terms: [term.#AnchorQuat & {params: order: "xyzw"}]
		current_dof_pos: terms: [term.#JointPos]
		current_dof_vel: terms: [term.#JointVel]
		current_root_local_ang_vel: terms: [term.#BaseAngVel]
		historical_processed_actions: {shape: [1, 1, 29], terms: [term.#PreviousAction & {stage: "filtered", age: 1, initial: "zeros"}]}
		mimic_future_anchor_rot: {shape: [1, 4, 4], terms: [term.#RefAnchorQuat & {params: order: "xyzw"}]}
		mimic_future_dof_pos: {shape: [1, 4, 29], terms: [term.#RefJointPos]}
		mimic_future_dof_vel: {shape: [1, 4, 29], terms: [term.#RefJointVel]}
	}
	outputs: {stiffness_targets: per_joint: true, damping_targets: per_joint: true}
	action: {output: "joint_pos_targets", semantics: "target", offset: null, scale: null, scale_in_network: "effort / kp"}
	action: command: {kp: "outputs.stiffness_targets", kd: "outputs.damping_targets"}
}
