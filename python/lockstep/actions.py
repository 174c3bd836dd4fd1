"""Reads the action terms, and the targets that they give the simulator."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .adapter import Adapter, is_a, nominal
from .motors import nominal_motors

_MODES = {
    "JointPositionAction": "position",
    "RelativeJointPositionAction": "relative",
    "JointVelocityAction": "velocity",
    "JointEffortAction": "torque",
}
# For each mode of a joint, its key in a trace, and the robot's data that holds its target.
_CHANNELS = {
    "position": ("target", "joint_pos_target"),
    "velocity": ("target_vel", "joint_vel_target"),
    "torque": ("target_torque", "joint_effort_target"),
}


class Action:
    """One action term. Its mode is None unless it is one of the trainer's own, on the robot's joints."""

    def __init__(self, adapter: Adapter, name: str, start: int) -> None:
        self.adapter, self.name, self.term = adapter, name, adapter.env.action_manager.get_term(name)
        self.part = slice(start, start + self.term.action_dim)
        self.mode = next((mode for kind, mode in _MODES.items() if is_a(self.term, kind)), None)
        if getattr(self.term, adapter.action_robot, None) is not adapter.robot:
            self.mode = None
        self.joints: list[str] = list(getattr(self.term, adapter.action_joints)) if self.mode else []
        self.columns = [adapter.joints.index(joint) for joint in self.joints]
        if self.mode:
            self.scale = nominal(adapter.by_pattern(self.term.cfg.scale, self.joints, 1), self._live("_scale"))
            self.offset = nominal(self._configured_offset(), self._live("_offset"))
            unlimited = torch.tensor([-torch.inf, torch.inf]).expand(len(self.joints), 2)
            self.clip = unlimited if self.term.cfg.clip is None else self.term._clip[0].cpu()

    def _live(self, attribute: str) -> Tensor:
        env = self.adapter.env
        return torch.as_tensor(getattr(self.term, attribute), device=env.device).expand(env.num_envs, len(self.joints))

    def _configured_offset(self) -> list[float]:
        cfg = self.term.cfg
        if self.mode == "position" and cfg.use_default_offset:
            return [self.adapter.q0[column] for column in self.columns]
        if isinstance(self.term._offset, float) or getattr(cfg, "use_default_offset", False):
            return self._live("_offset")[0].tolist()
        return self.adapter.by_pattern(cfg.offset, self.joints, 0)

    def randomised(self, actions: Tensor) -> Tensor:
        """Gives what each environment's own scale, offset and encoder bias have added to the targets."""
        raw = actions[:, self.part]
        low, high = self.clip.to(raw).unbind(dim=1)
        own = (raw * self._live("_scale") + self._live("_offset")).clamp(low, high)
        added = own - (raw * raw.new_tensor(self.scale) + raw.new_tensor(self.offset)).clamp(low, high)
        return added - self.adapter.encoder_bias()[:, self.columns] if self.mode == "position" else added


class Actions:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter, self.motors = adapter, nominal_motors(adapter)
        self.terms: list[Action] = []
        for name in adapter.env.action_manager.active_terms:
            self.terms.append(Action(adapter, name, self.terms[-1].part.stop if self.terms else 0))
        driven = {column: term.mode for term in self.terms for column in term.columns}
        self.modes: list[str] = []
        for column, motor in enumerate(self.motors):
            unled = "torque" if motor.kp == motor.kd == 0 else "velocity" if motor.kp == 0 else "position"
            self.modes.append((driven.get(column) or unled).replace("relative", "position"))
            if self.modes[-1] == "position" and not motor.kp:
                motor.kp, motor.kd = None, motor.kd or None
            elif self.modes[-1] != "position" and motor.kp is None:
                motor.kp = 0

    def commands(self) -> dict[str, Any]:
        """Gives the command as the motors take it. Call it once the actions are applied, as a reset clears them."""
        read, actions = self.adapter.read, self.adapter.env.action_manager.action
        given = torch.stack([read(_CHANNELS[mode][1])[:, column] for column, mode in enumerate(self.modes)], dim=1)
        targets = given.clone()
        for term in self.terms:
            if term.mode:
                targets[:, term.columns] -= term.randomised(actions)
        randomised = given - targets
        low, high = targets.new_tensor([motor.control_range for motor in self.motors]).unbind(dim=1)
        targets = targets.clamp(low, high) * targets.new_tensor([motor.gear for motor in self.motors])
        # A joint's other channels are kept too, as a subclass may add a feed-forward.
        command: dict[str, Any] = {
            key: torch.where(targets.new_tensor([own == mode for own in self.modes]).bool(), targets, read(name))
            for mode, (key, name) in _CHANNELS.items()
        }
        for gain in ("kp", "kd"):
            if None not in (gains := [getattr(motor, gain) for motor in self.motors]):
                command[gain] = targets.new_tensor(gains).expand_as(targets)
        unknown = {term.name: actions[:, term.part] for term in self.terms if not term.mode}
        return command | {"joint_targets": targets, "unknown_actions": unknown, "target_randomness": randomised}

    def joint_facts(self) -> list[dict[str, Any]]:
        limits = self.adapter.joint_limits().tolist()
        return [
            {
                "name": name,
                "q0": q0,
                "limits": limit,
                "mode": mode,
                "kp": motor.kp,
                "kd": motor.kd,
                "effort": motor.effort,
            }
            for name, q0, limit, mode, motor in zip(
                self.adapter.joints, self.adapter.q0, limits, self.modes, self.motors, strict=True
            )
        ]

    def facts(self) -> list[dict[str, Any]]:
        return [self._facts(term) for term in self.terms]

    def _facts(self, term: Action) -> dict[str, Any]:
        facts = {"name": term.name, "class": type(term.term).__name__, "width": term.term.action_dim, "mode": term.mode}
        joints = []
        for i, column in enumerate(term.columns):
            motor, clip = self.motors[column], term.clip[i]
            if term.mode != "relative":
                clip = clip.clamp(*motor.control_range)
            scale, offset = (torch.tensor([term.scale[i], term.offset[i]]) * motor.gear).tolist()
            joints.append(
                {"name": term.joints[i], "scale": scale, "offset": offset, "clip": sorted((clip * motor.gear).tolist())}
            )
        return facts | {"joints": joints}
