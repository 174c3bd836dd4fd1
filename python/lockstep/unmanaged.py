"""Records an environment that has no managers to ask. The command recovers its terms and its action from the ticks."""

from __future__ import annotations

import abc
import dataclasses
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import columns, excitation, recurrence
from .options import Options
from .results import CaptureError

_TARGET_KEYS = {"position": "target", "velocity": "target_vel", "torque": "target_torque"}
_FAR = float(np.finfo(np.float32).max)
NO_LIMITS = (-_FAR, _FAR)


@dataclasses.dataclass
class Joint:
    """A joint and its nominal motor. As it starts, it has no motor."""

    name: str
    q0: float
    limits: tuple[float, float] = NO_LIMITS
    mode: str = "torque"
    kp: float = 0
    kd: float = 0
    effort: float | None = None
    #: What the simulator limits the joint's target to.
    control_range: tuple[float, float] = NO_LIMITS


@dataclasses.dataclass
class Facts:
    """What the model and the config state."""

    trainer: str
    task: str
    physics_dt: float
    decimation: int
    joints: list[Joint]
    root: str
    floating: bool
    #: The name that the trainer's exporter gives the network's output.
    output: str
    #: Words the code that computes the observation.
    computation: str
    #: Whether a target stays as it is through a tick's physics steps, even if it is relative to the position.
    holds_targets: bool = False
    action_clip: float = 0
    observation_clip: float = 0
    #: Describes, by name, the signals of which there is more to say than their names do.
    signals: dict[str, str] = dataclasses.field(default_factory=dict)
    recurrence: dict[str, Any] = dataclasses.field(default_factory=dict)
    assumptions: list[str] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Reading:
    """One robot at the moment of an observation."""

    observation: Any
    signals: dict[str, Any]
    #: Values that a column may be a copy of, under the names that the trainer has for them.
    named: dict[str, Any]


class Environment(abc.ABC):
    """One robot of a trainer's environment, with the noise and the randomisation off."""

    facts: Facts
    action_size: int

    @abc.abstractmethod
    def reset(self, seed: int, command: Any) -> Reading:
        """Starts an episode. The command is a wish: the reading has the one that holds."""

    @abc.abstractmethod
    def step(self, action: Any, command: Any) -> tuple[Any, Reading]:
        """Gives each joint's target, before its control range, and then the reading under the next command."""

    @abc.abstractmethod
    def act(self, policy: Callable[[Any], Any], is_first: bool) -> Any:
        """Gives the policy's action for the last observation, which may be the first of an episode."""

    @abc.abstractmethod
    def robot_model(self, folder: Path) -> Path | None:
        """Gives a URDF or an MJCF of the robot, which it may write in the folder."""


def plain(value: Any) -> float:
    """Gives the shortest number that is the same float32, as a person would have typed it."""
    return float(str(np.float32(value)))


def write_recording(env: Environment, folder: Path, options: Options, policy: Callable[[Any], Any] | None) -> None:
    readings = _write_ticks(folder / "seeded.jsonl", env, options, None)
    if policy is not None:
        _write_ticks(folder / "policy.jsonl", env, options, policy)
    observations = np.array([reading.observation for reading in readings])
    model = env.robot_model(folder)
    facts = dataclasses.asdict(env.facts)
    facts["model"] = model and str(model)
    facts["inputs"] = [{"name": "obs", "shape": [1, observations.shape[1]]}]
    if options.policy is not None:
        facts["recurrence"] = recurrence.of_policy(options.policy)
    facts["column_labels"] = columns.labels(observations, [reading.named for reading in readings])
    (folder / "facts.json").write_text(json.dumps(facts, allow_nan=False), encoding="utf-8")


def _write_ticks(path: Path, env: Environment, options: Options, policy: Callable[[Any], Any] | None) -> list[Reading]:
    readings = []
    with path.open("w", encoding="utf-8") as file:
        for reading, tick in _rollout(env, options, policy):
            readings.append(reading)
            file.write(json.dumps(tick) + "\n")
    return readings


def _rollout(
    env: Environment, options: Options, policy: Callable[[Any], Any] | None
) -> Iterator[tuple[Reading, dict[str, Any]]]:
    random = np.random.default_rng(options.seed)
    for length in excitation.episode_lengths(options.steps):
        # Without a known clip, the actions go well past the usual one, which is 1.
        actions = excitation.actions(random, length, env.action_size, env.facts.action_clip or 4)
        commands = excitation.commands(random, length + 1)
        reading = env.reset(int(random.integers(2**31)), commands[0])
        for tick in range(length):
            action = actions[tick] if policy is None else env.act(policy, tick == 0)
            if np.shape(action) != (env.action_size,):
                raise CaptureError(f"the policy gives {np.size(action)} actions, and {env.action_size} are needed")
            targets, following = env.step(action, commands[tick + 1])
            values = {**reading.signals, **_command(env.facts.joints, targets)}
            line: dict[str, Any] = {key: _numbers(key, value) for key, value in values.items()}
            line["reset"] = tick == 0
            line["inputs"] = {"obs": _numbers("the observation", reading.observation)}
            line["outputs"] = {env.facts.output: _numbers("the action", action)}
            yield reading, line
            reading = following


def _command(joints: list[Joint], targets: Any) -> dict[str, Any]:
    """Gives the command as the motors take it, and under joint_targets as it was asked for."""
    low, high = np.array([joint.control_range for joint in joints]).T
    modes = np.array([joint.mode for joint in joints])
    command = {key: np.where(modes == mode, np.clip(targets, low, high), 0) for mode, key in _TARGET_KEYS.items()}
    gains = {"kp": [joint.kp for joint in joints], "kd": [joint.kd for joint in joints]}
    return {**command, **gains, "joint_targets": targets}


def _numbers(name: str, value: Any) -> list[float]:
    numbers = np.asarray(value, dtype=np.float32).ravel()
    if not np.isfinite(numbers).all():
        raise CaptureError(f"the environment gave values that are not finite, in {name}")
    return list(numbers.tolist())
