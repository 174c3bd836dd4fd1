biped:
  dt: 0.005
  decimation: 4
  num_of_dofs: 3
  joint_names: [hip, knee, wheel]
  joint_mapping: [0, 1, 2]
  default_dof_pos: [0, 0, 0]
  torque_limits: [30, 30, 30]
