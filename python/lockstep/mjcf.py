"""Writes a robot's compiled bodies and joints as MJCF, which the command reads already."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco

from .results import CaptureError


def write_robot(model: Any, bodies: Mapping[int, str], joints: Mapping[int, str], floating: bool, folder: Path) -> Path:
    """bodies and joints have the names by the model's numbers. The first body is the root."""
    root = next(iter(bodies))
    document = ElementTree.Element("mujoco")
    ElementTree.SubElement(document, "compiler", angle="radian")
    elements = {model.body_parentid[root]: ElementTree.SubElement(document, "worldbody")}
    for body, name in bodies.items():
        place = {} if body == root else {"pos": _text(model.body_pos[body]), "quat": _text(model.body_quat[body])}
        elements[body] = ElementTree.SubElement(elements[model.body_parentid[body]], "body", place, name=name)
    if floating:
        ElementTree.SubElement(elements[root], "freejoint")
    for joint, name in joints.items():
        if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_BALL:
            raise CaptureError(
                f"{name} is a ball joint, and a contract has only joints that turn about one axis or slide"
            )
        facts = {
            "type": "slide" if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE else "hinge",
            "pos": _text(model.jnt_pos[joint]),
            "axis": _text(model.jnt_axis[joint]),
            "ref": _text([model.qpos0[model.jnt_qposadr[joint]]]),
        }
        ElementTree.SubElement(elements[model.jnt_bodyid[joint]], "joint", facts, name=name)
    ElementTree.ElementTree(document).write(folder / "robot.xml", encoding="utf-8")
    return Path("robot.xml")


def _text(numbers: Any) -> str:
    return " ".join(repr(float(number)) for number in numbers)
