"""Prints, as JSON, the least and the greatest torque that MuJoCo gives each joint of some models.

torques.py COUNT FOLDER writes that many random models to the folder.
torques.py FILE... takes files without their meshes.
"""

import json
import random
import sys
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

JOINTS = ["a", "b", "c", "d"]
CLASSES = ["main", "outer", "inner"]


class Author:
    """Writes a model in which each attribute that bears on a torque may be stated, inherited or left out."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.autolimits = self.random.random() < 0.85

    def number(self) -> float:
        return self.random.randint(1, 40) / 4

    def signed(self) -> float:
        return self.random.choice([1, 1, -1]) * self.number()

    def maybe(self, chance: float, **attributes: object) -> str:
        return "".join(f' {name}="{value}"' for name, value in attributes.items() if self.random.random() < chance)

    def limits(self, name: str, switch: str, chance: float = 0.6) -> str:
        if self.random.random() > chance:
            return self.maybe(0.1, **{switch: "false"})
        high = self.number()
        low = self.random.choice([-high, -high, -self.number(), 0])
        stated = self.maybe(0.3 if self.autolimits else 1, **{switch: self.random.choice(["true", "true", "false"])})
        return f' {name}="{low} {high}"' + stated

    def actuator(self, target: str = "") -> str:
        tag = self.random.choice(
            3 * ["motor", "general"] + ["position", "velocity", "intvelocity", "damper", "cylinder"]
        )
        text = self.maybe(0.5, gear=self.signed()) + self.limits("forcerange", "forcelimited", 0.4)
        text += self.maybe(0.1, group=self.random.randint(0, 2))
        text += f' ctrlrange="0 {self.number()}"' if tag == "damper" else self.limits("ctrlrange", "ctrllimited", 0.8)
        if tag == "general":
            text += self.maybe(0.6, gainprm=self.number())
            text += self.maybe(0.2, gaintype=self.random.choice(["fixed", "affine"]))
            text += self.maybe(0.3, biastype=self.random.choice(["none", "affine"]))
            text += self.maybe(0.3, biasprm=self.random.choice([self.signed(), f"0 {-self.number()}", "0 0 0"]))
            text += self.maybe(0.3, dyntype=self.random.choice(["none", "filter", "filterexact", "integrator"]))
            text += self.limits("actrange", "actlimited", 0.2)
        elif tag == "position":
            text += self.maybe(0.5, kp=self.number(), kv=self.number(), timeconst=0.1)
        elif tag == "intvelocity":
            text += self.maybe(0.5, kp=self.number()) + ' actrange="-1 1"'
        elif tag == "cylinder":
            text += self.maybe(0.5, area=self.number(), diameter=self.number())
        elif tag != "motor":
            text += f' kv="{self.number()}"'
        return f"<{tag}{target}{text}/>"

    def own_range(self) -> str:
        return self.limits("actuatorfrcrange", "actuatorfrclimited", 0.3)

    def defaults(self) -> str:
        return f"<joint{self.own_range()}/>" + (self.actuator() if self.random.random() < 0.6 else "")

    def any_class(self, attribute: str = "class") -> str:
        return self.maybe(0.5, **{attribute: self.random.choice(CLASSES)})

    def model(self) -> str:
        bodies = ""
        for name in JOINTS:
            joint = f'<joint name="{name}"{self.any_class()}{self.maybe(0.2, type="slide")}{self.own_range()}/>'
            bodies = f'<body{self.any_class("childclass")}>{joint}<geom size="0.1"/>{bodies}</body>'
        wrapped = "".join(f'<joint joint="{name}" coef="{self.signed()}"/>' for name in JOINTS[:2])
        targets = [
            f' {self.random.choice(["joint", "joint", "jointinparent"])}="{name}"'
            for name in JOINTS
            for _ in range(self.random.choice([0, 1, 1, 1, 2]))
        ]
        targets += self.random.choice([[], [' tendon="t"']])
        actuators = "\n".join(self.actuator(target + self.any_class()) for target in targets)
        flag = f"<flag{self.maybe(0.05, clampctrl='disable')}/>"
        return f"""<mujoco><compiler autolimits="{str(self.autolimits).lower()}"/>
<option{self.maybe(0.2, actuatorgroupdisable=2)}>{flag}</option>
<default>{self.defaults()}
<default class="outer">{self.defaults()}<default class="inner">{self.defaults()}</default></default></default>
<worldbody>{bodies}</worldbody>
<tendon><fixed name="t"{self.own_range()}>{wrapped}</fixed></tendon>
<actuator>{actuators}</actuator></mujoco>"""


def without_meshes(path: Path) -> mujoco.MjModel:
    def strip(parent: ElementTree.Element) -> None:
        for child in list(parent):
            if child.tag in ("asset", "geom", "contact", "sensor", "keyframe"):
                parent.remove(child)
            elif child.tag == "include":
                included = ElementTree.parse(path.parent / child.attrib["file"]).getroot()
                strip(included)
                at = list(parent).index(child)
                parent[at : at + 1] = list(included)
            else:
                strip(child)

    root = ElementTree.parse(path).getroot()
    strip(root)
    ElementTree.SubElement(root, "compiler", boundmass="0.01", boundinertia="0.01", inertiafromgeom="false")
    return mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))


def torques(model: mujoco.MjModel) -> dict[str, list[float]]:
    """Drives the model with huge controls, positions and velocities, and keeps each joint's extremes."""
    data, draw, seen = mujoco.MjData(model), np.random.default_rng(0), []

    def huge(count: int) -> np.ndarray:
        return draw.choice([-1, 1], count) * 10 ** draw.uniform(7, 9, count)

    clamps = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL
    stateful = model.actuator_actadr >= 0
    follows_control = clamps & model.actuator_ctrllimited & (model.actuator_dyntype != mujoco.mjtDyn.mjDYN_INTEGRATOR)
    for _ in range(400):
        data.qpos, data.qvel, data.ctrl = huge(model.nq), huge(model.nv), huge(model.nu)
        # A filter settles at its control, and an integrator goes on to the end of its range.
        settled = np.where(follows_control, np.clip(data.ctrl, *model.actuator_ctrlrange.T), data.ctrl)
        data.act = np.where(model.actuator_actlimited, np.clip(settled, *model.actuator_actrange.T), settled)[stateful]
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_transmission):
            stage(model, data)
        mujoco.mj_fwdVelocity(model, data)
        mujoco.mj_fwdActuation(model, data)
        seen.append(data.qfrc_actuator.copy())
    found = {}
    for joint in map(model.joint, range(model.njnt)):
        column = np.array(seen)[:, joint.dofadr[0]]
        found[joint.name] = [column.min(), column.max()]
        if model.jnt_actfrclimited[joint.id] and not column.any():
            found[joint.name] = model.jnt_actfrcrange[joint.id].tolist()
    return found


def random_models(count: int, folder: Path) -> dict[str, mujoco.MjModel]:
    models, seed = {}, 0
    while len(models) < count:
        seed += 1
        text, path = Author(seed).model(), folder / f"{seed}.xml"
        try:
            models[str(path)] = mujoco.MjModel.from_xml_string(text)
        except ValueError:
            continue
        path.write_text(text)
    return models


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        chosen = random_models(int(sys.argv[1]), Path(sys.argv[2]))
    else:
        chosen = {path: without_meshes(Path(path)) for path in sys.argv[1:]}
    print(json.dumps({path: torques(model) for path, model in chosen.items()}))
