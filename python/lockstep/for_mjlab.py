"""Where mjlab keeps things."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import mujoco
import numpy as np
import torch
from mjlab.utils.lab_api.string import resolve_matching_names_values
from mjlab.utils.string import resolve_expr
from torch import Tensor

from . import mjcf, wording
from .adapter import Actuator, Adapter, Meaning, Motor, is_a, nominal
from .pictures import Picture

_CAMERA_FUNCTIONS = "mjlab.tasks.manipulation.mdp.observations"


class Mjlab(Adapter):
    name = "mjlab"
    functions = "mjlab.envs.mdp.observations"
    action_robot, action_joints = "_entity", "target_names"
    root_signals: ClassVar[Mapping[str, str]] = {
        "root_quat": "root_link_quat_w",
        "root_pos": "root_link_pos_w",
        "root_ang_vel": "root_link_ang_vel_b",
        "root_lin_vel": "root_link_lin_vel_b",
    }

    _gyro: Any = None
    _velocimeter: Any = None

    @staticmethod
    def match_patterns(patterns: Any, names: list[str]) -> Any:
        return resolve_matching_names_values(patterns, names)

    @property
    def _model(self) -> Any:
        """The model as it was compiled. Randomisation changes only each environment's copy."""
        return self.env.sim.mj_model

    @property
    def _joint_ids(self) -> list[int]:
        return list(self.robot.indexing.joint_ids.tolist())

    def configured_pose(self) -> Sequence[float]:
        if (patterns := self.robot.cfg.init_state.joint_pos) is not None:
            return list(resolve_expr(patterns, self.robot.joint_names, 0.0))
        return list(self._model.key("init_state").qpos[self._model.jnt_qposadr[self._joint_ids]])

    def encoder_bias(self) -> Tensor:
        bias: Tensor = self.robot.data.encoder_bias
        return bias - bias.new_tensor(nominal([0] * len(self.joints), bias))

    def knows_kinematics(self) -> bool:
        return not self._randomises("body_pos", "body_quat", "qpos0")

    def _randomises(self, *fields: str) -> bool:
        return not set(fields).isdisjoint(self.env.sim.expanded_fields)

    def actuators(self) -> Iterator[Actuator]:
        return (Actuator(type(each), each.cfg, each.target_names) for each in self.robot.actuators)

    def motors(self) -> list[Motor]:
        model, motors = self._model, {name: Motor() for name in self.joints}
        names = dict(zip(self._joint_ids, self.joints, strict=True))
        for actuator in self.robot.actuators:
            # The model lists actuators in an order of its own, so each goes to the joint that it moves.
            for control in actuator.global_ctrl_ids.tolist():
                if model.actuator_trntype[control] == mujoco.mjtTrn.mjTRN_JOINT:
                    self._add_control(motors[names[model.actuator_trnid[control, 0]]], control, actuator)
            if isinstance(getattr(actuator, "stiffness", None), Tensor):
                self._add_explicit_gains(motors, actuator)
        for joint, name in names.items():
            if model.jnt_actfrclimited[joint]:
                _limit_effort(motors[name], model.jnt_actfrcrange[joint])
        if lifted := np.count_nonzero(model.body_gravcomp[self.robot.indexing.body_ids.tolist()]):
            self.assumptions.append(f"gravity is compensated on {lifted} of the robot's bodies")
        return list(motors.values())

    def _add_control(self, motor: Motor, control: int, actuator: Any) -> None:
        model = self._model
        gear, gain, bias = (
            model.actuator_gear[control, 0],
            model.actuator_gainprm[control, 0],
            model.actuator_biasprm[control],
        )
        is_motor = model.actuator_biastype[control] == mujoco.mjtBias.mjBIAS_NONE
        is_servo = model.actuator_biastype[control] == mujoco.mjtBias.mjBIAS_AFFINE and gear == 1 and bias[0] == 0
        if model.actuator_forcelimited[control]:
            _limit_effort(motor, model.actuator_forcerange[control] * abs(gear))
        if model.actuator_ctrllimited[control] and is_motor:
            _limit_effort(motor, model.actuator_ctrlrange[control] * abs(gear * gain))
        integrates = model.actuator_dyntype[control] == mujoco.mjtDyn.mjDYN_INTEGRATOR
        if model.actuator_gaintype[control] != mujoco.mjtGain.mjGAIN_FIXED or integrates:
            motor.kp = motor.kd = None
        elif is_servo and gain == -(bias[1] or bias[2]):
            kp, kd = nominal(-bias[1:3], -self.env.sim.model.actuator_biasprm[:, control, 1:3])
            motor.kp, motor.kd = (motor.kp or 0) + kp, (motor.kd or 0) + kd
        elif not is_motor:
            motor.kp = motor.kd = None
        # These hand the joint's target to MuJoCo as it is.
        if is_a(actuator, "XmlActuator", "BuiltinPositionActuator", "BuiltinVelocityActuator", "BuiltinMotorActuator"):
            motor.gear = float(gear * gain) if is_motor else 1
            if model.actuator_ctrllimited[control]:
                motor.control_range = tuple(model.actuator_ctrlrange[control].tolist())

    def _add_explicit_gains(self, motors: Mapping[str, Motor], actuator: Any) -> None:
        """The simulator has only a motor for such an actuator, which computes its torque in PyTorch."""
        names = actuator.target_names
        kp = nominal(self.by_pattern(actuator.cfg.stiffness, names, 0), actuator.stiffness)
        kd = nominal(self.by_pattern(actuator.cfg.damping, names, 0), actuator.damping)
        for name, gains in zip(names, zip(kp, kd, strict=True), strict=True):
            if name in motors:
                motors[name].kp, motors[name].kd = (None, None) if is_a(actuator, "LearnedMlpActuator") else gains

    def meaning(self, func: Any, params: Mapping[str, Any]) -> Meaning:
        function = getattr(func, "__name__", "")
        if function in ("camera_rgb", "camera_depth") and func.__module__ == _CAMERA_FUNCTIONS:
            return Meaning(picture=self._picture(function, params))
        if function not in ("builtin_sensor", "projected_gravity_from_sensor") or func.__module__ != self.functions:
            return super().meaning(func, params)
        model, kinds = self._model, mujoco.mjtSensor
        sensor = model.sensor(params["sensor_name"]).id
        kind, target = model.sensor_type[sensor], (model.sensor_objtype[sensor], model.sensor_objid[sensor])
        if model.sensor_cutoff[sensor] == 0 and function == "builtin_sensor" and self._is_level_on_root(*target):
            if kind == kinds.mjSENS_GYRO:
                self._gyro = self.env.scene[params["sensor_name"]]
                return Meaning("base_ang_vel")
            if kind == kinds.mjSENS_VELOCIMETER:
                self._velocimeter, self._lever = (
                    self.env.scene[params["sensor_name"]],
                    model.site_pos[target[1]].tolist(),
                )
                return Meaning("base_lin_vel", {"lever": self._lever})
        is_worlds_z = kind == kinds.mjSENS_FRAMEZAXIS and target == (mujoco.mjtObj.mjOBJ_BODY, 0)
        seen_from = (model.sensor_reftype[sensor], model.sensor_refid[sensor])
        if function != "builtin_sensor" and is_worlds_z and self._is_level_on_root(*seen_from):
            return Meaning("projected_gravity")
        return Meaning(details={"source": "measured"})

    def _picture(self, function: str, params: Mapping[str, Any]) -> Picture:
        name = params["sensor_name"]
        sensor = self.env.scene[name]
        if function == "camera_rgb":
            return Picture(name, lambda: sensor.data.rgb, "rgb", "chw", [{"scale": 1 / 255}])
        nearest, farthest = params.get("min_depth", 0.01), params["cutoff_distance"]
        steps: list[dict[str, Any]] = [{"clip": [nearest, farthest]}, {"scale": 1 / farthest}]
        return Picture(name, lambda: sensor.data.depth, "depth", "chw", steps)

    def signals(self) -> dict[str, Any]:
        """Takes the root's velocities from the actor's sensors, where they differ from the state's by rounding alone.

        MuJoCo Warp subtracts two float32 places in the world for a lever, so far out the two are over 1e-5 m/s apart.
        """
        found = super().signals()
        for name, sensor in (("root_ang_vel", self._gyro), ("root_lin_vel", self._velocimeter)):
            if sensor is None:
                continue
            spin, sensed = found["root_ang_vel"], sensor.data
            size = found[name].norm(dim=1, keepdim=True)
            if sensor is self._velocimeter:
                sensed = sensed - torch.linalg.cross(spin, spin.new_tensor(self._lever).expand_as(spin))
                size = size + (1 + found["root_pos"].norm(dim=1, keepdim=True)) * spin.norm(dim=1, keepdim=True)
            rounding = 16 * torch.finfo(torch.float32).eps * size
            found[name] = torch.where((sensed - found[name]).abs() <= rounding, sensed, found[name])
        return found

    def sensor_words(self, name: str) -> str:
        """Adds where the model has a sensor or a camera, which the config does not say."""
        model, objects, sensor = self._model, mujoco.mjtObj, self.scene_item(name)
        if is_a(sensor, "BuiltinSensor"):
            at = model.sensor(name).id
            kind = mujoco.mjtSensor(model.sensor_type[at]).name.removeprefix("mjSENS_").lower()
            text = f"a sensor of the type {kind} at {self._place(model.sensor_objtype[at], model.sensor_objid[at])}"
            if model.sensor_refid[at] >= 0:
                text += f", seen from {self._place(model.sensor_reftype[at], model.sensor_refid[at])}"
            return text + (f", cut off at {model.sensor_cutoff[at]:g}" if model.sensor_cutoff[at] else "")
        if (camera := getattr(sensor, "camera_idx", None)) is not None:
            view = wording.words(float(model.cam_fovy[camera]))
            return f"{super().sensor_words(name)} at {self._place(objects.mjOBJ_CAMERA, camera)}, with a fovy of {view}"
        return super().sensor_words(name)

    def _place(self, kind: int, index: int) -> str:
        mounted = {int(mujoco.mjtObj.mjOBJ_SITE): self._model.site, int(mujoco.mjtObj.mjOBJ_CAMERA): self._model.cam}
        if int(kind) not in mounted:
            return str(mujoco.mj_id2name(self._model, int(kind), index))
        part = mounted[int(kind)](index)
        body = self._model.body(int(part.bodyid[0])).name
        return f"{wording.words(part.pos)} in {body}, turned by wxyz {wording.words(part.quat)}"

    def _is_level_on_root(self, kind: int, site: int) -> bool:
        """Tells whether a sensor's site has the axes of a floating root."""
        if not self.floating or kind != mujoco.mjtObj.mjOBJ_SITE or self._randomises("site_pos", "site_quat"):
            return False
        on_root = self._model.site_bodyid[site] == self.robot.indexing.root_body_id
        return bool(on_root and not self._model.site_quat[site, 1:].any())

    def robot_model(self, folder: Path) -> Path | None:
        bodies = dict(zip(self.robot.indexing.body_ids.tolist(), self.robot.body_names, strict=True))
        joints = dict(zip(self._joint_ids, self.joints, strict=True))
        return mjcf.write_robot(self._model, bodies, joints, self.floating, folder)


def _limit_effort(motor: Motor, limits: Any) -> None:
    if 0 < (effort := float(np.abs(limits).min())) < (motor.effort or np.inf):
        motor.effort = effort
