"""Compiles a scene for one robot, and says where Go finds its arrays. See scene.go for the request and the answer."""

from __future__ import annotations

import ctypes
import json
import math
import operator
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

Json = dict[str, Any]

OLDEST_VERSION = 330
MESH_FORMATS = (".stl", ".obj", ".msh")
EVERY_CONTACT_TYPE = 2**31 - 1
DATA_ARRAYS = ("qpos", "qvel", "qfrc_applied", "xfrc_applied", "xpos", "xquat", "geom_xpos", "sensordata")
MODEL_ARRAYS = ("dof_damping", "dof_invweight0", "body_mass", "geom_friction", "pair_friction")
ONE_AXIS = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))
FREE = int(mujoco.mjtJoint.mjJNT_FREE)


class Misfit(Exception):
    """The scene cannot hold this robot."""


def some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:3]) + (f" and {len(listed) - 3} more" if len(listed) > 3 else "")


def delete(spec: Any, elements: Iterable[Any]) -> None:
    for element in list(elements):
        # MuJoCo 3.3.4 moved this method.
        if hasattr(spec, "delete"):
            spec.delete(element)
        else:
            element.delete()


def find_file(scene: Path, folder: str, name: str) -> Path | None:
    """Looks where MuJoCo would, and then for the end of the path in the folders above, as package:// needs."""
    parts = Path(name.removeprefix("package://").removeprefix("file://")).parts
    places = [scene.parent / folder, *scene.parents[:3]]
    candidates = (place.joinpath(*parts[start:]) for start in range(len(parts)) for place in places)
    return next((path for path in candidates if path.is_file()), None)


def blank_missing_textures(spec: Any, scene: Path, notes: list[str]) -> None:
    missing = [
        texture for texture in spec.textures if texture.file and not find_file(scene, spec.texturedir, texture.file)
    ]
    if missing:
        notes.append(f"textures that are missing are plain: {some(Path(texture.file).name for texture in missing)}")
    for texture in missing:
        texture.file, texture.builtin, texture.width, texture.height = "", mujoco.mjtBuiltin.mjBUILTIN_FLAT, 1, 1


def urdf_mesh_paths(scene: Path) -> dict[str, str]:
    """Gives each mesh's path by its last part, which is all that MuJoCo 3.3 keeps of it."""
    if scene.suffix.lower() != ".urdf":
        return {}
    paths = [mesh.get("filename", "") for mesh in ElementTree.parse(scene).iter("mesh")]
    return {Path(path).name: path for path in paths}


def drop_missing_meshes(spec: Any, scene: Path, notes: list[str]) -> None:
    missing, written = [], urdf_mesh_paths(scene)
    for mesh in filter(lambda mesh: mesh.file, spec.meshes):
        mesh.name = mesh.name or Path(mesh.file).stem
        path = find_file(scene, spec.meshdir, written.get(mesh.file, mesh.file))
        if path and path.suffix.lower() in MESH_FORMATS:
            mesh.file = str(path)
        else:
            missing.append(mesh)
    spec.strippath = False
    if not missing:
        return
    names = {mesh.name for mesh in missing}
    geoms = [geom for geom in spec.geoms if geom.meshname in names]
    gone = {geom.name for geom in geoms if geom.name}
    solid = sum(1 for geom in geoms if geom.contype or geom.conaffinity)
    notes.append(
        f"mesh files that are missing, or of a format that MuJoCo lacks, are left out: "
        f"{some(Path(mesh.file).name for mesh in missing)}. {solid} shapes that collide went with them"
    )
    delete(spec, (pair for pair in spec.pairs if {pair.geomname1, pair.geomname2} & gone))
    delete(spec, (sensor for sensor in spec.sensors if {sensor.objname, sensor.refname} & gone))
    delete(spec, [*geoms, *missing])
    draw_skeleton(spec)


def draw_skeleton(spec: Any) -> None:
    """Joins the bodies with rods that weigh and touch nothing, so that a robot without its meshes can be seen."""
    spec.compiler.discardvisual = False
    for parent in spec.bodies[1:]:
        for child in filter(lambda child: np.linalg.norm(child.pos) > 0.01, parent.bodies):
            rod = parent.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, size=[0.02, 0, 0], fromto=[0, 0, 0, *child.pos])
            rod.contype = rod.conaffinity = rod.group = rod.mass = rod.density = 0
            rod.rgba = [0.95, 0.62, 0.25, 1]


def checker_planes(spec: Any) -> None:
    """A camera that follows the robot shows no motion over a plain floor."""
    planes = [geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and not geom.material]
    name = "lockstep_floor"
    texture = spec.add_texture(name=name, width=64, height=64, rgb1=[0.62, 0.68, 0.74], rgb2=[0.5, 0.57, 0.65])
    texture.type, texture.builtin = mujoco.mjtTexture.mjTEXTURE_2D, mujoco.mjtBuiltin.mjBUILTIN_CHECKER
    material = spec.add_material(name=name, texuniform=True, texrepeat=[2, 2])
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    for plane in planes:
        # Any other colour would replace the material's.
        plane.material, plane.rgba = name, [0.5, 0.5, 0.5, 1]


class Scene:
    def __init__(self, request: Json) -> None:
        self.request = request
        self.notes: list[str] = []
        path = Path(request["scene"])
        self.spec = spec = mujoco.MjSpec.from_file(str(path))
        spec.compiler.fusestatic = False
        blank_missing_textures(spec, path, self.notes)
        drop_missing_meshes(spec, path, self.notes)
        # A robot's own file may name a floor that only its scene has.
        paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
        absent = paired - {geom.name for geom in spec.geoms}
        self.floor = self.add_floor(*absent) if len(absent) == 1 else None
        self.model = spec.compile()
        self.joints = self.find_joints()
        self.start_speeds: dict[str, Any] = {}
        self.start = self.keyframe()
        self.drives = [self.drive(joint) for joint in self.joints]
        top = spec.bodies[int(self.model.body_rootid[self.model.jnt_bodyid[self.joints[0]]])]
        if not self.has_surroundings():
            self.floor = self.add_floor()
        self.hold_other_joints()
        self.fit_base(top)
        if request["is_watched"] and not request["cameras"]:
            checker_planes(spec)
        delete(spec, spec.keys)
        self.model = spec.compile()
        self.joints = self.find_joints()
        self.data = mujoco.MjData(self.model)

    def find_joints(self) -> list[int]:
        model, names = self.model, [joint["name"] for joint in self.request["joints"]]
        own = {model.joint(index).name: index for index in range(model.njnt) if model.jnt_type[index] in ONE_AXIS}
        lacking = [name for name in names if name not in own]
        if lacking:
            others = some(name for name in own if name not in names)
            hint = f". Its other joints are: {others}" if others else ""
            raise Misfit(f"it has no hinge or slide joint named {some(lacking)}{hint}")
        return [own[name] for name in names]

    def in_robot(self, bodies: Any) -> Any:
        model = self.model
        return np.isin(model.body_rootid[bodies], model.body_rootid[model.jnt_bodyid[self.joints]])

    def solid_geoms(self) -> Any:
        model = self.model
        paired = np.isin(np.arange(model.ngeom), [model.pair_geom1, model.pair_geom2])
        return paired | (model.geom_contype != 0) | (model.geom_conaffinity != 0)

    def has_surroundings(self) -> bool:
        return bool((self.solid_geoms() & ~self.in_robot(self.model.geom_bodyid)).any())

    def keyframe(self) -> dict[str, Any]:
        """Gives each joint's start, by a name that outlasts compiling again."""
        model, wanted = self.model, self.request["keyframe"]
        keys = [model.key(index).name for index in range(model.nkey)]
        if wanted and wanted not in keys:
            raise Misfit(f'it has no keyframe "{wanted}". It has: {some(keys) or "none"}')
        if keys and not wanted:
            self.notes.append(f'its first keyframe, "{keys[0]}", gives the start of all that the contract does not')
        qpos = model.key_qpos[keys.index(wanted) if wanted else 0] if keys else model.qpos0
        for index, joint in enumerate(self.spec.joints):
            joint.name = joint.name or f"unnamed_joint_{index}"
        if wanted:
            speeds = np.split(model.key_qvel[keys.index(wanted)].copy(), model.jnt_dofadr[1:])
            self.start_speeds = {joint.name: part for joint, part in zip(self.spec.joints, speeds, strict=True)}
        parts = np.split(qpos.copy(), model.jnt_qposadr[1:])
        return {joint.name: part for joint, part in zip(self.spec.joints, parts, strict=True)}

    def actuators(self, joint: int) -> Any:
        model = self.model
        on_joint = np.isin(model.actuator_trntype, [mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT])
        return np.flatnonzero(on_joint & (model.actuator_trnid[:, 0] == joint))

    def drive(self, joint: int) -> Json:
        """Says how the scene itself would drive a joint."""
        model, kp, kd, efforts = self.model, 0.0, 0.0, []
        for actuator in self.actuators(joint):
            gear, bias = model.actuator_gear[actuator, 0], model.actuator_biasprm[actuator]
            if model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE:
                kp -= bias[1] * gear**2
                kd -= bias[2] * gear**2
            elif model.actuator_ctrllimited[actuator]:
                gain = model.actuator_gainprm[actuator, 0]
                efforts.append(np.abs(gear * gain * model.actuator_ctrlrange[actuator]).max())
            if model.actuator_forcelimited[actuator]:
                efforts.append(np.abs(gear * model.actuator_forcerange[actuator]).max())
        if model.jnt_actfrclimited[joint]:
            efforts.append(np.abs(model.jnt_actfrcrange[joint]).max())
        # Such a scene damps its position actuators with the joint, as MuJoCo Playground does.
        is_damped_by_joint = bool(kp and not kd)
        return {
            "kp": kp or None,
            "kd": model.dof_damping[model.jnt_dofadr[joint]] if is_damped_by_joint else kd or None,
            "is_damped_by_joint": is_damped_by_joint,
            "effort": min(efforts, default=None),
            "limits": model.jnt_range[joint].tolist() if model.jnt_limited[joint] else None,
        }

    def hold_other_joints(self) -> None:
        model, held = self.model, []
        has_motors = len(model.actuator_trnid) > 0
        for index, joint in enumerate(self.spec.joints):
            body = model.jnt_bodyid[index]
            # A file without actuators does not say which joints have a motor.
            is_limb = self.in_robot(body) and model.body_parentid[body] != 0
            is_driven = len(self.actuators(index)) if has_motors else is_limb
            if is_driven and index not in self.joints and model.jnt_type[index] in ONE_AXIS:
                lock = self.spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.name, solref=[0.005, 1])
                lock.data[:5] = [self.start[joint.name][0] - model.qpos0[model.jnt_qposadr[index]], 0, 0, 0, 0]
                held.append(joint.name)
        if held:
            self.notes.append(f"joints that the contract lacks are locked where they start: {some(held)}")

    def fit_base(self, top: Any) -> None:
        model = self.model
        own = [joint for joint in top.joints if joint.type == FREE]
        is_movable = any(
            joint not in self.joints for joint in np.flatnonzero(model.jnt_bodyid == model.body(top.name).id)
        )
        ties = (mujoco.mjtEq.mjEQ_WELD, mujoco.mjtEq.mjEQ_CONNECT)
        is_tie = np.isin(model.eq_type, ties) & (model.eq_objtype == mujoco.mjtObj.mjOBJ_BODY) & model.eq_active0
        if (self.in_robot(model.eq_obj1id[is_tie != 0]) != self.in_robot(model.eq_obj2id[is_tie != 0])).any():
            self.notes.append("an equality constraint ties the robot to its surroundings, so it may be unable to fall")
        if self.request["is_floating"] and not is_movable:
            top.add_freejoint()
        elif not self.request["is_floating"] and own:
            delete(self.spec, own)
            self.notes.append(f"the contract's base is fixed, so {top.name} loses its free joint")

    def add_floor(self, name: str = "lockstep_floor") -> str:
        floor = self.spec.worldbody.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 0.05], group=0)
        floor.contype = floor.conaffinity = EVERY_CONTACT_TYPE
        self.spec.visual.headlight.ambient = [0.5, 0.5, 0.5]
        self.notes.append("the file has nothing for the robot to collide with, so it gets a floor")
        return name

    def apply_contract(self) -> None:
        model, request = self.model, self.request
        for index, joint, drive in zip(self.joints, request["joints"], self.drives, strict=True):
            if joint["limits"]:
                model.jnt_limited[index], model.jnt_range[index] = True, joint["limits"]
            if drive["is_damped_by_joint"]:
                model.dof_damping[model.jnt_dofadr[index]] = 0
        dofs = model.jnt_dofadr[self.joints]
        if request["armature"] is not None:
            model.dof_armature[dofs] = request["armature"]
            mujoco.mj_setConst(model, self.data)
        elif not model.dof_armature[dofs].any():
            self.notes.append("its joints have no armature. If they had in training, give --armature")
        # Go applies the torques, and looks for divergence.
        disable = mujoco.mjtDisableBit
        model.opt.disableflags |= int(disable.mjDSBL_ACTUATION) | int(disable.mjDSBL_AUTORESET)
        if not request["sensors"]:
            model.opt.disableflags |= int(disable.mjDSBL_SENSOR)

    def allow_damping(self) -> None:
        """Go integrates Kd as a joint's damping. So what the scene turns off by a flag is set to zero instead."""
        model, disable = self.model, mujoco.mjtDisableBit
        # Later versions have a flag for the dampers alone.
        has_own_flag = hasattr(disable, "mjDSBL_DAMPER")
        dampers = int(disable.mjDSBL_DAMPER if has_own_flag else disable.mjDSBL_PASSIVE)
        if model.opt.disableflags & dampers:
            model.dof_damping[:] = model.tendon_damping[:] = 0
            if not has_own_flag:
                model.jnt_stiffness[:] = model.tendon_stiffness[:] = model.body_gravcomp[:] = 0
                model.opt.density = model.opt.viscosity = 0
        model.opt.disableflags &= ~(dampers | int(disable.mjDSBL_EULERDAMP))

    def fit_timestep(self) -> None:
        options, period = self.model.opt, self.request["period"]
        stated = options.timestep
        options.timestep = period / math.ceil(period / min(stated, self.request["longest_step"]) - 1e-6)
        if not math.isclose(options.timestep, stated, rel_tol=1e-6):
            self.notes.append(
                f"its step of {stated * 1e3:g} ms becomes {options.timestep * 1e3:.4g} ms, to fit the rate"
            )

    def body(self, name: str) -> int:
        return int(mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_BODY, name))

    def free_joint(self) -> int | None:
        model = self.model
        found = np.flatnonzero((model.jnt_type == FREE) & self.in_robot(model.jnt_bodyid))
        return int(found[0]) if len(found) else None

    def touches(self) -> bool:
        mujoco.mj_forward(self.model, self.data)
        contacts = self.data.contact
        sides = self.in_robot(self.model.geom_bodyid[contacts.geom.reshape(-1, 2)])
        return bool(((sides[:, 0] != sides[:, 1]) & (contacts.dist < 0)).any())

    def lowest_free(self, place: Callable[[float], None]) -> bool:
        """Finds the least rise at which the robot is clear of its surroundings. It is false if nothing is below."""
        stride, most_strides = 0.02, 250

        def is_clear(rise: float) -> bool:
            place(rise)
            return not self.touches()

        high = next((stride * count for count in range(most_strides) if is_clear(stride * count)), 0.0)
        low = next(
            (high - stride * count for count in range(most_strides) if not is_clear(high - stride * count)), None
        )
        if low is None:
            return False
        while high - low > 1e-5:
            middle = (low + high) / 2
            low, high = (low, middle) if is_clear(middle) else (middle, high)
        place(high)
        return True

    def pose(self) -> None:
        model, qpos, request = self.model, self.data.qpos, self.request
        for index, joint in enumerate(self.spec.joints):
            if joint.name in self.start:
                qpos[model.jnt_qposadr[index] :][: len(self.start[joint.name])] = self.start[joint.name]
            if joint.name in self.start_speeds:
                speeds = self.start_speeds[joint.name]
                self.data.qvel[model.jnt_dofadr[index] :][: len(speeds)] = speeds
        if request["keyframe"]:
            return
        for index, joint in zip(self.joints, request["joints"], strict=True):
            if joint["start"] is not None:
                qpos[model.jnt_qposadr[index]] = joint["start"]
        free = self.free_joint()
        if free is not None:
            self.put_down(qpos[model.jnt_qposadr[free] :][:7])
        elif self.floor and self.touches():
            floor = model.geom(self.floor)
            floor.sameframe = 0
            self.lowest_free(lambda drop: np.put(floor.pos, 2, -drop))

    def put_down(self, base: Any) -> None:
        anchor = self.body(self.request["anchor"])
        if self.request["anchor_quat"] and anchor >= 0:
            mujoco.mj_kinematics(self.model, self.data)
            turn = np.empty(4)
            mujoco.mju_mulQuat(turn, self.request["anchor_quat"], self.data.xquat[anchor] * [1, -1, -1, -1])
            mujoco.mju_mulQuat(base[3:], turn, base[3:].copy())
        base[:2] += self.request["shift"]
        height = base[2]
        if not self.lowest_free(lambda rise: np.put(base, 2, height + rise)):
            raise Misfit("no shape of the robot collides with anything below it")
        self.check_feet()

    def check_feet(self) -> None:
        """A robot whose legs pass through the ground lies still on its belly, which would look like standing."""
        model, data = self.model, self.data
        bodies = np.flatnonzero(self.in_robot(np.arange(model.nbody)))
        heights = data.xpos[bodies, 2]
        lowest_shape = data.geom_xpos[self.solid_geoms() & self.in_robot(model.geom_bodyid), 2].min()
        if lowest_shape - heights.min() > max(np.ptp(heights) / 4, 0.03):
            lowest = model.body(bodies[heights.argmin()]).name
            causes = "".join(f". Note that {note}" for note in self.notes if note.startswith("mesh"))
            raise Misfit(f"the robot cannot stand, as no shape at or below {lowest} collides{causes}")

    def sensor_places(self, names: list[str]) -> list[int]:
        model = self.model
        found = [mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SENSOR, name) for name in names]
        if min(found) < 0:
            return []
        return [
            int(model.sensor_adr[sensor]) + offset for sensor in found for offset in range(model.sensor_dim[sensor])
        ]

    def answer(self) -> Json:
        model, data, request, free = self.model, self.data, self.request, self.free_joint()
        places = [{"qpos": int(model.jnt_qposadr[index]), "dof": int(model.jnt_dofadr[index])} for index in self.joints]
        top = int(model.body_rootid[model.jnt_bodyid[self.joints[0]]])
        integrators = (mujoco.mjtIntegrator.mjINT_IMPLICIT, mujoco.mjtIntegrator.mjINT_IMPLICITFAST)
        return {
            "library": library_path(),
            "version": mujoco.__version__,
            "body_frame": int(mujoco.mjtObj.mjOBJ_XBODY),
            "timestep": model.opt.timestep,
            "is_implicit": model.opt.integrator in map(int, integrators),
            "arrays": {name: locate(data, name) for name in DATA_ARRAYS}
            | {name: locate(model, name) for name in MODEL_ARRAYS},
            "joints": [drive | place for drive, place in zip(self.drives, places, strict=True)],
            "base": None
            if free is None
            else {"qpos": int(model.jnt_qposadr[free]), "dof": int(model.jnt_dofadr[free])},
            "top": top,
            "bodies": {model.body(index).name: index for index in range(model.nbody) if self.in_robot(index)},
            "solid_geoms": np.flatnonzero(self.solid_geoms() & self.in_robot(model.geom_bodyid)).tolist(),
            "sensors": {
                signal: self.sensor_places([signal])
                or self.sensor_places([f"{signal}.{part}" for part in parts or [""]])
                for signal, parts in (request["sensors"] or {}).items()
            },
            "cameras": [model.camera(index).name for index in range(model.ncam)],
            "start": data.qpos.tolist(),
            "start_speeds": data.qvel.tolist(),
            "notes": self.notes,
        }


def locate(structure: Any, name: str) -> Json:
    """Finds the field that points to an array. Its place changes with MuJoCo's version."""
    array = getattr(structure, name)
    if array.dtype != np.float64:
        raise Misfit("this build of MuJoCo does not compute in float64")
    fields: Any = ctypes.cast(structure._address, ctypes.POINTER(ctypes.c_size_t))
    place = operator.indexOf(fields, array.ctypes.data) if array.size else 0
    return {"offset": place * ctypes.sizeof(ctypes.c_size_t), "size": array.size}


def library_path() -> str:
    """pip puts the library in the package, and conda in the environment."""
    folders = [Path(mujoco.__file__).parent, Path(sys.prefix, "lib"), Path(sys.prefix, "Library", "bin")]
    patterns = ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll")
    return str(next(path for folder in folders for pattern in patterns for path in folder.glob(pattern)))


def prepare(request: Json) -> Json:
    if mujoco.mj_version() < OLDEST_VERSION:
        sys.exit(
            f'it has MuJoCo {mujoco.__version__}, and 3.3 is needed: run "{sys.executable} -m pip install -U mujoco"'
        )
    try:
        scene = Scene(request)
        scene.apply_contract()
        scene.allow_damping()
        scene.fit_timestep()
        scene.pose()
        mujoco.mj_saveModel(scene.model, "scene.mjb", None)
        return scene.answer()
    except (Misfit, ValueError, ElementTree.ParseError) as error:
        reason = " ".join(str(error).split())
        if "unrecognized" in reason:
            reason += f". The file may need a later MuJoCo than {mujoco.__version__}"
        return {"misfit": reason}


if __name__ == "__main__":
    mujoco.set_mju_user_warning(lambda _: None)
    Path("answer.json").write_text(json.dumps(prepare(json.load(sys.stdin))))
    # Tidying up would add a third to the time.
    os._exit(0)
