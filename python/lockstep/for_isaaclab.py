"""Where Isaac Lab 2.3 keeps things."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from isaaclab.utils.string import resolve_matching_names_values

from .adapter import Adapter, Meaning, Motor, is_a, nominal

# The limit that Isaac Lab gives the solver where there is none.
_NO_LIMIT = 1e9


class IsaacLab(Adapter):
    name = "isaaclab"
    functions = "isaaclab.envs.mdp.observations"
    action_robot, action_joints = "_asset", "_joint_names"
    root_signals: ClassVar[Mapping[str, str]] = {
        "root_quat": "root_quat_w",
        "root_pos": "root_pos_w",
        "root_ang_vel": "root_ang_vel_b",
        "root_lin_vel": "root_lin_vel_b",
    }
    match_patterns = staticmethod(resolve_matching_names_values)

    def configured_pose(self) -> Sequence[float]:
        return self.by_pattern(self.robot.cfg.init_state.joint_pos, self.joints, 0)

    def meaning(self, func: Any, params: Mapping[str, Any]) -> Meaning:
        meaning = super().meaning(func, params)
        if meaning.kind == "base_lin_vel":
            self.notes.append(
                "In Isaac Lab, root_lin_vel is the velocity of the root body's centre of mass, and not of its origin."
            )
        return meaning

    def robot_model(self, folder: Path) -> Path | None:
        return None if self.options.robot is None else Path(self.options.robot).resolve()

    def knows_kinematics(self) -> bool:
        return self.options.robot is not None

    def actuators(self) -> Iterator[tuple[Any, Sequence[str]]]:
        return ((actuator, actuator.joint_names) for actuator in self.robot.actuators.values())

    def motors(self) -> list[Motor]:
        """Asks the actuators, as the solver has zero gains for an explicit one."""
        data, motors = self.robot.data, {name: Motor() for name in self.joints}
        for actuator in self.robot.actuators.values():
            names, columns, gains = actuator.joint_names, actuator.joint_indices, []
            for gain, in_usd in (("stiffness", data.default_joint_stiffness), ("damping", data.default_joint_damping)):
                stated = getattr(actuator.cfg, gain)
                configured = in_usd[0, columns].tolist() if stated is None else self.by_pattern(stated, names, 0)
                gains.append(nominal(configured, getattr(actuator, gain)))
            for name, kp, kd, effort in zip(names, *gains, actuator.effort_limit[0].tolist(), strict=True):
                motors[name] = Motor(kp, kd, effort if 0 < effort < _NO_LIMIT else None)
                if is_a(actuator, "ActuatorNetLSTM", "ActuatorNetMLP"):
                    motors[name].kp = motors[name].kd = None
        if getattr(getattr(self.robot.cfg.spawn, "rigid_props", None), "disable_gravity", None):
            self.assumptions.append("gravity is compensated on every body")
        return list(motors.values())
