"""Reads the actor's terms, and computes them a second time without their randomness, as the environment runs."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from .adapter import Adapter, Meaning
from .noise import read_noise
from .results import CaptureError

# A controller refuses a signal that is not finite, as a ray that hits nothing is until its term's clip.
_FAR = 1e6


class Term:
    def __init__(self, adapter: Adapter, group: str, name: str, cfg: Any) -> None:
        self.adapter, self.name, self.key, self.cfg = adapter, name, f"{group}/{name}", cfg
        self.noise, self.modifiers = read_noise(cfg.noise), list(getattr(cfg, "modifiers", None) or ())
        self.is_reshaped = bool(self.modifiers or self.noise.steady)
        self.meaning = Meaning() if self.is_reshaped else adapter.meaning(cfg.func, cfg.params)
        self.most_lag = getattr(cfg, "delay_max_lag", 0)
        self.lag = min(getattr(cfg, "delay_min_lag", 0), self.most_lag)
        # A lag that is drawn only now and then starts each episode at 0.
        self.lag_varies = self.most_lag > 0 and bool(
            self.lag < self.most_lag or cfg.delay_hold_prob or cfg.delay_update_period
        )
        #: The latest value before the clip, without randomness, and the most that an environment's randomisation has added.
        self.value, self.most_randomised = torch.zeros(adapter.env.num_envs, 0), torch.zeros(())

    def _keep(self, value: Tensor) -> Tensor:
        self.value = value.float().clone()
        if self.noise.steady is not None:
            self.value = self.noise.steady(self.value)
        if self.meaning.randomised is not None:
            added = self.meaning.randomised()
            self.value = self.value - added
            self.most_randomised = torch.maximum(self.most_randomised, added.abs().amax(dim=0).cpu())
        return value

    def watched(self) -> Any:
        """Gives a config that works as the term's own does. Its function still runs once a tick, as it may have state."""
        cfg = copy.copy(self.cfg)
        if self.modifiers:
            cfg.modifiers = [*self.modifiers, types.SimpleNamespace(func=self._keep, params={})]
        else:
            cfg.func = lambda env, **params: self._keep(self.cfg.func(env, **params))
        return cfg

    def clean(self) -> Any:
        cfg = copy.copy(self.cfg)
        cfg.func, cfg.noise, cfg.modifiers = lambda env, **params: self.value, None, None
        return cfg

    def signal(self) -> Tensor:
        return self.value.nan_to_num(torch.nan, _FAR, -_FAR).flatten(1)

    def _per_element(self, value: Any) -> Tensor:
        return torch.as_tensor(value, dtype=torch.float32).cpu().broadcast_to(self.value.shape)[0]

    def reach(self) -> Tensor:
        """Gives how far the stated randomness can move each element of the term's frames."""
        reach = self._per_element(torch.inf if self.lag_varies else self.noise.reach + self.most_randomised)
        reach = (reach * self._per_element(1 if self.cfg.scale is None else self.cfg.scale).abs()).nan_to_num(
            0, torch.inf
        )
        if frames := self.cfg.history_length:
            reach = reach.expand(frames, *reach.shape)
            return reach.flatten() if self.cfg.flatten_history_dim else reach
        return reach

    def facts(self) -> dict[str, Any]:
        cfg, stated = self.cfg, self.noise.stated
        return {
            "name": self.name,
            "key": self.key,
            "kind": self.meaning.kind,
            **self.meaning.details,
            "shape": list(self.value.shape[1:]),
            "function": self._function(),
            "scale": None if cfg.scale is None else self._per_element(cfg.scale).flatten().tolist(),
            "clip": [float(limit) for limit in cfg.clip] if cfg.clip else None,
            "frames": cfg.history_length,
            "delay": self.lag,
            "most_delay": self.most_lag,
            "noise": {stated[0]: self._per_element(stated[1]).flatten().tolist()} if stated else None,
            "other_noise": cfg.noise is not None and not stated,
        }

    def _function(self) -> str:
        """Words the call, so that the robot's programmer can write it again and a later check can tell that it changed."""
        text = _call(self.cfg.func, self.cfg.params)
        sensor_name = self.cfg.params.get("sensor_name") or getattr(self.cfg.params.get("sensor_cfg"), "name", None)
        sensor = getattr(self.adapter.scene_item(sensor_name), "cfg", None) if sensor_name else None
        if pattern := getattr(sensor, "pattern", None) or getattr(sensor, "pattern_cfg", None):
            text += f" on {_words(pattern)}"
        for modifier in self.modifiers:
            settings = {key: value for key, value in vars(modifier).items() if key not in ("func", "params")}
            text += f", then {_call(modifier.func, settings | modifier.params)}"
        return text + (f", then {_words(self.cfg.noise)}" if self.noise.steady else "")


def _call(func: Any, params: Mapping[str, Any]) -> str:
    arguments = ", ".join(f"{key}={_words(value)}" for key, value in sorted(params.items()))
    return f"{getattr(func, '__name__', type(func).__name__)}({arguments})"


def _words(value: Any) -> str:
    """Is like repr, but the same from run to run, and short."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        stated = {
            key: item for key, item in vars(value).items() if not key.startswith("_") and not key.endswith("_ids")
        }
        return _call(
            value,
            {
                key: item
                for key, item in stated.items()
                if item is not None and item is not False and not callable(item)
            },
        )
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_words(key)}: {_words(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(_words, value)) + "]"
    if value is None or isinstance(value, (str, int, float)):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))


def actor_groups(manager: Any, stated: Sequence[str] | None) -> list[str]:
    known = list(manager.active_terms)
    groups = [group for group in known if group != "critic"] if stated is None else list(stated)
    if stated is None and len(groups) != 1:
        raise CaptureError(
            f"which of the observation groups {known} does the actor take? Give them in its order, as groups=[...]"
        )
    if not groups or set(groups) - set(known):
        raise CaptureError(f"groups is {groups}, but the environment's observation groups are {known}")
    for group in groups:
        if not manager.group_obs_concatenate[group]:
            raise CaptureError(
                f"the group {group} has concatenate_terms off, so the environment does not say how its terms reach the network"
            )
    return groups


class Observations:
    def __init__(self, adapter: Adapter, groups: Sequence[str]) -> None:
        self.manager = manager = adapter.env.observation_manager
        self.terms = {
            group: [
                Term(adapter, group, *named)
                for named in zip(manager.active_terms[group], manager._group_obs_term_cfgs[group], strict=True)
            ]
            for group in groups
        }
        # As rsl-rl exports them: the flat groups joined, and each other under its name.
        flat = [group for group in groups if len(manager.group_obs_dim[group]) == 1]
        self.inputs = ({"obs": flat} if flat else {}) | {group: [group] for group in groups if group not in flat}
        #: Each group's latest value from the manager itself, and from the copy without randomness.
        self._noisy: dict[str, Tensor] = {}
        self._clean: dict[str, Tensor] = {}

    def _copy_without_randomness(self) -> Any:
        """Gives a manager of the same class, so that clips, scales, delays and history are still the trainer's own code."""
        clean = copy.copy(self.manager)
        clean._group_obs_term_cfgs = {group: [term.clean() for term in terms] for group, terms in self.terms.items()}
        clean._group_obs_class_term_cfgs = {group: [] for group in self.terms}
        clean._group_obs_class_instances = type(clean._group_obs_class_instances)()
        for buffers in ("_group_obs_term_history_buffer", "_group_obs_term_delay_buffer"):
            if hasattr(clean, buffers):
                setattr(clean, buffers, {group: copy.deepcopy(getattr(clean, buffers)[group]) for group in self.terms})
        for group in getattr(clean, "_group_obs_term_delay_buffer", {}).values():
            for buffer in group.values():
                buffer.max_lag, buffer.hold_prob, buffer.update_period = buffer.min_lag, 0, 0
        return clean

    @contextlib.contextmanager
    def watching(self, computed: Callable[[], None], was_reset: Callable[[Any], None]) -> Iterator[None]:
        """Calls computed whenever the manager has computed one of the groups, and was_reset with the environments that start anew."""
        clean, compute_group, reset = self._copy_without_randomness(), self.manager.compute_group, self.manager.reset

        def compute_both(group: str, *args: Any, **kwargs: Any) -> Any:
            noisy = compute_group(group, *args, **kwargs)
            if group in self.terms:
                self._noisy[group], self._clean[group] = noisy.clone(), clean.compute_group(group, *args, **kwargs)
                computed()
            return noisy

        def reset_both(env_ids: Any = None) -> Any:
            clean.reset(env_ids)
            was_reset(slice(None) if env_ids is None else env_ids)
            return reset(env_ids)

        watched = {group: [term.watched() for term in terms] for group, terms in self.terms.items()}
        with mock.patch.dict(self.manager._group_obs_term_cfgs, watched):
            with mock.patch.object(self.manager, "compute_group", compute_both):
                with mock.patch.object(self.manager, "reset", reset_both):
                    yield

    def without_randomness(self, given: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Takes out of what the trainer was given no more than the config's randomness can have put in. Any other change stays."""
        groups = {}
        for group, terms in self.terms.items():
            noisy, clean = self._noisy[group].double(), self._clean[group].double()
            if given[group].shape != noisy.shape:
                raise CaptureError(
                    f"a wrapper makes {list(given[group].shape[1:])} of the group {group}, whose shape is {list(noisy.shape[1:])}: move that into the observation manager"
                )
            reach = torch.cat(
                [term.reach()[None] for term in terms], dim=self.manager._group_obs_concatenate_dim[group]
            ).to(noisy)
            rounding = torch.finfo(torch.float32).eps * 4 * (1 + noisy.abs()) * (reach > 0)
            groups[group] = (given[group] - (noisy - clean).clamp(-reach - rounding, reach + rounding)).float()
        return groups

    def as_inputs(self, groups: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: torch.cat([groups[part].flatten(1) for part in parts], dim=1) for name, parts in self.inputs.items()
        }

    def unknown_values(self) -> dict[str, Tensor]:
        return {
            term.key: term.signal() for terms in self.terms.values() for term in terms if term.meaning.kind == "signal"
        }

    def facts(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                **self._layout(parts[0]),
                "terms": [term.facts() for part in parts for term in self.terms[part]],
            }
            for name, parts in self.inputs.items()
        ]

    def _layout(self, group: str) -> dict[str, Any]:
        shape, terms = list(self._clean[group].shape[1:]), self.terms[group]
        axis = self.manager._group_obs_concatenate_dim[group] % (1 + len(shape))
        if axis == 1 or len(terms) == 1:
            return {"shape": [1, *shape] if len(shape) > 1 else None, "layout": "per_term"}
        if axis == 2 and all(
            term.cfg.history_length == shape[0] and not term.cfg.flatten_history_dim for term in terms
        ):
            return {"shape": [1, *shape], "layout": "per_frame"}
        raise CaptureError(
            f"the group {group} weaves its terms together along axis {axis - 1} of {shape}, which a contract cannot state"
        )
