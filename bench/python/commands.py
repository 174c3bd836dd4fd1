"""Times each command and each Python call on a small input and a large one, and some beside a baseline."""

from __future__ import annotations

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
PUP = ROOT / "templates" / "pup"
G1 = ROOT / "contracts" / "unitree_lab_g1.cue"
LOG_BYTES, MODEL_WIDTH = 240e6, 4310
LOADS = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


def cost(command: list[str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024)


def side_by_side(*commands: list[str], rounds: int = 3) -> list[Cost]:
    """Takes turns, and gives the medians."""
    costs = [[cost(command) for command in commands] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*costs, strict=True)]


def lockstep(line: str) -> list[str]:
    return ["./lockstep", *line.split()]


def python(code: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", code, *arguments]


def write_perceptron(path: str, widths: list[int], external: bool = False) -> None:
    random = np.random.default_rng(0)
    nodes, weights, last = [], [], "obs"
    for index, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
        matrix = random.standard_normal((outputs, inputs), np.float32) / np.float32(inputs**0.5)
        weights.append(numpy_helper.from_array(matrix, f"w{index}"))
        nodes.append(helper.make_node("Gemm", [last, f"w{index}"], [f"sum{index}"], transB=1))
        last = "actions" if index == len(widths) - 2 else f"layer{index}"
        nodes.append(helper.make_node("Elu", [f"sum{index}"], [last]))
    tensors = {"obs": widths[0], "actions": widths[-1]}
    obs, actions = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size]) for name, size in tensors.items())
    graph = helper.make_graph(nodes, "perceptron", [obs], [actions], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path, save_as_external_data=external, location=path + ".data")


def write_inputs() -> None:
    """The long log repeats a recording of unitree_rl_lab, or else test vectors, as episodes."""
    write_perceptron("small.onnx", [480, 512, 256, 128, 29])
    write_perceptron("large.onnx", [480, *[MODEL_WIDTH] * 5, 29])
    write_perceptron("external.onnx", [480, *[MODEL_WIDTH] * 5, 29], external=True)
    recording = ROOT.parent / "shared" / "peers" / "unitree_lab_g1" / "trace.jsonl"
    if not recording.exists():
        recording = Path("vectors.jsonl")
        cost(lockstep(f"vectors {G1} -o {recording}"))
    text = recording.read_text(encoding="utf-8")
    Path("small.jsonl").write_text(text, encoding="utf-8")
    header, *lines = text.splitlines()
    ticks = [json.loads(line) for line in lines]
    with open("large.jsonl", "w", encoding="utf-8") as log:
        print(header, file=log)
        for index, tick in enumerate(ticks * round(LOG_BYTES / len(text))):
            print(json.dumps({**tick, "t": round(index * 0.02, 2)}, separators=(",", ":")), file=log)


def baselines() -> None:
    names = ("replay", "report")
    reading, *ours = side_by_side(
        python(LOADS, "large.jsonl"), *(lockstep(f"{name} {G1} large.jsonl") for name in names)
    )
    for name, spent in zip(names, ours, strict=True):
        ratio = spent.seconds / reading.seconds
        print(f"{name}: {spent.seconds:.2f} s, json.loads {reading.seconds:.2f} s, ratio {ratio:.2f}")
    size = Path("large.onnx").stat().st_size
    for model in ("large", "external"):
        (spent,) = side_by_side(lockstep(f"stamp {G1} {model}.onnx -o stamped_{model}.onnx"))
        print(f"stamp of {model}.onnx, {size / 1e6:.0f} MB: peak memory {spent.peak_bytes / size:.2f} times the file")


def survey() -> None:
    """SIZE stands for small and large. A line without it has one input only."""
    cost(lockstep(f"gen {G1} --lang python -o ."))
    lines = [
        "--help",
        "init --template pup --force pup",
        f"check {G1}",
        f"show {G1}",
        f"gen {G1} --lang go,cpp,python -o generated",
        f"retime {G1} --hz 100",
        f"vectors {G1} -o vectors.jsonl",
        f"import {PUP / 'scene.xml'} -o robot.cue --force",
        f"stamp {G1} SIZE.onnx -o stamped_SIZE.onnx",
        "check stamped_SIZE.onnx",
        "show stamped_SIZE.onnx",
        f"bake {G1} SIZE.onnx -o baked_SIZE.onnx",
        "diff stamped_small.onnx stamped_SIZE.onnx",
        f"replay {G1} SIZE.jsonl",
        f"replay {G1} SIZE.jsonl --model small.onnx",
        f"report {G1} SIZE.jsonl -o SIZE.html",
        f"explain {G1} SIZE.jsonl",
        f"diff {G1} {G1} --trace SIZE.jsonl",
        "import SIZE.jsonl -o recovered.cue --force",
        "stamp_model('SIZE.onnx', 'python_SIZE.onnx')",
        "check_model('stamped_SIZE.onnx')",
    ]
    for line in lines:
        cells = []
        for size in ("small", "large") if "SIZE" in line else ("small",):
            sized = line.replace("SIZE", size)
            spent = cost(python(f"import unitree_lab_g1 as g1; g1.{sized}") if "(" in line else lockstep(sized))
            cells.append(f"{spent.seconds:6.2f} s {spent.peak_bytes / 1e6:5.0f} MB")
        print(f"{line.replace(f'{ROOT}/', ''):72}", *cells, flush=True)


if __name__ == "__main__":
    {"inputs": write_inputs, "baselines": baselines, "survey": survey}[sys.argv[1]]()
