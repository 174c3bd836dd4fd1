"""Prints random states of a floating model, with what MuJoCo's velocimeter and gyro read in each, as JSON."""

import json
import sys

import mujoco
import numpy as np

model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
random = np.random.default_rng(0)
states = []
for _ in range(20):
    data.qpos, data.qvel = random.normal(size=model.nq), random.normal(0, 2, model.nv)
    data.qpos[3:7] /= np.linalg.norm(data.qpos[3:7])
    mujoco.mj_forward(model, data)
    state = {
        "root_quat": data.qpos[3:7],
        "root_lin_vel": data.xmat[1].reshape(3, 3).T @ data.qvel[:3],
        "root_ang_vel": data.qvel[3:6],
        "joint_pos": data.qpos[7:],
        "joint_vel": data.qvel[6:],
        "obs": np.concatenate([data.sensor("imu_lin_vel").data, data.sensor("imu_ang_vel").data]),
    }
    states.append({name: values.tolist() for name, values in state.items()})
print(json.dumps(states))
