"""Where Isaac Lab 2.3 keeps things. Most of it holds for 3.0 too."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from .adapter import Actuator, Adapter, Meaning, Motor, nominal
from .options import Options
from .pictures import Picture
from .quaternions import QuaternionOrder

# The limit that Isaac Lab gives the solver where there is none.
_NO_LIMIT = 1e9
_LEARNED = {"ActuatorNetLSTM", "ActuatorNetMLP"}
# These are measured along the optical axis, as a depth camera does. distance_to_camera is along each ray.
DEPTHS = ("depth", "distance_to_image_plane")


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

    def __init__(self, env: Any, options: Options) -> None:
        from isaaclab.utils.math import quat_from_euler_xyz

        super().__init__(env, options)
        self._order = QuaternionOrder(quat_from_euler_xyz(*torch.zeros(3, 1)))
        self.quaternion_order = self._order.name

    @staticmethod
    def match_patterns(patterns: Any, names: list[str]) -> Any:
        from isaaclab.utils.string import resolve_matching_names_values

        return resolve_matching_names_values(patterns, names)

    def configured_pose(self) -> Sequence[float]:
        return self.by_pattern(self.robot.cfg.init_state.joint_pos, self.joints, 0)

    def signals(self) -> dict[str, Any]:
        found = super().signals()
        if "root_quat" in found and "root_quat" not in self.options.signals:
            self._order.check(found["root_quat"], self.read("GRAVITY_VEC_W"), self.read("projected_gravity_b"))
            found["root_quat"] = self._order.as_wxyz(found["root_quat"])
        if "ref" in found and "ref" not in self.options.signals:
            found["ref"]["anchor_quat"] = self._order.as_wxyz(found["ref"]["anchor_quat"])
        return found

    def closing_notes(self) -> list[str]:
        if self._order.is_confirmed or not self.floating:
            return []
        return [f"Isaac Lab's library has {self._order.name} quaternions. The recorded gravity could not confirm that."]

    def meaning(self, func: Any, params: Mapping[str, Any]) -> Meaning:
        meaning = super().meaning(func, params)
        if meaning.kind == "base_lin_vel":
            self.notes.append(
                "In Isaac Lab, root_lin_vel is the velocity of the root body's centre of mass, and not of its origin."
            )
        if meaning.kind == "signal" and self._order.name != "wxyz":
            self.notes.append(
                "A term that became a signal is passed on as it is. If one holds a quaternion, "
                f"supply that as {self._order.name}, as this Isaac Lab does, whatever the robot's own order."
            )
        if getattr(func, "__module__", "") == self.functions and "sensor_cfg" in params:
            return dataclasses.replace(meaning, picture=self._picture(func, params))
        return meaning

    def _picture(self, func: Any, params: Mapping[str, Any]) -> Picture | None:
        if getattr(func, "__name__", "") != "image":
            return None
        data_type, normalized = params.get("data_type", "rgb"), params.get("normalize", True)
        camera = params["sensor_cfg"].name
        if data_type in DEPTHS:
            return self._depth(camera, data_type, zeroed=normalized)
        if data_type == "rgb" and normalized:
            self._note_own_mean(camera)
        return self._colours(camera) if data_type == "rgb" and not normalized else None

    def _note_own_mean(self, camera: str) -> None:
        self.notes.append(f"Each picture of {camera} has its own mean subtracted. No image does that: it is a signal.")

    def _output(self, camera: str, data_type: str) -> Tensor:
        return self.tensor(self.env.scene.sensors[camera].data.output[data_type])

    def _colours(self, camera: str) -> Picture:
        return Picture(camera, lambda: self._output(camera, "rgb")[..., :3], "rgb", "hwc")

    def _depth(self, camera: str, data_type: str, zeroed: bool) -> Picture:
        """zeroed tells that the term replaces the infinite distance of a pixel that sees nothing."""
        if not zeroed:
            return Picture(camera, lambda: self._output(camera, data_type), "depth", "hwc")
        self.notes.append(f"Give 0, and not infinity, for a pixel of {camera} that sees nothing within its range.")
        return Picture(camera, lambda: self._output(camera, data_type).nan_to_num(0, 0, 0), "depth", "hwc")

    def robot_model(self, folder: Path) -> Path | None:
        return None if self.options.robot is None else Path(self.options.robot).resolve()

    def knows_kinematics(self) -> bool:
        return self.options.robot is not None

    def actuators(self) -> Iterator[Actuator]:
        return (Actuator(type(each), each.cfg, each.joint_names) for each in self.robot.actuators.values())

    def motors(self) -> list[Motor]:
        """Asks the actuators, as the solver has zero gains for an explicit one."""
        motors = {name: self._bare_motor(column) for column, name in enumerate(self.joints)}
        for group, actuator in zip(self.robot.actuators, self.actuators(), strict=True):
            kps = kds = self._unknown(actuator)
            if _LEARNED.isdisjoint(kind.__name__ for kind in actuator.kind.__mro__):
                kps, kds = self._gains(group, actuator, "stiffness"), self._gains(group, actuator, "damping")
            for name, kp, kd, effort in zip(actuator.joints, kps, kds, self._efforts(group, actuator), strict=True):
                motors[name] = Motor(kp, kd, self._limit(effort))
        if _disables_gravity(getattr(self.robot.cfg.spawn, "rigid_props", None)):
            self.assumptions.append("gravity is compensated on every body")
        return list(motors.values())

    @staticmethod
    def _unknown(actuator: Actuator) -> Sequence[float | None]:
        return [None] * len(actuator.joints)

    @staticmethod
    def _limit(effort: float) -> float | None:
        return effort if 0 < effort < _NO_LIMIT else None

    def _bare_motor(self, column: int) -> Motor:
        """Gives that of a joint which has no actuator."""
        return Motor()

    def _gains(self, group: str, actuator: Actuator, gain: str) -> Sequence[float | None]:
        live, stated = self.robot.actuators[group], getattr(actuator.cfg, gain)
        in_usd = self.read(f"default_joint_{gain}")[0, live.joint_indices].tolist()
        return nominal(in_usd if stated is None else self.by_pattern(stated, actuator.joints, 0), getattr(live, gain))

    def _efforts(self, group: str, actuator: Actuator) -> Sequence[float]:
        return list(self.robot.actuators[group].effort_limit[0].tolist())


def _disables_gravity(properties: Any) -> bool:
    """Isaac Lab 3.0 also takes a list of properties, or a list for each pattern of bodies."""
    if isinstance(properties, Mapping):
        properties = list(properties.values())
    if isinstance(properties, (list, tuple)):
        return any(map(_disables_gravity, properties))
    return bool(getattr(properties, "disable_gravity", None))
