"""Walks unitree_gym_g1 for 10 s under each error that is given, and says whether it falls. It uses nothing of lockstep.

usage: margins.py NETWORK SCENE ERROR=SIZE...
"""

import sys

import mujoco
import numpy as np
import onnxruntime

Q0 = np.tile([-0.1, 0, 0, 0.3, -0.2, 0], 2)
KP, KD = np.tile([100.0, 100, 100, 150, 40, 40], 2), np.tile([2.0, 2, 2, 4, 2, 2], 2)
DT, DECIMATION = 0.002, 10


def start(model):
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_kinematics(model, data)
    data.qpos[2] -= (data.geom_xpos[1:, 2] - model.geom_size[1:, 0]).min()
    return data


def observe(qpos, qvel, action, seconds, tilt):
    imu, rotation, turn = np.empty(4), np.empty(9), np.empty(9)
    mujoco.mju_mulQuat(imu, qpos[3:7], tilt)
    mujoco.mju_quat2Mat(rotation, imu)
    mujoco.mju_quat2Mat(turn, tilt)
    phase = 2 * np.pi * seconds / 0.8
    parts = [0.25 * qvel[3:6] @ turn.reshape(3, 3), -rotation[6:], [1, 0, 0], qpos[7:] - Q0, 0.05 * qvel[6:], action]
    return np.concatenate([*parts, [np.sin(phase), np.cos(phase)]], dtype=np.float32)[None]


def falls(network, scene, error):
    model = mujoco.MjModel.from_xml_path(scene)
    model.body("pelvis").mass += error.get("payload", 0)
    model.geom_friction[:, 0] = error.get("friction", 1)
    model.jnt_actfrcrange *= error.get("weak-motors", 100) / 100
    mujoco.mj_setConst(model, mujoco.MjData(model))
    data = start(model)
    gain = error.get("high-gains", error.get("low-gains", 100)) / 100
    sensor_lag, command_lag = (round(error.get(name, 0) / 2) for name in ("sensor-delay", "command-delay"))
    weight = 1 - np.exp(-2 * np.pi * error.get("target-filter", np.inf) * DT)
    half = np.radians(error.get("imu-tilt", 0)) / 2
    tilt = np.array([np.cos(half), 0, np.sin(half), 0])

    memory = {"h_in": np.zeros((1, 1, 64), np.float32), "c_in": np.zeros((1, 1, 64), np.float32)}
    action, filtered, states, targets = np.zeros(12), Q0.copy(), [], []
    for step in range(round(10 / DT)):
        if step % 1000 == 500:
            heading = step // 1000 * np.pi * (3 - np.sqrt(5))
            data.qvel[:2] += error.get("push", 0) * np.array([np.cos(heading), np.sin(heading)])
        states.append((data.qpos.copy(), data.qvel.copy()))
        if step % DECIMATION == 0:
            obs = observe(*states[max(0, step - sensor_lag)], action, (step + DECIMATION) * DT, tilt)
            (action,), memory["h_in"], memory["c_in"] = network.run(
                ["actions", "h_out", "c_out"], {"obs": obs, **memory}
            )
        targets.append(Q0 + 0.25 * action)
        filtered += weight * ((targets[step - command_lag] if step >= command_lag else Q0) - filtered)
        data.ctrl = gain * (KP * (filtered - data.qpos[7:]) - KD * data.qvel[6:])
        mujoco.mj_step(model, data)
        if data.qpos[2] < 0.4:
            return True
    return False


session = onnxruntime.InferenceSession(sys.argv[1])
for argument in sys.argv[3:]:
    kind, size = argument.split("=")
    print("falls" if falls(session, sys.argv[2], {kind: float(size)}) else "stands")
