"""Counts from how many states a policy starts with no fall and no stop: usage: start.py LOCKSTEP MODEL SCENE...

Each MODEL is followed by its SCENE, and must waive the start envelope. The robot is put on the ground, and has 3 s.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

TRIALS = 8
Change = Callable[[Any, Any, float, int], None]


def bend(model: Any, data: Any, shares: dict[str, float], size: float) -> None:
    for joint, share in shares.items():
        for side in ("left", "right"):
            data.qpos[model.joint(f"{side}_{joint}_joint").qposadr] += share * size


def crouch(model: Any, data: Any, size: float, trial: int) -> None:
    """The feet stay flat, and the trunk upright. The trials share the knee's bend between hip and ankle differently."""
    hip = 0.45 + 0.02 * trial
    bend(model, data, {"knee": 1, "hip_pitch": -hip, "ankle_pitch": hip - 1}, size)


def scatter(_: Any, data: Any, size: float, trial: int) -> None:
    data.qpos[7:] += np.random.default_rng(trial).uniform(-size, size, len(data.qpos) - 7)


def swing(_: Any, data: Any, size: float, trial: int) -> None:
    data.qvel[6:] = np.random.default_rng(trial).uniform(-size, size, len(data.qvel) - 6)


def tilt(_: Any, data: Any, size: float, trial: int) -> None:
    heading = 2 * np.pi * trial / TRIALS
    mujoco.mju_axisAngle2Quat(data.qpos[3:7], [np.cos(heading), np.sin(heading), 0], np.radians(size))


KINDS: dict[str, tuple[Change, tuple[float, ...]]] = {
    "crouch, rad": (crouch, (1, 1.5, 2)),
    "every joint, rad": (scatter, (0.2, 0.3, 0.4, 0.5, 0.75)),
    "joint speed, rad/s": (swing, (2, 4, 8)),
    "tilt, degrees": (tilt, (5, 10, 15, 20)),
}


def keyframe(model: Any, pose: dict[str, float], change: Change, size: float, trial: int) -> str:
    data = mujoco.MjData(model)
    for name, position in pose.items():
        data.qpos[model.joint(name).qposadr] = position
    change(model, data, size, trial)
    data.qpos[7:] = np.clip(data.qpos[7:], *model.jnt_range[1:].T)
    mujoco.mj_kinematics(model, data)
    solid = (model.geom_bodyid > 0) & ((model.geom_contype | model.geom_conaffinity) > 0)
    data.qpos[2] -= (data.geom_xpos[solid, 2] - model.geom_size[solid, 0]).min()
    qpos, qvel = (" ".join(map(str, values)) for values in (data.qpos, data.qvel))
    return f'<keyframe><key name="start" qpos="{qpos}" qvel="{qvel}"/></keyframe></mujoco>'


def survivors(lockstep: str, policy: str, scene: str, change: Change, size: float) -> int:
    shown = json.loads(subprocess.check_output([lockstep, "show", policy, "--json"]))
    pose = {joint["name"]: joint.get("q0", 0) for joint in shown["contract"]["robot"]["joints"]}
    model, count = mujoco.MjModel.from_xml_path(scene), 0
    for trial in range(TRIALS):
        with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
            file.write(Path(scene).read_text().replace("</mujoco>", keyframe(model, pose, change, size, trial)))
            file.flush()
            command = [lockstep, "sim", policy, file.name, "--keyframe", "start", "--seconds", "3", "--json"]
            outcome = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        count += not (outcome["fell"] or outcome["stopped"])
    return count


def main(lockstep: str, *pairs: str) -> None:
    policies = list(zip(pairs[::2], pairs[1::2], strict=True))
    print(f"Of {TRIALS} trials each, for", ", ".join(Path(policy).stem for policy, _ in policies))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, (change, sizes) in KINDS.items():
            for size in sizes:
                counts = [pool.submit(survivors, lockstep, *policy, change, size) for policy in policies]
                print(f"{name} {size}:", *(count.result() for count in counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
