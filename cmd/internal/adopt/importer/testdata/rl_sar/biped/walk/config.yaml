biped/walk:
  observations: [ang_vel, dof_pos, actions]
  observations_history: [4, 2, 0]
  observations_history_priority: term
  clip_obs: 100
  clip_actions_lower: [-1, -2, -3]
  clip_actions_upper: [1, 2, 4]
  rl_kp: [0, 10, 20]
  rl_kd: [3, 1, 2]
  action_scale: [5, 0.25, 0.25]
  wheel_indices: [0]
  ang_vel_scale: 0.25
  dof_pos_scale: 1
  default_dof_pos: [0, 0.1, 0.2]
  joint_mapping: [2, 0, 1]
