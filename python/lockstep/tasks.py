"""Builds a registered mjlab task as its trainer does, but small."""

from __future__ import annotations

import contextlib
import difflib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import recurrence
from .results import CaptureError
from .scratch import scratch_folder


def load_task(
    task: str,
    *,
    motion: str | os.PathLike[str] | None = None,
    edit: Callable[[Any], object] | None = None,
    num_envs: int = 4,
    seed: int = 0,
    device: str = "cpu",
) -> Any:
    """Gives the task's training environment, in the trainer's wrapper.

    motion is a tracking task's clip. edit may change the environment's config before it is built.
    """
    import mjlab.tasks  # noqa: F401 It registers mjlab's own tasks.
    from mjlab.envs import ManagerBasedRlEnv
    from mjlab.rl import RslRlVecEnvWrapper
    from mjlab.tasks import registry

    if task not in (tasks := registry.list_tasks()):
        nearest = ", ".join(difflib.get_close_matches(task, tasks, n=3) or tasks)
        raise CaptureError(f"mjlab has no task {task!r}, but has {nearest}. Import the module that registers your own")
    cfg, trainer = registry.load_env_cfg(task), registry.load_rl_cfg(task)
    cfg.scene.num_envs, cfg.seed = num_envs, seed
    if edit is not None:
        edit(cfg)
    with scratch_folder() as folder, contextlib.redirect_stdout(io.StringIO()):
        _give_motion(cfg, task, motion, folder / "motion.npz")
        env = RslRlVecEnvWrapper(ManagerBasedRlEnv(cfg, device), clip_actions=trainer.clip_actions)
    env.lockstep_task, env.lockstep_groups = task, trainer.obs_groups.get("actor")
    env.lockstep_recurrence = recurrence.of_config(trainer.actor)
    return env


def _give_motion(cfg: Any, task: str, motion: str | os.PathLike[str] | None, scratch: Path) -> None:
    from .clips import in_robot_order

    trackers = [command for command in cfg.commands.values() if hasattr(command, "motion_file")]
    if motion is None and not all(command.motion_file for command in trackers):
        raise CaptureError(
            f"{task} follows a clip, and its config names none: give an .npz file as its motion (--motion)"
        )
    if motion is not None and len(trackers) != 1:
        raise CaptureError(f"{task} has {len(trackers)} commands that follow a clip, so a motion has no one use")
    if motion is not None:
        (command,) = trackers
        robot = cfg.scene.entities[command.entity_name].build()
        hz = 1 / (cfg.sim.mujoco.timestep * cfg.decimation)
        in_robot_order(Path(motion), robot.joint_names, robot.body_names, command.body_names, hz, scratch)
        command.motion_file = str(scratch)
