"""Picks the adapter for an environment, and says so if its trainer is of a release that lockstep does not know."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from .adapter import Adapter
from .results import CaptureError

# Isaac Lab's __version__ is that of its core package, but for the wheel of 3.0.
_ISAAC_LAB = {"0.54.2": "2.3.2", "28.0.0": "3.0.0", "3.0.0": "3.0.0"}


def adapter_class(env: Any) -> type[Adapter]:
    if _is_managed_by(env, "mjlab"):
        from .for_mjlab import Mjlab

        return Mjlab
    if _is_managed_by(env, "isaaclab") and hasattr(env, "termination_manager"):
        from .for_isaaclab import IsaacLab
        from .for_isaaclab3 import IsaacLab3

        # The version's number cannot tell: a clone of 3.0 has 28.0.0, and one that is not installed has 0.0.0.
        return IsaacLab3 if "isaaclab.utils.warp.proxy_array" in sys.modules else IsaacLab
    raise CaptureError(
        f"{type(env).__name__} is not a manager-based RL environment of mjlab or Isaac Lab. "
        "lockstep.load_task builds one of an mjlab task's name. For another trainer, use the generated Recorder"
    )


def _is_managed_by(env: Any, package: str) -> bool:
    kinds = type(getattr(env, "observation_manager", None)).__mro__
    return any(kind.__module__.partition(".")[0] == package for kind in kinds)


def caveat(env: Any) -> str:
    """Gives a sentence if the trainer's release is unknown."""
    version = getattr(sys.modules.get("isaaclab"), "__version__", "none")
    if not _is_managed_by(env, "isaaclab") or version in _ISAAC_LAB:
        return ""
    known = " and ".join(dict.fromkeys(_ISAAC_LAB.values()))
    return f"lockstep knows Isaac Lab {known}, and not this one, whose isaaclab.__version__ is {version}."


@contextlib.contextmanager
def owning_failures(caveat: str) -> Iterator[None]:
    """On an unknown release, the likely cause of a failure is that something has moved which lockstep reads."""
    try:
        yield
    except Exception as error:
        if not caveat:
            raise
        cause = str(error) if isinstance(error, CaptureError) else f"{type(error).__name__}: {error}"
        raise CaptureError(f"{caveat} Your environment may well be right. Reading it failed: {cause}") from error
