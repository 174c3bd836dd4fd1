"""Finds the robot in a MuJoCo model, and reads its joints, its motors and its state."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

from . import wording
from .results import CaptureError
from .unmanaged import NO_LIMITS, Joint, plain

_WORLD = 0
_FREE = int(mujoco.mjtJoint.mjJNT_FREE)
_GYRO, _VELOCIMETER = int(mujoco.mjtSensor.mjSENS_GYRO), int(mujoco.mjtSensor.mjSENS_VELOCIMETER)


class Robot:
    """The floating body that the motors are in, or else all that is attached to the world. Loose objects are not."""

    def __init__(self, model: Any, default_pose: Any) -> None:
        self.model = model
        self.assumptions: list[str] = []
        self.notes: list[str] = []
        self._root = self._find_root()
        self.floating = self._root != _WORLD
        self.bodies = {body: self._body_name(body) for body in range(model.nbody) if self._base(body) == self._root}
        own = [joint for joint in range(model.njnt) if model.jnt_bodyid[joint] in self.bodies]
        self._ids = [joint for joint in own if model.jnt_type[joint] != _FREE]
        pose = model.qpos0[model.jnt_qposadr[self._ids]]
        if np.shape(default_pose) == pose.shape:
            pose = np.asarray(default_pose)
        self.joints = {joint: self._joint(joint, pose[place]) for place, joint in enumerate(self._ids)}
        # Its product with the controls is the joints' targets.
        self._transmission = np.zeros((len(self._ids), model.nu))
        for control in range(model.nu):
            self._add_motor(control)
        self._describe_joints()
        self._gyro, self._velocimeter = self._root_sensor(_GYRO), self._root_sensor(_VELOCIMETER)

    def _base(self, body: int) -> int:
        """Gives the floating body that a body is a part of, or else the world."""
        model, top = self.model, int(self.model.body_rootid[body])
        return top if model.body_jntnum[top] and model.jnt_type[model.body_jntadr[top]] == _FREE else _WORLD

    def _find_root(self) -> int:
        model = self.model
        for control in range(model.nu):
            if model.actuator_trntype[control] != mujoco.mjtTrn.mjTRN_JOINT:
                raise CaptureError(
                    f"the actuator {model.actuator(control).name or control} pulls on a tendon, a site or a body, "
                    "and capture knows only those that drive one joint"
                )
        bases = {self._base(model.jnt_bodyid[joint]) for joint in model.actuator_trnid[:, 0]}
        if len(bases) != 1:
            raise CaptureError(f"the model's actuators are in {len(bases)} separate robots, and a contract has one")
        return bases.pop()

    def _body_name(self, body: int) -> str:
        return "ground" if body == _WORLD else str(self.model.body(body).name or f"body_{body}")

    def _joint(self, joint: int, q0: float) -> Joint:
        model = self.model
        limits = _range(model.jnt_range[joint]) if model.jnt_limited[joint] else NO_LIMITS
        return Joint(model.joint(joint).name or f"joint_{joint}", plain(q0), limits)

    def _add_motor(self, control: int) -> None:
        model = self.model
        at = int(model.actuator_trnid[control, 0])
        joint = self.joints.get(at)
        if joint is None or self._transmission[self._ids.index(at)].any():
            name = model.joint(at).name
            raise CaptureError(f"{name} is a free joint or has several actuators, and capture knows one for a joint")
        factor = self._read_servo(control, joint)
        self._transmission[self._ids.index(at), control] = factor
        if model.actuator_ctrllimited[control]:
            joint.control_range = _range(model.actuator_ctrlrange[control] * factor)
        torques = [joint.control_range] if joint.mode == "torque" and joint.control_range != NO_LIMITS else []
        if model.actuator_forcelimited[control]:
            torques.append(_range(model.actuator_forcerange[control] * model.actuator_gear[control, 0]))
        if model.jnt_actfrclimited[at]:
            torques.append(_range(model.jnt_actfrcrange[at]))
        joint.effort = min((abs(end) for ends in torques for end in ends), default=0) or None
        if model.actuator_dyntype[control] != mujoco.mjtDyn.mjDYN_NONE:
            seconds = wording.words(float(model.actuator_dynprm[control, 0]))
            self.assumptions.append(f"the motor of {joint.name} filters its command over {seconds} s")

    def _read_servo(self, control: int, joint: Joint) -> float:
        """Sets a joint's mode and gains, and gives the factor from its control to its target."""
        model = self.model
        gear, gain = model.actuator_gear[control, 0], model.actuator_gainprm[control, 0]
        is_motor = model.actuator_biastype[control] == mujoco.mjtBias.mjBIAS_NONE
        constant, stiffness, damping = -model.actuator_biasprm[control, :3] * (not is_motor)
        lags = (mujoco.mjtDyn.mjDYN_NONE, mujoco.mjtDyn.mjDYN_FILTER, mujoco.mjtDyn.mjDYN_FILTEREXACT)
        is_plain = (
            model.actuator_gaintype[control] == mujoco.mjtGain.mjGAIN_FIXED
            and (is_motor or model.actuator_biastype[control] == mujoco.mjtBias.mjBIAS_AFFINE)
            and model.actuator_dyntype[control] in map(int, lags)
        )
        if not is_plain or constant or not gain * gear:
            raise CaptureError(f"the actuator of {joint.name} is no torque motor, position servo or velocity servo")
        if not stiffness and not damping:
            return float(gear * gain)
        joint.mode = "position" if stiffness else "velocity"
        joint.kp = plain(stiffness * gear**2)
        joint.kd = plain(damping * gear**2)
        passive = model.dof_damping[model.jnt_dofadr[model.actuator_trnid[control, 0]]]
        if stiffness and passive:
            joint.kd = plain(joint.kd + passive)
            self.notes.append(
                "Kd includes each position joint's passive damping, which is where Playground puts that gain. "
                "If some of it stands for the real joint's friction, the motor needs that much less."
            )
        return float(gain / (gear * (stiffness or damping)))

    def _describe_joints(self) -> None:
        has_motor = self._transmission.any(axis=1)
        passive = [joint.name for place, joint in enumerate(self.joints.values()) if not has_motor[place]]
        if passive:
            self.notes.append(f"No motor drives {', '.join(passive)}, so the command there is a torque of zero.")
        lifted = np.count_nonzero(self.model.body_gravcomp[list(self.bodies)])
        if lifted:
            self.assumptions.append(f"gravity is compensated on {lifted} of the robot's bodies")

    def _root_sensor(self, kind: int) -> Any:
        """Gives the first sensor of a kind that has the axes of a floating root and no cutoff, or else None."""
        model = self.model
        for index in np.flatnonzero((model.sensor_type == kind) & (model.sensor_cutoff == 0)):
            site = model.sensor_objid[index]
            if self.floating and model.site_bodyid[site] == self._root and not model.site_quat[site, 1:].any():
                return model.sensor(index)
        return None

    def descriptions(self) -> dict[str, str]:
        if self._velocimeter is None:
            return {}
        place = wording.words(self.model.site_pos[self._velocimeter.objid[0]])
        return {"root_lin_vel": f"the velocity of the point {place} in {self.bodies[self._root]}"}

    def targets(self, data: Any) -> Any:
        return self._transmission @ data.ctrl

    def signals(self, data: Any) -> dict[str, Any]:
        """The root's state is what the sensors saw, which in MuJoCo is a physics step older than the joints'."""
        model, root = self.model, self._root
        found = {
            "joint_pos": data.qpos[model.jnt_qposadr[self._ids]],
            "joint_vel": data.qvel[model.jnt_dofadr[self._ids]],
        }
        if not self.floating:
            return found
        axes, spin = data.xmat[root].reshape(3, 3), data.cvel[root, :3]
        velocity = data.cvel[root, 3:] + np.cross(spin, data.xpos[root] - data.subtree_com[root])
        found["root_quat"] = data.xquat[root]
        found["root_ang_vel"] = spin @ axes if self._gyro is None else _reading(self._gyro, data)
        found["root_lin_vel"] = velocity @ axes if self._velocimeter is None else _reading(self._velocimeter, data)
        return found

    def named(self, data: Any) -> dict[str, Any]:
        model = self.model
        found = {field: getattr(data, field) for field in ("qpos", "qvel", "actuator_force")}
        for sensor in map(model.sensor, range(model.nsensor)):
            found[f"the sensor {sensor.name or sensor.id}"] = _reading(sensor, data)
        for body in range(1, model.nbody):
            found[f"{self._body_name(body)}.xpos"] = data.xpos[body]
            found[f"{self._body_name(body)}.xmat"] = data.xmat[body].reshape(3, 3)
        return found


def _reading(sensor: Any, data: Any) -> Any:
    return data.sensordata[sensor.adr[0] :][: sensor.dim[0]]


def _range(ends: Any) -> tuple[float, float]:
    return plain(min(ends)), plain(max(ends))
