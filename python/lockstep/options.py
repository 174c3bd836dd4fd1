"""How an environment is recorded."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .results import CaptureError

MOST_STEPS = 3000


@dataclass(frozen=True)
class Options:
    #: The observation groups that the actor takes, in order. Needed if there are others than its own and the critic's.
    groups: Sequence[str] | None = None
    #: How many times the environment is stepped.
    steps: int = 64
    seed: int = 0
    #: For Isaac Lab, the robot's URDF or MJCF, which gives the bodies that lead to a tracker's anchor.
    robot: str | os.PathLike[str] | None = None
    #: The trainer's network, from which its recurrent state is read. verify_and_stamp also runs it.
    policy: Callable[[Any], Any] | None = None
    #: Further signals for formulas of your own: a function from the unwrapped environment to a batch, by name.
    signals: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 8 <= self.steps <= MOST_STEPS:
            raise CaptureError(f"steps is {self.steps}, and must be from 8 to {MOST_STEPS}")
        if isinstance(self.groups, str):
            raise CaptureError(f"groups is a list of names: write groups=[{self.groups!r}]")
