"""Makes the sample models and traces again: `$(tools/setup) internal/testkit/testdata/make.py [lamp] [walker]`.

The lamp is trained by examples/tracker. The walker trots in MuJoCo under a controller that is written here by hand,
so its trace owes nothing to lockstep's compiler. Both need lockstep's Python environment, and the lamp needs Go.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import numpy.typing as npt
import onnx

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
Array = npt.NDArray[np.float64]

LAMP_TICKS = 80

DT, DECIMATION, PERIOD, FRAMES, EPISODE_TICKS = 0.02, 10, 0.5, 3, 30
LEGS = {"fl": "0.15 0.1", "fr": "0.15 -0.1", "rl": "-0.15 0.1", "rr": "-0.15 -0.1"}
MOTORS = [f"{leg}_{joint}" for leg in LEGS for joint in ("hip", "knee")]
POLICY_ORDER = [0, 2, 4, 6, 1, 3, 5, 7]
Q0, KP, KD = np.tile([0.51234, -1.02468], 4), np.tile([20.0, 25.0], 4), np.full(8, 0.4)


def shorten(value: Any) -> Any:
    """Keeps the digits that a float32 has."""
    if isinstance(value, dict):
        return {key: shorten(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [shorten(item) for item in value]
    return float(str(np.float32(value))) if isinstance(value, float) else value


def write_trace(path: Path, lines: list[dict[str, Any]]) -> None:
    text = "".join(json.dumps(shorten(line), separators=(",", ":")) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8", newline="\n")


def keep_lamp(run: Path) -> None:
    shutil.copy(run / "clip.csv", HERE / "lamp_clip.csv")
    model = onnx.load(run / "seed0" / "actor.onnx")
    for node in model.graph.node:
        del node.metadata_props[:]  # PyTorch's stack traces, which name this machine's folders
    onnx.save(model, run / "bare.onnx")
    stamp = "import policy; policy.stamp_model('bare.onnx', 'lamp.onnx')"
    subprocess.run([sys.executable, "-c", stamp], check=True, cwd=run)
    shutil.copy(run / "lamp.onnx", HERE)
    lines = (run / "seed0" / "trace.jsonl").read_text(encoding="utf-8").splitlines()
    write_trace(HERE / "lamp.jsonl", [json.loads(line) for line in lines[: 1 + LAMP_TICKS]])


def make_lamp() -> None:
    with tempfile.TemporaryDirectory() as folder:
        lockstep, runs = Path(folder, "lockstep"), Path(folder, "runs")
        subprocess.run(["go", "build", "-o", lockstep, "./cmd/lockstep"], check=True, cwd=ROOT)
        train = [sys.executable, "ablate.py", str(runs), "lamp.cue", "--seeds=1", f"--lockstep={lockstep}"]
        subprocess.run(train, check=True, cwd=ROOT / "examples" / "tracker")
        keep_lamp(runs / "lamp")


def walker_model() -> mujoco.MjModel:
    legs = "".join(
        f"""<body pos="{place} 0"><joint name="{leg}_hip"/><geom/>
              <body pos="0 0 -0.12"><joint name="{leg}_knee"/><geom contype="1"/></body>
            </body>"""
        for leg, place in LEGS.items()
    )
    return mujoco.MjModel.from_xml_string(f"""<mujoco>
      <option timestep="{DT / DECIMATION}"/>
      <default>
        <joint axis="0 1 0" armature="0.01"/>
        <geom type="capsule" size="0.015 0.06" pos="0 0 -0.06" mass="0.15" contype="0" conaffinity="0"/>
      </default>
      <worldbody>
        <geom type="plane" size="5 5 0.1" pos="0 0 0" conaffinity="1"/>
        <body pos="0 0 0.24"><freejoint/><geom type="box" size="0.18 0.08 0.03" pos="0 0 0" mass="3"/>{legs}</body>
      </worldbody>
    </mujoco>""")


def walk(model: mujoco.MjModel, episode: int, random: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Trots from a tilted start. A scripted gait with noise stands in for the network."""
    data = mujoco.MjData(model)
    mujoco.mju_euler2Quat(data.qpos[3:7], np.array([0.15, -0.1, 0.7 + 1.3 * episode]), "XYZ")
    data.qpos[7:] = Q0 + random.uniform(-0.1, 0.1, 8)
    data.qvel[3:] = random.uniform(-0.5, 0.5, 11)
    action = np.zeros(8)
    history: list[list[Array]] = []
    for tick in range(EPISODE_TICKS):
        if tick % 10 == 0:
            command = random.uniform([0.3, -0.3, -1], [1, 0.3, 1])
        quat, spin = data.qpos[3:7].copy(), data.qvel[3:6].copy()
        q, dq = data.qpos[7:].copy(), data.qvel[6:].copy()
        gravity = np.zeros(3)
        mujoco.mju_rotVecQuat(gravity, np.array([0.0, 0, -1]), quat * (1, -1, -1, -1))
        phase = 2 * np.pi * tick * DT / PERIOD
        joints = [(q - Q0)[POLICY_ORDER], 0.05 * dq[POLICY_ORDER], action]
        frame = [0.25 * spin, gravity, command * (2, 2, 0.25), *joints, np.sin([phase]), np.cos([phase])]
        history = [*history[1:], frame] if history else [frame] * FRAMES
        obs = np.concatenate([values for term in zip(*history, strict=True) for values in term])

        leg_phases = phase + np.pi * np.array([0, 1, 1, 0])
        action = np.concatenate([1.5 * command[0] * np.cos(leg_phases), -1.2 * np.sin(leg_phases)])
        action += random.normal(0, 0.3, 8)
        target = Q0.copy()
        target[POLICY_ORDER] += 0.25 * action
        yield {
            "t": (episode * EPISODE_TICKS + tick) * DT,
            "reset": tick == 0,
            "joint_pos": q,
            "joint_vel": dq,
            "torque": KP * (target - q) - KD * dq,
            "root_pos": data.qpos[:3].copy(),
            "root_quat": quat,
            "root_ang_vel": spin,
            "command": command,
            "inputs": {"obs": obs},
            "outputs": {"actions": action},
            "target": target,
            "kp": KP,
            "kd": KD,
        }
        for _ in range(DECIMATION):
            data.qfrc_applied[6:] = KP * (target - data.qpos[7:]) - KD * data.qvel[6:]
            mujoco.mj_step(model, data)


def make_walker() -> None:
    model, random = walker_model(), np.random.default_rng(0)
    header = {"trace": 1, "dt": DT, "joints": MOTORS, "quat": "wxyz", "source": "make.py, in MuJoCo"}
    write_trace(HERE / "walker.jsonl", [header, *walk(model, 0, random), *walk(model, 1, random)])


if __name__ == "__main__":
    samples = {"lamp": make_lamp, "walker": make_walker}
    for name in sys.argv[1:] or samples:
        samples[name]()
