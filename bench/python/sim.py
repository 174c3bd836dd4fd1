"""Times lockstep sim beside MuJoCo's steps alone: usage: sim.py LOCKSTEP MODEL SCENE

The baseline takes the same steps. On each tick it starts from the state that the command's trace has, and is given
the same torques, so it meets the same contacts. Only its calls of mj_step are timed.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np

ROUNDS = 5


def timed(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def steps_alone(scene: str, trace: Path) -> float:
    header, *ticks, _ = map(json.loads, trace.read_text().splitlines())
    model = mujoco.MjModel.from_xml_path(scene)
    data, seconds = mujoco.MjData(model), 0.0
    dofs = np.array([model.joint(name).dofadr[0] for name in header["joints"]])
    for tick in ticks:
        data.qpos[:7], data.qpos[dofs + 1] = tick["root_pos"] + tick["root_quat"], tick["joint_pos"]
        data.qvel[3:6], data.qvel[dofs] = tick["root_ang_vel"], tick["joint_vel"]
        mujoco.mju_rotVecQuat(data.qvel[:3], tick["root_lin_vel"], tick["root_quat"])
        data.qfrc_applied[dofs] = tick["torque"]
        start = time.perf_counter()
        mujoco.mj_step(model, data, round(header["dt"] / model.opt.timestep))
        seconds += time.perf_counter() - start
    return seconds


def main(lockstep: str, model: str, scene: str) -> None:
    walk = (lockstep, "sim", model, scene, "--command", "0.5,0,0", "--seconds")
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "run.jsonl")
        timed(*walk, "20", "--trace", str(trace))
        rounds = [
            (
                timed(*walk, "20"),
                timed(*walk, "0.02"),
                steps_alone(scene, trace),
                timed(sys.executable, "-c", "import mujoco"),
            )
            for _ in range(ROUNDS)
        ]
    whole, start, steps, python = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{Path(model).stem}: the command takes {whole:.2f} s, of which {start:.2f} s to start. "
        f"The steps take {steps:.2f} s, and importing MuJoCo {python:.2f} s. "
        f"Ratios: {(whole - start) / steps:.2f} without the start, {whole / (steps + python):.2f} with both starts, "
        f"{whole / steps:.2f} with only lockstep's"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
