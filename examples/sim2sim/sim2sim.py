"""Walks a stamped policy in MuJoCo, with nothing around the network but its generated package.

    lockstep gen stamped.onnx --lang python --package policy -o examples/sim2sim
    python examples/sim2sim/sim2sim.py stamped.onnx scene.xml --film walk.gif

The scene needs a free joint first, and a torque motor on each of the policy's joints.
"""

from __future__ import annotations

import argparse
import inspect
import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np
import onnxruntime
from PIL import Image
from policy.numpy_controller import Command, Controller

import policy

if TYPE_CHECKING:
    from policy.numpy_controller import GuardedController

FRAMES_PER_SECOND = 10


class Robot:
    """Reads and drives a MuJoCo scene, with its joints in the order of its motors."""

    def __init__(self, scene: str) -> None:
        self.model = model = mujoco.MjModel.from_xml_path(scene)
        self.data = mujoco.MjData(model)
        if not model.njnt or model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE:
            raise ValueError(f"{scene}: the first joint must be the root's free joint")
        if model.actuator_biastype.any() or (model.actuator_gainprm[:, 0] * model.actuator_gear[:, 0] != 1).any():
            raise ValueError(f"{scene}: every actuator must be a motor whose control is its torque")
        driven = model.actuator_trnid[:, 0]
        self.joints = [model.joint(joint).name for joint in driven]
        self._positions, self.velocities = model.jnt_qposadr[driven], model.jnt_dofadr[driven]
        self._steps = round(policy.CONTROL_DT / model.opt.timestep)
        if not math.isclose(self._steps * model.opt.timestep, policy.CONTROL_DT):
            raise ValueError(
                f"{scene}: a step of {model.opt.timestep} s does not divide a tick of {policy.CONTROL_DT} s"
            )
        if model.nkey:
            mujoco.mj_resetDataKeyframe(model, self.data, 0)

    def signals(self) -> dict[str, Any]:
        qpos, qvel = self.data.qpos, self.data.qvel
        # MuJoCo gives a free joint's linear velocity in the world's frame, and its angular velocity in the body's.
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, qpos[3:7])
        return {
            "joint_pos": qpos[self._positions],
            "joint_vel": qvel[self.velocities],
            "root_pos": qpos[:3],
            "root_quat": qpos[3:7],
            "root_lin_vel": qvel[:3] @ rotation.reshape(3, 3),
            "root_ang_vel": qvel[3:6],
        }

    def hold(self, command: Command) -> None:
        """Applies the motors' law at every physics step of one tick."""
        for _ in range(self._steps):
            q, dq = self.data.qpos[self._positions], self.data.qvel[self.velocities]
            self.data.ctrl = command.kp * (command.position - q) + command.kd * (command.velocity - dq) + command.torque
            mujoco.mj_step(self.model, self.data)


def walk(
    robot: Robot, controller: GuardedController, model: str, command: Sequence[float], ticks: int
) -> Iterator[int]:
    """Yields the number of each tick when it is done. Once a guard has tripped, the robot is sent the stop."""
    policy.check_model(model)
    network, outputs = onnxruntime.InferenceSession(model), list(policy.OUTPUT_SHAPES)
    wanted = list(inspect.signature(controller.observe).parameters)
    # A simulator's state is never old, and it waits for every command.
    given = {"command": command, "state_age": 0, "missed_deadlines": 0}
    if lacking := set(wanted) - {*given, *robot.signals()}:
        raise ValueError(f"the policy needs signals that this example does not give: {sorted(lacking)}")
    if hasattr(Controller, "publish"):
        raise ValueError("the policy recomputes its command between ticks, which this example does not do")
    for tick in range(ticks):
        signals = {**given, **robot.signals()}
        inputs = controller.observe(**{name: signals[name] for name in wanted})
        robot.hold(controller.act(dict(zip(outputs, network.run(outputs, inputs), strict=True))))
        yield tick


class Camera:
    """Follows the root."""

    def __init__(self, robot: Robot) -> None:
        self._data, self._renderer, self._view = robot.data, mujoco.Renderer(robot.model, 360, 480), mujoco.MjvCamera()
        self._view.distance, self._view.azimuth, self._view.elevation = 2.5, 120, -15

    def shoot(self) -> Image.Image:
        self._view.lookat = self._data.qpos[:3]
        self._renderer.update_scene(self._data, self._view)
        return Image.fromarray(self._renderer.render())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a stamped ONNX model")
    parser.add_argument("scene", help="an MJCF file, which starts from its first keyframe")
    parser.add_argument("--command", type=float, nargs="+", default=[0.5, 0, 0], help="default: 0.5 0 0")
    parser.add_argument("--seconds", type=float, default=20, help="default: 20")
    parser.add_argument("--picture", help="save the last moment, as PNG or JPEG")
    parser.add_argument("--film", help="save the walk, as GIF or WebP")
    args = parser.parse_args()

    robot = Robot(args.scene)
    controller, stopped = Controller.for_simulator(robot.joints, "wxyz").with_guards(), None
    camera = Camera(robot) if args.picture or args.film else None
    start, frames = robot.data.qpos[:3].copy(), []
    ticks_per_frame = math.ceil(policy.CONTROL_HZ / FRAMES_PER_SECOND)
    for tick in walk(robot, controller, args.model, args.command, round(args.seconds * policy.CONTROL_HZ)):
        if controller.stop_reason and not stopped:
            stopped = f"stopped at {tick * policy.CONTROL_DT:.2f} s: {controller.stop_reason}"
        if camera and args.film and tick % ticks_per_frame == 0:
            frames.append(camera.shoot())
    end = robot.data.qpos[:3]
    print(f"walked {math.dist(start[:2], end[:2]):.2f} m in {robot.data.time:.1f} s, and the root is at {end[2]:.2f} m")
    if camera and args.picture:
        camera.shoot().save(args.picture)
    if frames:
        milliseconds = 1000 * ticks_per_frame * policy.CONTROL_DT
        frames[0].save(args.film, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    sys.exit(stopped)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    except mujoco.FatalError as error:
        sys.exit(f"{error}\nWithout a display, set MUJOCO_GL=egl or MUJOCO_GL=osmesa.")
