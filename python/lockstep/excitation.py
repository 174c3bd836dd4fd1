"""Actions and commands under which no two columns of an observation move alike."""

from __future__ import annotations

from typing import Any

import numpy as np

# One size between each two of the usual thresholds, below which a gait clock stops. The robot then stands.
_SLOWING = (0.4, 0.27, 0.22, 0.17, 0.12, 0.07, 0.03, 0.015, 0.005, 0, 0, 0, 0)
_HELD_TICKS = 3


def episode_lengths(steps: int) -> list[int]:
    """Gives a long episode, for a history or a slow clock, and short ones, which show what a reset does."""
    return [steps, *[steps // 2] * 4]


def actions(random: np.random.Generator, ticks: int, width: int, reach: float) -> Any:
    """Gives small actions, but for two ticks on which each passes reach, once in either direction."""
    drawn = 0.5 * random.standard_normal((ticks, width))
    signs = random.choice([-1, 1], width)
    for tick, sign in ((ticks // 2, signs), (ticks * 3 // 4, -signs)):
        drawn[tick] = sign * reach * random.uniform(1.1, 1.5, width)
    return drawn.astype(np.float32)


def commands(random: np.random.Generator, ticks: int) -> Any:
    """Gives velocity commands that pass the usual limits. In a long episode the robot also stops and walks on."""
    drawn = random.uniform(-1.5, 1.5, (ticks, 3)).repeat(_HELD_TICKS, axis=0)[:ticks]
    if ticks >= 3 * len(_SLOWING):
        slowing = drawn[ticks // 4 :][: len(_SLOWING)]
        slowing *= np.array(_SLOWING)[:, None] / np.linalg.norm(slowing, axis=1, keepdims=True)
    return drawn.astype(np.float32)
