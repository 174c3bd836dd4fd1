"""A batch of robots in MuJoCo. It steps the physics, and leaves every convention to the generated package."""

from __future__ import annotations

from pathlib import Path

import mujoco
import numpy as np
import numpy.typing as npt
import torch
from mujoco.rollout import Rollout
from torch import Tensor

import policy
from policy import training

BODY_SENSORS = {
    "body_pos_w": mujoco.mjtSensor.mjSENS_FRAMEPOS,
    "body_quat_w": mujoco.mjtSensor.mjSENS_FRAMEQUAT,
    "body_lin_vel_w": mujoco.mjtSensor.mjSENS_FRAMELINVEL,
    "body_ang_vel_w": mujoco.mjtSensor.mjSENS_FRAMEANGVEL,
}
ROOT_POSE = ["root_x", "root_y", "root_z", "root_qw", "root_qx", "root_qy", "root_qz"]
ROOT_VELOCITY = ["root_vx", "root_vy", "root_vz", "root_wx", "root_wy", "root_wz"]


def load(scene: Path) -> mujoco.MjModel:
    """Gives the scene the contract's time step, servos with the contract's gains, and sensors on its bodies."""
    spec = mujoco.MjSpec.from_file(str(scene))
    spec.option.timestep = 1 / policy.PHYSICS_HZ["mujoco"]
    for kind in BODY_SENSORS.values():
        for body in training.BODIES:
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_XBODY, objname=body)
    model = spec.compile()
    for name, kp, kd, effort in zip(policy.JOINTS, policy.KP, policy.KD, policy.EFFORT_LIMITS, strict=True):
        motor = model.actuator(name)
        motor.biastype, motor.gainprm[0], motor.biasprm[1:3] = mujoco.mjtBias.mjBIAS_AFFINE, kp, (-kp, -kd)
        motor.forcerange = (-effort, effort)
    return model


class Environment:
    """The scene needs a free joint first, and then a motor for each further joint in turn."""

    def __init__(self, scene: Path, clip: Path, num_envs: int, seed: int, *, disturbed: bool) -> None:
        """A disturbed episode starts on any frame, with reset noise, and is pushed. Any other starts on the first."""
        self._model, self._disturbed, self._random = load(scene), disturbed, torch.Generator().manual_seed(seed)
        self._data, self._physics = mujoco.MjData(self._model), Rollout(nthread=0)
        self.joints = [self._model.joint(i).name for i in range(1, self._model.njnt)]
        self.trainer = training.Trainer(self.joints, "wxyz", num_envs, training.BODIES, generator=self._random)
        self.reference = training.Reference(self.trainer, clip)
        speeds = [f"{joint}_vel" for joint in self.joints]
        self._clip_states = self.reference.columns([*ROOT_POSE, *self.joints, *ROOT_VELOCITY, *speeds]).numpy()

        self._state = np.zeros((num_envs, 1 + self._model.nq + self._model.nv))
        self._qpos, self._qvel = np.split(self._state[:, 1:], [self._model.nq], axis=1)
        self._sensed = np.zeros((num_envs, self._model.nsensordata))
        self.frames = torch.zeros(num_envs, dtype=torch.int64)
        self.reset(torch.ones(num_envs, dtype=torch.bool))

    def reset(self, mask: Tensor) -> None:
        self.trainer.reset(mask)
        rows = mask.nonzero()[:, 0].numpy()
        if len(rows) > 0:
            self.frames[rows] = torch.randint(
                self.reference.frames if self._disturbed else 1, rows.shape, generator=self._random
            )
            self._state[rows, 1:] = self._clip_states[self.frames[rows].numpy()]
            spin, self._qvel[rows, 3:6] = self._qvel[rows, 3:6], 0
            self._add(rows, {"root_ang_vel": spin})
            if self._disturbed:
                self._add(rows, {name: offsets.numpy()[rows] for name, offsets in self.trainer.reset_noise().items()})
            self._sensed[rows] = self._physics.rollout(self._model, self._data, self._state[rows], nstep=1)[1][:, 0]
        self.signals = self._read()

    def step(self, targets: Tensor) -> training.Score:
        if self._disturbed:
            pushes = {name: change.numpy() for name, change in self.trainer.pushes().items()}
            rows = np.flatnonzero(sum(np.abs(change).sum(1) for change in pushes.values()))
            self._add(rows, {name: change[rows] for name, change in pushes.items()})
        # A step's sensors describe the state before it, so one more is taken and thrown away.
        steps = policy.DECIMATION["mujoco"] + 1
        states, sensed = self._physics.rollout(
            self._model, self._data, self._state, targets.numpy()[:, None], nstep=steps
        )
        self._state[:], self._sensed[:] = states[:, -2], sensed[:, -1]
        self.frames += 1
        self.signals = self._read()
        return self.trainer.score(self.signals)

    def _add(self, rows: npt.NDArray[np.int64], offsets: dict[str, npt.NDArray[np.floating]]) -> None:
        """Adds offsets that are in the world's axes. MuJoCo keeps a free joint's angular velocity in the body's."""
        plain = {
            "root_pos": self._qpos[:, :3],
            "joint_pos": self._qpos[:, 7:],
            "root_lin_vel": self._qvel[:, :3],
            "joint_vel": self._qvel[:, 6:],
        }
        turn, spin = np.zeros(4), np.zeros(3)
        for name, values in offsets.items():
            for row, offset in zip(rows, values.astype(float), strict=True):
                orientation = self._qpos[row, 3:7]
                if name == "root_rpy":
                    mujoco.mju_euler2Quat(turn, offset, "XYZ")
                    mujoco.mju_mulQuat(orientation, turn, orientation.copy())
                elif name == "root_ang_vel":
                    mujoco.mju_rotVecQuat(spin, offset, orientation * (1, -1, -1, -1))
                    self._qvel[row, 3:6] += spin
                else:
                    plain[name][row] += offset

    def _read(self) -> dict[str, Tensor]:
        qpos, qvel, sensed = (
            torch.tensor(values, dtype=torch.float32) for values in (self._qpos, self._qvel, self._sensed)
        )
        count = len(training.BODIES)
        bodies = (
            torch.unflatten(values, 1, (count, -1))
            for values in torch.split(sensed, [3 * count, 4 * count, 3 * count, 3 * count], 1)
        )
        return {
            "joint_pos": qpos[:, 7:],
            "joint_vel": qvel[:, 6:],
            "root_quat": qpos[:, 3:7],
            "root_ang_vel": qvel[:, 3:6],
            **dict(zip(BODY_SENSORS, bodies, strict=True)),
            **self.reference.at(self.frames),
        }
