joint_names: &joints [knee, hip, wheel]
policy_inputs:
- {name: rot, key: current.anchor_rot, shape: [1, 4], element_names: [[w, x, y, z]]}
- {name: future, key: mimic.future_dof_pos, shape: [1, 2, 3], element_names: [*joints]}
policy_outputs:
- {name: targets, kind: joint_pos_targets}
- {name: out/kp, kind: stiffness_targets}
robot: {anchor_body_name: shin, root_body_name: pelvis}
control: {stiffness: [20, 10, 30], damping: [2, 1, 3], pd_action_offset: [0.2, 0.1, 0.3], pd_target_max_accel: 0.05, action_ema_alpha: 0.6}
timing: {control_dt: 0.02, physics_dt: 0.005, decimation: 4}
motion: {future_step_indices: [1, 4]}
