"""Finds the order of a trainer's quaternions, and holds the simulator's data to it."""

from __future__ import annotations

import torch
from torch import Tensor

from .results import CaptureError

# The columns that hold w, x, y and z.
_COLUMNS = {"wxyz": [0, 1, 2, 3], "xyzw": [3, 0, 1, 2]}
# Far above float32's rounding, and far below what a wrong order does to a robot that leans.
_TOLERANCE = 1e-3


class QuaternionOrder:
    def __init__(self, identity: Tensor) -> None:
        """identity is what the trainer's own library gives for no rotation."""
        values = identity.flatten().tolist()
        fitting = [name for name, columns in _COLUMNS.items() if [values[at] for at in columns] == [1, 0, 0, 0]]
        if not fitting:
            raise CaptureError(f"the trainer's quaternion for no rotation is {values}, which is neither wxyz nor xyzw")
        self.name = fitting[0]
        #: Whether gravity has ruled out the other order. It cannot while every robot is upright and faces along x.
        self.is_confirmed = False

    def as_wxyz(self, quaternions: Tensor) -> Tensor:
        return quaternions[..., _COLUMNS[self.name]]

    def check(self, root: Tensor, in_world: Tensor, in_root: Tensor) -> None:
        """Refuses a root's quaternions unless they turn gravity's direction in the world into that in the root."""
        if not (in_world.norm(dim=-1) > 0).all():
            return
        down, seen = (torch.nn.functional.normalize(gravity, dim=-1) for gravity in (in_world, in_root))
        misses = {name: float((_into_body(root[:, at], down) - seen).abs().max()) for name, at in _COLUMNS.items()}
        miss = misses.pop(self.name)
        ((other, other_miss),) = misses.items()
        if miss > _TOLERANCE:
            verdict = f"They fit as {other}" if other_miss <= _TOLERANCE else f"They do not fit as {other} either"
            raise CaptureError(
                f"the trainer's library has {self.name} quaternions, but in that order the root's miss the "
                f"simulator's projected gravity by {miss:.2g}. {verdict}. lockstep does not guess the order"
            )
        self.is_confirmed |= other_miss > _TOLERANCE


def _into_body(wxyz: Tensor, vector: Tensor) -> Tensor:
    w, axis = wxyz[:, :1], wxyz[:, 1:]
    turned: Tensor = 2 * torch.linalg.cross(axis, vector)
    return vector - w * turned + torch.cross(axis, turned, dim=1)
