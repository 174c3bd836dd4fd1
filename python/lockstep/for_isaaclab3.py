"""Where Isaac Lab 3.0 differs from 2.3."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from .adapter import Actuator, Motor, nominal
from .for_isaaclab import DEPTHS, IsaacLab
from .pictures import Picture

_TARGETS = {"joint_pos_target": "position", "joint_vel_target": "velocity", "joint_effort_target": "effort"}
_NEWTON_GAINS = {"stiffness": "kp", "damping": "kd"}


class IsaacLab3(IsaacLab):
    def tensor(self, array: Any) -> Tensor:
        """Unwraps a ProxyArray."""
        return torch.as_tensor(getattr(array, "torch", array))

    def read(self, name: str) -> Tensor:
        if name in _TARGETS:
            return self.tensor(getattr(self.robot.actuators.target_command, _TARGETS[name]))
        return super().read(name)

    def joint_limits(self) -> Tensor:
        """The robot keeps no defaults. An event that randomises the limits has its own copy."""
        for event in self.events():
            if getattr(event.func, "asset", None) is self.robot and hasattr(event.func, "default_joint_pos_limits"):
                return self.tensor(event.func.default_joint_pos_limits)[0]
        return self.read("joint_pos_limits")[0]

    def lag_varies(self, cfg: Any) -> bool:
        return bool(cfg.delay_min_lag < cfg.delay_max_lag)

    def fix_lag(self, buffer: Any) -> None:
        buffer._hold_prob = None
        buffer.set_time_lag(buffer._min_lag)

    def _is_in_newton(self, group: str) -> bool:
        """By default Newton runs the explicit actuators, and its objects have neither a config nor joints' names."""
        return group in self.robot.actuators._native_group_names

    def actuators(self) -> Iterator[Actuator]:
        from isaaclab.actuators.actuator_compat import resolve_limit_aliases
        from isaaclab.utils.string import string_to_callable

        for group, live in self.robot.actuators.items():
            if not self._is_in_newton(group):
                yield Actuator(type(live), live.cfg, live.joint_names)
                continue
            cfg, joints = copy.copy(self.robot.cfg.actuators[group]), self.robot.actuators._group_joint_names[group]
            resolve_limit_aliases(group, cfg, joints, warn_deprecated=False)
            if hasattr(cfg, "max_delay"):
                # Newton draws no lag, and always has the longest.
                cfg.min_delay = cfg.max_delay
            kind = string_to_callable(str(cfg.class_type)) if isinstance(cfg.class_type, str) else cfg.class_type
            yield Actuator(kind, cfg, joints)

    def _in_newton(self, group: str, component: str, parameter: str) -> Tensor:
        from isaaclab.actuators.newton import read_group_parameter

        return self.tensor(read_group_parameter(self.robot.actuators, group, component, parameter))

    def _bare_motor(self, column: int) -> Motor:
        """Such a joint keeps the drive that its USD file has."""
        kp, kd = (float(self.read(name)[0, column]) for name in ("joint_stiffness", "joint_damping"))
        return Motor(kp, kd, self._limit(float(self.read("joint_effort_limits")[0, column])))

    def _gains(self, group: str, actuator: Actuator, gain: str) -> Sequence[float | None]:
        live, stated = self.robot.actuators[group], getattr(actuator.cfg, gain)
        if self._is_in_newton(group):
            # Newton takes 0, and not the USD file's value, for a gain that the config leaves out.
            configured = self.by_pattern(stated or 0, actuator.joints, 0)
            return nominal(configured, self._in_newton(group, "controller", _NEWTON_GAINS[gain]))
        if stated is not None:
            configured = self.by_pattern(stated, actuator.joints, 0)
        elif live.is_implicit_model:
            configured = getattr(live, f"_construction_{gain}")[0].tolist()
        else:
            # The USD file's value has been overwritten in the solver, so only the environments can agree on it.
            configured = [math.nan] * len(actuator.joints)
        return [None if math.isnan(value) else value for value in nominal(configured, getattr(live, gain))]

    def _efforts(self, group: str, actuator: Actuator) -> Sequence[float]:
        """The solver limits every torque. An explicit actuator has a limit of its own before that."""
        limits = self.read("joint_effort_limits")[0, [self.joints.index(joint) for joint in actuator.joints]]
        live = self.robot.actuators[group]
        if self._is_in_newton(group):
            own = actuator.cfg.actuator_effort_limit
            # A remotized actuator is limited by its table alone.
            if own is not None and not hasattr(actuator.cfg, "joint_parameter_lookup"):
                limits = limits.minimum(limits.new_tensor(self.by_pattern(own, actuator.joints, 0)))
        elif not live.is_implicit_model:
            limits = limits.minimum(live.actuator_effort_limit[0])
        return list(limits.tolist())

    def _picture(self, func: Any, params: Mapping[str, Any]) -> Picture | None:
        read = {"image_rgb": self._image_rgb, "image_depth": self._image_depth}.get(type(func).__name__)
        frames, channel_first = params.get("frame_stack", 1), params.get("channel_first", False)
        # An image has its frames before its rows, and cannot weave them into each pixel.
        if read is None or frames > 1 and not channel_first:
            return None
        picture = read(params["sensor_cfg"].name, params)
        if picture is not None:
            picture.frames, picture.layout = frames, "chw" if channel_first else "hwc"
        return picture

    def _image_rgb(self, camera: str, params: Mapping[str, Any]) -> Picture | None:
        if params.get("data_type", "rgb") != "rgb":
            return None
        picture = self._colours(camera)
        if not params.get("normalize", True):
            return picture
        if params.get("mean") is None:
            self._note_own_mean(camera)
            return None
        picture.steps = [{"scale": 1 / 255, "offset": -params["mean"]}]
        return picture

    def _image_depth(self, camera: str, params: Mapping[str, Any]) -> Picture | None:
        data_type, normalized = params.get("data_type", "distance_to_image_plane"), params.get("normalize", True)
        if data_type not in DEPTHS or normalized and params.get("tanh_scale") is not None:
            return None
        picture, farthest = self._depth(camera, data_type, zeroed=normalized), params.get("max_depth")
        if normalized:
            picture.no_reading = params.get("invalid_value", 0)
        if normalized and farthest is not None:
            picture.steps = [{"clip": [0, farthest]}, {"scale": 1 / farthest}]
        return picture
