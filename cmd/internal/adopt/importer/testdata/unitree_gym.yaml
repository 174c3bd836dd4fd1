control_dt: 0.03
imu_type: pelvis
leg_joint2motor_idx: [1, 0]
kps: [20, 10]
kds: [2, 1]
default_angles: [0.2, 0.1]
arm_waist_joint2motor_idx: [2]
arm_waist_kps: [30]
arm_waist_kds: [3]
arm_waist_target: [0.3]
ang_vel_scale: 0.25
dof_pos_scale: 1.0
dof_vel_scale: 0.05
action_scale: 0.25
cmd_scale: [2.0, 2.0, 0.25]
num_actions: 2
num_obs: 17
