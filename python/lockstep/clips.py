"""Puts a clip in the form that mjlab reads, which goes by position alone."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .results import CaptureError

# Holosoma puts the root's pose and velocity before the joints.
_ROOT_COLUMNS = {"joint_pos": 7, "joint_vel": 6}
_BODY_WIDTHS = {"body_pos_w": 3, "body_quat_w": 4, "body_lin_vel_w": 3, "body_ang_vel_w": 3}


def in_robot_order(
    path: Path, joints: Sequence[str], bodies: Sequence[str], tracked: Sequence[str], hz: float, out: Path
) -> None:
    """Copies a clip. If it names its joints or its bodies, they are bound by name."""
    try:
        with np.load(path, allow_pickle=False) as clip:
            if "fps" in clip and abs((fps := float(clip["fps"].item())) - hz) > 1e-4 * hz:
                raise ValueError(
                    f"it has {fps:g} frames a second, and the task plays {hz:g}: use lockstep motion resample"
                )
            if "quaternion_order" in clip and (order := clip["quaternion_order"].item()) != "wxyz":
                raise ValueError(f"its quaternions are {order}, and mjlab reads wxyz: use lockstep motion resample")
            arrays = {key: _pick(clip, key, "joint_names", joints, joints) for key in _ROOT_COLUMNS}
            arrays |= {key: _pick(clip, key, "body_names", bodies, tracked) for key in _BODY_WIDTHS}
        if len({len(array) for array in arrays.values()}) != 1 or len(arrays["joint_pos"]) < 2:
            raise ValueError("its arrays need the same number of frames, and at least 2")
    except OSError as error:
        raise CaptureError(f"{path}: {error.strerror}") from error
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        cause = error if zipfile.is_zipfile(path) else "it is not a whole .npz archive"
        raise CaptureError(f"{path} is no clip for this task: {cause}") from error
    np.savez(out, **arrays)


def _pick(clip: Any, key: str, names_key: str, wanted: Sequence[str], needed: Sequence[str]) -> Any:
    if key not in clip:
        raise ValueError(f"it has no array {key}")
    array, named = clip[key].astype(np.float32), names_key in clip
    names = [str(name) for name in clip[names_key].astype(str)] if named else list(wanted)
    if named and key in _ROOT_COLUMNS and array.shape[1:] == (_ROOT_COLUMNS[key] + len(names),):
        array = array[:, _ROOT_COLUMNS[key] :]
    shape = (len(names), _BODY_WIDTHS[key]) if key in _BODY_WIDTHS else (len(names),)
    if array.shape[1:] != shape:
        raise ValueError(f"a frame of {key} has the shape {array.shape[1:]}, where {shape} is needed")
    if not np.isfinite(array).all():
        raise ValueError(f"{key} holds a value that is not finite")
    if missing := [name for name in needed if name not in names]:
        raise ValueError(f"its {names_key} lack {', '.join(missing[:4])}")
    # mjlab reads no body but the tracked ones, so any row will do for another that the clip lacks.
    return array[:, [names.index(name) if name in names else 0 for name in wanted]]
