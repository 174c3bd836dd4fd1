"""Steps an environment through partial resets, and keeps the ticks of a few of its robots."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from .actions import Actions
from .adapter import Adapter
from .observations import Observations

_RECORDED_ROBOTS = 3

#: Gives actions for what the trainer was given, the same without randomness, and the mask of new episodes.
Actor = Callable[[Any, Mapping[str, Tensor], Tensor], Tensor]


class Rollout:
    def __init__(self, outer: Any, adapter: Adapter, observations: Observations, actions: Actions) -> None:
        self._outer, self._env, self._adapter, self._observations, self._actions = (
            outer,
            adapter.env,
            adapter,
            observations,
            actions,
        )
        # Far from the origin, float32 has too few digits for a position.
        self._robots = self._env.scene.env_origins.norm(dim=1).argsort(stable=True)[:_RECORDED_ROBOTS].tolist()
        self._fresh = torch.zeros(self._env.num_envs, dtype=torch.bool, device=self._env.device)
        self._due = torch.zeros_like(self._fresh)
        self._signals: dict[str, Any] = {}
        self._command: dict[str, Any] | None = None

    def ticks(self, actor: Actor, steps: int) -> list[dict[str, Any]]:
        """Gives all the ticks of one robot, then those of the next."""
        steps_taken = []
        with self._watching():
            given = self._outer.reset()[0]
            for step in range(steps):
                groups = dict.fromkeys(self._observations.terms, given) if isinstance(given, Tensor) else given
                clean, fresh, signals = (
                    self._observations.without_randomness(groups),
                    self._fresh.clone(),
                    self._signals,
                )
                inputs, noisy = self._observations.as_inputs(clean), self._observations.as_inputs(groups)
                actions = actor(given, clean, fresh)
                randomness = {name: noisy[name] - inputs[name] for name in inputs}
                tick = self._rows(
                    {"reset": fresh, "inputs": inputs, "outputs": {"actions": actions}, "input_randomness": randomness}
                )
                self._fresh[:], self._due[:], self._command = False, False, None
                for place, robot in enumerate(self._robots, 1):
                    self._due[robot] = step + 1 == steps * place // (len(self._robots) + 1)
                if step == steps // 8:
                    self._have_one_stand()
                given = self._outer.step(actions.clone())[0]
                steps_taken.append({**signals, **tick, **(self._command or {})})
        return [_row(tick, place) for place in range(len(self._robots)) for tick in steps_taken]

    def _have_one_stand(self) -> None:
        """Gait clocks often have a rule for standing, and a task draws that too seldom for a short recording."""
        twist = self._adapter.twist
        if twist is not None and getattr(twist.cfg, "rel_standing_envs", 0) > 0:
            twist.is_standing_env[self._robots[0]] = True

    def _rows(self, value: Any) -> Any:
        """Copies the recorded robots' part of each batch."""
        if isinstance(value, Mapping):
            return {key: self._rows(item) for key, item in value.items()}
        return value[self._robots].cpu() if isinstance(value, Tensor) else value

    def _watching(self) -> contextlib.ExitStack:
        env = self._env
        apply_action, terminations = env.action_manager.apply_action, env.termination_manager.compute

        def keep_signals() -> None:
            terms = {"unknown_terms": self._observations.unknown_values(), "pictures": self._observations.pictures()}
            self._signals = self._rows(self._adapter.signals() | terms)

        def mark_fresh(env_ids: Any) -> None:
            self._fresh[env_ids] = True

        def apply_and_keep() -> None:
            apply_action()
            # A target that is relative to the position moves with every physics step. A tick's is the first.
            if self._command is None:
                self._command = self._rows(self._actions.commands())

        stack = contextlib.ExitStack()
        stack.enter_context(self._observations.watching(keep_signals, mark_fresh))
        stack.enter_context(mock.patch.object(env.action_manager, "apply_action", apply_and_keep))
        # An episode is ended as the task ends one: Isaac Lab's reset of some robots adds a frame to every history.
        stack.enter_context(mock.patch.object(env.termination_manager, "compute", lambda: terminations() | self._due))
        if hasattr(env.cfg, "auto_reset"):
            stack.enter_context(mock.patch.object(env.cfg, "auto_reset", True))
        return stack


def _row(value: Any, place: int) -> Any:
    if isinstance(value, Mapping):
        return {key: _row(item, place) for key, item in value.items()}
    return value[place].tolist() if isinstance(value, Tensor) else value
