"""Prints random poses of a MuJoCo scene, and where MuJoCo puts each body, as JSON."""

import json
import sys

import mujoco
import numpy as np

model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
random = np.random.default_rng(0)
poses = []
for _ in range(20):
    data.qpos[:7] = random.normal(size=7)
    data.qpos[3:7] /= np.linalg.norm(data.qpos[3:7])
    data.qpos[7:] = random.uniform(*model.jnt_range[1:].T)
    mujoco.mj_kinematics(model, data)
    pose = {"root_pos": data.qpos[:3], "root_quat": data.qpos[3:7], "joint_pos": data.qpos[7:]}
    pose |= {body: np.concatenate([data.body(body).xpos, data.body(body).xmat]) for body in sys.argv[2:]}
    poses.append({name: values.tolist() for name, values in pose.items()})
print(json.dumps(poses))
