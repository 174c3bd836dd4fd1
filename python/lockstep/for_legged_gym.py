"""Steps an environment of legged_gym or a descendant, and follows its first robot. Isaac Gym needs Python 3.8."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

from . import columns, recurrence
from .legged_gym_nominal import nominal
from .options import Options
from .precision import full_precision
from .results import CaptureError
from .unmanaged import Environment, Facts, Joint, Reading, plain

_NEEDED = (
    "cfg.control.control_type cfg.control.decimation cfg.domain_rand cfg.normalization.clip_actions "
    "cfg.normalization.clip_observations check_termination commands common_step_counter compute_observations "
    "d_gains default_dof_pos device dof_names dof_pos dof_vel episode_length_buf num_actions num_envs obs_buf p_gains "
    "reset_buf reset_idx root_states sim_params.dt torque_limits"
)
_MODES = {"P": "position", "T": "torque"}
_DOWN = np.array([0, 0, -1])


@contextlib.contextmanager
def opened(env: Any, options: Options) -> Iterator[LeggedGym]:
    lacking = [path for path in _NEEDED.split() if columns.lookup(env, path) is None]
    if lacking:
        raise CaptureError(
            f"{type(env).__name__} is like an environment of legged_gym, but lacks {', '.join(lacking)}. "
            "Pass it without its wrappers, or use the generated Recorder"
        )
    device = torch.device(env.device)
    with contextlib.ExitStack() as outer:
        outer.enter_context(torch.random.fork_rng(devices=[device] if device.type == "cuda" else []))
        # A tensor that was made in inference mode, as rsl-rl's are, can be changed only there.
        outer.enter_context(torch.inference_mode() if env.obs_buf.is_inference() else torch.no_grad())
        with contextlib.ExitStack() as stack:
            gym = LeggedGym(env, options, stack.enter_context(nominal(env)))
            gym.watch(stack)
            yield gym
        env.reset_idx(torch.arange(env.num_envs, device=device))
        env.compute_observations()


class LeggedGym(Environment):
    def __init__(self, env: Any, options: Options, switches: list[str]) -> None:
        self._env, self._options = env, options
        self._command: Any = None
        self._signals: dict[str, Any] = {}
        self._named: dict[str, Any] = {}
        #: The targets of each physics step of the last tick.
        self._targets: list[Any] = []
        self.action_size = env.num_actions
        limits = env.cfg.normalization
        self.facts = Facts(
            trainer="legged_gym",
            task=type(env).__name__,
            physics_dt=plain(env.sim_params.dt),
            decimation=env.cfg.control.decimation,
            joints=_joints(env),
            root="",
            floating=not columns.lookup(env, "cfg.asset.fix_base_link"),
            output="actions",
            computation=columns.computation(env, "compute_observations"),
            action_clip=limits.clip_actions,
            observation_clip=limits.clip_observations,
            recurrence=recurrence.NOT_GIVEN,
        )
        delays = [f"domain_rand.{name}" for name in switches if "delay" in name or "lag" in name]
        if delays:
            self.facts.notes.append(f"Training has a delay, from {', '.join(delays)}. The contract does not add it.")
        self.facts.notes.append(
            "Each episode of the recording starts as a new environment's reset() does: with empty buffers, and one "
            "step under an action of zero. A reset during training may keep values of the episode before."
        )

    def watch(self, stack: contextlib.ExitStack) -> None:
        env = self._env
        observe, terminate, compute_torques = env.compute_observations, env.check_termination, env._compute_torques
        limits = env.dof_pos.new_tensor([joint.effort for joint in self.facts.joints])

        def observe_and_keep(*args: Any, **keywords: Any) -> Any:
            # A step may have drawn a command, or made its yaw rate from a heading.
            self._give_command()
            self._keep_signals()
            return observe(*args, **keywords)

        def never_terminate() -> None:
            terminate()
            env.reset_buf[:] = False

        def compute_and_keep(*args: Any, **keywords: Any) -> Any:
            # The target is known only by the torque that it asks for, which the limit would hide.
            with mock.patch.object(env, "torque_limits", torch.full_like(env.torque_limits, 1e9)):
                torques = compute_torques(*args, **keywords)
            self._targets.append(self._target_of(_first(torques)))
            return torch.max(torch.min(torques, limits), -limits)

        stack.enter_context(mock.patch.object(env, "compute_observations", observe_and_keep))
        stack.enter_context(mock.patch.object(env, "check_termination", never_terminate))
        stack.enter_context(mock.patch.object(env, "_compute_torques", compute_and_keep))

    def _give_command(self) -> None:
        commands = self._env.commands
        if commands.shape[1] >= 3:
            commands[:, :3] = commands.new_tensor(self._command)

    def _keep_signals(self) -> None:
        env = self._env
        self._signals = {"joint_pos": _first(env.dof_pos), "joint_vel": _first(env.dof_vel)}
        if env.commands.shape[1] >= 3:
            self._signals["command"] = self._command
        if self.facts.floating:
            self._signals.update(_root_signals(env))
        self._signals.update({name: _first(read(env)) for name, read in self._options.signals.items()})
        self._named = {"commands": _first(env.commands), "root_states": _first(env.root_states)}

    def _target_of(self, torques: Any) -> Any:
        joints = self.facts.joints
        if joints[0].mode == "torque":
            return torques
        kp, kd = np.array([(joint.kp, joint.kd) for joint in joints]).T
        return _first(self._env.dof_pos) + (torques + kd * _first(self._env.dof_vel)) / kp

    def reset(self, seed: int, command: Any) -> Reading:
        env = self._env
        torch.manual_seed(seed)
        self._command = command
        # Some descendants keep a history here, which no reset clears.
        env.obs_buf = torch.zeros_like(env.obs_buf)
        env.reset_idx(torch.arange(env.num_envs, device=env.device))
        return self.step(np.zeros(self.action_size), command)[1]

    def step(self, action: Any, command: Any) -> tuple[Any, Reading]:
        env = self._env
        self._command = command
        self._give_command()
        self._targets.clear()
        age = int(env.episode_length_buf[0])
        result = env.step(env.obs_buf.new_tensor(action).repeat(env.num_envs, 1))
        self._given = result[0]
        if int(env.episode_length_buf[0]) <= age:
            raise CaptureError("the environment ended an episode outside check_termination, so it cannot be recorded")
        if not isinstance(self._given, torch.Tensor) or self._given.dim() != 2 or not self._targets:
            raise CaptureError("step must call _compute_torques, and first return a tensor with a row for each robot")
        self._check_quaternion()
        assumption = "the targets change between the physics steps of a tick, and the contract has the last"
        if np.ptp(self._targets, axis=0).max() > 1e-3 and assumption not in self.facts.assumptions:
            self.facts.assumptions.append(assumption)
        return self._targets[-1], Reading(_first(self._given), self._signals, self._named)

    def _check_quaternion(self) -> None:
        """A port to another simulator may keep the names, and change the order."""
        gravity = getattr(self._env, "projected_gravity", None)
        if gravity is None or not self.facts.floating:
            return
        if not np.allclose(_first(gravity), _into_root(self._signals["root_quat"], _DOWN), atol=1e-3):
            raise CaptureError("projected_gravity does not fit root_states, read as Isaac Gym has it, with xyzw")

    def act(self, policy: Callable[[Any], Any], is_first: bool) -> Any:
        network = recurrence.network_of(policy)
        if is_first and hasattr(getattr(network, "memory_a", None), "hidden_states"):
            # The reset of legged_gym's rsl-rl fails on a memory that has not run yet.
            network.memory_a.hidden_states = None
        elif is_first and hasattr(network, "reset"):
            network.reset()
        with full_precision():
            return _first(policy(self._given))

    def robot_model(self, folder: Path) -> Path | None:
        """The environment keeps only soft limits of the joints, so the true ones come from the robot's file."""
        if self._options.robot is not None:
            return Path(self._options.robot).resolve()
        modules = [sys.modules.get(kind.__module__) for kind in type(self._env).__mro__]
        for root in filter(None, (getattr(module, "LEGGED_GYM_ROOT_DIR", None) for module in modules)):
            path = (columns.lookup(self._env, "cfg.asset.file") or "").replace("{LEGGED_GYM_ROOT_DIR}", os.fspath(root))
            if os.path.isfile(path):
                return Path(path).resolve()
        self.facts.notes.append("The robot's file was not found, so its limits are unknown. Pass it as robot.")
        return None


def _first(batch: Any) -> Any:
    """Copies the first robot's row."""
    return np.array(batch[0].tolist())


def _joints(env: Any) -> list[Joint]:
    names, control = env.dof_names, env.cfg.control.control_type
    if control not in _MODES:
        raise CaptureError(f'control_type is {control!r}, and capture knows only "P" and "T"')
    rows = {}
    for buffer in ("default_dof_pos", "p_gains", "d_gains"):
        values = getattr(env, buffer)
        if values.shape[-1] != len(names):
            raise CaptureError(f"{buffer} has {values.shape[-1]} values, and the robot has {len(names)} joints")
        rows[buffer] = [plain(value) for value in _first(values.reshape(-1, len(names)))]
    efforts = _efforts(env)
    joints = []
    for place, name in enumerate(names):
        joint = Joint(name, rows["default_dof_pos"][place], mode=_MODES[control], effort=efforts[place])
        if control == "T":
            joint.control_range = (-efforts[place], efforts[place])
        elif rows["p_gains"][place] > 0:
            joint.kp, joint.kd = rows["p_gains"][place], rows["d_gains"][place]
        else:
            raise CaptureError(f"{name} has no stiffness, so its torque does not show its target")
        joints.append(joint)
    return joints


def _efforts(env: Any) -> list[float]:
    """Asks for more torque than any motor has, as a descendant may allow only a part of torque_limits."""
    actions = env.obs_buf.new_full((env.num_envs, env.num_actions), 1e6 * (env.cfg.control.control_type == "T"))
    far, still = torch.full_like(env.dof_pos, -1e6), torch.zeros_like(env.dof_vel)
    with mock.patch.multiple(env, dof_pos=far, dof_vel=still):
        torques = torch.min(env._compute_torques(actions).abs(), env.torque_limits)
    return [plain(torque) for torque in _first(torques)]


def _root_signals(env: Any) -> dict[str, Any]:
    """Reads Isaac Gym's root state: a position, a quaternion as xyzw, and two velocities in the world's axes."""
    state = _first(env.root_states)
    quaternion = state[[6, 3, 4, 5]]
    return {
        "root_quat": quaternion,
        "root_lin_vel": _into_root(quaternion, state[7:10]),
        "root_ang_vel": _into_root(quaternion, state[10:13]),
    }


def _into_root(quaternion: Any, vector: Any) -> Any:
    twice = 2 * np.cross(vector, quaternion[1:])
    return vector + quaternion[0] * twice + np.cross(twice, quaternion[1:])
