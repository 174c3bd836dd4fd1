"""Picks the recorder of an environment. Each is imported only then, as no trainer has another's libraries."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .options import Options
from .results import CaptureError


def write_recording(env: Any, folder: Path, options: Options, policy: Callable[[Any], Any] | None) -> None:
    inner = getattr(env, "unwrapped", env)
    if hasattr(inner, "mjx_model"):
        from . import for_playground, unmanaged

        with for_playground.opened(env, options) as playground:
            unmanaged.write_recording(playground, folder, options, policy)
    elif hasattr(env, "_compute_torques"):
        from . import for_legged_gym, unmanaged

        options = options if policy is None else dataclasses.replace(options, policy=policy)
        with for_legged_gym.opened(env, options) as gym:
            unmanaged.write_recording(gym, folder, options, policy)
    elif hasattr(inner, "observation_manager"):
        from . import recording

        recording.write_recording(env, folder, options, policy)
    else:
        raise CaptureError(
            f"{type(inner).__name__} is not a manager-based RL environment of mjlab or Isaac Lab, nor one of MuJoCo "
            "Playground or legged_gym. lockstep.load_task and lockstep.load_playground build one of a task's name. "
            "For another trainer, use the generated Recorder"
        )
