"""Builds a registered MuJoCo Playground task, for a CPU."""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock
from xml.etree import ElementTree

from .results import CaptureError


def load_playground(task: str, *, edit: Callable[[Any], object] | None = None, meshes: bool = True) -> Any:
    """Gives the task's environment, on MJX's JAX implementation.

    edit may change the config before the environment is built. Without meshes, the model loses its mesh elements, and
    Playground does not download Menagerie.
    """
    from mujoco_playground import dm_control_suite, locomotion, manipulation, registry

    tasks = [*dm_control_suite.ALL_ENVS, *locomotion.ALL_ENVS, *manipulation.ALL_ENVS]
    if task not in tasks:
        nearest = ", ".join(difflib.get_close_matches(task, tasks, n=3) or tasks)
        raise CaptureError(
            f"Playground has no task {task!r}, but has {nearest}. Import the module that registers your own"
        )
    config = registry.get_default_config(task)
    if "impl" in config:
        config.impl = "jax"
    if edit is not None:
        edit(config)
    with contextlib.nullcontext() if meshes else _without_meshes():
        env = registry.load(task, config)
    env.unwrapped.lockstep_task = task
    return env


@contextlib.contextmanager
def _without_meshes() -> Iterator[None]:
    import mujoco
    from mujoco_playground._src import mjx_env

    compile_text = mujoco.MjModel.from_xml_string

    def from_text(text: str | bytes, assets: Mapping[str, bytes] | None = None) -> Any:
        files = {name: _stripped(data) if name.endswith(".xml") else data for name, data in (assets or {}).items()}
        try:
            return compile_text(_stripped(text).decode(), files)
        except ValueError as error:
            raise CaptureError(f"this task's model needs its meshes, or other files of Menagerie: {error}") from error

    def from_path(path: str, assets: Mapping[str, bytes] | None = None) -> Any:
        return from_text(Path(path).read_text(encoding="utf-8"), assets)

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(mjx_env, "ensure_menagerie_exists", lambda: None))
        stack.enter_context(mock.patch.object(mujoco.MjModel, "from_xml_string", from_text))
        stack.enter_context(mock.patch.object(mujoco.MjModel, "from_xml_path", from_path))
        yield


def _stripped(text: str | bytes) -> bytes:
    document = ElementTree.fromstring(text)
    for parent in list(document.iter()):
        parent[:] = [child for child in parent if child.tag != "mesh" and "mesh" not in child.attrib]
    return bytes(ElementTree.tostring(document))
