"""One observation term: what it means, and its value without randomness."""

from __future__ import annotations

import copy
import types
from typing import Any

import torch
from torch import Tensor

from . import wording
from .adapter import Adapter, Meaning
from .noise import read_noise

# A controller refuses a signal that is not finite, as a ray that hits nothing is until its term's clip.
_FAR = 1e6


class Term:
    def __init__(self, adapter: Adapter, group: str, name: str, cfg: Any) -> None:
        self.adapter, self.name, self.key, self.cfg = adapter, name, f"{group}/{name}", cfg
        self.noise, self.modifiers = read_noise(cfg.noise), list(getattr(cfg, "modifiers", None) or ())
        self.meaning = Meaning() if self.modifiers or self.noise.steady else adapter.meaning(cfg.func, cfg.params)
        self.most_lag = getattr(cfg, "delay_max_lag", 0)
        self.lag = min(getattr(cfg, "delay_min_lag", 0), self.most_lag)
        self.lag_varies = self.most_lag > 0 and adapter.lag_varies(cfg)
        #: The latest value before the clip, without randomness, and the most that randomisation has added.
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
        """Gives a config that works as the term's own. Its function still runs once a tick, as it may have state."""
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
            "function": self._function() if self.meaning.kind == "signal" else "",
            "scale": None if cfg.scale is None else self._per_element(cfg.scale).flatten().tolist(),
            "clip": [float(limit) for limit in cfg.clip] if cfg.clip else None,
            "frames": cfg.history_length,
            "delay": self.lag,
            "most_delay": self.most_lag,
            "noise": {stated[0]: self._per_element(stated[1]).flatten().tolist()} if stated else None,
            "other_noise": cfg.noise is not None and not stated,
            "picture": self._picture(),
        }

    def _picture(self) -> dict[str, Any] | None:
        picture = self.meaning.picture
        facts = picture.facts(self.cfg) if picture else None
        return facts and facts | {"sensor": self.adapter.sensor_words(facts["camera"])}

    def _function(self) -> str:
        """Words the call, so that it can be written again for the robot, and a check can tell if it changes."""
        func, params = self.cfg.func, self.cfg.params
        text = f"{wording.call(func, params)} with the source {wording.source_digest(func)}"
        if sensor := params.get("sensor_name") or getattr(params.get("sensor_cfg"), "name", None):
            text += f", on {self.adapter.sensor_words(sensor)}"
        for modifier in self.modifiers:
            text += f", then {wording.call(modifier.func, wording.settings(modifier, ['params']) | modifier.params)}"
        return text + (f", then {wording.words(self.cfg.noise)}" if self.noise.steady else "")
