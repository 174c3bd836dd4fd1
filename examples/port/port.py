"""A port of unitree_lab_g1's controller that logs a trace, and has a bug, which docs/explain.md finds.

python examples/port/port.py stamped.onnx scene.xml run.jsonl

It takes only constants from the generated package, as a port takes them from a config.
"""

from __future__ import annotations

import argparse
import json
import time
from collections import deque
from typing import Any

import mujoco
import numpy as np
import numpy.typing as npt
import onnxruntime
from policy.numpy_controller import Command

import policy

Array = npt.NDArray[np.float64]
FEET = ("left_ankle_roll_link", "right_ankle_roll_link")
FALLEN_HEIGHT = 0.4


class Robot:
    """A scene with a free joint first, and then a torque motor for each other joint in turn."""

    def __init__(self, scene: str) -> None:
        self.model = mujoco.MjModel.from_xml_path(scene)
        self.data = mujoco.MjData(self.model)
        self.joints = [self.model.joint(joint).name for joint in self.model.actuator_trnid[:, 0]]
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)

    def signals(self) -> dict[str, Array]:
        qpos, qvel = self.data.qpos.copy(), self.data.qvel.copy()
        root = {"root_pos": qpos[:3], "root_quat": qpos[3:7], "root_ang_vel": qvel[3:6]}
        return root | {"joint_pos": qpos[7:], "joint_vel": qvel[6:], "torque": self.data.qfrc_actuator[6:].copy()}

    def hold(self, command: Command) -> None:
        for _ in range(round(policy.CONTROL_DT / self.model.opt.timestep)):
            self.data.ctrl = command.kp * (command.position - self.data.qpos[7:]) - command.kd * self.data.qvel[6:]
            mujoco.mj_step(self.model, self.data)


def gravity(quaternion: Array) -> Array:
    w, x, y, z = quaternion
    return np.array([2 * (w * y - x * z), -2 * (y * z + w * x), 1 - 2 * (w * w + z * z)])


class Port:
    def __init__(self, motors: list[str]) -> None:
        self.to_policy = [motors.index(joint) for joint in policy.JOINTS]
        self.to_motors = np.argsort(self.to_policy)
        self.q0, self.kp, self.kd = np.array(policy.Q0), np.array(policy.KP), np.array(policy.KD)
        self.action = np.zeros(len(motors))
        self.history: deque[list[Array]] = deque(maxlen=5)

    def observe(self, signals: dict[str, Any]) -> Array:
        frame = [
            0.2 * signals["root_ang_vel"],
            gravity(signals["root_quat"]),
            signals["command"],
            signals["joint_pos"][self.to_policy] - self.q0,
            0.05 * signals["joint_vel"][self.to_policy],
            self.action,
        ]
        for _ in range(1 if self.history else 5):
            self.history.appendleft(frame)
        return np.concatenate([past[term] for term in range(len(frame)) for past in self.history])

    def act(self, action: Array) -> Command:
        self.action = action
        target, nothing = self.q0 + 0.25 * action, np.zeros(len(action))
        return Command(
            *(values[self.to_motors].astype(np.float32) for values in (target, nothing, nothing, self.kp, self.kd))
        )


def feet_on_the_ground(robot: Robot) -> dict[str, bool]:
    touching = robot.model.geom_bodyid[robot.data.contact.geom].ravel()
    return {foot: mujoco.mj_name2id(robot.model, mujoco.mjtObj.mjOBJ_BODY, foot) in touching for foot in FEET}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "scene", "trace"):
        parser.add_argument(name)
    parser.add_argument("--seconds", type=float, default=6, help="default: 6")
    args = parser.parse_args()
    robot, network = Robot(args.scene), onnxruntime.InferenceSession(args.model)
    port, ticks = Port(robot.joints), round(args.seconds * policy.CONTROL_HZ)
    with open(args.trace, "x", encoding="utf-8") as log:
        print(json.dumps({"trace": 1, "dt": policy.CONTROL_DT, "joints": robot.joints, "quat": "wxyz"}), file=log)
        for tick in range(ticks):
            signals = robot.signals() | {"command": np.array([0.5, 0, 0.2])}
            began, now = time.perf_counter(), robot.data.time
            obs = port.observe(signals).astype(np.float32)
            action = network.run(["actions"], {"obs": obs[None]})[0][0]
            command = port.act(action.astype(np.float64))
            line: dict[str, Any] = {"t": now, "reset": tick == 0, **signals, "foot_contact": feet_on_the_ground(robot)}
            line |= {"inputs": {"obs": obs}, "outputs": {"actions": action}, "target": command.position}
            line["stamps"] = {"sampled": now, "sent": now + time.perf_counter() - began}
            robot.hold(command)
            line["success"] = bool(robot.data.qpos[2] > FALLEN_HEIGHT)
            print(json.dumps(line, default=np.ndarray.tolist), file=log)
            if not line["success"]:
                break
    print(f"{'stood' if line['success'] else 'fell'} at {robot.data.time:.2f} s")


if __name__ == "__main__":
    main()
