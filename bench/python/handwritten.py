"""The baselines: each controller written for one robot and for speed, with its orders fixed in the source.

They make the same promises as generated code. In NumPy, bad input is refused before anything changes. In PyTorch,
it marks its environment, whose results are then zero. Quaternions are normalised, and no result is a view of state.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt
import protomotions_g1 as proto
import torch
import unitree_lab_g1 as lab
from torch import Tensor

Array = npt.NDArray[Any]
Quat = tuple[Any, Any, Any, Any]

LAB_MOTORS = [lab.MOTOR_JOINTS.index(name) for name in lab.JOINTS]
LAB_TERMS = [(0, 3), (3, 6), (6, 9), (9, 38), (38, 67), (67, 96)]


def require_finite(*arrays: Array) -> None:
    for array in arrays:
        if not math.isfinite(np.vdot(array, array)):
            raise ValueError("bad input")


def unit(w: float, x: float, y: float, z: float) -> Quat:
    squares = w * w + x * x + y * y + z * z
    if not 0.98 <= squares <= 1.02:
        raise ValueError("bad input")
    scale = 1 / math.sqrt(squares)
    return w * scale, x * scale, y * scale, z * scale


def gravity(w: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    return 2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1


def torso(q: Quat, sines: Any, cosines: Any) -> Quat:
    """Takes the sines and cosines of half the waist's yaw, roll and pitch."""
    (w, x, y, z), (s0, s1, s2), (c0, c1, c2) = q, sines, cosines
    w, x, y, z = w * c0 - z * s0, x * c0 + y * s0, y * c0 - x * s0, z * c0 + w * s0
    w, x, y, z = w * c1 - x * s1, x * c1 + w * s1, y * c1 + z * s1, z * c1 - y * s1
    return w * c2 - y * s2, x * c2 - z * s2, y * c2 + w * s2, z * c2 + x * s2


def relative_rot6d(q: Quat, r: Quat) -> tuple[Any, ...]:
    (qw, qx, qy, qz), (rw, rx, ry, rz) = q, r
    w, x = qw * rw + qx * rx + qy * ry + qz * rz, qw * rx - qx * rw - qy * rz + qz * ry
    y, z = qw * ry + qx * rz - qy * rw - qz * rx, qw * rz - qx * ry + qy * rx - qz * rw
    xz, wy, yy = x * z, w * y, y * y
    x_column = 1 - 2 * (yy + z * z), 2 * (x * y + w * z), 2 * (xz - wy)
    return *x_column, 2 * (xz + wy), 2 * (y * z - w * x), 1 - 2 * (x * x + yy)


class NumPyLab:
    def __init__(self) -> None:
        self.motors, self.joints = np.array(LAB_MOTORS), np.argsort(LAB_MOTORS)
        self.q0 = np.array(lab.Q0, np.float32)
        self.low, self.high = np.array([[-0.5, -0.3, -0.2], [1, 0.3, 0.2]], np.float32)
        self.history, self.last_action = np.zeros((5, 96), np.float32), np.zeros(29, np.float32)
        self.by_term = np.concatenate([np.arange(480).reshape(5, 96)[:, a:b].ravel() for a, b in LAB_TERMS])
        self.started = False

    def observe(
        self, *, command: Array, joint_pos: Array, joint_vel: Array, root_ang_vel: Array, root_quat: Array
    ) -> dict[str, Array]:
        require_finite(command, joint_pos, joint_vel, root_ang_vel)
        down = gravity(*unit(*root_quat.tolist()))
        history = self.history
        history[:4] = history[1:]
        frame = history[4]
        frame[:3] = root_ang_vel * 0.2
        frame[3:6] = down
        frame[6:9] = np.minimum(np.maximum(command, self.low), self.high)
        frame[9:38] = joint_pos[self.motors] - self.q0
        frame[38:67] = joint_vel[self.motors] * 0.05
        frame[67:] = self.last_action
        if not self.started:
            history[:4], self.started = frame, True
        return {"obs": history.take(self.by_term)[None]}

    def act(self, outputs: dict[str, Array]) -> tuple[Array]:
        action = outputs["actions"][0]
        require_finite(action)
        self.last_action = action.copy()
        return ((self.q0 + 0.25 * action)[self.joints],)


class NumPyProto:
    def __init__(self) -> None:
        self.q0, self.scale = np.array(proto.Q0, np.float32), np.array(proto.ACTION_SCALE, np.float32)
        self.last_target: Array = np.zeros(29, np.float32)

    def observe(
        self,
        *,
        joint_pos: Array,
        joint_vel: Array,
        ref_anchor_quat: Array,
        ref_joint_pos: Array,
        ref_joint_vel: Array,
        root_ang_vel: Array,
        root_quat: Array,
    ) -> dict[str, Array]:
        require_finite(joint_pos, joint_vel, ref_joint_pos, ref_joint_vel, root_ang_vel)
        halves = [angle / 2 for angle in joint_pos[12:15].tolist()]
        anchor = torso(unit(*root_quat.tolist()), map(math.sin, halves), map(math.cos, halves))
        rotations = np.array([relative_rot6d(anchor, unit(*ref)) for ref in ref_anchor_quat.tolist()], np.float32)
        poses = np.concatenate((rotations, ref_joint_vel, ref_joint_pos), 1)
        state = np.concatenate((joint_pos, joint_vel, root_ang_vel, np.array(gravity(*anchor), np.float32)))
        return {
            "historical_previous_processed_actions": self.last_target[None].copy(),
            "noisy_mimic_reduced_coords_target_poses": poses.reshape(1, 256),
            "noisy_reduced_coords_obs": state[None],
        }

    def act(self, outputs: dict[str, Array]) -> tuple[Array]:
        target = self.q0 + self.scale * outputs["actions"][0]
        require_finite(target)
        self.last_target = target
        return (target.copy(),)


def finite(*tensors: Tensor) -> Tensor:
    return torch.isfinite(torch.stack([tensor.flatten(1).sum(1) for tensor in tensors]).sum(0))


def unit_parts(q: Tensor) -> tuple[Quat, Tensor]:
    squares = (q * q).sum(-1, keepdim=True)
    w, x, y, z = (q * squares.rsqrt()).unbind(-1)
    return (w, x, y, z), ((squares - 1).abs() <= 0.02).flatten(1).all(1)


class TorchLab:
    """The simulator has the motors' order, so the joints are permuted both ways."""

    def __init__(self, envs: int) -> None:
        self.motors, self.q0 = torch.tensor(LAB_MOTORS), torch.tensor(lab.Q0)
        self.joints = self.motors.argsort()
        self.low, self.high = torch.tensor([-0.5, -0.3, -0.2]), torch.tensor([1, 0.3, 0.2])
        self.histories = [torch.zeros(envs, 5, b - a) for a, b in LAB_TERMS]
        self.last_action = torch.zeros(envs, 29)
        self.first, self.bad = torch.ones(envs, dtype=torch.bool), torch.zeros(envs, dtype=torch.bool)

    def reset(self, mask: Tensor) -> None:
        self.first, self.bad = self.first | mask, self.bad & ~mask
        self.last_action.masked_fill_(mask[:, None], 0)

    def observe(
        self, *, command: Tensor, joint_pos: Tensor, joint_vel: Tensor, root_ang_vel: Tensor, root_quat: Tensor
    ) -> dict[str, Tensor]:
        q, is_unit = unit_parts(root_quat)
        self.bad = self.bad | ~(is_unit & finite(command, joint_pos, joint_vel, root_ang_vel))
        frames = (
            root_ang_vel * 0.2,
            torch.stack(gravity(*q), 1),
            command.clamp(self.low, self.high),
            joint_pos.index_select(1, self.motors) - self.q0,
            joint_vel.index_select(1, self.motors) * 0.05,
            self.last_action,
        )
        first = self.first[:, None, None]
        self.histories = [
            torch.cat((torch.where(first, frame[:, None], history[:, 1:]), frame[:, None]), 1)
            for frame, history in zip(frames, self.histories, strict=True)
        ]
        self.first = torch.zeros_like(self.first)
        return {
            "obs": torch.cat([history.flatten(1) for history in self.histories], 1).masked_fill_(self.bad[:, None], 0)
        }

    def act(self, outputs: dict[str, Tensor]) -> tuple[Tensor]:
        self.last_action = outputs["actions"].clone()
        self.bad = self.bad | ~finite(self.last_action)
        target = self.q0 + 0.25 * self.last_action
        return (target.index_select(1, self.joints).masked_fill_(self.bad[:, None], 0),)


class TorchProto:
    def __init__(self, envs: int) -> None:
        self.q0, self.scale = torch.tensor(proto.Q0), torch.tensor(proto.ACTION_SCALE)
        self.last_target, self.bad = torch.zeros(envs, 29), torch.zeros(envs, dtype=torch.bool)

    def reset(self, mask: Tensor) -> None:
        self.bad = self.bad & ~mask
        self.last_target.masked_fill_(mask[:, None], 0)

    def observe(
        self,
        *,
        joint_pos: Tensor,
        joint_vel: Tensor,
        ref_anchor_quat: Tensor,
        ref_joint_pos: Tensor,
        ref_joint_vel: Tensor,
        root_ang_vel: Tensor,
        root_quat: Tensor,
    ) -> dict[str, Tensor]:
        (q, is_unit), (refs, are_unit) = unit_parts(root_quat), unit_parts(ref_anchor_quat)
        are_finite = finite(joint_pos, joint_vel, ref_joint_pos, ref_joint_vel, root_ang_vel)
        self.bad = self.bad | ~(is_unit & are_unit & are_finite)
        halves = joint_pos[:, 12:15] / 2
        w, x, y, z = torso(q, halves.sin().unbind(1), halves.cos().unbind(1))
        rotations = torch.stack(relative_rot6d((w[:, None], x[:, None], y[:, None], z[:, None]), refs), 2)
        poses = torch.cat((rotations, ref_joint_vel, ref_joint_pos), 2).flatten(1)
        state = torch.cat((joint_pos, joint_vel, root_ang_vel, torch.stack(gravity(w, x, y, z), 1)), 1)
        bad = self.bad[:, None]
        return {
            "historical_previous_processed_actions": self.last_target.masked_fill(bad, 0),
            "noisy_mimic_reduced_coords_target_poses": poses.masked_fill_(bad, 0),
            "noisy_reduced_coords_obs": state.masked_fill_(bad, 0),
        }

    def act(self, outputs: dict[str, Tensor]) -> tuple[Tensor]:
        self.last_target = torch.addcmul(self.q0, self.scale, outputs["actions"])
        self.bad = self.bad | ~finite(self.last_target)
        return (self.last_target.masked_fill(self.bad[:, None], 0),)
