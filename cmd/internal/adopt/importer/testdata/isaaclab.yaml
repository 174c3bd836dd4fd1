actions:
- {full_path: isaaclab.envs.mdp.actions.joint_actions.JointPositionAction, shape: [2], joint_names: [knee, hip], scale: [[0.5, 0.25]], offset: [0.20000000298023224, 0.1], clip: [[0, 1], [-2, 2]]}
- {full_path: isaaclab.envs.mdp.actions.joint_actions.JointVelocityAction, shape: [1], joint_names: [wheel], scale: 5, offset: 0}
articulations:
  robot:
    joint_names: [hip, knee, wheel]
    default_joint_pos: [0.1, 0.2, 0]
    default_joint_stiffness: [10, 20, 0]
    default_joint_damping: [1, 2, 3]
    default_joint_pos_limits: [[-1, 2], [0, 0.5], [-.inf, .inf]]
observations:
  policy:
  - {full_path: isaaclab.envs.mdp.observations.projected_gravity, shape: [3], overloads: {history_length: 0}}
  - {full_path: isaaclab.envs.mdp.observations.joint_vel, shape: [1], joint_names: [wheel], overloads: {history_length: 0}}
  - full_path: isaaclab.envs.mdp.observations.joint_vel_rel
    shape: [2]
    joint_names: [hip, knee]
    joint_vel_offsets: [0, 0]
    overloads: {clip: [-10, 10], scale: 0.1, history_length: 3, flatten_history_dim: true}
scene: {dt: 0.02, physics_dt: 0.005, decimation: 4}
