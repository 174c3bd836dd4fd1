joint_ids_map: [2, 0, 1]
step_dt: 0.016666666666666666
stiffness: [10, 20, 30]
damping: [1, 2, 0]
default_joint_pos: [0.3, 0.1, 0.2]
commands: {base_velocity: {ranges: {lin_vel_x: [-1, 2], lin_vel_y: [-0.5, 0.5], ang_vel_z: [-3, 3]}}}
actions:
  JointPositionAction:
    clip: [[-1, 1], [-1, 2], [-1, 1]]
    scale: [0.5, 0.25, 0.25]
    offset: [0.3, 0.1, 0.2]
    joint_ids: !!python/object/apply:builtins.slice [null, null, null]
observations:
  use_gym_history: true
  base_ang_vel: {params: {}, clip: [-5, 5], scale: [0.2, 0.2, 0.2], history_length: 2}
  velocity_commands: {params: {command_name: base_velocity}, clip: [-1.5, 1.5], scale: null, history_length: 2}
  joint_pos_rel: {params: {asset_cfg: {joint_ids: [2, 1]}}, scale: [1, 2], history_length: 2}
  gait_phase: {params: {period: 0.6}, scale: [1, 1], history_length: 2}
  last_action: {params: {}, history_length: 2}
