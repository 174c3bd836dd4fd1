"""Steps one robot of a MuJoCo Playground environment."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from . import columns, mjcf
from .options import Options
from .playground_robot import Robot
from .results import CaptureError
from .unmanaged import Environment, Facts, Reading

# These only batch robots, randomise them or end their episodes.
_TRAINING_WRAPPERS = ("BraxAutoResetWrapper", "EpisodeWrapper", "VmapWrapper", "BraxDomainRandomizationVmapWrapper")
_PUSHES = ("push_config.enable", "pert_config.enable")
_FREQUENCY_DRAWS = 256
_MOTOR_FIELDS = (
    "actuator_gainprm",
    "actuator_biasprm",
    "actuator_gear",
    "actuator_ctrlrange",
    "actuator_forcerange",
    "dof_damping",
    "jnt_actfrcrange",
    "opt.timestep",
)


@contextlib.contextmanager
def opened(env: Any, options: Options) -> Iterator[Playground]:
    config = env.unwrapped._config
    before = dict(_randomness(config))
    config.update_from_flattened_dict({path: _zero(value) for path, value in before.items()})
    try:
        # A GPU's products otherwise have three digits.
        with jax.default_matmul_precision("highest"):
            yield Playground(env, options)
    finally:
        config.update_from_flattened_dict(before)


def _randomness(config: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Gives the settings whose zeros turn the noise and the pushes off."""
    for key, value in config.items():
        path = prefix + key
        if hasattr(value, "items") and "noise" in path and "level" in value:
            yield f"{path}.level", value.level
        elif hasattr(value, "items"):
            yield from _randomness(value, f"{path}.")
        elif ("noise" in path and np.asarray(value).dtype.kind == "f") or path in _PUSHES:
            yield path, value


def _zero(value: Any) -> Any:
    return type(value)(map(_zero, value)) if isinstance(value, (list, tuple)) else type(value)(0)


class Playground(Environment):
    def __init__(self, outer: Any, options: Options) -> None:
        env = outer.unwrapped
        self._options = options
        self._repeats = env._config.get("action_repeat", 1)
        while type(outer).__name__ in _TRAINING_WRAPPERS:
            self._repeats = vars(outer).get("action_repeat", self._repeats)
            outer = outer.env
        # New functions, as JAX may have traced the environment's own while its noise was on.
        self._reset = jax.jit(lambda key: outer.reset(key))
        self._step = jax.jit(lambda state, action: outer.step(state, action))
        _refuse_other_motors(env)
        self._robot = Robot(env.mj_model, getattr(env, "_default_pose", None))
        self._dt = env.dt
        self.action_size = outer.action_size
        self.facts = Facts(
            trainer="playground",
            task=getattr(env, "lockstep_task", ""),
            physics_dt=float(env.mj_model.opt.timestep),
            decimation=env.n_substeps * self._repeats,
            joints=list(self._robot.joints.values()),
            root=next(iter(self._robot.bodies.values())),
            floating=self._robot.floating,
            output="continuous_actions",
            computation=columns.computation(env, "_get_obs" if hasattr(env, "_get_obs") else "step"),
            holds_targets=self._repeats == 1,
            signals=self._robot.descriptions(),
            assumptions=self._robot.assumptions,
            notes=list(dict.fromkeys(self._robot.notes)),
        )
        self._state = self._started(0)
        self._groups = _actor_groups(self._state.obs, options)
        self._describe_gait()
        self._refuse_noise()

    def _started(self, seed: int) -> Any:
        # On the host a state has no weak types, so a step is compiled once for a first state and for a later one.
        return jax.device_get(self._reset(jax.random.PRNGKey(seed)))

    def _stepped(self, state: Any, action: Any) -> Any:
        for _ in range(self._repeats):
            state = jax.device_get(self._step(state, action))
        return state

    def _frequency(self, state: Any) -> float:
        return float(np.ravel(state.info["phase_dt"])[0]) / (2 * math.pi * float(self._dt))

    def _describe_gait(self) -> None:
        """A gait's frequency that each episode draws anew is the robot's to choose, so it becomes a signal."""
        if np.size(self._state.info.get("phase_dt", ())) != 1:
            return
        drawn = [self._frequency(self._started(seed)) for seed in range(_FREQUENCY_DRAWS)]
        if min(drawn) < max(drawn):
            span = f"{min(drawn):.2f} to {max(drawn):.2f} Hz"
            self.facts.signals["gait_frequency"] = f"a draw from {span}, which then holds for the whole episode"

    def _refuse_noise(self) -> None:
        if "rng" not in self._state.info:
            return
        action = np.zeros(self.action_size, np.float32)
        states = [_with_info(self._state, rng=jax.device_get(jax.random.PRNGKey(seed))) for seed in (1, 2)]
        first, second = (self._observation(self._stepped(state, action)) for state in states)
        noisy = np.flatnonzero(np.abs(first - second) > 1e-4)
        if noisy.size:
            raise CaptureError(
                f"{noisy.size} columns of the observation, from column {noisy[0]} on, are random even with the "
                "config's noise at zero. Build the environment without that noise, and pass that one"
            )

    def reset(self, seed: int, command: Any) -> Reading:
        self._state = self._started(seed)
        return self._reading(self._state.info.get("command"))

    def step(self, action: Any, command: Any) -> tuple[Any, Reading]:
        if np.shape(self._state.info.get("command")) == command.shape:
            self._state = _with_info(self._state, command=command)
        # A step observes the command that it is given, and may then draw the next.
        command = self._state.info.get("command")
        self._state = self._stepped(self._state, np.asarray(action, np.float32))
        return self._robot.targets(self._state.data), self._reading(command)

    def _observation(self, state: Any) -> Any:
        return np.concatenate([state.obs[group] for group in self._groups]) if self._groups else state.obs

    def _reading(self, command: Any) -> Reading:
        state = self._state
        signals = self._robot.signals(state.data)
        if np.shape(command) == (3,):
            signals["command"] = command
        if "gait_frequency" in self.facts.signals:
            signals["gait_frequency"] = self._frequency(state)
        signals.update({name: read(state) for name, read in self._options.signals.items()})
        kept = {f"info[{key!r}]": value for key, value in state.info.items() if _is_small_array(value)}
        return Reading(self._observation(state), signals, {**self._robot.named(state.data), **kept})

    def act(self, policy: Callable[[Any], Any], is_first: bool) -> Any:
        action = policy(self._state.obs)
        # Brax's inference functions also give a dict of extras.
        return np.asarray(action[0] if isinstance(action, tuple) else action)

    def robot_model(self, folder: Path) -> Path:
        robot = self._robot
        joints = {number: joint.name for number, joint in robot.joints.items()}
        return mjcf.write_robot(robot.model, robot.bodies, joints, robot.floating, folder)


def _refuse_other_motors(env: Any) -> None:
    """The facts are read from mj_model, and it is mjx_model that is stepped."""
    for field in _MOTOR_FIELDS:
        if not np.allclose(*(operator.attrgetter(field)(model) for model in (env.mj_model, env.mjx_model))):
            raise CaptureError(f"{field} differs between mj_model and mjx_model. Make the same change to both")


def _with_info(state: Any, **entries: Any) -> Any:
    return state.replace(info={**state.info, **entries})


def _is_small_array(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.size <= 256


def _actor_groups(observation: Any, options: Options) -> list[str]:
    """Gives the keys of the observation that the actor reads, or none if it is one array."""
    arrays = observation if isinstance(observation, Mapping) else {"": observation}
    own = [key for key in arrays if key != "privileged_state"]
    groups = list(options.groups or own)
    if not set(groups) <= set(arrays) or (len(own) != 1 and not options.groups):
        keys = ", ".join(arrays) or "none, as it is one array"
        raise CaptureError(f"groups must list the observation's keys that the actor reads. Its keys are {keys}")
    if any(np.ndim(arrays[group]) != 1 for group in groups):
        raise CaptureError("the observation is an image or a batch, and capture needs the vector of one robot")
    return groups if isinstance(observation, Mapping) else []
