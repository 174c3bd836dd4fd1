"""Computes the actor's groups a second time without their randomness, as the environment runs."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from .adapter import Adapter
from .results import CaptureError
from .terms import Term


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
            raise CaptureError(f"the group {group} has concatenate_terms off, so how its terms are joined is not known")
    return groups


class Observations:
    def __init__(self, adapter: Adapter, groups: Sequence[str]) -> None:
        self.adapter = adapter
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
        if len(groups) == 1:
            flat = list(groups)
        self.inputs = ({"obs": flat} if flat else {}) | {group: [group] for group in groups if group not in flat}
        #: Each group's latest value from the manager itself, and from the copy without randomness.
        self._noisy: dict[str, Tensor] = {}
        self._clean: dict[str, Tensor] = {}

    def _copy_without_randomness(self) -> Any:
        """Gives a manager of the same class, so that clips, scales, delays and history are the trainer's own code."""
        clean = copy.copy(self.manager)
        clean._group_obs_term_cfgs = {group: [term.clean() for term in terms] for group, terms in self.terms.items()}
        clean._group_obs_class_term_cfgs = {group: [] for group in self.terms}
        clean._group_obs_class_instances = type(clean._group_obs_class_instances)()
        # Isaac Lab 3.0 hands some functions a tensor to fill. Those of the copy return the value that was kept.
        clean._term_output_specs = {}
        for buffers in ("_group_obs_term_history_buffer", "_group_obs_term_delay_buffer"):
            if hasattr(clean, buffers):
                setattr(clean, buffers, {group: copy.deepcopy(getattr(clean, buffers)[group]) for group in self.terms})
        for group in getattr(clean, "_group_obs_term_delay_buffer", {}).values():
            for buffer in group.values():
                self.adapter.fix_lag(buffer)
        return clean

    @contextlib.contextmanager
    def watching(self, computed: Callable[[], None], was_reset: Callable[[Any], None]) -> Iterator[None]:
        """Calls computed after each of the groups, and was_reset with the environments that start anew."""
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
        with (
            mock.patch.dict(self.manager._group_obs_term_cfgs, watched),
            mock.patch.multiple(self.manager, compute_group=compute_both, reset=reset_both),
        ):
            yield

    def without_randomness(self, given: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Takes out of what the trainer was given no more than the config's randomness can have put in."""
        groups = {}
        for group in self.terms:
            noisy, clean = self._noisy[group].double(), self._clean[group].double()
            if given[group].shape != noisy.shape:
                raise CaptureError(f"a wrapper reshapes the group {group}: move that into the observation manager")
            reach = self._reach(group).to(noisy)
            rounding = torch.finfo(torch.float32).eps * 4 * (1 + noisy.abs()) * (reach > 0)
            groups[group] = (given[group] - (noisy - clean).clamp(-reach - rounding, reach + rounding)).float()
        return groups

    def _reach(self, group: str) -> Tensor:
        terms = self.terms[group]
        if self._is_flat_by_frame(group):
            return torch.cat([term.reach().reshape(term.cfg.history_length, -1) for term in terms], dim=1).flatten()
        return torch.cat([term.reach()[None] for term in terms], dim=self.manager._group_obs_concatenate_dim[group])

    def _is_flat_by_frame(self, group: str) -> bool:
        """Tells of Isaac Lab 3.0's history_order="time", which makes no difference to a single term."""
        return bool(getattr(self.manager, "_group_obs_time_major", {}).get(group)) and len(self.terms[group]) > 1

    def as_inputs(self, groups: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: torch.cat([groups[part].flatten(1) for part in parts], dim=1) for name, parts in self.inputs.items()
        }

    def unknown_values(self) -> dict[str, Tensor]:
        return {
            term.key: term.signal() for terms in self.terms.values() for term in terms if term.meaning.kind == "signal"
        }

    def pictures(self) -> dict[str, Tensor]:
        terms = [term for terms in self.terms.values() for term in terms]
        return {term.key: term.meaning.picture.pixels() for term in terms if term.meaning.picture}

    def facts(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                **self._layout(parts),
                "terms": [term.facts() for part in parts for term in self.terms[part]],
            }
            for name, parts in self.inputs.items()
        ]

    def _layout(self, parts: Sequence[str]) -> dict[str, Any]:
        woven = [part for part in parts if self._is_flat_by_frame(part)]
        if woven:
            if len(parts) > 1:
                raise CaptureError(
                    f'the group {woven[0]} has history_order="time", and capture cannot join that with other groups'
                )
            return {"shape": None, "layout": "per_frame"}
        group = parts[0]
        shape, terms = list(self._clean[group].shape[1:]), self.terms[group]
        axis = self.manager._group_obs_concatenate_dim[group] % (1 + len(shape))
        if axis == 1 or len(terms) == 1:
            return {"shape": [1, *shape] if len(shape) > 1 else None, "layout": "per_term"}
        if axis == 2 and all(
            term.cfg.history_length == shape[0] and not term.cfg.flatten_history_dim for term in terms
        ):
            return {"shape": [1, *shape], "layout": "per_frame"}
        raise CaptureError(
            f"the group {group} weaves its terms along axis {axis - 1} of {shape}, which no contract can state"
        )
