"""Turns off what is random in an environment of legged_gym's family, and puts it all back afterwards."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch

from .results import CaptureError

# Settings of domain_rand that are numbers, and that act on every step.
_ACTION_NOISE = ("action_delay", "action_noise", "dynamic_randomization")
# Buffers that keep their last draw after their switch is off, with the value that has no effect.
_DRAWS = {
    "noise_scale_vec": 0,
    "Kp_factors": 1,
    "Kd_factors": 1,
    "motor_strength": 1,
    "motor_strengths": 1,
    "motor_strength_factors": 1,
    "motor_offsets": 0,
    "actuation_offset": 0,
    "joint_injection": 0,
}
# Buffers that may hold a draw for each robot, with the section of the config and its table of nominal values.
_TABLES = {
    "p_gains": ("control", "stiffness"),
    "d_gains": ("control", "damping"),
    "default_dof_pos": ("init_state", "default_joint_angles"),
}


@contextlib.contextmanager
def nominal(env: Any) -> Iterator[list[str]]:
    """Gives the names of the settings of domain_rand that it has turned off."""
    switches = _switches(env.cfg.domain_rand)
    changes: list[tuple[Any, str, Any]] = [(env.cfg.domain_rand, name, False) for name in switches]
    changes.append((env, "add_noise", False))
    changes.append((env, "common_step_counter", env.common_step_counter))
    for section, name in (("noise", "add_noise"), ("terrain", "curriculum"), ("commands", "curriculum")):
        changes.append((getattr(env.cfg, section, None), name, False))
    for name, value in _DRAWS.items():
        if isinstance(getattr(env, name, None), torch.Tensor):
            changes.append((env, name, torch.full_like(getattr(env, name), value)))
    changes += [(env, name, _undrawn(env, name)) for name in _TABLES]
    with contextlib.ExitStack() as stack:
        for owner, name, value in changes:
            if hasattr(owner, name):
                stack.enter_context(mock.patch.object(owner, name, value))
        yield switches


def _switches(section: Any) -> list[str]:
    settings = {name: getattr(section, name) for name in dir(section)}
    return [name for name, value in settings.items() if value is True or (name in _ACTION_NOISE and value)]


def _undrawn(env: Any, name: str) -> Any:
    """A value that all the robots share is no draw, so it stands even if the config has another."""
    buffer = getattr(env, name)
    if buffer.dim() == 1 or (buffer == buffer[0]).all():
        return buffer
    section, key = _TABLES[name]
    table = getattr(getattr(env.cfg, section), key)
    values = []
    for joint in env.dof_names:
        # The pose is listed by joint. A gain's key is a part of a name, and the last that fits wins.
        keys = [part for part in table if part == joint or (section == "control" and part in joint)]
        if not keys:
            raise CaptureError(f"each robot has its own {name}, and cfg.{section}.{key} has no value for {joint}")
        values.append(table[keys[-1]])
    return buffer.new_tensor(values).expand_as(buffer).clone()
