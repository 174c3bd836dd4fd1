"""Walks the pup in a loop of your own, with nothing around the network but its generated package.

lockstep init pup --template pup && lockstep stamp pup/contract.cue pup/policy.onnx -o pup.onnx
lockstep gen pup.onnx --lang python -o examples/python
python examples/python/walk.py pup.onnx pup/scene.xml
"""

from __future__ import annotations

import sys

import mujoco
import onnxruntime
import pup
from pup.numpy_controller import Controller

SECONDS = 10


def main(model_path: str, scene_path: str) -> None:
    pup.check_model(model_path)
    network = onnxruntime.InferenceSession(model_path)
    scene = mujoco.MjModel.from_xml_path(scene_path)
    data = mujoco.MjData(scene)
    # The controller takes and gives joints in the scene's order. The first joint is the free one.
    controller = Controller.for_simulator([scene.joint(index).name for index in range(1, scene.njnt)], "wxyz")
    position, velocity = data.qpos[7:], data.qvel[6:]
    position[:] = controller.in_caller_order(pup.Q0)

    for _ in range(round(SECONDS * pup.CONTROL_HZ)):
        inputs = controller.observe(
            joint_pos=position,
            joint_vel=velocity,
            root_quat=data.qpos[3:7],
            root_ang_vel=data.qvel[3:6],
            command=[0.5, 0, 0],
        )
        command = controller.act({"actions": network.run(["actions"], inputs)[0]})
        for _ in range(pup.DECIMATION["mujoco"]):
            data.qfrc_applied[6:] = command.kp * (command.position - position) - command.kd * velocity
            mujoco.mj_step(scene, data)
    print(f"walked {data.qpos[0]:.1f} m in {SECONDS} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
