"""What mjlab and Isaac Lab have in common. A subclass states where its trainer differs."""

from __future__ import annotations

import abc
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from . import wording
from .options import Options
from .pictures import Picture
from .results import CaptureError


@dataclass
class Motor:
    """One joint's nominal gains and limits. None is unknown."""

    kp: float | None = 0
    kd: float | None = 0
    effort: float | None = None
    #: The simulator limits the joint's target to control_range, and then multiplies it by gear.
    control_range: tuple[float, float] = (-torch.inf, torch.inf)
    gear: float = 1


@dataclass
class Actuator:
    #: The class that models it.
    kind: type
    cfg: Any
    joints: Sequence[str]


@dataclass
class Meaning:
    """What a term's function computes, as far as a contract needs it."""

    kind: str = "signal"
    details: dict[str, Any] = field(default_factory=dict)
    #: Gives what each environment's own randomisation has added to the function's value.
    randomised: Callable[[], Tensor] | None = None
    #: Set for a signal that is a camera's picture.
    picture: Picture | None = None


def is_a(value: object, *classes: str) -> bool:
    """Goes by name, as projects keep their own copies of some classes."""
    return any(kind.__name__ in classes for kind in type(value).__mro__)


def wrappers(env: Any) -> Iterator[Any]:
    """Yields each wrapper from the outside in, and then the environment."""
    while env is not None:
        yield env
        env = vars(env).get("env")


def nominal(configured: Sequence[float], live: Tensor) -> list[float]:
    """Gives the config's values, but the live one where several environments agree on it: that is no random draw."""
    live = live.float().cpu()
    shared = (live == live[0]).all(dim=0) & (len(live) > 1)
    return torch.where(shared, live[0], torch.tensor(configured, dtype=torch.float32)).tolist()


class Adapter(abc.ABC):
    name: ClassVar[str]
    #: The module of the trainer's own observation functions.
    functions: ClassVar[str]
    #: Where an action term keeps its robot and its joints' names.
    action_robot: ClassVar[str]
    action_joints: ClassVar[str]
    #: The robot's data for each standard signal of the root.
    root_signals: ClassVar[Mapping[str, str]]
    #: The order of the trainer's own quaternions. Those of the standard signals are given as wxyz all the same.
    quaternion_order = "wxyz"

    def __init__(self, env: Any, options: Options) -> None:
        self.env, self.options = env, options
        self.notes: list[str] = []
        #: What training assumes of the robot. A contract records these, and a check fails if they change.
        self.assumptions: list[str] = []
        terms = [env.action_manager.get_term(name) for name in env.action_manager.active_terms]
        owners: list[Any] = [getattr(term, self.action_robot, None) for term in terms]
        robots = [owner for owner in owners if getattr(owner, "joint_names", None)]
        if not robots:
            raise CaptureError("no action of the environment belongs to a robot with joints")
        self.robot = robots[0]
        self.joints: list[str] = list(self.robot.joint_names)
        self.floating = not self.robot.is_fixed_base
        self.q0 = nominal(self.configured_pose(), self.read("default_joint_pos"))
        self.commands = {name: env.command_manager.get_term(name) for name in env.command_manager.active_terms}
        self.twist = next((term for term in self.commands.values() if self._is_twist(term)), None)
        self.motion: Any = next((term for term in self.commands.values() if self._is_motion(term)), None)

    @staticmethod
    @abc.abstractmethod
    def match_patterns(patterns: Any, names: list[str]) -> Any:
        """Gives the places, the names and the values of what matches."""

    @abc.abstractmethod
    def configured_pose(self) -> Sequence[float]: ...

    @abc.abstractmethod
    def motors(self) -> list[Motor]: ...

    @abc.abstractmethod
    def actuators(self) -> Iterator[Actuator]: ...

    @abc.abstractmethod
    def robot_model(self, folder: Path) -> Path | None:
        """Gives a URDF or MJCF with the robot's bodies. A relative path is in the folder."""

    @abc.abstractmethod
    def knows_kinematics(self) -> bool: ...

    def tensor(self, array: Any) -> Tensor:
        """Gives one of the simulator's arrays as PyTorch's."""
        return torch.as_tensor(array)

    def read(self, name: str) -> Tensor:
        """Gives some of the robot's data."""
        return self.tensor(getattr(self.robot.data, name))

    def joint_limits(self) -> Tensor:
        return self.read("default_joint_pos_limits")[0]

    def events(self) -> list[Any]:
        manager = self.env.event_manager
        return [manager.get_term_cfg(name) for names in manager.active_terms.values() for name in names]

    def lag_varies(self, cfg: Any) -> bool:
        """Tells of a term that has a lag. One that is drawn only now and then starts each episode at 0."""
        return bool(cfg.delay_min_lag < cfg.delay_max_lag or cfg.delay_hold_prob or cfg.delay_update_period)

    def fix_lag(self, buffer: Any) -> None:
        """Holds a term's delay at its least."""
        buffer.max_lag, buffer.hold_prob, buffer.update_period = buffer.min_lag, 0, 0

    def closing_notes(self) -> list[str]:
        """Gives what is known only after the recording."""
        return []

    def by_pattern(self, value: Any, names: Sequence[str], otherwise: float) -> list[float]:
        """Resolves a config's number, or its map of patterns, with the trainer's own matching."""
        if not isinstance(value, Mapping):
            return [float(value)] * len(names)
        _, matched, values = self.match_patterns(value, list(names))
        found = dict(zip(matched, values, strict=True))
        return [float(found.get(name, otherwise)) for name in names]

    def sensor_words(self, name: str) -> str:
        cfg = getattr(self.scene_item(name), "cfg", None)
        return wording.call(cfg, wording.settings(cfg, without=["name"])) if dataclasses.is_dataclass(cfg) else name

    def encoder_bias(self) -> Tensor:
        """Gives each environment's random part."""
        return torch.zeros_like(self.read("joint_pos"))

    def _is_twist(self, term: Any) -> bool:
        return is_a(term, "UniformVelocityCommand", "NormalVelocityCommand") and term.command.shape[1:] == (3,)

    def _is_motion(self, term: Any) -> bool:
        return (
            is_a(term, "MotionCommand") and term.robot is self.robot and term.joint_pos.shape[1:] == (len(self.joints),)
        )

    def signals(self) -> dict[str, Any]:
        """Gives every standard signal that the environment has, as it truly is, under its key in a trace."""
        found: dict[str, Any] = {name: self.read(name) for name in ("joint_pos", "joint_vel")}
        if self.floating:
            found |= {name: self.read(attribute) for name, attribute in self.root_signals.items()}
        if self.twist is not None:
            found["command"] = self.twist.command
        if (motion := self.motion) is not None:
            rows = (motion.joint_pos, motion.joint_vel, motion.anchor_quat_w, motion.anchor_pos_w)
            keys = ("joint_pos", "joint_vel", "anchor_quat", "anchor_pos")
            found["ref"] = {
                "steps": [0],
                **{key: self.tensor(row)[:, None] for key, row in zip(keys, rows, strict=True)},
            }
        return found | {name: self.tensor(read(self.env)) for name, read in self.options.signals.items()}

    def meaning(self, func: Any, params: Mapping[str, Any]) -> Meaning:
        function, command = getattr(func, "__name__", ""), self.commands.get(params.get("command_name"))
        anchor_terms = {"motion_anchor_pos_b": "anchor_position", "motion_anchor_ori_b": "anchor_rotation"}
        follows_motion = command is not None and command is self.motion
        if function in anchor_terms and follows_motion and self.floating and self.knows_kinematics():
            return Meaning(anchor_terms[function])
        if getattr(func, "__module__", "") != self.functions:
            return Meaning()
        if function == "generated_commands":
            return self._command_meaning(command)
        if function == "last_action":
            return Meaning("previous_action", {"action": params.get("action_name") or ""})
        asset = params.get("asset_cfg")
        if self.scene_item(asset.name if asset else "robot") is not self.robot:
            return Meaning()
        if function in ("base_lin_vel", "base_ang_vel", "projected_gravity") and self.floating:
            return Meaning(function)
        columns = torch.arange(len(self.joints), device=self.env.device)[
            asset.joint_ids if asset else slice(None)
        ].tolist()
        return self._joint_meaning(function, columns, params.get("biased", False))

    def scene_item(self, name: str) -> Any:
        try:
            return self.env.scene[name]
        except KeyError:
            return None

    def _command_meaning(self, command: Any) -> Meaning:
        if command is self.twist:
            return Meaning("command")
        rows = [command.joint_pos, command.joint_vel] if command is self.motion else []
        if rows and torch.equal(command.command, torch.cat(rows, dim=1)):
            return Meaning("motion_command", {"joints": self.joints})
        return Meaning(details={"source": "given"})

    def _joint_meaning(self, function: str, columns: list[int], biased: bool) -> Meaning:
        details = {"joints": [self.joints[column] for column in columns]}

        def pose_offset() -> Tensor:
            own = self.read("default_joint_pos")
            offset = own.new_tensor(self.q0) - own
            return (offset + self.encoder_bias() if biased else offset)[:, columns]

        if function == "joint_pos_rel":
            return Meaning(function, details, pose_offset)
        if (
            function == "joint_vel"
            or function == "joint_vel_rel"
            and not self.read("default_joint_vel")[:, columns].any()
        ):
            return Meaning("joint_vel", details)
        return Meaning(function, details) if function == "joint_pos" else Meaning()
