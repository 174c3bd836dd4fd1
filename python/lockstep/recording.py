"""Writes what the command makes a contract and a trace of: an environment's facts, and its ticks."""

from __future__ import annotations

import contextlib
import copy
import json
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from . import recurrence, releases
from .actions import Actions
from .adapter import Adapter, wrappers
from .observations import Observations, actor_groups
from .options import Options
from .precision import full_precision
from .results import CaptureError
from .rollout import Actor, Rollout


def write_recording(outer: Any, folder: Path, options: Options, policy: Callable[[Any], Any] | None) -> None:
    env = getattr(outer, "unwrapped", outer)
    adapter_class, caveat = releases.adapter_class(env), releases.caveat(env)
    with releases.owning_failures(caveat):
        facts = _record(outer, adapter_class, folder, options, policy)
    facts |= {"caveat": caveat, "recurrence": _recurrence(outer, options.policy if policy is None else policy)}
    (folder / "facts.json").write_text(json.dumps(_bounded(facts), allow_nan=False), encoding="utf-8")


def _recurrence(outer: Any, policy: Callable[[Any], Any] | None) -> dict[str, Any]:
    if policy is not None:
        return recurrence.of_policy(policy)
    return getattr(outer, "lockstep_recurrence", recurrence.NOT_GIVEN)


def _record(
    outer: Any, adapter_class: type[Adapter], folder: Path, options: Options, policy: Callable[[Any], Any] | None
) -> dict[str, Any]:
    """Writes the ticks, and gives the facts."""
    env = getattr(outer, "unwrapped", outer)
    groups = actor_groups(env.observation_manager, options.groups or getattr(outer, "lockstep_groups", None))
    with _as_a_guest(env, options.seed):
        # Some of the randomisation comes with a reset.
        outer.reset()
        adapter = adapter_class(env, options)
        observations, actions = Observations(adapter, groups), Actions(adapter)
        rollout = Rollout(outer, adapter, observations, actions)
        _write_ticks(folder / "seeded.jsonl", rollout.ticks(_seeded_actor(env, options.seed), options.steps))
        if policy is not None:
            _write_ticks(folder / "policy.jsonl", rollout.ticks(_policy_actor(policy), options.steps))
        outer.reset()
    clips = [vars(wrapper)["clip_actions"] for wrapper in wrappers(outer) if "clip_actions" in vars(wrapper)]
    if not clips:
        adapter.notes.append(
            "The environment came without rsl-rl's wrapper, so a clip of the actions there is not known."
        )
    motion, model = adapter.motion, adapter.robot_model(folder)
    return {
        "trainer": adapter.name,
        "task": getattr(outer, "lockstep_task", ""),
        "physics_dt": env.physics_dt,
        "decimation": env.cfg.decimation,
        "root": adapter.robot.body_names[0],
        "floating": adapter.floating,
        "quaternion": adapter.quaternion_order,
        "model": model and str(model),
        "joints": actions.joint_facts(),
        "inputs": observations.facts(),
        "actions": actions.facts(),
        "action_clip": min((clip for clip in clips if clip is not None), default=None),
        "motion": motion and {"anchor": motion.cfg.anchor_body_name, "bodies": list(motion.cfg.body_names)},
        "assumptions": list(dict.fromkeys(adapter.assumptions)),
        "notes": list(dict.fromkeys(adapter.notes + adapter.closing_notes())),
    }


@contextlib.contextmanager
def _as_a_guest(env: Any, seed: int) -> Iterator[None]:
    """Leaves PyTorch's random numbers, the count of steps and the curriculum as they were."""
    device = torch.device(env.device)
    # A tensor that was made in inference mode, as rsl-rl's are, can be changed only there.
    trained = any(isinstance(value, Tensor) and value.is_inference() for value in getattr(env, "obs_buf", {}).values())
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        torch.inference_mode() if trained else torch.no_grad(),
        mock.patch.object(env, "common_step_counter", env.common_step_counter),
        mock.patch.object(env.curriculum_manager, "compute", lambda env_ids=None: None),
    ):
        torch.manual_seed(seed)
        yield


def _seeded_actor(env: Any, seed: int) -> Actor:
    random, shape = torch.Generator().manual_seed(seed), (env.num_envs, env.action_manager.total_action_dim)

    def act(given: Any, clean: Mapping[str, Tensor], fresh: Tensor) -> Tensor:
        # A few are large, to reach a clip.
        sizes = torch.where(torch.rand(shape, generator=random) < 0.02, 8.0, 0.5)
        return (sizes * torch.randn(shape, generator=random)).to(env.device)

    return act


def _policy_actor(policy: Callable[[Any], Any]) -> Actor:
    network = recurrence.network_of(policy)

    def act(given: Any, clean: Mapping[str, Tensor], fresh: Tensor) -> Tensor:
        if isinstance(given, Tensor):
            (seen,) = clean.values()
        else:
            seen = given.clone() if hasattr(given, "clone") else copy.copy(given)
            seen.update(dict(clean))
        if hasattr(network, "reset"):
            # Without an argument it also forgets how many environments it last saw.
            network.reset() if fresh.all() else network.reset(fresh.long())
        with full_precision():
            return torch.as_tensor(policy(seen))

    return act


def _write_ticks(path: Path, ticks: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for tick in ticks:
            if broken := [key for key, value in tick.items() if not _is_finite(value)]:
                raise CaptureError(f"the environment gave values that are not finite, in {', '.join(broken)}")
            file.write(json.dumps(tick) + "\n")


def _is_finite(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return math.isfinite(value)


def _bounded(value: Any) -> Any:
    """Gives JSON, which has no infinity, the largest float32 for it."""
    if isinstance(value, dict):
        return {key: _bounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_bounded(item) for item in value]
    return (
        math.copysign(torch.finfo(torch.float32).max, value)
        if isinstance(value, float) and math.isinf(value)
        else value
    )
